//! A convolution in which each channel stays by itself. Channels fill the lanes.

use std::ops::Range;

use models::{Node, Window};

use crate::backend::pass::{Backward, Forward, GradientSink};
use crate::backend::program::Parameters;
use crate::backend::scratch::Shared;

#[derive(Debug)]
pub struct Depthwise {
    parameters: Parameters,
    channels: usize,
    window: Window,
    /// Height and width.
    input: [usize; 2],
    output: [usize; 2],
}

impl Depthwise {
    pub fn new(node: &Node, window: Window, parameters: Parameters) -> Self {
        let [input, output] = [&node.input, &node.output].map(|shape| [shape[1], shape[2]]);
        Self { parameters, channels: node.output[0], window, input, output }
    }

    fn taps(&self) -> usize {
        self.window.size[0] * self.window.size[1]
    }

    /// Visits the channels of each output pixel, of each of its taps, and of the input pixel under that.
    #[inline(always)]
    fn for_each_tap(&self, samples: usize, mut visit: impl FnMut([Range<usize>; 3])) {
        let Window { size, stride, padding, dilation } = self.window;
        let under = |axis: usize, at: usize, tap: usize| {
            (at * stride[axis] + tap * dilation[axis])
                .checked_sub(padding[axis])
                .filter(|&it| it < self.input[axis])
        };
        let channels = |pixel: usize| pixel * self.channels..(pixel + 1) * self.channels;
        for row in 0..samples * self.output[0] {
            for down in 0..size[0] {
                let Some(y) = under(0, row % self.output[0], down) else { continue };
                let first = (row / self.output[0] * self.input[0] + y) * self.input[1];
                for column in 0..self.output[1] {
                    for across in 0..size[1] {
                        let Some(x) = under(1, column, across) else { continue };
                        let (output, tap) =
                            (row * self.output[1] + column, down * size[1] + across);
                        visit([channels(output), channels(tap), channels(first + x)]);
                    }
                }
            }
        }
    }

    pub fn forward(
        &self,
        weights: &[f32],
        Forward { on, samples, input, output, shared, .. }: Forward,
    ) {
        let by_tap = shared.packed.sized(self.taps() * self.channels);
        on.transpose_each(self.parameters.weight.of(weights), [self.channels, self.taps()], by_tap);
        match self.parameters.bias(weights) {
            Some(bias) => {
                output.chunks_exact_mut(self.channels).for_each(|it| it.copy_from_slice(bias))
            }
            None => output.fill(0.0),
        }
        on.vectorized(
            #[inline(always)]
            || {
                self.for_each_tap(
                    samples,
                    #[inline(always)]
                    |[to, tap, from]| add_products(&mut output[to], &by_tap[tap], &input[from]),
                )
            },
        );
    }

    pub fn backward(&self, sink: &mut GradientSink, io: Backward) {
        let Backward { on, samples, input, output_gradient: later, .. } = io;
        let (Shared { packed, sums, bias_sums, .. }, Parameters { weight, bias }) =
            (io.shared, &self.parameters);
        let by_tap = packed.sized(weight.place.len());
        if let Some(earlier) = io.input_gradient {
            on.transpose_each(weight.of(sink.weights()), [self.channels, self.taps()], by_tap);
            earlier.fill(0.0);
            on.vectorized(
                #[inline(always)]
                || {
                    self.for_each_tap(
                        samples,
                        #[inline(always)]
                        |[from, tap, to]| {
                            add_products(&mut earlier[to], &by_tap[tap], &later[from])
                        },
                    )
                },
            );
        }
        if weight.trained {
            by_tap.fill(0.0);
            on.vectorized(
                #[inline(always)]
                || {
                    self.for_each_tap(
                        samples,
                        #[inline(always)]
                        |[output, tap, from]| {
                            add_products(&mut by_tap[tap], &later[output], &input[from])
                        },
                    )
                },
            );
            let gradient = sums.sized(by_tap.len());
            on.transpose_each(by_tap, [self.taps(), self.channels], gradient);
            sink.add(on, weight.place.clone(), gradient);
        }
        bias.iter().for_each(|bias| sink.add_rows(on, bias, later, bias_sums));
    }
}

#[inline(always)]
fn add_products(sums: &mut [f32], left: &[f32], right: &[f32]) {
    for ((sum, left), right) in sums.iter_mut().zip(left).zip(right) {
        *sum = left.mul_add(*right, *sum);
    }
}
