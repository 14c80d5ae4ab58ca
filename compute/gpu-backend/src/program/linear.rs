//! Dense layers and convolutions, as three matrix products that never write out the windows.

use std::ops::Range;

use models::{Node, Window};

use super::builder::{Builder, Tensor};
use super::clipping::RowClipping;
use super::element_wise::output_of;
use crate::kernels::{Kernel, Place, Product, Side, THREADS, Tiling, wgsl};

/// The threads that share the sum of one weight's segments.
const LANES: usize = 8;

/// A convolution, or a matrix as one with a 1×1 kernel on 1×1 images. See `linear.wgsl`.
#[derive(Clone, Debug)]
pub(super) struct Linear {
    /// Channels, height and width.
    pub input: [usize; 3],
    pub output: [usize; 3],
    pub window: Window,
    pub images_per_row: usize,
    /// The distance between images.
    pub input_pitch: usize,
    pub output_pitch: usize,
    pub weight: Range<usize>,
    /// Whether the weight is `[in, out]`.
    pub is_transposed: bool,
    pub bias: Option<Range<usize>>,
    /// Whether an image is one number, which stands for a one-hot vector.
    pub takes_tokens: bool,
}

/// The kernel and image sizes, under the names that convolution and pooling kernels share.
pub(super) fn sliding(kernel: Kernel, input: &[usize], output: &[usize], window: Window) -> Kernel {
    (kernel.count("IN_HEIGHT", input[1]).count("IN_WIDTH", input[2]))
        .count("OUT_HEIGHT", output[1])
        .count("OUT_WIDTH", output[2])
        .count("KERNEL_HEIGHT", window.size[0])
        .count("KERNEL_WIDTH", window.size[1])
        .pair("STRIDE", window.stride)
        .pair("PADDING", window.padding)
        .pair("DILATION", window.dilation)
}

impl Linear {
    /// An `[outputs, inputs]` matrix that is applied once to each row.
    pub fn matrix(inputs: usize, outputs: usize, weight: &Range<usize>) -> Self {
        Self {
            input: [inputs, 1, 1],
            output: [outputs, 1, 1],
            window: Window::plain([1, 1]),
            images_per_row: 1,
            input_pitch: inputs,
            output_pitch: outputs,
            weight: weight.clone(),
            is_transposed: false,
            bias: None,
            takes_tokens: false,
        }
    }

    fn taps(&self) -> usize {
        self.input[0] * self.window.size[0] * self.window.size[1]
    }

    /// The number of pixels in a job's images of this shape.
    fn pixels(&self, [_, height, width]: [usize; 3]) -> Place {
        Place { fixed: 0, per_row: self.images_per_row * height * width }
    }

    fn kernel(&self, name: &'static str, code: &str) -> Kernel {
        let (unit_pitch, tap_pitch) =
            if self.is_transposed { (1, self.output[0]) } else { (self.taps(), 1) };
        sliding(Kernel::new(name, code), &self.input, &self.output, self.window)
            .code(wgsl!("linear"))
            .count("CHANNELS", self.input[0])
            .count("UNITS", self.output[0])
            .flag("TAKES_TOKENS", self.takes_tokens)
            .count("IMAGES_PER_ROW", self.images_per_row)
            .count("IN_PITCH", self.input_pitch)
            .count("OUT_PITCH", self.output_pitch)
            .count("UNIT_PITCH", unit_pitch)
            .count("TAP_PITCH", tap_pitch)
            .argument("weight", self.weight.start)
            .argument("bias", self.bias.as_ref().map_or(0, |bias| bias.start))
    }

    /// The kernel that calls `put_output`.
    pub fn forward(&self, tiling: Tiling, input: Place) -> Kernel {
        let is_flat = is_flat(self.output);
        let product = Product {
            left: Side { len: self.pixels(self.output), along_sum: is_flat },
            right: Side { len: self.output[0].into(), along_sum: !self.is_transposed },
            terms: self.taps().into(),
            segment: None,
            swapped: is_flat,
            tiling,
        };
        let kernel = self.kernel("linear forward", wgsl!("linear_forward"));
        product.compute(kernel.flag("HAS_BIAS", self.bias.is_some()).argument("input", input))
    }

    /// The kernel that calls `put_input_gradient`.
    pub fn backward(&self, tiling: Tiling, output_gradient: Place) -> Kernel {
        let is_flat = is_flat(self.input);
        let kernel_area = self.taps() / self.input[0];
        let product = Product {
            left: Side { len: self.pixels(self.input), along_sum: is_flat },
            right: Side {
                len: self.input[0].into(),
                along_sum: self.is_transposed || kernel_area > 1,
            },
            terms: (self.output[0] * kernel_area).into(),
            segment: None,
            swapped: is_flat,
            tiling,
        };
        let kernel = self.kernel("linear backward", wgsl!("linear_backward"));
        product.compute(kernel.argument("output_gradient", output_gradient))
    }
}

fn is_flat([_, height, width]: [usize; 3]) -> bool {
    height * width == 1
}

