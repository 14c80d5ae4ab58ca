//! Pooling layers that stand alone.

use super::pass::{Backward, Forward};
use crate::kernels::{Offsets, Windows};
use models::{Node, Window};

#[derive(Debug)]
pub enum Pooling {
    Max(Windows),
    Average(Windows),
}

/// The offsets of a grid of `[down, across]` points, `[row_step, step]` apart.
pub fn grid([down, across]: [usize; 2], [row_step, step]: [usize; 2]) -> Offsets {
    Offsets::new((0..down).flat_map(|y| (0..across).map(move |x| y * row_step + x * step)))
}

/// On the input once it is padded.
pub fn windows(node: &Node, Window { size, stride, padding, .. }: Window) -> Windows {
    let width = node.input[2] + 2 * padding[1];
    Windows {
        corners: grid([node.output[1], node.output[2]], [stride[0] * width, stride[1]]),
        pixels: grid(size, [width, 1]),
        channels: node.input[0],
    }
}

impl Pooling {
    pub fn forward(&self, Forward { on, samples, input, output, saved, .. }: Forward) {
        let (pooled_len, argmax) = (output.len() / samples, saved.values.sized(output.len()));
        let images = input.chunks_exact(input.len() / samples);
        let outputs = output.chunks_exact_mut(pooled_len).zip(argmax.chunks_exact_mut(pooled_len));
        for (image, (pooled, argmax)) in images.zip(outputs) {
            match self {
                Self::Max(windows) => on.max_pool(windows, image, windows.channels, pooled, argmax),
                Self::Average(windows) => {
                    pooled.fill(0.0);
                    for_each_pixel(windows, |window, pixel| {
                        pooled[window].iter_mut().zip(&image[pixel]).for_each(|(sum, x)| *sum += x);
                    });
                    let area = windows.pixels.list().len() as f32;
                    pooled.iter_mut().for_each(|sum| *sum /= area);
                }
            }
        }
    }

    pub fn backward(&self, io: Backward) {
        let Some(gradient) = io.input_gradient else { return };
        gradient.fill(0.0);
        let pooled_len = io.output.len() / io.samples;
        let argmax = io.saved.values.written(io.output.len()).chunks_exact(pooled_len);
        let outputs = io.output_gradient.chunks_exact(pooled_len).zip(argmax);
        for (image, (pooled, argmax)) in
            gradient.chunks_exact_mut(io.input.len() / io.samples).zip(outputs)
        {
            match self {
                Self::Max(Windows { channels, .. }) => {
                    for (pooled, argmax) in
                        pooled.chunks_exact(*channels).zip(argmax.chunks_exact(*channels))
                    {
                        for (channel, (gradient, winner)) in pooled.iter().zip(argmax).enumerate() {
                            image[winner.to_bits() as usize * channels + channel] += gradient;
                        }
                    }
                }
                Self::Average(windows) => {
                    let area = windows.pixels.list().len() as f32;
                    for_each_pixel(windows, |window, pixel| {
                        image[pixel]
                            .iter_mut()
                            .zip(&pooled[window])
                            .for_each(|(sum, g)| *sum += g / area);
                    });
                }
            }
        }
    }
}

type Channels = std::ops::Range<usize>;

/// Visits the channels of each window in the output, with those of each of its pixels in the input.
fn for_each_pixel(windows: &Windows, mut visit: impl FnMut(Channels, Channels)) {
    let channels = |pixel: usize| pixel * windows.channels..(pixel + 1) * windows.channels;
    for (window, corner) in windows.corners.list().iter().enumerate() {
        for offset in windows.pixels.list() {
            visit(channels(window), channels((corner + offset) as usize));
        }
    }
}
