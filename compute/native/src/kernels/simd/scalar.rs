//! Vectors of one lane, for any processor.

use super::Simd;

/// Plain arithmetic. Without an instruction for it, the fused multiply-add is a slow library call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar;

impl Simd for Scalar {
    const LANES: usize = 1;
    const REGISTERS: usize = 16;
    const SQUARE: usize = 1;

    type Vector = f32;
    type Part = ();

    fn name(self) -> &'static str {
        "scalar"
    }

    #[inline(never)]
    fn enter<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }

    #[inline(always)]
    fn splat(self, value: f32) -> f32 {
        value
    }

    #[inline(always)]
    fn mul_add(self, a: f32, b: f32, c: f32) -> f32 {
        a.mul_add(b, c)
    }

    #[inline(always)]
    fn larger(self, best: [f32; 2], next: [f32; 2]) -> [f32; 2] {
        if next[0] > best[0] || next[0].is_nan() { next } else { best }
    }

    #[inline(always)]
    fn part(self, _count: usize) {}

    #[inline(always)]
    unsafe fn load(self, from: *const f32) -> f32 {
        // SAFETY: the caller vouches for the element.
        unsafe { *from }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut f32, vector: f32) {
        // SAFETY: the caller vouches for the element.
        unsafe { *to = vector }
    }

    #[inline(always)]
    unsafe fn load_part(self, from: *const f32, (): ()) -> f32 {
        // SAFETY: a part is the one lane.
        unsafe { self.load(from) }
    }

    #[inline(always)]
    unsafe fn store_part(self, to: *mut f32, (): (), vector: f32) {
        // SAFETY: a part is the one lane.
        unsafe { self.store(to, vector) }
    }

    #[inline(always)]
    unsafe fn transpose(self, from: *const f32, _: usize, to: *mut f32, _: usize) {
        // SAFETY: a square is one element.
        unsafe { *to = *from }
    }
}
