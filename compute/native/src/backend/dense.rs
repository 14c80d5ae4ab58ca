//! Dense layers: three matrix products, of which two skip zero inputs where there are enough.

use std::ops::Range;

use super::lowering::PIECE_SAMPLES_MAX;
use super::pass::{Backward, Forward, GradientSink};
use super::program::Parameters;
use super::scratch::Shared;
use crate::kernels::{Gathered, LANES_MAX, Offsets, Output, Rows, Write};

/// With fewer columns than this, skipping a zero saves less than finding it costs.
const SPARSE_COLUMNS_MIN: usize = 48;
/// Transposing an element takes about as long as so many multiply-adds in a product.
const TRANSPOSING_COST: usize = 6;
/// The weights of so many inputs are transposed at a time, and used while they are in cache.
const PANEL_INPUTS: usize = 64;
/// A copy of more weights would leave the second-level cache.
const TRANSPOSED_WEIGHTS_MAX: usize = 1 << 16;

#[derive(Debug)]
pub struct Dense {
    pub parameters: Parameters,
    /// The rows that a sample has. Within a piece, each counts as a sample.
    rows: usize,
    inputs: usize,
    outputs: usize,
    counting: Offsets,
    input_rows: Offsets,
    output_rows: Offsets,
    weight_rows: Offsets,
}

impl Dense {
    pub fn new([rows, inputs, outputs]: [usize; 3], parameters: Parameters) -> Self {
        Self {
            parameters,
            rows,
            inputs,
            outputs,
            counting: Offsets::strided(inputs.max(outputs), 1),
            input_rows: Offsets::strided(PIECE_SAMPLES_MAX, inputs),
            output_rows: Offsets::strided(PIECE_SAMPLES_MAX, outputs),
            weight_rows: Offsets::strided(inputs, outputs),
        }
    }

    /// Only sequences, and a batch that cannot be cut for another stage's sake, have more than one.
    fn pieces(&self, samples: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let most = self.input_rows.list().len();
        std::iter::successors(Some(0..samples.min(most)), move |last| {
            (last.end < samples).then(|| last.end..samples.min(last.end + most))
        })
    }

    pub fn forward(
        &self,
        weights: &[f32],
        Forward { on, samples, input, output, saved, shared, .. }: Forward,
    ) {
        for piece in self.pieces(samples * self.rows) {
            let (input, output) =
                (&input[scaled(&piece, self.inputs)], &mut output[scaled(&piece, self.outputs)]);
            self.forward_piece(
                weights,
                Forward { on, samples: piece.len(), input, other: &[], output, saved, shared },
            );
        }
    }

    pub fn backward(&self, sink: &mut GradientSink, mut io: Backward) {
        for piece in self.pieces(io.samples * self.rows) {
            self.pass_back(sink.weights(), &mut self.piece_of(&mut io, &piece));
        }
        if let GradientSink::SquaredNorms { norms, .. } = sink {
            return self.add_squared_norms(norms, &io);
        }
        for piece in self.pieces(io.samples * self.rows) {
            self.add_gradients(sink, self.piece_of(&mut io, &piece));
        }
    }

    pub fn measures_samples(&self) -> bool {
        self.rows == 1
    }

    /// A sample's gradient is the outer product of its input and its error, and so its norm is that of theirs.
    fn add_squared_norms(&self, norms: &mut [f32], io: &Backward) {
        let Parameters { weight, bias } = &self.parameters;
        let of_bias = f64::from(u8::from(bias.as_ref().is_some_and(|bias| bias.trained)));
        let samples =
            io.input.chunks_exact(self.inputs).zip(io.output_gradient.chunks_exact(self.outputs));
        for (norm, (input, error)) in norms.iter_mut().zip(samples) {
            let of_weight = if weight.trained { io.on.sum_of_squares(input) } else { 0.0 };
            *norm += ((of_weight + of_bias) * io.on.sum_of_squares(error)) as f32;
        }
    }

