//! Convolutions, one image at a time, with channels last and any max pooling that follows.

mod across_images;
mod by_products;
mod depthwise;
mod tiled;

pub use depthwise::Depthwise;
pub use tiled::Tiled;

use super::pass::{Backward, Forward, GradientSink};
use super::pooling::grid;
use super::program::Parameters;
use super::scratch::Shared;
use crate::Instructions;
use crate::kernels::{Gathered, Offsets, Output, PatchShape, Rows, Windows, Write};
use by_products::ByProducts;
use models::{Node, Window};

#[derive(Debug)]
pub struct Convolution {
    pub parameters: Parameters,
    /// The max pooling that the output goes through before it leaves this stage.
    pub pool: Option<Windows>,
    /// The number of output channels.
    channels: usize,
    input_channels: usize,
    patches: PatchShape,
    /// The elements of a patch, from its corner: by kernel row, then column, then channel.
    taps: Offsets,
    /// The elements in a row of the input, and where its first lies in the padded image.
    input_row: usize,
    padded_start: usize,
    padded_len: usize,
    /// `None` if the backward pass skips zeros instead.
    by_products: Option<ByProducts>,
}

impl Convolution {
    pub fn new(
        node: &Node,
        window @ Window { size, stride, padding, dilation }: Window,
        parameters: Parameters,
        is_gradient_dense: bool,
    ) -> Self {
        let input_channels = node.input[0];
        let image_stride = (node.input[2] + 2 * padding[1]) * input_channels;
        let corners = grid(
            [node.output[1], node.output[2]],
            [image_stride * stride[0], input_channels * stride[1]],
        );
        let patches =
            PatchShape { corners, runs: size[0], run: size[1] * input_channels, image_stride };
        let pixels = grid(size, [image_stride * dilation[0], input_channels * dilation[1]]);
        // With gaps, a patch is no longer a few runs of neighbouring elements.
        let has_gaps = window.span() != size;
        let is_by_products =
            has_gaps || is_gradient_dense && ByProducts::wastes_little(node, window);
        Self {
            parameters,
            pool: None,
            channels: node.output[0],
            input_channels,
            taps: Offsets::new(
                pixels.list().iter().flat_map(|&at| at as usize..at as usize + input_channels),
            ),
            input_row: node.input[2] * input_channels,
            padded_start: padding[0] * image_stride + padding[1] * input_channels,
            padded_len: patches.reach().max((node.input[1] + 2 * padding[0]) * image_stride),
            patches,
            by_products: is_by_products.then(|| ByProducts::new(node, window)),
        }
    }

    /// Whether it can take over this pooling. A reshape in between may have changed the channels.
    pub fn can_pool(&self, windows: &Windows) -> bool {
        self.pool.is_none() && self.by_products.is_none() && windows.channels == self.channels
    }

    pub fn forward(
        &self,
        weights: &[f32],
        Forward { on, samples, input, output, saved, shared, .. }: Forward,
    ) {
        let (pixels, taps) = (self.patches.corners.list().len(), self.taps.list().len());
        let Shared { packed, bias_sums, images: [padded, unpooled], .. } = shared;
        let output_len = output.len() / samples;
        // Output channels fill the lanes, so that the weights go in as [taps, channels].
        let stride = self.channels.next_multiple_of(on.lanes());
        let (packed, weight) = (packed.zeroed(taps * stride), self.parameters.weight.of(weights));
        self.for_each_weight(|at, channel, run, within| {
            packed[(run * self.patches.run + within) * stride + channel] = weight[at];
        });
        let bias = bias_sums.zeroed(stride);
        if let Some(values) = self.parameters.bias(weights) {
            bias[..self.channels].copy_from_slice(values);
        }
        let (right, write) = (Rows { values: packed, stride }, Write::Replace(Some(bias)));
        let done = self.across_images(on, right, bias).map_or(0, |layer| {
            let outputs = [&mut *output, saved.values.sized(samples * output_len)];
            self.forward_across_images(on, layer, (input, samples), outputs, [padded, unpooled])
        });

        let padded = padded.zeroed(self.padded_len);
        let images = input.chunks_exact(input.len() / samples);
        let images = images.zip(output.chunks_exact_mut(output_len));
        for (sample, (image, output)) in images.enumerate().skip(done) {
            self.pad(image, padded);
            let left = Gathered::new(padded, (&self.patches.corners, pixels), (&self.taps, taps));
            if let Some(pool) = &self.pool {
                let unpooled = unpooled.sized(pixels * stride);
                on.product(
                    left,
                    right,
                    Output { values: unpooled, stride, columns: stride, write },
                );
                let argmax = &mut saved.values.sized(samples * output_len)[sample * output_len..];
                on.max_pool(pool, unpooled, stride, output, argmax);
            } else {
                let columns = self.channels;
                on.product(left, right, Output { values: output, stride: columns, columns, write });
            }
        }
    }

    pub fn backward(&self, sink: &mut GradientSink, mut io: Backward) {
        if let Some(plan) = &self.by_products {
            self.pass_back_by_products(plan, sink.weights(), &mut io);
            if self.parameters.weight.trained {
                self.add_weight_gradient_by_products(sink, &mut io);
            }
        } else {
            self.backward_skipping_zeros(sink, &mut io);
        }
        match (&self.parameters.bias, sink) {
            (Some(bias), GradientSink::SquaredNorms { norms, held, .. }) if bias.trained => {
                for (norm, errors) in norms
                    .iter_mut()
                    .zip(io.output_gradient.chunks_exact(io.output.len() / io.samples))
                {
                    let sums = io.shared.bias_sums.zeroed(self.channels);
                    io.on.add_rows(sums, errors);
                    *norm += io.on.sum_of_squares(sums) as f32;
                    held.iter_mut().for_each(|held| held.extend_from_slice(sums));
                }
            }
            (Some(bias), sink) => {
                sink.add_rows(io.on, bias, io.output_gradient, &mut io.shared.bias_sums)
            }
            (None, _) => {}
        }
    }

