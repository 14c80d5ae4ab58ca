//! Looks tokens up in a table.

use std::ops::Range;

use super::pass::{Backward, Forward, GradientSink};
use super::program::Parameter;
use super::scratch::Shared;

#[derive(Debug)]
pub struct Embedding {
    pub weight: Parameter,
    pub units: usize,
}

impl Embedding {
    /// The workload has checked the data set's tokens. Whatever else a passage brings stays in the table.
    fn row(&self, token: f32) -> Range<usize> {
        let first = (token as usize).min(self.weight.place.len() / self.units - 1) * self.units;
        first..first + self.units
    }

    pub fn forward(&self, weights: &[f32], Forward { input, output, .. }: Forward) {
        for (&token, vector) in input.iter().zip(output.chunks_exact_mut(self.units)) {
            vector.copy_from_slice(&self.weight.of(weights)[self.row(token)]);
        }
    }

    pub fn backward(&self, sink: &mut GradientSink, io: Backward) {
        io.input_gradient.into_iter().for_each(|earlier| earlier.fill(0.0));
        if !self.weight.trained {
            return;
        }
        // A token's gradients are summed first, since each alone may be lost in the weight's rounding.
        let Shared { order, sums, .. } = io.shared;
        order.clear();
        order.extend(io.input.iter().enumerate().map(|(at, &token)| [self.row(token).start, at]));
        order.sort_unstable();
        for uses in order.chunk_by(|one, other| one[0] == other[0]) {
            let (sum, first) = (sums.zeroed(self.units), self.weight.place.start + uses[0][0]);
            for [_, at] in uses {
                io.on.add_scaled(sum, 1.0, &io.output_gradient[at * self.units..][..self.units]);
            }
            sink.add(io.on, first..first + self.units, sum);
        }
    }
}
