//! Convolutions of 3×3 and 5×5 by Winograd's method, whose transposed transforms give the backward pass.

use std::ops::Range;

use models::{Node, Window};

use crate::Instructions;
use crate::backend::pass::{Backward, Forward, GradientSink};
use crate::backend::program::Parameters;
use crate::backend::scratch::{Buffer, Shared};
use crate::kernels::winograd::{INPUT, KERNEL, OUTPUT, Tiling};
use crate::kernels::{Gathered, LANES_MAX, Offsets, Output, Rows, Write};

/// The planes of so many tiles stay in cache.
const PIECE_TILES: usize = 48;

#[derive(Debug)]
pub struct Tiled {
    parameters: Parameters,
    input: Planes,
    output: Planes,
    /// As one tile, with a channel for each pair of channels.
    kernel: Tiling,
}

#[derive(Debug)]
struct Planes {
    tiling: Tiling,
    tiles: Offsets,
    channels: Offsets,
}

impl Planes {
    fn new(tiling: Tiling) -> Self {
        Self {
            tiling,
            tiles: Offsets::strided(PIECE_TILES, tiling.stride()),
            channels: Offsets::strided(tiling.channels, 1),
        }
    }

    fn room<'a>(&self, buffer: &'a mut Buffer) -> &'a mut [f32] {
        buffer.sized(PIECE_TILES * self.tiling.stride())
    }

    /// Multiplies each plane of so many tiles by its matrix, into the planes of `to`.
    fn times(
        &self,
        on: Instructions,
        count: usize,
        [planes, matrices]: [&[f32]; 2],
        to: &Self,
        out: &mut [f32],
    ) {
        let (depth, columns) = (self.tiling.channels, to.tiling.channels);
        for plane in 0..self.tiling.side.pow(2) {
            let left = Gathered::new(
                &planes[plane * depth..],
                (&self.tiles, count),
                (&self.channels, depth),
            );
            let right = Rows { values: &matrices[plane * depth * columns..], stride: columns };
            let (values, stride) = (&mut out[plane * columns..], to.tiling.stride());
            on.product(
                left,
                right,
                Output { values, stride, columns, write: Write::Replace(None) },
            );
        }
    }
}

impl Tiled {
    /// With fewer channels, or outputs, the transforms cost more than they save.
    pub fn suits(node: &Node, window: Window) -> bool {
        let has_channels =
            [node.input[0], node.output[0]].iter().all(|it| it.is_multiple_of(LANES_MAX));
        let is_plain = window.stride == [1, 1] && window.dilation == [1, 1];
        has_channels
            && is_plain
            && matches!(window.size, [3, 3] | [5, 5])
            && node.output[1].min(node.output[2]) >= 4
    }

    pub fn new(node: &Node, window: Window, parameters: Parameters) -> Self {
        let (side, tiles) = (window.size[0] + 1, [1, 2].map(|axis| node.output[axis].div_ceil(2)));
        let of = |shape: &[usize], padding| {
            Planes::new(Tiling {
                side,
                image: [shape[1], shape[2]],
                channels: shape[0],
                tiles,
                padding,
            })
        };
        let kernel = Tiling {
            side,
            image: window.size,
            channels: node.input[0] * node.output[0],
            tiles: [1, 1],
            padding: [0, 0],
        };
        Self {
            parameters,
            input: of(&node.input, window.padding),
            output: of(&node.output, [0, 0]),
            kernel,
        }
    }

    fn pieces(&self, samples: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let tiles = samples * self.input.tiling.tiles[0] * self.input.tiling.tiles[1];
        (0..tiles).step_by(PIECE_TILES).map(move |first| first..tiles.min(first + PIECE_TILES))
    }

    /// The weight's sizes: its pairs of channels, its taps, and its output and input channels.
    fn sizes(&self) -> [usize; 4] {
        let [height, width] = self.kernel.image;
        [
            self.kernel.channels,
            height * width,
            self.output.tiling.channels,
            self.input.tiling.channels,
        ]
    }

