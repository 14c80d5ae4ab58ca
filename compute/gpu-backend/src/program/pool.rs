//! Max and average pooling.

use models::{Node, Window};

use super::builder::{Builder, Tensor};
use super::linear::sliding;
use crate::kernels::{Kernel, wgsl};

impl<'a> Builder<'a> {
    pub(super) fn pool(
        &mut self,
        node: &'a Node,
        window: Window,
        takes_max: bool,
        input: Tensor,
        output: Tensor,
    ) {
        let saves = takes_max && input.gradient.is_some();
        let chosen = self.per_row(if saves { output.len } else { 0 });
        let kernel = move |name, code| {
            let kernel = sliding(Kernel::new(name, code), &node.input, &node.output, window);
            kernel.flag("TAKES_MAX", takes_max).argument("chosen", chosen)
        };
        self.kernels.push(
            (kernel("pool forward", wgsl!("pool_forward")).each(output.len))
                .flag("SAVES", saves)
                .argument("input", input.values)
                .argument("output", output.values),
        );
        self.on_backward(output, move |builder, gradient| {
            let kernel = kernel("pool backward", wgsl!("pool_backward")).each(input.len);
            builder.write_input_gradient(kernel.argument("output_gradient", gradient), input);
        });
    }
}
