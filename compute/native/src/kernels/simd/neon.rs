//! NEON: 32 registers of 4 lanes.

use std::arch::aarch64::*;

use super::Simd;

/// Every 64-bit ARM processor has NEON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Neon;

impl Simd for Neon {
    const LANES: usize = 4;
    const REGISTERS: usize = 32;
    const SQUARE: usize = 4;

    type Vector = float32x4_t;
    type Part = usize;

    fn name(self) -> &'static str {
        "neon"
    }

    #[inline(never)]
    fn enter<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }

    #[inline(always)]
    fn splat(self, value: f32) -> float32x4_t {
        // SAFETY: NEON is always there.
        unsafe { vdupq_n_f32(value) }
    }

    #[inline(always)]
    fn mul_add(self, a: float32x4_t, b: float32x4_t, c: float32x4_t) -> float32x4_t {
        // SAFETY: NEON is always there.
        unsafe { vfmaq_f32(c, a, b) }
    }

    #[inline(always)]
    fn larger(self, best: [float32x4_t; 2], next: [float32x4_t; 2]) -> [float32x4_t; 2] {
        // SAFETY: NEON is always there.
        unsafe {
            let wins = vornq_u32(vcgtq_f32(next[0], best[0]), vceqq_f32(next[0], next[0]));
            [vbslq_f32(wins, next[0], best[0]), vbslq_f32(wins, next[1], best[1])]
        }
    }

    #[inline(always)]
    fn nonzero_bits(self, values: &[f32; 8]) -> u8 {
        const BITS: [u32; 8] = [1, 2, 4, 8, 16, 32, 64, 128];
        // SAFETY: both arrays are two vectors long.
        unsafe {
            let mut bits = vdupq_n_u32(0);
            for half in [0, 4] {
                let zero = vceqzq_f32(self.load(values.as_ptr().add(half)));
                bits = vorrq_u32(bits, vbicq_u32(vld1q_u32(BITS.as_ptr().add(half)), zero));
            }
            vaddvq_u32(bits) as u8
        }
    }

    #[inline(always)]
    fn part(self, count: usize) -> usize {
        count
    }

    #[inline(always)]
    unsafe fn load(self, from: *const f32) -> float32x4_t {
        // SAFETY: the caller vouches for the elements.
        unsafe { vld1q_f32(from) }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut f32, vector: float32x4_t) {
        // SAFETY: the caller vouches for the elements.
        unsafe { vst1q_f32(to, vector) }
    }

    #[inline(always)]
    unsafe fn load_part(self, from: *const f32, count: usize) -> float32x4_t {
        // SAFETY: each arm reads the `count` elements that the caller vouches for.
        unsafe {
            match count {
                1 => vld1q_lane_f32::<0>(from, self.splat(0.0)),
                2 => vcombine_f32(vld1_f32(from), vdup_n_f32(0.0)),
                3 => vcombine_f32(vld1_f32(from), vld1_lane_f32::<0>(from.add(2), vdup_n_f32(0.0))),
                _ => self.load(from),
            }
        }
    }

    #[inline(always)]
    unsafe fn store_part(self, to: *mut f32, count: usize, vector: float32x4_t) {
        // SAFETY: each arm writes the `count` elements that the caller vouches for.
        unsafe {
            match count {
                1 => vst1q_lane_f32::<0>(to, vector),
                2 => vst1_f32(to, vget_low_f32(vector)),
                3 => {
                    vst1_f32(to, vget_low_f32(vector));
                    vst1q_lane_f32::<2>(to.add(2), vector);
                }
                _ => self.store(to, vector),
            }
        }
    }

    #[inline(always)]
    unsafe fn transpose(
        self,
        from: *const f32,
        from_stride: usize,
        to: *mut f32,
        to_stride: usize,
    ) {
        // SAFETY: the caller vouches for both squares.
        unsafe {
            let [a, b, c, d] = [0, 1, 2, 3].map(|row| self.load(from.add(row * from_stride)));
            let (even, odd) = (vzipq_f32(a, c), vzipq_f32(b, d));
            let (first, last) = (vzipq_f32(even.0, odd.0), vzipq_f32(even.1, odd.1));
            for (row, vector) in [first.0, first.1, last.0, last.1].into_iter().enumerate() {
                self.store(to.add(row * to_stride), vector);
            }
        }
    }
}
