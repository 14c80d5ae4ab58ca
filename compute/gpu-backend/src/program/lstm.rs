//! An LSTM: one product for the inputs of all steps, then a product and a cell kernel for each step.

use models::Lstm;

use super::builder::{Builder, Tensor};
use super::linear::Linear;
use crate::kernels::{Kernel, wgsl};

impl Builder<'_> {
    pub(super) fn lstm(&mut self, lstm: &Lstm, steps: usize, input: Tensor, output: Tensor) {
        let &Lstm { units, sequence, .. } = lstm;
        let for_all_steps = |inputs, weight, bias: &std::ops::Range<usize>| Linear {
            images_per_row: steps,
            bias: Some(bias.clone()),
            ..Linear::matrix(inputs, 4 * units, weight)
        };
        let from_input = for_all_steps(input.len / steps, &lstm.input_weight, &lstm.input_bias);
        let from_hidden = for_all_steps(units, &lstm.hidden_weight, &lstm.hidden_bias);
        let one_step = Linear::matrix(units, 4 * units, &lstm.hidden_weight);

        let gates = self.tensor(steps * 4 * units, false, None);
        let recurrent = self.tensor(4 * units, false, None);
        let [cells, earlier] = [steps * units; 2].map(|len| self.per_row(len));
        let cell_kernel = move |name, code, time: usize| {
            (Kernel::new(name, code).code(wgsl!("lstm")).code(wgsl!("curves")).each(units))
                .count("UNITS", units)
                .count("STEPS", steps)
                .flag("SEQUENCE", sequence)
                .argument("time", time)
                .argument("gates", gates.values)
                .argument("cells", cells)
        };

        self.write_output(from_input.forward(self.tiling, input.values), gates);
        let step_forward = Linear { input_pitch: steps * units, ..one_step.clone() };
        for time in 0..steps {
            if time > 0 {
                let product = step_forward.forward(self.tiling, earlier + time * units);
                self.write_output(product, recurrent);
            }
            self.kernels.push(
                cell_kernel("LSTM forward", wgsl!("lstm_forward"), time)
                    .argument("hidden_bias", lstm.hidden_bias.start)
                    .argument("recurrent", recurrent.values)
                    .argument("earlier", earlier)
                    .argument("output", output.values),
            );
        }

        self.on_backward(output, move |builder, gradient| {
            let [hidden_gradient, cell_gradient] = [units; 2].map(|len| builder.per_row(len));
            let hidden = Tensor {
                values: earlier,
                len: units,
                gradient: Some(hidden_gradient),
                rectifier: None,
                adds: false,
            };
            let step_back = Linear { output_pitch: gates.len, ..one_step };
            for time in (0..steps).rev() {
                builder.kernels.push(
                    cell_kernel("LSTM backward", wgsl!("lstm_backward"), time)
                        .argument("output_gradient", gradient)
                        .argument("hidden_gradient", hidden_gradient)
                        .argument("cell_gradient", cell_gradient),
                );
                if time > 0 {
                    let product =
                        step_back.backward(builder.tiling, gates.values + time * 4 * units);
                    builder.write_input_gradient(product, hidden);
                }
            }
            builder.write_input_gradient(from_input.backward(builder.tiling, gates.values), input);
            builder.linear_weights(&from_input, input.values, gates.values);
            builder.linear_weights(&from_hidden, earlier, gates.values);
        });
    }
}
