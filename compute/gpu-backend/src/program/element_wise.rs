//! Activations, dropout, and arithmetic element by element.

use models::{Activation, Dropout, Map};

use super::builder::{Builder, Tensor};
use crate::kernels::{Kernel, Place, wgsl};

/// A kernel whose `rule` gives element `at` of `output`.
pub(super) fn output_of(rule: &str, output: Tensor) -> Kernel {
    Kernel::new("rule", &format!("fn element(at: u32) {{ put_output(at, {rule}); }}\n"))
        .each(output.len)
}

/// A kernel whose `rule` gives element `at` of the gradient of `input`, from `later`, that of the output.
pub(super) fn input_gradient_of(rule: &str, input: Tensor, later: Place) -> Kernel {
    let code = format!("fn element(at: u32) {{ put_input_gradient(at, {rule}); }}\n");
    Kernel::new("rule backward", &code).each(input.len).argument("output_gradient", later)
}

impl Builder<'_> {
    pub(super) fn activation(
        &mut self,
        function: Activation,
        slope: f32,
        input: Tensor,
        output: Tensor,
    ) {
        let call = match function {
            Activation::Relu | Activation::LeakyRelu => "rectifier_curve(x, FIRST)",
            Activation::Sigmoid => "sigmoid_curve(x)",
            Activation::Tanh => "tanh_curve(x)",
            Activation::Gelu => "gelu_curve(x)",
            Activation::Elu => "elu_curve(x)",
            Activation::Silu => "silu_curve(x)",
        };
        self.curve(call, [slope, 0.0], input, output);
    }

    pub(super) fn map(&mut self, map: Map, input: Tensor, output: Tensor) {
        let (call, numbers) = match map {
            Map::Affine { scale, shift } => ("vec2f(fma(x, FIRST, SECOND), FIRST)", [scale, shift]),
            Map::Clamp { low, high } => ("clamp_curve(x, FIRST, SECOND)", [low, high]),
            Map::Detach => ("vec2f(x, 0.0)", [0.0; 2]),
            Map::Equals(number) => ("vec2f(f32(x == FIRST), 0.0)", [number, 0.0]),
            Map::Reciprocal => ("vec2f(1.0 / x, -1.0 / (x * x))", [0.0; 2]),
            Map::Sqrt => ("vec2f(sqrt(x), 0.5 / sqrt(x))", [0.0; 2]),
            Map::Exp => ("vec2f(exp(x))", [0.0; 2]),
        };
        self.curve(call, numbers, input, output);
    }

    /// `call` gives the value and the derivative at `x`, and may use the two numbers.
    fn curve(&mut self, call: &str, [first, second]: [f32; 2], input: Tensor, output: Tensor) {
        let saves = input.gradient.is_some();
        let kernel = Kernel::new("activation", wgsl!("activation"))
            .code(wgsl!("curves"))
            .code(&format!("fn curve(x: f32) -> vec2f {{ return {call}; }}\n"))
            .number("FIRST", first)
            .number("SECOND", second)
            .flag("SAVES", saves)
            .each(input.len);
        self.with_factors(kernel, input, output, saves);
    }

    pub(super) fn dropout(&mut self, dropout: Dropout, input: Tensor, output: Tensor) {
        const THREADS: usize = 64;
        // A pass that starts within a block of 16 words needs one block more.
        let groups = move |rows: usize| ((rows * input.len).div_ceil(16) + 1).div_ceil(THREADS);
        let kernel = (Kernel::new("dropout", concat!(wgsl!("chacha"), wgsl!("dropout")))
            .threads(THREADS)
            .groups(groups))
        .count("PER_ROW", input.len)
        .count("THRESHOLD", dropout.threshold() as usize)
        .number("SCALE", dropout.scale())
        .argument("layer", dropout.index as usize);
        self.with_factors(kernel, input, output, true);
    }

    /// `operator` is `+` or `*`.
    pub(super) fn zip(&mut self, operator: &str, [left, right]: [Tensor; 2], output: Tensor) {
        let kernel =
            output_of(&format!("load(args.input + at) {operator} load(args.other + at)"), output);
        self.write_output(
            kernel.argument("input", left.values).argument("other", right.values),
            output,
        );
        // They are built last first.
        for (input, other) in [(right, left), (left, right)] {
            self.pass_back(input, output, (operator == "*").then_some(other.values));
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
            let factor = if factors.is_some() { " * load(args.factors + at)" } else { "" };
            let kernel = input_gradient_of(
                &format!("load(args.output_gradient + at){factor}"),
                input,
                gradient,
            )
            .argument("factors", factors.unwrap_or_default());
            builder.write_input_gradient(kernel, input);
        });
    }
}
