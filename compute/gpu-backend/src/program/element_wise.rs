//! Activations, dropout and the sum that ends a residual block.

use models::{Activation, Dropout};

use super::builder::{Builder, Tensor};
use crate::kernels::{Kernel, Place, wgsl};

impl Builder<'_> {
    pub(super) fn activation(
        &mut self,
        function: Activation,
        slope: f32,
        input: Tensor,
        output: Tensor,
    ) {
        let call = match function {
            Activation::Relu | Activation::LeakyRelu => "rectifier_curve(x, SLOPE)",
            Activation::Sigmoid => "sigmoid_curve(x)",
            Activation::Tanh => "tanh_curve(x)",
            Activation::Gelu => "gelu_curve(x)",
            Activation::Elu => "elu_curve(x)",
            Activation::Silu => "silu_curve(x)",
        };
        let saves = input.gradient.is_some();
        let kernel = Kernel::new("activation", wgsl!("activation"))
            .code(wgsl!("curves"))
            .code(&format!("fn curve(x: f32) -> vec2f {{ return {call}; }}\n"))
            .number("SLOPE", slope)
            .flag("SAVES", saves)
            .each(input.len);
        self.with_factors(kernel, input, output, saves);
    }

    pub(super) fn dropout(&mut self, dropout: Dropout, input: Tensor, output: Tensor) {
        const THREADS: usize = 64;
        // A pass that starts within a block of 16 words needs one block more.
        let groups = move |rows: usize| ((rows * input.len).div_ceil(16) + 1).div_ceil(THREADS);
        let kernel = (Kernel::new("dropout", wgsl!("dropout")).threads(THREADS).groups(groups))
            .count("PER_ROW", input.len)
            .count("THRESHOLD", dropout.threshold() as usize)
            .number("SCALE", dropout.scale())
            .argument("layer", dropout.index as usize);
        self.with_factors(kernel, input, output, true);
    }

    pub(super) fn add(&mut self, branches: [Tensor; 2], output: Tensor) {
        let [body, shortcut] = branches;
        let kernel = Kernel::new("add", wgsl!("add")).each(body.len);
        let kernel = kernel.argument("input", body.values).argument("other", shortcut.values);
        self.write_output(kernel, output);
        // They are built last first.
        for branch in [shortcut, body] {
            self.pass_back(branch, output, None);
        }
    }

    /// Adds a kernel that, if it `saves`, writes each output's derivative to `factors`.
    fn with_factors(&mut self, kernel: Kernel, input: Tensor, output: Tensor, saves: bool) {
        let factors = self.per_row(if saves { input.len } else { 0 });
        let kernel = kernel.argument("input", input.values).argument("output", output.values);
        self.kernels.push(kernel.argument("factors", factors));
        self.pass_back(input, output, Some(factors));
    }

    fn pass_back(&mut self, input: Tensor, output: Tensor, factors: Option<Place>) {
        self.on_backward(output, move |builder, gradient| {
            let kernel = (Kernel::new("pass back", wgsl!("pass_back")).each(input.len))
                .flag("HAS_FACTORS", factors.is_some())
                .argument("factors", factors.unwrap_or_default())
                .argument("output_gradient", gradient);
            builder.write_input_gradient(kernel, input);
        });
    }
}
