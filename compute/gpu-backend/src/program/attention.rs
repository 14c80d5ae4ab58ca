//! What attention is made of: products of two values, and the softmax.

use models::Node;

use super::builder::{Builder, Tensor};
use super::element_wise::{input_gradient_of, output_of};
use crate::kernels::{Kernel, wgsl};

/// See `matrices.wgsl`.
fn product_rule(sides: [usize; 3], factors: [(&str, [usize; 3]); 2]) -> String {
    let vector = |[x, y, z]: [usize; 3]| format!("vec3u({x}u, {y}u, {z}u)");
    let [left, right] = factors.map(|(name, pitches)| format!("args.{name}, {}", vector(pitches)));
    format!("product_element(at, {}, {left}, {right})", vector(sides))
}

impl Builder<'_> {
    pub(super) fn product(&mut self, node: &Node, [left, right]: [Tensor; 2], output: Tensor) {
        let [rows, inner, columns] = [node.input[1], node.input[2], node.output[2]];
        let [of_left, of_right, of_output] = [rows * inner, inner * columns, rows * columns];
        let factors = move |kernel: Kernel| {
            kernel
                .code(wgsl!("matrices"))
                .argument("left", left.values)
                .argument("right", right.values)
        };
        let rule = product_rule(
            [rows, columns, inner],
            [("left", [of_left, inner, 1]), ("right", [of_right, 1, columns])],
        );
        self.write_output(factors(output_of(&rule, output)), output);
        self.on_backward(output, move |builder, gradient| {
            let rules = [
                product_rule(
                    [rows, inner, columns],
                    [
                        ("output_gradient", [of_output, columns, 1]),
                        ("right", [of_right, columns, 1]),
                    ],
                ),
                product_rule(
                    [inner, columns, rows],
                    [("left", [of_left, 1, inner]), ("output_gradient", [of_output, 1, columns])],
                ),
            ];
            for (rule, input) in rules.iter().zip([left, right]) {
                builder
                    .write_input_gradient(factors(input_gradient_of(rule, input, gradient)), input);
            }
        });
    }

    pub(super) fn softmax(
        &mut self,
        node: &Node,
        scale: f32,
        [is_causal, is_log]: [bool; 2],
        input: Tensor,
        output: Tensor,
    ) {
        let width = node.output[node.output.len() - 1];
        let kernel = move |name, code| {
            Kernel::new(name, code)
                .each(input.len / width)
                .count("WIDTH", width)
                .flag("IS_LOG", is_log)
                .argument("output", output.values)
        };
        let forward = kernel("softmax forward", wgsl!("softmax_forward")).number("SCALE", scale);
        self.kernels.push(forward.flag("IS_CAUSAL", is_causal).argument("input", input.values));
        self.on_backward(output, move |builder, gradient| {
            let backward =
                kernel("softmax backward", wgsl!("softmax_backward")).number("FACTOR", scale);
            builder.write_input_gradient(backward.argument("output_gradient", gradient), input);
        });
    }
}