    fn piece_of<'a>(&self, io: &'a mut Backward, piece: &Range<usize>) -> Backward<'a> {
        let [inputs, outputs] = [self.inputs, self.outputs].map(|width| scaled(piece, width));
        Backward {
            on: io.on,
            samples: piece.len(),
            input: &io.input[inputs.clone()],
            position: 0,
            other: &[],
            output: &io.output[outputs.clone()],
            output_gradient: &io.output_gradient[outputs],
            input_gradient: io.input_gradient.as_mut().map(|all| &mut all[inputs]),
            saved: io.saved,
            shared: io.shared,
        }
    }

    fn forward_piece(
        &self,
        weights: &[f32],
        Forward { on, samples, input, output, saved, shared, .. }: Forward,
    ) {
        let Self { inputs, outputs, .. } = *self;
        let right = Rows { values: self.parameters.weight.of(weights), stride: outputs };
        let write = Write::Replace(self.parameters.bias(weights));
        let out = Output { values: output, stride: outputs, columns: outputs, write };
        // If the first sample has no zero, the others are not worth searching.
        let sparse = (outputs >= SPARSE_COLUMNS_MIN && input[..inputs].contains(&0.0))
            .then(|| shared.nonzeros.of_rows(on, input, inputs))
            .filter(|sparse| sparse.is_worth_skipping());
        saved.sparse = sparse.is_some();
        match sparse {
            Some(left) => on.sparse_product(left, right, out),
            None => {
                let left =
                    Gathered::new(input, (&self.input_rows, samples), (&self.counting, inputs));
                on.product(left, right, out);
            }
        }
    }

    fn add_gradients(&self, sink: &mut GradientSink, io: Backward) {
        let Self { inputs, outputs, .. } = *self;
        let Backward { on, samples, input, output_gradient, saved, shared, .. } = io;
        if self.parameters.weight.trained {
            let (values, factor) = sink.target(self.parameters.weight.place.clone());
            let out = Output {
                values,
                stride: outputs,
                columns: outputs,
                write: Write::AddScaled(factor),
            };
            if saved.sparse {
                // Each term loads a whole row, which takes twice as long across cache lines.
                let stride = outputs.next_multiple_of(LANES_MAX);
                let aligned = shared.packed.sized(samples * stride);
                for (from, to) in output_gradient.chunks(outputs).zip(aligned.chunks_mut(stride)) {
                    to[..outputs].copy_from_slice(from);
                }
                let right = Rows { values: aligned, stride };
                on.sparse_product(shared.nonzeros.of_columns(on, input, inputs), right, out);
            } else {
                let left =
                    Gathered::new(input, (&self.counting, inputs), (&self.input_rows, samples));
                on.product(left, Rows { values: output_gradient, stride: outputs }, out);
            }
        }
        if let Some(bias) = &self.parameters.bias {
            sink.add_rows(on, bias, output_gradient, &mut shared.bias_sums);
        }
    }

    /// Computes the input's gradient, if it is wanted, in the cheaper of two ways that give the same bits.
    fn pass_back(&self, weights: &[f32], io: &mut Backward) {
        let (samples, &Self { inputs, outputs, .. }) = (io.samples, self);
        let padded = |len: usize| len.next_multiple_of(io.on.lanes());
        let of_weights = TRANSPOSING_COST * inputs * outputs + samples * outputs * padded(inputs);
        let of_gradients =
            TRANSPOSING_COST * samples * (inputs + outputs) + padded(samples) * outputs * inputs;
        let weight = self.parameters.weight.of(weights);
        if of_weights < of_gradients && PANEL_INPUTS * outputs <= TRANSPOSED_WEIGHTS_MAX {
            self.pass_back_transposing_weights(weight, io);
        } else {
            self.pass_back_transposing_gradients(weight, io);
        }
    }

    fn pass_back_transposing_weights(&self, weight: &[f32], io: &mut Backward) {
        let Some(values) = &mut io.input_gradient else { return };
        let (on, &Self { inputs, outputs, .. }) = (io.on, self);
        let left = Gathered::new(
            io.output_gradient,
            (&self.output_rows, io.samples),
            (&self.counting, outputs),
        );
        let stride = PANEL_INPUTS.min(inputs.next_multiple_of(on.lanes()));
        let transposed = io.shared.packed.sized(outputs * stride);
        for first in (0..inputs).step_by(stride) {
            let columns = stride.min(inputs - first);
            let rows = Rows { values: &weight[first * outputs..], stride: outputs };
            on.transpose(rows, [columns, outputs], transposed, stride);
            let (values, write) = (&mut values[first..], Write::Replace(None));
            let out = Output { values, stride: inputs, columns, write };
            on.product(left, Rows { values: transposed, stride }, out);
        }
    }

    /// Samples fill the lanes.
    fn pass_back_transposing_gradients(&self, weight: &[f32], io: &mut Backward) {
        let Some(input_gradient) = &mut io.input_gradient else { return };
        let (on, samples, Self { inputs, outputs, .. }) = (io.on, io.samples, self);
        let (Shared { packed, sums, .. }, stride) =
            (&mut *io.shared, samples.next_multiple_of(on.lanes()));
        let (later, earlier) = (packed.zeroed(outputs * stride), sums.sized(inputs * stride));
        on.transpose(
            Rows { values: io.output_gradient, stride: *outputs },
            [samples, *outputs],
            later,
            stride,
        );

        let left = Gathered::new(weight, (&self.weight_rows, *inputs), (&self.counting, *outputs));
        let out = Output { values: earlier, stride, columns: stride, write: Write::Replace(None) };
        on.product(left, Rows { values: later, stride }, out);
        on.transpose(Rows { values: earlier, stride }, [*inputs, samples], input_gradient, *inputs);
    }
}

fn scaled(rows: &Range<usize>, width: usize) -> Range<usize> {
    rows.start * width..rows.end * width
}
