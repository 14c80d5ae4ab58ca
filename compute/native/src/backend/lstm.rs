//! An LSTM. Within it the steps come first, `[steps, samples, …]`, so that each step's samples are one
//! matrix, and the gradient of a weight is one product over all steps.

use std::ops::Range;

use super::pass::{Backward, Forward, GradientSink};
use super::program::Parameter;
use super::scratch::{Shared, split};
use crate::Instructions;
use crate::kernels::{Matrices, Rows, Write, sigmoid, tanh};

#[derive(Debug)]
pub struct Lstm {
    steps: usize,
    features: usize,
    units: usize,
    is_sequence: bool,
    /// Those for the input, and those for the hidden state.
    weights: [Parameter; 2],
    biases: [Parameter; 2],
    of_features: Matrices,
    of_units: Matrices,
    of_gates: Matrices,
}

impl Lstm {
    pub fn new(
        lstm: &models::Lstm,
        input: &[usize],
        parameter: impl Fn(&Range<usize>) -> Parameter,
    ) -> Self {
        let (&[steps, features], units) =
            (input.first_chunk().expect("it was resolved"), lstm.units);
        Self {
            steps,
            features,
            units,
            is_sequence: lstm.sequence,
            weights: [&lstm.input_weight, &lstm.hidden_weight].map(&parameter),
            biases: [&lstm.input_bias, &lstm.hidden_bias].map(&parameter),
            of_features: Matrices::new(features),
            of_units: Matrices::new(units),
            of_gates: Matrices::new(4 * units),
        }
    }

    /// The lengths of what a pass saves: the inputs, the gates after their curves, and the hidden states
    /// and the cells, both from the zeros before the first step.
    fn saved_lens(&self, samples: usize) -> [usize; 4] {
        let (rows, states) = (self.steps * samples, (self.steps + 1) * samples * self.units);
        [rows * self.features, rows * 4 * self.units, states, states]
    }

    pub fn forward(
        &self,
        weights: &[f32],
        Forward { on, samples, input, output, saved, shared }: Forward,
    ) {
        let (lens, &Self { steps, features, units, .. }) = (self.saved_lens(samples), self);
        let mut all = saved.values.sized(lens.iter().sum());
        let [inputs, gates, hidden, cells] =
            lens.map(|len| all.split_off_mut(..len).expect("they add up"));
        swap_axes(input, [samples, steps], inputs);

        let (width, state) = (4 * units, samples * units);
        let Shared { packed, bias_sums, .. } = shared;
        let bias = bias_sums.sized(width);
        on.join(bias, self.biases[0].of(weights), self.biases[1].of(weights), |a, b| a + b);
        let (from_input, from_hidden) =
            packed.sized((features + units) * width).split_at_mut(features * width);
        for (weight, transposed) in self.weights.iter().zip([&mut *from_input, from_hidden]) {
            let stride = weight.place.len() / width;
            on.transpose(
                Rows { values: weight.of(weights), stride },
                [width, stride],
                transposed,
                width,
            );
        }

        hidden[..state].fill(0.0);
        cells[..state].fill(0.0);
        let steps_in = inputs.chunks_exact(samples * features);
        for (step, (input, gates)) in steps_in.zip(gates.chunks_exact_mut(4 * state)).enumerate() {
            let (before, hidden) = hidden[step * state..].split_at_mut(state);
            self.of_features.product(on, input, from_input, gates, Write::Replace(Some(bias)));
            if step > 0 {
                self.of_units.product(on, before, from_hidden, gates, Write::Continue);
            }
            let (before, cells) = cells[step * state..].split_at_mut(state);
            self.advance(on, gates, before, cells, hidden);
        }
        match self.is_sequence {
            true => swap_axes(&hidden[state..], [steps, samples], output),
            false => output.copy_from_slice(&hidden[steps * state..]),
        }
    }

    /// Takes one step's gates through their curves, and writes its cells and hidden states.
    fn advance(
        &self,
        on: Instructions,
        gates: &mut [f32],
        before: &[f32],
        cells: &mut [f32],
        hidden: &mut [f32],
    ) {
        let units = self.units;
        on.vectorized(
            #[inline(always)]
            || {
                for (sample, gates) in gates.chunks_exact_mut(4 * units).enumerate() {
                    let [input, forget, new, output] = split(gates);
                    for gate in [&mut *input, forget, output] {
                        for sum in gate {
                            *sum = sigmoid(*sum);
                        }
                    }
                    for sum in &mut *new {
                        *sum = tanh(*sum);
                    }
                    let (first, (input, forget, new)) =
                        (sample * units, (&input[..units], &forget[..units], &new[..units]));
                    let (before, cells) = (&before[first..][..units], &mut cells[first..][..units]);
                    for at in 0..units {
                        cells[at] = forget[at].mul_add(before[at], input[at] * new[at]);
                    }
                    for ((hidden, cell), output) in
                        hidden[first..].iter_mut().zip(cells).zip(output)
                    {
                        *hidden = *output * tanh(*cell);
                    }
                }
            },
        );
    }

