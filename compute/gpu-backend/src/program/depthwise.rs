//! Convolutions in which each channel stays by itself, and which are thus no matrix products.

use std::ops::Range;

use models::{Node, Window};

use super::builder::{Builder, Tensor};
use super::linear::sliding;
use crate::kernels::{Kernel, wgsl};

impl<'a> Builder<'a> {
    pub(super) fn depthwise(
        &mut self,
        node: &'a Node,
        window: Window,
        (weight, bias): (&'a Range<usize>, &'a Option<Range<usize>>),
        input: Tensor,
        output: Tensor,
    ) {
        let channels = node.output[0];
        let kernel = move |name, code| {
            sliding(Kernel::new(name, code), &node.input, &node.output, window)
                .code(wgsl!("depthwise"))
                .count("CHANNELS", channels)
                .argument("input_values", input.values)
                .argument("weight", weight.start)
                .argument("bias", bias.as_ref().map_or(0, |bias| bias.start))
        };
        let forward = kernel("depthwise forward", wgsl!("depthwise_forward")).each(output.len);
        self.write_output(forward.flag("HAS_BIAS", bias.is_some()), output);
        self.on_backward(output, move |builder, gradient| {
            let kernel = |name, code| kernel(name, code).argument("output_gradient", gradient);
            let backward = kernel("depthwise backward", wgsl!("depthwise_backward"));
            builder.write_input_gradient(backward.each(input.len), input);
            let trains_weight = builder.needs_gradient(weight);
            let trains_bias = bias.as_ref().is_some_and(|bias| builder.needs_gradient(bias));
            if trains_weight || trains_bias {
                let weights = kernel("depthwise weights", wgsl!("depthwise_weights"))
                    .flag("TRAINS_WEIGHT", trains_weight)
                    .flag("TRAINS_BIAS", trains_bias)
                    .summing(64 * output.len / channels);
                let groups = weight.len() + channels;
                builder.write_weight_gradient(weights.groups(move |_| groups));
            }
        });
    }
}
