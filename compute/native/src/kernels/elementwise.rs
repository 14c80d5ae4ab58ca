//! Loops over elements, which the compiler vectorises.

use super::Instructions;
use super::instructions::with_simd;
use super::simd::Simd;

const CACHE_LINE_BYTES: usize = 64;

impl Instructions {
    /// `out[i] = change(out[i], values[i])`.
    #[inline]
    pub(crate) fn update(self, out: &mut [f32], values: &[f32], change: impl Fn(f32, f32) -> f32) {
        #[inline(always)]
        fn each(out: &mut [f32], values: &[f32], change: impl Fn(f32, f32) -> f32) {
            for (out, &value) in out.iter_mut().zip(values) {
                *out = change(*out, value);
            }
        }
        self.vectorized(
            #[inline(always)]
            move || each(out, values, change),
        );
    }

    /// `out[i] = join(left[i], right[i])`.
    #[inline]
    pub(crate) fn join(
        self,
        out: &mut [f32],
        left: &[f32],
        right: &[f32],
        join: impl Fn(f32, f32) -> f32,
    ) {
        #[inline(always)]
        fn each(out: &mut [f32], left: &[f32], right: &[f32], join: impl Fn(f32, f32) -> f32) {
            let (left, right) = (&left[..out.len()], &right[..out.len()]);
            for at in 0..out.len() {
                out[at] = join(left[at], right[at]);
            }
        }
        self.vectorized(
            #[inline(always)]
            move || each(out, left, right, join),
        );
    }

    /// `out[i] += factor × values[i]`, rounded once.
    pub(crate) fn add_scaled(self, out: &mut [f32], factor: f32, values: &[f32]) {
        self.update(out, values, move |out, value| value.mul_add(factor, out));
    }

    /// Adds the rows of a matrix that is as wide as `sums` to them, in order.
    pub(crate) fn add_rows(self, sums: &mut [f32], matrix: &[f32]) {
        with_simd!(self, simd => add_rows(simd, sums, matrix));
    }

    /// Writes `f32::from(byte) / 255.0` for each byte.
    pub(crate) fn scale_bytes(self, bytes: &[u8], out: &mut [f32]) {
        // With 1/255 in two parts, two multiplications round as the far slower division does.
        const HIGH: f32 = 1.0 / 255.0;
        const LOW: f32 = (1.0 / 255.0 - HIGH as f64) as f32;
        self.vectorized(
            #[inline(always)]
            move || {
                for (out, &byte) in out.iter_mut().zip(bytes) {
                    *out = f32::from(byte).mul_add(HIGH, f32::from(byte) * LOW);
                }
            },
        );
    }

    /// Whether no value is a NaN or an infinity.
    pub(crate) fn all_finite(self, values: &[f32]) -> bool {
        let largest = self.vectorized(
            #[inline(always)]
            move || {
                let mut largest = 0;
                for value in values {
                    largest = largest.max(value.abs().to_bits());
                }
                largest
            },
        );
        largest < f32::INFINITY.to_bits()
    }

    /// The sum of squares in double precision: sixteen interleaved sums, then those in order.
    pub(crate) fn sum_of_squares(self, values: &[f32]) -> f64 {
        let (whole, rest) = values.as_chunks::<16>();
        let mut sums = self.vectorized(
            #[inline(always)]
            move || {
                let mut sums = [0.0; 16];
                for values in whole {
                    for at in 0..16 {
                        sums[at] += f64::from(values[at]) * f64::from(values[at]);
                    }
                }
                sums
            },
        );
        for (sum, &value) in sums.iter_mut().zip(rest) {
            *sum += f64::from(value) * f64::from(value);
        }
        sums.iter().sum()
    }

    /// Starts to bring `values` into the cache.
    pub(crate) fn prefetch<T>(self, values: &[T]) {
        for offset in (0..size_of_val(values)).step_by(CACHE_LINE_BYTES) {
            with_simd!(self, simd => simd.prefetch(values.as_ptr().cast::<u8>().wrapping_add(offset)));
        }
    }
}

fn add_rows<S: Simd>(simd: S, sums: &mut [f32], matrix: &[f32]) {
    let (width, rows) = (sums.len(), matrix.len() / sums.len());
    simd.enter(
        #[inline(always)]
        move || {
            for vector in 0..width.div_ceil(S::LANES) {
                let column = vector * S::LANES;
                let part = simd.part(S::LANES.min(width - column));
                // SAFETY: `part` ends with the row, and the matrix has that many whole rows.
                unsafe {
                    let mut sum = simd.load_part(sums.as_ptr().add(column), part);
                    for row in 0..rows {
                        let values =
                            simd.load_part(matrix.as_ptr().add(row * width + column), part);
                        sum = simd.mul_add(values, simd.splat(1.0), sum);
                    }
                    simd.store_part(sums.as_mut_ptr().add(column), part, sum);
                }
            }
        },
    );
}
