//! Dropout in training mode.

use std::ops::Mul;

use super::pass::{Backward, Forward};
use models::Dropout;

#[derive(Clone, Copy, Debug)]
pub struct DropoutStage {
    pub dropout: Dropout,
    /// The channels and pixels of a sample whose mask, drawn in PyTorch's order, must be transposed.
    pub channels_last: Option<[usize; 2]>,
}

impl DropoutStage {
    pub fn forward(self, Forward { on, input, output, saved, shared, .. }: Forward) {
        let random = saved.random.as_mut().expect("the step has opened its streams");
        let mask = saved.values.sized(input.len());
        match self.channels_last {
            None => self.dropout.fill(random, mask),
            Some([channels, pixels]) => {
                let drawn = shared.images[0].sized(channels * pixels);
                for mask in mask.chunks_exact_mut(drawn.len()) {
                    self.dropout.fill(random, drawn);
                    on.transpose_each(drawn, [channels, pixels], mask);
                }
            }
        }
        on.join(output, input, mask, f32::mul);
    }

    pub fn backward(self, io: Backward) {
        let Some(gradient) = io.input_gradient else { return };
        let mask = io.saved.values.written(gradient.len());
        io.on.join(gradient, io.output_gradient, mask, f32::mul);
    }
}
