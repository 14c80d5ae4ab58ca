//! Pooling over images whose channels come last.

use super::instructions::with_simd;
use super::simd::Simd;
use super::{Instructions, Offsets};

/// The windows over an image, in pixels: each is its corner plus every one of `pixels`.
#[derive(Clone, Debug)]
pub struct Windows {
    pub corners: Offsets,
    pub pixels: Offsets,
    pub channels: usize,
}

impl Instructions {
    /// Writes the first largest value of each window and channel to `out`, and its pixel's number
    /// to the bits of `argmax`. A NaN beats every number. The image's pixels start `stride` apart.
    pub(crate) fn max_pool(
        self,
        windows: &Windows,
        image: &[f32],
        stride: usize,
        out: &mut [f32],
        argmax: &mut [f32],
    ) {
        let (corners, pixels) = (windows.corners.list(), windows.pixels.list());
        let last = corners[corners.len() - 1] as usize + pixels[pixels.len() - 1] as usize;
        assert!(last * stride + windows.channels <= image.len());
        assert!(corners.len() * windows.channels <= out.len().min(argmax.len()));
        let outputs = [out.as_mut_ptr(), argmax.as_mut_ptr()];
        // SAFETY: all three were just checked.
        with_simd!(self, simd => unsafe { max_pool(simd, windows, image.as_ptr(), stride, outputs) });
    }
}

/// # Safety
/// The image must hold every window, and each output an element for every window and channel.
unsafe fn max_pool<S: Simd>(
    simd: S,
    windows: &Windows,
    image: *const f32,
    stride: usize,
    outputs: [*mut f32; 2],
) {
    let (corners, pixels, channels) =
        (windows.corners.list(), windows.pixels.list(), windows.channels);
    simd.enter(
        #[inline(always)]
        move || {
            for vector in 0..channels.div_ceil(S::LANES) {
                let channel = vector * S::LANES;
                let part = simd.part(S::LANES.min(channels - channel));
                for (window, &corner) in corners.iter().enumerate() {
                    let mut best =
                        [simd.splat(f32::NEG_INFINITY), simd.splat(f32::from_bits(corner))];
                    // SAFETY: `part` ends with the channels, and the caller vouches for the rest.
                    unsafe {
                        for &offset in pixels {
                            let pixel = corner + offset;
                            let values =
                                simd.load_part(image.add(pixel as usize * stride + channel), part);
                            best = simd.larger(best, [values, simd.splat(f32::from_bits(pixel))]);
                        }
                        for output in 0..2 {
                            let to = outputs[output].add(window * channels + channel);
                            simd.store_part(to, part, best[output]);
                        }
                    }
                }
            }
        },
    );
}
