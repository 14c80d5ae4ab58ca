//! A convolution with its max pooling, for as many images as a vector has lanes.
//!
//! With channels in the lanes, a layer that has few of them leaves lanes empty and loads a factor for each
//! multiply-add. With images there, a pooling window's sums fill the registers, and are compared in them.

use std::ops::Range;

use super::instructions::with_simd;
use super::simd::Simd;
use super::{Instructions, Offsets, Rows, Windows, even_pieces};

/// The pixels that a pooling window must have.
pub const POOLED_PIXELS: usize = 4;

/// All offsets count elements of one image.
#[derive(Clone, Copy)]
pub struct PooledConvolution<'a> {
    /// Each patch's first element, and from there each of its taps.
    pub corners: &'a Offsets,
    pub taps: &'a Offsets,
    pub windows: &'a Windows,
    /// `[taps, channels]`.
    pub weights: Rows<'a>,
    pub bias: &'a [f32],
}

impl Instructions {
    /// As [`Instructions::product`] and [`Instructions::max_pool`]. The images and both outputs have a
    /// vector for each element.
    pub(crate) fn convolve_and_pool(
        self,
        layer: PooledConvolution,
        images: &[f32],
        outputs: [&mut [f32]; 2],
    ) {
        let (taps, windows) = (layer.taps.list(), layer.windows);
        let last = |offsets: &Offsets| offsets.list()[offsets.list().len() - 1] as usize;
        assert!((last(layer.corners) + last(layer.taps) + 1) * self.lanes() <= images.len());
        let weights = (taps.len() - 1) * layer.weights.stride + windows.channels;
        assert!(weights <= layer.weights.values.len());
        let pooled = windows.corners.list().len() * windows.channels * self.lanes();
        assert!(outputs.iter().all(|output| pooled <= output.len()));
        let outputs = outputs.map(<[f32]>::as_mut_ptr);
        // SAFETY: all were just checked.
        with_simd!(self, simd => unsafe { in_pieces(simd, &layer, images.as_ptr(), outputs) });
    }
}

type Piece<S> = unsafe fn(S, &PooledConvolution, Range<usize>, *const f32, [*mut f32; 2]);

/// # Safety
/// The buffers must have passed the checks of [`Instructions::convolve_and_pool`].
unsafe fn in_pieces<S: Simd>(
    simd: S,
    layer: &PooledConvolution,
    images: *const f32,
    outputs: [*mut f32; 2],
) {
    let by_channels: &[Piece<S>] = if const { S::REGISTERS == 32 } {
        &[piece::<S, 1>, piece::<S, 2>, piece::<S, 3>, piece::<S, 4>, piece::<S, 5>, piece::<S, 6>]
    } else {
        &[piece::<S, 1>, piece::<S, 2>, piece::<S, 3>]
    };
    for channels in even_pieces(layer.windows.channels, by_channels.len()) {
        // SAFETY: the piece has that many channels, and the caller vouches for the rest.
        unsafe { by_channels[channels.len() - 1](simd, layer, channels, images, outputs) };
    }
}

/// # Safety
/// As for [`in_pieces`], and these must be `C` of the layer's channels.
unsafe fn piece<S: Simd, const C: usize>(
    simd: S,
    layer: &PooledConvolution,
    channels: Range<usize>,
    images: *const f32,
    outputs: [*mut f32; 2],
) {
    let PooledConvolution { corners, taps, windows, weights, bias } = *layer;
    let pixels: [u32; POOLED_PIXELS] = windows.pixels.list().try_into().expect("it was chosen so");
    let (bias, first) = (&bias[channels.clone()][..C], channels.start);
    simd.enter(
        #[inline(always)]
        move || {
            for (window, &corner) in windows.corners.list().iter().enumerate() {
                let mut sums = [[simd.splat(0.0); C]; POOLED_PIXELS];
                let mut patches = [images; POOLED_PIXELS];
                // SAFETY: the images hold every tap of every patch, and the outputs every window.
                unsafe {
                    for p in 0..POOLED_PIXELS {
                        let patch = corners.list()[(corner + pixels[p]) as usize];
                        patches[p] = images.add(patch as usize * S::LANES);
                        for c in 0..C {
                            sums[p][c] = simd.splat(bias[c]);
                        }
                    }
                    let mut row = weights.values.as_ptr().add(first);
                    for &tap in taps.list() {
                        let mut values = [simd.splat(0.0); POOLED_PIXELS];
                        for p in 0..POOLED_PIXELS {
                            values[p] = simd.load(patches[p].add(tap as usize * S::LANES));
                        }
                        for c in 0..C {
                            let weight = simd.splat(*row.add(c));
                            for p in 0..POOLED_PIXELS {
                                sums[p][c] = simd.mul_add(values[p], weight, sums[p][c]);
                            }
                        }
                        row = row.wrapping_add(weights.stride);
                    }
                    for c in 0..C {
                        let mut best = [sums[0][c], simd.splat(f32::from_bits(corner + pixels[0]))];
                        for p in 1..POOLED_PIXELS {
                            let pixel = simd.splat(f32::from_bits(corner + pixels[p]));
                            best = simd.larger(best, [sums[p][c], pixel]);
                        }
                        let at = (window * windows.channels + first + c) * S::LANES;
                        simd.store(outputs[0].add(at), best[0]);
                        simd.store(outputs[1].add(at), best[1]);
                    }
                }
            }
        },
    );
}