impl Builder<'_> {
    pub(super) fn dense(
        &mut self,
        node: &Node,
        (weight, bias): (&Range<usize>, &Option<Range<usize>>),
        is_transposed: bool,
        input: Tensor,
        output: Tensor,
    ) {
        let units = node.output[node.output.len() - 1];
        let matrix = Linear::matrix(weight.len() / units, units, weight);
        let (bias, images_per_row) = (bias.clone(), output.len / units);
        self.linear(Linear { bias, is_transposed, images_per_row, ..matrix }, input, output);
    }

    pub(super) fn convolution(
        &mut self,
        node: &Node,
        window: Window,
        (weight, bias): (&Range<usize>, &Option<Range<usize>>),
        input: Tensor,
        output: Tensor,
    ) {
        let matrix =
            Linear { bias: bias.clone(), window, ..Linear::matrix(input.len, output.len, weight) };
        let [from, to] = [&node.input, &node.output].map(|shape| [shape[0], shape[1], shape[2]]);
        self.linear(Linear { input: from, output: to, ..matrix }, input, output);
    }

    /// Its gradient is that of a dense layer on one-hot vectors, so no two threads write one weight's.
    pub(super) fn embedding(&mut self, weight: &Range<usize>, input: Tensor, output: Tensor) {
        let (units, steps) = (output.len / input.len, input.len);
        let (rows, matrix) =
            (weight.len() / units, Linear::matrix(weight.len() / units, units, weight));
        let rule = "load(args.weight + min(u32(load(args.input + at / UNITS)), ROWS - 1u) * UNITS + at % UNITS)";
        let kernel = output_of(rule, output).count("UNITS", units).count("ROWS", rows);
        self.write_output(
            kernel.argument("weight", weight.start).argument("input", input.values),
            output,
        );
        let linear =
            Linear { is_transposed: true, takes_tokens: true, images_per_row: steps, ..matrix };
        self.on_backward(output, move |builder, gradient| {
            builder.linear_weights(&linear, input.values, gradient)
        });
    }

    fn linear(&mut self, linear: Linear, input: Tensor, output: Tensor) {
        self.write_output(linear.forward(self.tiling, input.values), output);
        self.on_backward(output, move |builder, gradient| {
            builder.write_input_gradient(linear.backward(builder.tiling, gradient), input);
            builder.linear_weights(&linear, input.values, gradient);
        });
    }

    /// Whether the weight and the bias train.
    fn trained_parameters(&self, linear: &Linear) -> [bool; 2] {
        [
            self.needs_gradient(&linear.weight),
            linear.bias.as_ref().is_some_and(|bias| self.needs_gradient(bias)),
        ]
    }

    /// Adds the kernels that find the gradient of those of `linear`'s weights that train.
    pub(super) fn linear_weights(&mut self, linear: &Linear, input: Place, output_gradient: Place) {
        let [trains_weight, trains_bias] = self.trained_parameters(linear);
        if !trains_weight && !trains_bias {
            return;
        }
        let (columns, units) = (linear.taps() + usize::from(trains_bias), linear.output[0]);
        let (positions, parameters) = (linear.pixels(linear.output), columns * units);
        // Many weights give enough workgroups by themselves, and would make many segments large.
        let segment =
            (positions.per_row > 1).then(|| (parameters / 32).next_power_of_two().clamp(512, 8192));
        let segments = self.end;
        if let Some(segment) = segment {
            self.fixed(parameters);
            self.per_row((parameters * positions.per_row).div_ceil(segment));
        }
        let kernel = |name, code| {
            linear
                .kernel(name, code)
                .flag("TRAINS_WEIGHT", trains_weight)
                .flag("TRAINS_BIAS", trains_bias)
                .argument("input", input)
                .argument("output_gradient", output_gradient)
                .argument("segments", segments)
        };

        let factors = self.clipping.as_ref().map(|clipping| clipping.factors);
        if let Some(RowClipping { factors, deferred }) = &self.clipping {
            let norms =
                kernel("sample norms", wgsl!("sample_norms")).flag("IS_FIRST", deferred.is_empty());
            self.kernels
                .push(norms.argument("squares", *factors).summing(4 * THREADS).groups(|rows| rows));
        }
        let kernel = |name, code| kernel(name, code).code(wgsl!("linear_parameters"));
        let along_sum = !is_flat(linear.output);
        let product = Product {
            left: Side { len: columns.into(), along_sum },
            right: Side { len: units.into(), along_sum },
            terms: positions,
            segment,
            swapped: linear.is_transposed,
            tiling: self.tiling,
        };
        let sums = kernel("linear weights", wgsl!("linear_weights"))
            .flag("CLIPS_ROWS", factors.is_some())
            .argument("factors", factors.unwrap_or_default());
        self.write_weight_gradient(product.compute(sums.flag("SEGMENTED", segment.is_some())));
        if let Some(segment) = segment {
            let join = kernel("linear segments", wgsl!("linear_segments"))
                .count("SEGMENT", segment)
                .count("LANES", LANES)
                .groups(move |_| parameters.div_ceil(THREADS / LANES));
            self.write_weight_gradient(join);
        }
    }
}
