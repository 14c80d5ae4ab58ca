//! An LSTM or a GRU: one product for the inputs of all steps, then a product and a cell kernel for each step.

use models::{Cell, Recurrent};

use super::builder::{Builder, Tensor};
use super::linear::Linear;
use crate::kernels::{Kernel, wgsl};

impl Builder<'_> {
    pub(super) fn recurrent(
        &mut self,
        layer: &Recurrent,
        steps: usize,
        input: Tensor,
        output: Tensor,
    ) {
        let &Recurrent { cell, units, sequence, .. } = layer;
        let width = cell.gates() * units;
        let for_all_steps = |inputs, weight, bias: &std::ops::Range<usize>| Linear {
            images_per_row: steps,
            bias: Some(bias.clone()),
            ..Linear::matrix(inputs, width, weight)
        };
        let from_input = for_all_steps(input.len / steps, &layer.input_weight, &layer.input_bias);
        let from_hidden = for_all_steps(units, &layer.hidden_weight, &layer.hidden_bias);
        let one_step = Linear::matrix(units, width, &layer.hidden_weight);

        let gates = self.tensor(steps * width, false, None);
        let recurrent = self.tensor(width, false, None);
        let [memories, earlier] = [steps * units; 2].map(|len| self.per_row(len));
        let cell_kernel = move |name, code, time: usize| {
            (Kernel::new(name, code).code(wgsl!("recurrent")).code(wgsl!("curves")).each(units))
                .count("UNITS", units)
                .count("STEPS", steps)
                .count("GATES", cell.gates())
                .flag("SEQUENCE", sequence)
                .argument("time", time)
                .argument("gates", gates.values)
                .argument("memories", memories)
                .argument("earlier", earlier)
        };

        self.write_output(from_input.forward(self.tiling, input.values), gates);
        let step_forward = Linear { input_pitch: steps * units, ..one_step.clone() };
        for time in 0..steps {
            if time > 0 {
                let product = step_forward.forward(self.tiling, earlier + time * units);
                self.write_output(product, recurrent);
            }
            self.kernels.push(
                cell_kernel("cell forward", wgsl!("recurrent_forward"), time)
                    .argument("hidden_bias", layer.hidden_bias.start)
                    .argument("recurrent", recurrent.values)
                    .argument("output", output.values),
            );
        }

        self.on_backward(output, move |builder, gradient| {
            let [hidden_gradient, carried] = [units; 2].map(|len| builder.per_row(len));
            let hidden = Tensor {
                values: earlier,
                len: units,
                gradient: Some(hidden_gradient),
                rectifier: None,
                adds: false,
            };
            let hidden_gates =
                if cell == Cell::Gru { builder.per_row(gates.len) } else { gates.values };
            let step_back = Linear { output_pitch: gates.len, ..one_step };
            for time in (0..steps).rev() {
                builder.kernels.push(
                    cell_kernel("cell backward", wgsl!("recurrent_backward"), time)
                        .argument("output_gradient", gradient)
                        .argument("hidden_gradient", hidden_gradient)
                        .argument("carried", carried)
                        .argument("hidden_gates", hidden_gates),
                );
                if time > 0 {
                    let product = step_back.backward(builder.tiling, hidden_gates + time * width);
                    builder.write_input_gradient(product, hidden);
                }
            }
            builder.write_input_gradient(from_input.backward(builder.tiling, gates.values), input);
            builder.linear_weights(&from_input, input.values, gates.values);
            builder.linear_weights(&from_hidden, earlier, hidden_gates);
        });
    }
}
