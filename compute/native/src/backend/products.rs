//! Products of two values, and dense layers whose weight lies as PyTorch's does.

use super::pass::{Backward, Forward, GradientSink};
use super::program::Parameters;
use super::scratch::Shared;
use crate::kernels::{Matrices, Write};

/// Of each `[rows, inner]` matrix of one input with an `[inner, columns]` one of the other.
#[derive(Debug)]
pub struct Product {
    sizes: [usize; 3],
    of_inner: Matrices,
    of_columns: Matrices,
}

impl Product {
    pub fn new(sizes @ [_, inner, columns]: [usize; 3]) -> Self {
        Self { sizes, of_inner: Matrices::new(inner), of_columns: Matrices::new(columns) }
    }

    pub fn forward(&self, Forward { on, input, other, output, .. }: Forward) {
        let [rows, inner, columns] = self.sizes;
        let factors = input.chunks_exact(rows * inner).zip(other.chunks_exact(inner * columns));
        for ((left, right), out) in factors.zip(output.chunks_exact_mut(rows * columns)) {
            self.of_inner.product(on, left, right, out, Write::Replace(None));
        }
    }

    pub fn backward(&self, io: Backward) {
        let ([rows, inner, columns], Some(earlier)) = (self.sizes, io.input_gradient) else {
            return;
        };
        let (left, right, later) =
            (rows * inner, inner * columns, io.output_gradient.chunks_exact(rows * columns));
        if io.position == 0 {
            let transposed = io.shared.packed.sized(right);
            for ((later, other), out) in
                later.zip(io.other.chunks_exact(right)).zip(earlier.chunks_exact_mut(left))
            {
                io.on.transpose_each(other, [inner, columns], transposed);
                self.of_columns.product(io.on, later, transposed, out, Write::Replace(None));
            }
        } else {
            earlier.fill(0.0);
            for ((later, other), out) in
                later.zip(io.other.chunks_exact(left)).zip(earlier.chunks_exact_mut(right))
            {
                self.of_inner.add_transposed_product(io.on, other, later, out);
            }
        }
    }
}

/// A dense layer whose weight is `[outputs, inputs]`.
#[derive(Debug)]
pub struct Projection {
    parameters: Parameters,
    sizes: [usize; 2],
    of_inputs: Matrices,
    of_outputs: Matrices,
}

impl Projection {
    pub fn new(inputs: usize, outputs: usize, parameters: Parameters) -> Self {
        let (of_inputs, of_outputs) = (Matrices::new(inputs), Matrices::new(outputs));
        Self { parameters, sizes: [outputs, inputs], of_inputs, of_outputs }
    }

    pub fn forward(&self, weights: &[f32], Forward { on, input, output, shared, .. }: Forward) {
        let weight = self.parameters.weight.of(weights);
        let transposed = shared.packed.sized(weight.len());
        on.transpose_each(weight, self.sizes, transposed);
        self.of_inputs.product(
            on,
            input,
            transposed,
            output,
            Write::Replace(self.parameters.bias(weights)),
        );
    }

    pub fn backward(&self, sink: &mut GradientSink, io: Backward) {
        let Backward {
            on,
            input,
            output_gradient: later,
            shared: Shared { sums, bias_sums, .. },
            ..
        } = io;
        let Parameters { weight, bias } = &self.parameters;
        if let Some(earlier) = io.input_gradient {
            self.of_outputs.product(
                on,
                later,
                weight.of(sink.weights()),
                earlier,
                Write::Replace(None),
            );
        }
        if weight.trained {
            let gradient = sums.zeroed(weight.place.len());
            self.of_outputs.add_transposed_product(on, later, input, gradient);
            sink.add(on, weight.place.clone(), gradient);
        }
        bias.iter().for_each(|bias| sink.add_rows(on, bias, later, bias_sums));
    }
}