    pub fn backward(&self, sink: &mut GradientSink, io: Backward) {
        let Backward { on, samples, output_gradient, input_gradient, saved, shared, .. } = io;
        let (lens, &Self { steps, units, .. }) = (self.saved_lens(samples), self);
        let mut all = saved.values.written(lens.iter().sum());
        let [inputs, gates, hidden, cells] =
            lens.map(|len| all.split_off(..len).expect("they add up"));
        let Shared { packed, sums, bias_sums, images: [states, spare], .. } = shared;
        let (state, of_gates) = (samples * units, packed.sized(gates.len()));

        let [of_hidden, of_cells] = split(states.zeroed(2 * state));
        if !self.is_sequence {
            of_hidden.copy_from_slice(output_gradient);
        }
        let [from_input, from_hidden] = self.weights.each_ref().map(|it| it.of(sink.weights()));
        for (step, of_gates) in of_gates.chunks_exact_mut(4 * state).enumerate().rev() {
            if self.is_sequence {
                for (sum, later) in of_hidden
                    .chunks_exact_mut(units)
                    .zip(output_gradient.chunks_exact(steps * units))
                {
                    on.add_scaled(sum, 1.0, &later[step * units..][..units]);
                }
            }
            let saved =
                [&gates[4 * step * state..], &cells[step * state..], &cells[(step + 1) * state..]];
            self.retreat(on, saved, of_hidden, of_cells, of_gates);
            if step > 0 {
                self.of_gates.product(on, of_gates, from_hidden, of_hidden, Write::Replace(None));
            }
        }
        if let Some(earlier) = input_gradient {
            let by_step = spare.sized(inputs.len());
            self.of_gates.product(on, of_gates, from_input, by_step, Write::Replace(None));
            swap_axes(by_step, [steps, samples], earlier);
        }

        for (weight, taken) in self.weights.iter().zip([inputs, &hidden[..steps * state]]) {
            if weight.trained {
                let gradient = sums.zeroed(weight.place.len());
                self.of_gates.add_transposed_product(on, of_gates, taken, gradient);
                sink.add(on, weight.place.clone(), gradient);
            }
        }
        let gradient = bias_sums.zeroed(4 * units);
        of_gates.chunks_exact(4 * units).for_each(|row| on.add_scaled(gradient, 1.0, row));
        for bias in self.biases.iter().filter(|bias| bias.trained) {
            sink.add(on, bias.place.clone(), gradient);
        }
    }

    /// Writes the gradient of one step's gates before their curves, and takes that of the cells a step back.
    fn retreat(
        &self,
        on: Instructions,
        [gates, before, cells]: [&[f32]; 3],
        of_hidden: &[f32],
        of_cells: &mut [f32],
        of_gates: &mut [f32],
    ) {
        let units = self.units;
        on.vectorized(
            #[inline(always)]
            || {
                for (sample, of_gates) in of_gates.chunks_exact_mut(4 * units).enumerate() {
                    let (first, [of_input, of_forget, of_new, of_output]) =
                        (sample * units, split(of_gates));
                    let gate = |number: usize| &gates[4 * first + number * units..][..units];
                    let (input, forget, new, output) = (gate(0), gate(1), gate(2), gate(3));
                    let (before, cells) = (&before[first..][..units], &cells[first..][..units]);
                    let (of_hidden, of_cells) =
                        (&of_hidden[first..][..units], &mut of_cells[first..][..units]);
                    let (of_input, of_forget) = (&mut of_input[..units], &mut of_forget[..units]);
                    let (of_new, of_output) = (&mut of_new[..units], &mut of_output[..units]);
                    for at in 0..units {
                        let (squashed, later, gate) = (tanh(cells[at]), of_hidden[at], output[at]);
                        of_output[at] = flushed(later * squashed * (gate * (1.0 - gate)));
                        of_cells[at] =
                            (later * gate).mul_add(1.0 - squashed * squashed, of_cells[at]);
                    }
                    for at in 0..units {
                        of_input[at] =
                            flushed(of_cells[at] * new[at] * (input[at] * (1.0 - input[at])));
                        of_new[at] = flushed(of_cells[at] * input[at] * (1.0 - new[at] * new[at]));
                    }
                    for at in 0..units {
                        of_forget[at] =
                            flushed(of_cells[at] * before[at] * (forget[at] * (1.0 - forget[at])));
                        of_cells[at] = flushed(of_cells[at] * forget[at]);
                    }
                }
            },
        );
    }
}

/// Over many steps a gradient dwindles into the subnormal numbers, which are very slow.
#[inline(always)]
fn flushed(gradient: f32) -> f32 {
    if gradient.abs() < 1e-25 { 0.0 } else { gradient }
}

/// Copies `[rows, columns, …]` to `[columns, rows, …]`.
fn swap_axes(from: &[f32], [rows, columns]: [usize; 2], to: &mut [f32]) {
    let len = from.len() / (rows * columns);
    for (at, values) in from.chunks_exact(len).enumerate() {
        to[(at % columns * rows + at / columns) * len..][..len].copy_from_slice(values);
    }
}
