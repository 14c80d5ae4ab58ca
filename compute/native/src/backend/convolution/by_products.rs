//! A convolution's backward pass as matrix products, for a gradient that has few zeros.
//!
//! The input's gradient is itself a convolution, of the output's with the kernel turned round. Under a
//! stride, the input's pixels fall into *phases*, each of which only some of the kernel's taps reach.

use models::{Node, Window};

use super::Convolution;
use crate::backend::pass::{Backward, GradientSink};
use crate::backend::pooling::grid;
use crate::backend::scratch::Shared;
use crate::kernels::{Gathered, Offsets, Output, Rows, Write};

/// Products also go over the padding around the output, which must not be most of their work.
const WASTE_MAX: usize = 4;

#[derive(Debug)]
pub struct ByProducts {
    phases: Vec<Phase>,
    /// For each tap of the kernel that a phase has, its place among all phases' taps.
    tap_places: Vec<Option<usize>>,
    stride: [usize; 2],
    /// The elements in a row of the output, and likewise once it is padded; where its first lies then.
    output_row: usize,
    padded_row: usize,
    padded_start: usize,
    padded_len: usize,
}

#[derive(Debug)]
struct Phase {
    /// Its first pixel in the input, and how many it has in a row.
    first: [usize; 2],
    across: usize,
    /// Where each of its pixels, and from there each tap and channel, lies in the padded gradient.
    pixels: Offsets,
    terms: Offsets,
    first_tap: usize,
}

impl ByProducts {
    pub fn wastes_little(node: &Node, window: Window) -> bool {
        let [down, across] = [0, 1].map(|axis| node.input[axis + 1].div_ceil(window.stride[axis]));
        down * across <= WASTE_MAX * node.output[1] * node.output[2]
    }

    pub fn new(node: &Node, window @ Window { size, stride, padding, dilation }: Window) -> Self {
        let (input, output, channels) = (&node.input[1..], &node.output[1..], node.output[0]);
        let before = [0, 1].map(|axis| window.span()[axis].div_ceil(stride[axis]));
        let padded = [0, 1].map(|axis| {
            before[axis] + output[axis].max((input[axis] - 1 + padding[axis]) / stride[axis] + 1)
        });
        let padded_row = padded[1] * channels;
        // The taps that reach a phase along one axis, each with its ascending offset in the padded gradient.
        let taps = |axis: usize, first: usize| {
            let stride = stride[axis];
            let offsets = (0..size[axis]).rev().map(|tap| {
                (tap, before[axis] * stride + first + padding[axis] - tap * dilation[axis])
            });
            Vec::from_iter(
                offsets.filter(|it| it.1 % stride == 0).map(|(tap, at)| (tap, at / stride)),
            )
        };
        let (mut phases, mut tap_places, mut count) =
            (Vec::new(), vec![None; size[0] * size[1]], 0);
        for y in 0..stride[0].min(input[0]) {
            for x in 0..stride[1].min(input[1]) {
                let (first_tap, mut terms) = (count, Vec::new());
                for (row, down) in taps(0, y) {
                    for (column, across) in taps(1, x) {
                        tap_places[row * size[1] + column] = Some(count);
                        count += 1;
                        terms.extend(
                            (0..channels).map(|it| down * padded_row + across * channels + it),
                        );
                    }
                }
                let pixels =
                    [(input[0] - y).div_ceil(stride[0]), (input[1] - x).div_ceil(stride[1])];
                phases.extend((count > first_tap).then(|| Phase {
                    first: [y, x],
                    across: pixels[1],
                    pixels: grid(pixels, [padded_row, channels]),
                    terms: Offsets::new(terms),
                    first_tap,
                }));
            }
        }
        Self {
            phases,
            tap_places,
            stride,
            output_row: output[1] * channels,
            padded_row,
            padded_start: before[0] * padded_row + before[1] * channels,
            padded_len: padded[0] * padded_row,
        }
    }
}

impl Convolution {
    pub(super) fn pass_back_by_products(
        &self,
        plan: &ByProducts,
        weights: &[f32],
        io: &mut Backward,
    ) {
        let Some(input_gradient) = &mut io.input_gradient else { return };
        let Shared { packed, images: [padded, of_phase], .. } = io.shared;
        let (on, columns, weight) =
            (io.on, self.input_channels, self.parameters.weight.of(weights));
        let stride = columns.next_multiple_of(on.lanes());
        let packed = packed.zeroed(plan.tap_places.len() * self.channels * stride);
        for (channel, filter) in weight.chunks_exact(weight.len() / self.channels).enumerate() {
            for (column, taps) in filter.chunks_exact(plan.tap_places.len()).enumerate() {
                for (place, &tap) in plan.tap_places.iter().zip(taps) {
                    if let Some(place) = place {
                        packed[(place * self.channels + channel) * stride + column] = tap;
                    }
                }
            }
        }

        let padded = padded.zeroed(plan.padded_len);
        let images = input_gradient.chunks_exact_mut(io.input.len() / io.samples);
        for (image, later) in
            images.zip(io.output_gradient.chunks_exact(io.output.len() / io.samples))
        {
            let rows = padded[plan.padded_start..].chunks_mut(plan.padded_row);
            for (from, to) in later.chunks_exact(plan.output_row).zip(rows) {
                to[..from.len()].copy_from_slice(from);
            }
            if plan.stride != [1, 1] {
                image.fill(0.0);
            }
            for Phase { first: [y, x], across, pixels, terms, first_tap } in &plan.phases {
                let (count, depth) = (pixels.list().len(), terms.list().len());
                let left = Gathered::new(padded, (pixels, count), (terms, depth));
                let right = Rows { values: &packed[first_tap * self.channels * stride..], stride };
                let values = if plan.stride == [1, 1] {
                    &mut *image
                } else {
                    of_phase.sized(count * columns)
                };
                on.product(
                    left,
                    right,
                    Output { values, stride: columns, columns, write: Write::Replace(None) },
                );
                if plan.stride != [1, 1] {
                    let rows =
                        image.chunks_exact_mut(self.input_row).skip(*y).step_by(plan.stride[0]);
                    for (from, to) in
                        of_phase.written(count * columns).chunks_exact(across * columns).zip(rows)
                    {
                        let pixels = to.chunks_exact_mut(columns).skip(*x).step_by(plan.stride[1]);
                        from.chunks_exact(columns)
                            .zip(pixels)
                            .for_each(|(from, to)| to.copy_from_slice(from));
                    }
                }
            }
        }
    }

    pub(super) fn add_weight_gradient_by_products(
        &self,
        sink: &mut GradientSink,
        io: &mut Backward,
    ) {
        let Shared { packed, sums, images: [padded, _], .. } = io.shared;
        let (pixels, taps) = (self.patches.corners.list().len(), self.taps.list().len());
        let (on, columns, place) = (io.on, self.channels, &self.parameters.weight.place);
        let (sums, padded) = (sums.zeroed(taps * columns), padded.zeroed(self.padded_len));
        let images = io.input.chunks_exact(io.input.len() / io.samples);
        for (image, later) in images.zip(io.output_gradient.chunks_exact(pixels * columns)) {
            self.pad(image, padded);
            let left = Gathered::new(padded, (&self.taps, taps), (&self.patches.corners, pixels));
            let out = Output { values: sums, stride: columns, columns, write: Write::Continue };
            on.product(left, Rows { values: later, stride: columns }, out);
        }
        let gradient = packed.sized(place.len());
        self.for_each_weight(|at, channel, run, within| {
            gradient[at] = sums[(run * self.patches.run + within) * columns + channel];
        });
        sink.add(on, place.clone(), gradient);
    }
}
