//! AVX2 with FMA: 16 registers of 8 lanes.

use std::arch::x86_64::*;

use super::Simd;

/// Proof that the processor has AVX2, FMA, POPCNT and BMI1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("popcnt")
            && is_x86_feature_detected!("bmi1");
        present.then_some(Self(()))
    }
}

impl Simd for Avx2 {
    const LANES: usize = 8;
    const REGISTERS: usize = 16;
    const SQUARE: usize = 8;

    type Vector = __m256;
    type Part = (__m256i, usize);

    fn name(self) -> &'static str {
        "avx2"
    }

    #[inline(always)]
    fn enter<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,fma,popcnt,bmi1")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` proves that the features are there.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn splat(self, value: f32) -> __m256 {
        // SAFETY: `self` proves that the features are there.
        unsafe { _mm256_set1_ps(value) }
    }

    #[inline(always)]
    fn mul_add(self, a: __m256, b: __m256, c: __m256) -> __m256 {
        // SAFETY: `self` proves that the features are there.
        unsafe { _mm256_fmadd_ps(a, b, c) }
    }

    #[inline(always)]
    fn larger(self, best: [__m256; 2], next: [__m256; 2]) -> [__m256; 2] {
        // SAFETY: `self` proves that the features are there.
        unsafe {
            let greater = _mm256_cmp_ps::<_CMP_GT_OQ>(next[0], best[0]);
            let wins = _mm256_or_ps(greater, _mm256_cmp_ps::<_CMP_UNORD_Q>(next[0], next[0]));
            [_mm256_blendv_ps(best[0], next[0], wins), _mm256_blendv_ps(best[1], next[1], wins)]
        }
    }

    #[inline(always)]
    fn nonzero_bits(self, values: &[f32; 8]) -> u8 {
        // SAFETY: `self` proves that the features are there, and `values` is one vector long.
        unsafe {
            let values = self.load(values.as_ptr());
            _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_NEQ_UQ>(values, self.splat(0.0))) as u8
        }
    }

    #[inline(always)]
    fn part(self, count: usize) -> Self::Part {
        // SAFETY: `self` proves that the features are there.
        unsafe {
            let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
            (_mm256_cmpgt_epi32(_mm256_set1_epi32(count as i32), lanes), count)
        }
    }

    #[inline(always)]
    unsafe fn load(self, from: *const f32) -> __m256 {
        // SAFETY: the caller vouches for the elements.
        unsafe { _mm256_loadu_ps(from) }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut f32, vector: __m256) {
        // SAFETY: the caller vouches for the elements.
        unsafe { _mm256_storeu_ps(to, vector) }
    }

    #[inline(always)]
    unsafe fn load_part(self, from: *const f32, (mask, _): Self::Part) -> __m256 {
        // SAFETY: the caller vouches for the lanes in the mask, and the others are not touched.
        unsafe { _mm256_maskload_ps(from, mask) }
    }

    /// Stores four, two and one lanes in turn: AMD's masked store takes dozens of cycles.
    #[inline(always)]
    unsafe fn store_part(self, mut to: *mut f32, (_, count): Self::Part, vector: __m256) {
        // SAFETY: the pieces add up to the `count` elements that the caller vouches for.
        unsafe {
            if count == 8 {
                return self.store(to, vector);
            }
            let mut rest = _mm256_castps256_ps128(vector);
            if count & 4 != 0 {
                _mm_storeu_ps(to, rest);
                (to, rest) = (to.add(4), _mm256_extractf128_ps::<1>(vector));
            }
            if count & 2 != 0 {
                to.cast::<f64>().write_unaligned(_mm_cvtsd_f64(_mm_castps_pd(rest)));
                (to, rest) = (to.add(2), _mm_movehl_ps(rest, rest));
            }
            if count & 1 != 0 {
                _mm_store_ss(to, rest);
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
        // SAFETY: the caller vouches for both squares, and `half` stays within their eight columns.
        unsafe {
            for half in [0, 4] {
                // Rows r and r + 4 share a register, so that no shuffle has to cross its middle.
                let mut rows = [self.splat(0.0); 4];
                for row in 0..4 {
                    let low = from.add(row * from_stride + half);
                    rows[row] = _mm256_loadu2_m128(low.add(4 * from_stride), low);
                }
                let [a, b, c, d] = rows;
                let pairs = [
                    [_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d)],
                    [_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d)],
                ];
                for pair in 0..2 {
                    let ([upper, lower], to) = (pairs[pair], to.add((half + 2 * pair) * to_stride));
                    self.store(to, _mm256_shuffle_ps::<0x44>(upper, lower));
                    self.store(to.add(to_stride), _mm256_shuffle_ps::<0xee>(upper, lower));
                }
            }
        }
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        // SAFETY: a prefetch never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }
}
