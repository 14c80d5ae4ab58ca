//! Nodes that only move elements, or bring in a tensor or a number.

use std::ops::Range;

use models::Node;

use super::builder::{Builder, Tensor};
use super::element_wise::{input_gradient_of, output_of};
use crate::kernels::{Kernel, wgsl};

/// Lets `kernel` call the functions of `moving.wgsl`, on runs of so many places of `axis` within so many.
fn moving(kernel: Kernel, node: &Node, axis: usize, [start, part, whole]: [usize; 3]) -> Kernel {
    let run: usize = node.output[axis + 1..].iter().product();
    let kernel = kernel.code(wgsl!("moving")).argument("start", start * run);
    kernel.count("RUN", part * run).count("PITCH", whole * run)
}

impl<'a> Builder<'a> {
    pub(super) fn transpose(&mut self, node: &'a Node, axis: usize, input: Tensor, output: Tensor) {
        let (first, second) = (node.input[axis], node.input[axis + 1]);
        let forward = format!("load(args.input + unswapped(at, {first}u, {second}u))");
        let backward = format!("load(args.output_gradient + unswapped(at, {second}u, {first}u))");
        self.moved(
            [&forward, &backward],
            move |it| moving(it, node, axis + 1, [0, 1, 1]),
            input,
            output,
        );
    }

    pub(super) fn slice(
        &mut self,
        node: &'a Node,
        [axis, start]: [usize; 2],
        input: Tensor,
        output: Tensor,
    ) {
        let rules = ["load(args.input + in_whole(at))", "of_part(args.output_gradient, at)"];
        let sizes = [start, node.output[axis], node.input[axis]];
        self.moved(rules, move |it| moving(it, node, axis, sizes), input, output);
    }

    pub(super) fn repeat(&mut self, node: &'a Node, axis: usize, input: Tensor, output: Tensor) {
        let rules = [
            "load(args.input + at / PITCH * RUN + at % RUN)",
            "of_copies(args.output_gradient, at)",
        ];
        self.moved(
            rules,
            move |it| moving(it, node, axis, [0, 1, node.output[axis]]),
            input,
            output,
        );
    }

    pub(super) fn join(&mut self, node: &'a Node, axis: usize, inputs: &[Tensor], output: Tensor) {
        let (mut parts, mut start) = (Vec::new(), 0);
        for &input in inputs {
            let sizes = [start, input.len / (output.len / node.output[axis]), node.output[axis]];
            let code = "fn element(at: u32) { save(args.output + in_whole(at), load(args.input + at)); }\n";
            let kernel = moving(Kernel::new("join", code).each(input.len), node, axis, sizes);
            self.kernels
                .push(kernel.argument("input", input.values).argument("output", output.values));
            parts.push((input, sizes));
            start += sizes[1];
        }
        self.on_backward(output, move |builder, gradient| {
            for (input, sizes) in parts {
                let kernel =
                    input_gradient_of("load(args.output_gradient + in_whole(at))", input, gradient);
                builder.write_input_gradient(moving(kernel, node, axis, sizes), input);
            }
        });
    }

    pub(super) fn sum(&mut self, node: &'a Node, axis: usize, input: Tensor, output: Tensor) {
        let rules = [
            "of_copies(args.input, at)",
            "load(args.output_gradient + at / PITCH * RUN + at % RUN)",
        ];
        self.moved(
            rules,
            move |it| moving(it, node, axis, [0, 1, node.input[axis]]),
            input,
            output,
        );
    }

    pub(super) fn constant(&mut self, numbers: &[f32], output: Tensor) {
        let listed: String = numbers.iter().map(|number| format!("{number:e}f,")).collect();
        let kernel = output_of("NUMBERS[at % COUNT]", output).count("COUNT", numbers.len());
        self.write_output(kernel.code(&format!("const NUMBERS = array({listed});\n")), output);
    }

    pub(super) fn parameter(&mut self, place: &'a Range<usize>, output: Tensor) {
        let copy = output_of("load(args.weight + at % PER_ROW)", output);
        self.write_output(copy.argument("weight", place.start), output);
        self.on_backward(output, move |builder, gradient| {
            let kernel = (Kernel::new("parameter weights", wgsl!("parameter_weights"))
                .summing(128))
            .count("LEN", output.len)
            .argument("weight", place.start)
            .argument("output_gradient", gradient);
            builder.write_weight_gradient(kernel.groups(move |_| output.len));
        });
    }

    /// Its rules give an element of the output, and one of the input's gradient.
    fn moved(
        &mut self,
        [forward, backward]: [&str; 2],
        sized: impl Fn(Kernel) -> Kernel + 'a,
        input: Tensor,
        output: Tensor,
    ) {
        self.write_output(
            sized(output_of(forward, output)).argument("input", input.values),
            output,
        );
        let backward = backward.to_owned();
        self.on_backward(output, move |builder, gradient| {
            builder
                .write_input_gradient(sized(input_gradient_of(&backward, input, gradient)), input);
        });
    }
}
