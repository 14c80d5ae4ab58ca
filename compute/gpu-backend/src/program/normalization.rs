//! Batch, group and layer normalisation. `normalization.wgsl` explains the terms.

use models::{Normalization, Statistics};

use super::builder::{Builder, Tensor};
use crate::kernels::{Kernel, wgsl};

impl<'a> Builder<'a> {
    pub(super) fn normalization(
        &mut self,
        layer: &'a Normalization,
        input: Tensor,
        output: Tensor,
    ) {
        let channels = layer.weight.len();
        let (inner, run, running) = match &layer.over {
            Statistics::Batch { momentum, mean, variance } => {
                (input.len / channels, input.len, Some((*momentum, mean.start, variance.start)))
            }
            Statistics::Groups(groups) => (input.len / channels, input.len / groups, None),
            Statistics::Layer => (1, channels, None),
        };
        let over_batch = running.is_some();
        let (momentum, mean, variance) = running.unwrap_or_default();
        let [trains_weight, trains_bias] =
            [&layer.weight, &layer.bias].map(|it| self.needs_gradient(it));
        let saves = output.gradient.is_some();
        let normalized = self.per_row(if saves { input.len } else { 0 });
        let inverse_deviation =
            if over_batch { self.fixed(channels) } else { self.per_row(input.len / run) };

        let kernel = move |name, code| {
            (Kernel::new(name, code).code(wgsl!("normalization")))
                .count("CHANNELS", channels)
                .count("INNER", inner)
                .count("RUN", run)
                .flag("OVER_BATCH", over_batch)
                .number("EPSILON", layer.epsilon)
                .argument("weight", layer.weight.start)
                .argument("bias", layer.bias.start)
                .argument("mean", mean)
                .argument("variance", variance)
                .argument("normalized", normalized)
                .argument("inverse_deviation", inverse_deviation)
        };
        let for_each_channel = move |kernel: Kernel| {
            // The number of threads must not follow the batch size, so assume a usual one.
            let kernel = kernel.count("PER_ROW", input.len).summing(64 * input.len / channels);
            kernel.groups(move |_| channels)
        };
        let for_each_set = move |kernel: Kernel| {
            if over_batch {
                return for_each_channel(kernel);
            }
            let kernel = kernel.count("PER_ROW", input.len).summing(run);
            kernel.groups(move |rows| rows * input.len / run)
        };

        let forward = if over_batch && !self.trains() {
            kernel("running normalization", wgsl!("normalization_running")).each(input.len)
        } else {
            self.needs_whole_batch |= over_batch;
            let forward = kernel("normalization forward", wgsl!("normalization_forward"));
            for_each_set(forward.number("BLEND", momentum).flag("SAVES", saves))
        };
        self.write_output(forward.argument("input", input.values), output);
        self.on_backward(output, move |builder, gradient| {
            let kernel = |name, code| kernel(name, code).argument("output_gradient", gradient);
            let backward = kernel("normalization backward", wgsl!("normalization_backward"));
            builder.write_input_gradient(for_each_set(backward), input);
            if trains_weight || trains_bias {
                let weights = kernel("normalization weights", wgsl!("normalization_weights"))
                    .flag("TRAINS_WEIGHT", trains_weight)
                    .flag("TRAINS_BIAS", trains_bias);
                builder.write_weight_gradient(for_each_channel(weights));
            }
        });
    }
}
