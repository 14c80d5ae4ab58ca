//! An LSTM or a GRU. Within it the steps come first, `[steps, samples, …]`, so that each step's samples are
//! one matrix, and the gradient of a weight is one product over all steps.

use std::ops::Range;

use models::Cell;

use super::cells::{States, gru_backward, gru_forward, lstm_backward, lstm_forward};
use super::moving::swap_axes;
use super::pass::{Backward, Forward, GradientSink};
use super::program::Parameter;
use super::scratch::{Shared, split};
use crate::kernels::{Matrices, Write};

#[derive(Debug)]
pub struct Recurrent {
    cell: Cell,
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

impl Recurrent {
    pub fn new(
        layer: &models::Recurrent,
        input: &[usize],
        parameter: impl Fn(&Range<usize>) -> Parameter,
    ) -> Self {
        let (features, units) = (input[1], layer.units);
        Self {
            cell: layer.cell,
            steps: input[0],
            features,
            units,
            is_sequence: layer.sequence,
            weights: [&layer.input_weight, &layer.hidden_weight].map(&parameter),
            biases: [&layer.input_bias, &layer.hidden_bias].map(&parameter),
            of_features: Matrices::new(features),
            of_units: Matrices::new(units),
            of_gates: Matrices::new(layer.cell.gates() * units),
        }
    }

    /// The lengths of what a pass saves: the inputs, the gates after their curves, and the hidden states
    /// and the memories, both from the zeros before the first step.
    fn saved_lens(&self, samples: usize) -> [usize; 4] {
        let (rows, states) = (self.steps * samples, (self.steps + 1) * samples * self.units);
        [rows * self.features, rows * self.cell.gates() * self.units, states, states]
    }

    pub fn forward(
        &self,
        weights: &[f32],
        Forward { on, samples, input, output, saved, shared, .. }: Forward,
    ) {
        let (lens, &Self { cell, steps, features, units, .. }) = (self.saved_lens(samples), self);
        let mut all = saved.values.sized(lens.iter().sum());
        let [inputs, gates, hidden, memories] =
            lens.map(|len| all.split_off_mut(..len).expect("they add up"));
        swap_axes(input, [samples, steps], inputs);

        let (width, state) = (cell.gates() * units, samples * units);
        let Shared { packed, sums, bias_sums, .. } = shared;
        let [mut bias, hidden_bias] = self.biases.each_ref().map(|it| it.of(weights));
        if cell == Cell::Lstm {
            let both = bias_sums.sized(width);
            on.join(both, bias, hidden_bias, |a, b| a + b);
            bias = both;
        }
        let (from_input, from_hidden) =
            packed.sized((features + units) * width).split_at_mut(features * width);
        on.transpose_each(self.weights[0].of(weights), [width, features], from_input);
        on.transpose_each(self.weights[1].of(weights), [width, units], from_hidden);

        hidden[..state].fill(0.0);
        memories[..state].fill(0.0);
        let (steps_in, recurrent) =
            (inputs.chunks_exact(samples * features), sums.sized(samples * width));
        for (step, (input, gates)) in
            steps_in.zip(gates.chunks_exact_mut(samples * width)).enumerate()
        {
            let (hidden_before, hidden) = hidden[step * state..].split_at_mut(state);
            let (memory_before, memory) = memories[step * state..].split_at_mut(state);
            self.of_features.product(on, input, from_input, gates, Write::Replace(Some(bias)));
            // A GRU's reset gate acts on the hidden state's part alone.
            let (sums, write) = match cell {
                Cell::Lstm => (&mut *gates, Write::Continue),
                Cell::Gru => (&mut *recurrent, Write::Replace(Some(hidden_bias))),
            };
            self.of_units.product(on, hidden_before, from_hidden, sums, write);
            on.vectorized(
                #[inline(always)]
                || {
                    for (sample, gates) in gates.chunks_exact_mut(width).enumerate() {
                        let (first, hidden) =
                            (sample * units, &mut hidden[sample * units..][..units]);
                        let (hidden_before, memory_before) =
                            (&hidden_before[first..], &memory_before[first..]);
                        let states =
                            States { hidden_before, memory_before, memory: &mut memory[first..] };
                        match cell {
                            Cell::Lstm => lstm_forward(gates, states, hidden),
                            Cell::Gru => {
                                gru_forward(gates, &recurrent[sample * width..], states, hidden)
                            }
                        }
                    }
                },
            );
        }
        match self.is_sequence {
            true => swap_axes(&hidden[state..], [steps, samples], output),
            false => output.copy_from_slice(&hidden[steps * state..]),
        }
    }