    pub fn forward(
        &self,
        weights: &[f32],
        Forward { on, samples, input, output, shared, .. }: Forward,
    ) {
        let (Shared { packed, images: [first, second], .. }, [pairs, taps, outputs, inputs]) =
            (shared, self.sizes());
        let (by_tap, turned) = (first.sized(pairs * taps), second.sized(pairs * taps));
        on.transpose_each(self.parameters.weight.of(weights), [pairs, taps], by_tap);
        on.transpose_each(by_tap, [outputs, inputs], turned);
        let matrices = packed.sized(self.kernel.stride());
        on.make_planes::<KERNEL>(&self.kernel, 0..1, turned, matrices);

        let (given, made) = (self.input.room(first), self.output.room(second));
        for tiles in self.pieces(samples) {
            on.make_planes::<INPUT>(&self.input.tiling, tiles.clone(), input, given);
            self.input.times(on, tiles.len(), [given, matrices], &self.output, made);
            on.fold_planes::<OUTPUT>(&self.output.tiling, tiles, made, output);
        }
        if let Some(bias) = self.parameters.bias(weights) {
            on.vectorized(
                #[inline(always)]
                || {
                    for pixel in output.chunks_exact_mut(outputs) {
                        pixel.iter_mut().zip(bias).for_each(|(sum, bias)| *sum += bias);
                    }
                },
            );
        }
    }

    pub fn backward(&self, sink: &mut GradientSink, mut io: Backward) {
        let Shared { packed, sums, bias_sums, images: [first, second], .. } = io.shared;
        let (on, weight, [pairs, taps, outputs, inputs]) =
            (io.on, &self.parameters.weight, self.sizes());
        let (matrices, sums) =
            (packed.sized(self.kernel.stride()), sums.zeroed(self.kernel.stride()));
        if let Some(earlier) = &mut io.input_gradient {
            earlier.fill(0.0);
            let by_tap = first.sized(pairs * taps);
            on.transpose_each(weight.of(sink.weights()), [pairs, taps], by_tap);
            on.make_planes::<KERNEL>(&self.kernel, 0..1, by_tap, matrices);
        }

        let (given, later) = (self.input.room(first), self.output.room(second));
        for tiles in self.pieces(io.samples) {
            on.make_planes::<OUTPUT>(&self.output.tiling, tiles.clone(), io.output_gradient, later);
            if weight.trained {
                on.make_planes::<INPUT>(&self.input.tiling, tiles.clone(), io.input, given);
                for (plane, values) in
                    sums.chunks_mut(pairs).take(self.kernel.side.pow(2)).enumerate()
                {
                    let left = Gathered::new(
                        &later[plane * outputs..],
                        (&self.output.channels, outputs),
                        (&self.output.tiles, tiles.len()),
                    );
                    let right = Rows {
                        values: &given[plane * inputs..],
                        stride: self.input.tiling.stride(),
                    };
                    on.product(
                        left,
                        right,
                        Output { values, stride: inputs, columns: inputs, write: Write::Continue },
                    );
                }
            }
            if let Some(earlier) = &mut io.input_gradient {
                self.output.times(on, tiles.len(), [later, matrices], &self.input, given);
                on.fold_planes::<INPUT>(&self.input.tiling, tiles, given, earlier);
            }
        }

        if weight.trained {
            let (by_tap, gradient) = (first.sized(pairs * taps), second.sized(pairs * taps));
            on.fold_planes::<KERNEL>(&self.kernel, 0..1, sums, by_tap);
            on.transpose_each(by_tap, [taps, pairs], gradient);
            sink.add(on, weight.place.clone(), gradient);
        }
        if let Some(bias) = &self.parameters.bias {
            sink.add_rows(on, bias, io.output_gradient, bias_sums);
        }
    }
}