    pub fn measures_samples(&self) -> bool {
        self.by_products.is_none()
    }

    /// The squared norm of one sample's filters, which it clears. The gaps between runs hold
    /// leftovers, so they are closed first.
    fn take_squared_norm(
        &self,
        on: Instructions,
        filters: &mut [f32],
        held: Option<&mut Vec<f32>>,
    ) -> f32 {
        let (PatchShape { runs, run, .. }, stride) = (&self.patches, self.patches.filter_stride());
        for at in (0..self.channels * runs).filter(|_| stride != *run) {
            let start = at / runs * self.patches.filter_len() + at % runs * stride;
            filters.copy_within(start..start + run, at * run);
        }
        let closed = &filters[..self.channels * runs * run];
        held.into_iter().for_each(|held| held.extend_from_slice(closed));
        let squared = on.sum_of_squares(closed);
        filters.fill(0.0);
        squared as f32
    }

    /// Takes its samples' gradients off the front of `held`, and adds each times its factor.
    pub fn add_held(
        &self,
        on: Instructions,
        held: &mut &[f32],
        factors: &[f32],
        gradient: &mut [f32],
    ) {
        let mut add_next = |sum: &mut [f32]| {
            for &factor in factors {
                on.add_scaled(
                    sum,
                    factor,
                    held.split_off(..sum.len()).expect("the backward pass has held it"),
                );
            }
        };
        let (Parameters { weight, bias }, PatchShape { runs, run: run_len, .. }) =
            (&self.parameters, &self.patches);
        if weight.trained {
            let mut filters = vec![0.0; weight.place.len()];
            add_next(&mut filters);
            self.for_each_weight(|at, channel, run, within| {
                gradient[weight.place.start + at] +=
                    filters[(channel * runs + run) * run_len + within]
            });
        }
        bias.iter()
            .filter(|it| it.trained)
            .for_each(|bias| add_next(&mut gradient[bias.place.clone()]));
    }

    fn backward_skipping_zeros(&self, sink: &mut GradientSink, io: &mut Backward) {
        let Shared { patch_gradients, packed, sums, images: [padded, padded_gradient], .. } =
            io.shared;
        let (on, weight) = (io.on, &self.parameters.weight);
        let (filter_len, filter_stride) = (self.patches.filter_len(), self.patches.filter_stride());
        let in_filters = |channel, run, within| channel * filter_len + run * filter_stride + within;
        let filters = packed.zeroed(self.channels * filter_len);
        if io.input_gradient.is_some() {
            let weight = weight.of(sink.weights());
            self.for_each_weight(|at, channel, run, within| {
                filters[in_filters(channel, run, within)] = weight[at]
            });
        }

        let (sums, padded) = (sums.zeroed(filters.len()), padded.zeroed(self.padded_len));
        let (input_len, output_len) = (io.input.len() / io.samples, io.output.len() / io.samples);
        for sample in 0..io.samples {
            let [input, output] =
                [input_len, output_len].map(|len| sample * len..(sample + 1) * len);
            let argmax =
                self.pool.is_some().then(|| &io.saved.values.written(output.end)[output.start..]);
            let gradient = &io.output_gradient[output];
            let listed = patch_gradients.list(on, &self.patches, gradient, argmax, self.channels);
            if weight.trained {
                self.pad(&io.input[input.clone()], padded);
                listed.add_to_filters(padded, sums);
                if let GradientSink::SquaredNorms { norms, held, .. } = sink {
                    norms[sample] += self.take_squared_norm(on, sums, held.as_deref_mut());
                }
            }
            if let Some(input_gradient) = &mut io.input_gradient {
                let padded_gradient = padded_gradient.zeroed(self.padded_len);
                listed.add_to_image(filters, padded_gradient);
                self.unpad(padded_gradient, &mut input_gradient[input]);
            }
        }

        if weight.trained && !matches!(sink, GradientSink::SquaredNorms { .. }) {
            let gradient = &mut filters[..weight.place.len()];
            self.for_each_weight(|at, channel, run, within| {
                gradient[at] = sums[in_filters(channel, run, within)]
            });
            sink.add(on, weight.place.clone(), gradient);
        }
    }

    /// Visits each weight's index in PyTorch's order, its output channel, and its run of a patch
    /// and place in that run.
    fn for_each_weight(&self, mut visit: impl FnMut(usize, usize, usize, usize)) {
        let (kernel_width, mut at) = (self.patches.run / self.input_channels, 0);
        for channel in 0..self.channels {
            for input_channel in 0..self.input_channels {
                for run in 0..self.patches.runs {
                    for column in 0..kernel_width {
                        visit(at, channel, run, column * self.input_channels + input_channel);
                        at += 1;
                    }
                }
            }
        }
    }

    /// Copies an image into the middle of `padded`.
    fn pad(&self, image: &[f32], padded: &mut [f32]) {
        if self.padded_start == 0 {
            return padded[..image.len()].copy_from_slice(image);
        }
        let rows = padded[self.padded_start..].chunks_mut(self.patches.image_stride);
        for (from, to) in image.chunks_exact(self.input_row).zip(rows) {
            to[..from.len()].copy_from_slice(from);
        }
    }

    /// Copies an image out of the middle of `padded`.
    fn unpad(&self, padded: &[f32], image: &mut [f32]) {
        let rows = padded[self.padded_start..].chunks(self.patches.image_stride);
        for (to, from) in image.chunks_exact_mut(self.input_row).zip(rows) {
            to.copy_from_slice(&from[..to.len()]);
        }
    }
}