    pub fn backward(&self, sink: &mut GradientSink, io: Backward) {
        let Backward { on, samples, output_gradient, input_gradient, saved, shared, .. } = io;
        let (lens, &Self { cell, steps, units, .. }) = (self.saved_lens(samples), self);
        let mut all = saved.values.written(lens.iter().sum());
        let [inputs, gates, hidden, memories] =
            lens.map(|len| all.split_off(..len).expect("they add up"));
        let Shared { packed, sums, bias_sums, images: [states, spare], .. } = shared;
        let (width, state, is_gru) = (cell.gates() * units, samples * units, cell == Cell::Gru);
        // In an LSTM, both parts of a gate's sum have one gradient.
        let (of_gates, of_recurrent) =
            packed.sized(gates.len() << usize::from(is_gru)).split_at_mut(gates.len());

        let [of_hidden, carried] = split(states.zeroed(2 * state));
        if !self.is_sequence {
            of_hidden.copy_from_slice(output_gradient);
        }
        let [from_input, from_hidden] = self.weights.each_ref().map(|it| it.of(sink.weights()));
        for step in (0..steps).rev() {
            on.vectorized(
                #[inline(always)]
                || {
                    for (sample, of_hidden) in of_hidden.chunks_exact_mut(units).enumerate() {
                        if self.is_sequence {
                            let later = &output_gradient[(sample * steps + step) * units..];
                            of_hidden.iter_mut().zip(later).for_each(|(sum, later)| *sum += later);
                        }
                        let (row, carried) =
                            (step * samples + sample, &mut carried[sample * units..]);
                        let (first, span) = (row * units, row * width..(row + 1) * width);
                        let (hidden_before, memory_before) = (&hidden[first..], &memories[first..]);
                        let states = States {
                            hidden_before,
                            memory_before,
                            memory: &memories[first + state..],
                        };
                        let (gates, of_gates) = (&gates[span.clone()], &mut of_gates[span.clone()]);
                        match cell {
                            Cell::Lstm => {
                                lstm_backward(gates, states, of_hidden, carried, of_gates)
                            }
                            Cell::Gru => gru_backward(
                                gates,
                                states,
                                of_hidden,
                                carried,
                                [of_gates, &mut of_recurrent[span]],
                            ),
                        }
                    }
                },
            );
            if step > 0 {
                let of_step = &(if is_gru { &*of_recurrent } else { &*of_gates })
                    [step * samples * width..][..samples * width];
                self.of_gates.product(on, of_step, from_hidden, of_hidden, Write::Replace(None));
            }
        }
        if let Some(earlier) = input_gradient {
            let by_step = spare.sized(inputs.len());
            self.of_gates.product(on, of_gates, from_input, by_step, Write::Replace(None));
            swap_axes(by_step, [steps, samples], earlier);
        }

        let parts = [
            (inputs, &*of_gates),
            (&hidden[..steps * state], if is_gru { &*of_recurrent } else { &*of_gates }),
        ];
        for ((weight, bias), (taken, of_sums)) in self.weights.iter().zip(&self.biases).zip(parts) {
            if weight.trained {
                let gradient = sums.zeroed(weight.place.len());
                self.of_gates.add_transposed_product(on, of_sums, taken, gradient);
                sink.add(on, weight.place.clone(), gradient);
            }
            sink.add_rows(on, bias, of_sums, bias_sums);
        }
    }
}
