//! AVX-512: 32 registers of 16 lanes.

use std::arch::x86_64::*;

use super::{Avx2, Simd};

/// Proof that the processor has AVX-512 F, VL, BW and DQ, and all that [`Avx2`] proves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Avx512(Avx2);

impl Avx512 {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq");
        Avx2::detect().filter(|_| present).map(Self)
    }
}

impl Simd for Avx512 {
    const LANES: usize = 16;
    const REGISTERS: usize = 32;
    const SQUARE: usize = 16;

    type Vector = __m512;
    type Part = __mmask16;

    fn narrowest(self) -> impl Simd {
        self.0
    }

    fn name(self) -> &'static str {
        "avx512"
    }

    #[inline(always)]
    fn enter<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,avx2,fma,popcnt,bmi1")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` proves that the features are there.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn splat(self, value: f32) -> __m512 {
        // SAFETY: `self` proves that the features are there.
        unsafe { _mm512_set1_ps(value) }
    }

    #[inline(always)]
    fn mul_add(self, a: __m512, b: __m512, c: __m512) -> __m512 {
        // SAFETY: `self` proves that the features are there.
        unsafe { _mm512_fmadd_ps(a, b, c) }
    }

    #[inline(always)]
    fn larger(self, best: [__m512; 2], next: [__m512; 2]) -> [__m512; 2] {
        // SAFETY: `self` proves that the features are there.
        unsafe {
            let wins = _mm512_cmp_ps_mask::<_CMP_GT_OQ>(next[0], best[0])
                | _mm512_cmp_ps_mask::<_CMP_UNORD_Q>(next[0], next[0]);
            [
                _mm512_mask_blend_ps(wins, best[0], next[0]),
                _mm512_mask_blend_ps(wins, best[1], next[1]),
            ]
        }
    }

    #[inline(always)]
    fn nonzero_bits(self, values: &[f32; 8]) -> u8 {
        self.0.nonzero_bits(values)
    }

    #[inline(always)]
    fn part(self, count: usize) -> __mmask16 {
        ((1u32 << count) - 1) as __mmask16
    }

    #[inline(always)]
    unsafe fn load(self, from: *const f32) -> __m512 {
        // SAFETY: the caller vouches for the elements.
        unsafe { _mm512_loadu_ps(from) }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut f32, vector: __m512) {
        // SAFETY: the caller vouches for the elements.
        unsafe { _mm512_storeu_ps(to, vector) }
    }

    #[inline(always)]
    unsafe fn load_part(self, from: *const f32, part: __mmask16) -> __m512 {
        // SAFETY: the caller vouches for the lanes in the mask, and the others are not touched.
        unsafe { _mm512_maskz_loadu_ps(part, from) }
    }

    #[inline(always)]
    unsafe fn store_part(self, to: *mut f32, part: __mmask16, vector: __m512) {
        // SAFETY: the caller vouches for the lanes in the mask, and the others are not touched.
        unsafe { _mm512_mask_storeu_ps(to, part, vector) }
    }

    #[inline(always)]
    unsafe fn transpose(
        self,
        from: *const f32,
        from_stride: usize,
        to: *mut f32,
        to_stride: usize,
    ) {
        // SAFETY: the caller vouches for both squares, and `half` stays within their columns.
        unsafe {
            for half in [0, 8] {
                // Rows r and r + 4 share a register, so that only the last shuffle crosses its quarters.
                let mut columns = [[self.splat(0.0); 4]; 2];
                for eight in 0..2 {
                    let mut rows = [self.splat(0.0); 4];
                    for row in 0..4 {
                        let low = from.add((8 * eight + row) * from_stride + half);
                        let high = self.0.load(low.add(4 * from_stride));
                        rows[row] =
                            _mm512_insertf32x8::<1>(_mm512_castps256_ps512(self.0.load(low)), high);
                    }
                    let [a, b, c, d] = rows;
                    let [first, second] = [_mm512_unpacklo_ps(a, b), _mm512_unpacklo_ps(c, d)];
                    let [third, fourth] = [_mm512_unpackhi_ps(a, b), _mm512_unpackhi_ps(c, d)];
                    columns[eight] = [
                        _mm512_shuffle_ps::<0x44>(first, second),
                        _mm512_shuffle_ps::<0xee>(first, second),
                        _mm512_shuffle_ps::<0x44>(third, fourth),
                        _mm512_shuffle_ps::<0xee>(third, fourth),
                    ];
                }
                for column in 0..4 {
                    let (upper, lower) = (columns[0][column], columns[1][column]);
                    let to = to.add((half + column) * to_stride);
                    self.store(to, _mm512_shuffle_f32x4::<0x88>(upper, lower));
                    self.store(to.add(4 * to_stride), _mm512_shuffle_f32x4::<0xdd>(upper, lower));
                }
            }
        }
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        self.0.prefetch(address);
    }
}
