//! The forward pass of a pooled convolution that has few channels, with images in the lanes.

use super::Convolution;
use crate::Instructions;
use crate::backend::scratch::{Buffer, split};
use crate::kernels::{POOLED_PIXELS, PooledConvolution, Rows};

impl Convolution {
    /// `None` where channels in the lanes are as fast. Both ways give the same bits.
    pub(super) fn across_images<'a>(
        &'a self,
        on: Instructions,
        weights: Rows<'a>,
        bias: &'a [f32],
    ) -> Option<PooledConvolution<'a>> {
        let (windows, corners) = (self.pool.as_ref()?, &self.patches.corners);
        let overlap = windows.corners.list().len() * POOLED_PIXELS > corners.list().len();
        (self.channels <= on.lanes() && windows.pixels.list().len() == POOLED_PIXELS && !overlap)
            .then_some(PooledConvolution { corners, taps: &self.taps, windows, weights, bias })
    }

    /// Computes the outputs and their winning pixels for as many samples as fill vectors, and says how many.
    pub(super) fn forward_across_images(
        &self,
        on: Instructions,
        layer: PooledConvolution,
        (input, samples): (&[f32], usize),
        mut outputs: [&mut [f32]; 2],
        [padded, pooled]: [&mut Buffer; 2],
    ) -> usize {
        let (lanes, done) = (on.lanes(), samples - samples % on.lanes());
        if done == 0 {
            return 0;
        }
        let (input_len, output_len) = (input.len() / samples, outputs[0].len() / samples);
        let padded = padded.zeroed(self.padded_len * lanes);
        let mut pooled: [_; 2] = split(pooled.sized(2 * output_len * lanes));
        for first in (0..done).step_by(lanes) {
            for row in 0..input_len / self.input_row {
                let values = &input[first * input_len + row * self.input_row..];
                let to =
                    &mut padded[(self.padded_start + row * self.patches.image_stride) * lanes..];
                on.transpose(
                    Rows { values, stride: input_len },
                    [lanes, self.input_row],
                    to,
                    lanes,
                );
            }
            on.convolve_and_pool(layer, padded, pooled.each_mut().map(|it| &mut **it));
            for (values, output) in pooled.iter().zip(&mut outputs) {
                let to = &mut output[first * output_len..];
                on.transpose(Rows { values, stride: lanes }, [output_len, lanes], to, output_len);
            }
        }
        done
    }
}
