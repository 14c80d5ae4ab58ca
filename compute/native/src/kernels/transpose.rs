//! Transposing a matrix.

use super::instructions::with_simd;
use super::simd::Simd;
use super::{Instructions, Rows};

impl Instructions {
    /// Writes `rows × columns` of `from` to `to`, as `columns` rows that start `stride` apart.
    pub(crate) fn transpose(
        self,
        from: Rows,
        [rows, columns]: [usize; 2],
        to: &mut [f32],
        stride: usize,
    ) {
        assert!((rows - 1) * from.stride + columns <= from.values.len());
        assert!((columns - 1) * stride + rows <= to.len());
        let sizes = [rows, columns];
        // SAFETY: both matrices were just checked.
        let is_done = with_simd!(self, simd => unsafe {
            in_squares(simd, from, sizes, to, stride)
                || in_squares(simd.narrowest(), from, sizes, to, stride)
        });
        if is_done {
            return;
        }
        for row in 0..rows {
            for (column, &value) in from.values[row * from.stride..][..columns].iter().enumerate() {
                to[column * stride + row] = value;
            }
        }
    }

    /// Transposes each of the matrices that lie end to end in `from`.
    pub(crate) fn transpose_each(self, from: &[f32], [rows, columns]: [usize; 2], to: &mut [f32]) {
        for (values, to) in
            from.chunks_exact(rows * columns).zip(to.chunks_exact_mut(rows * columns))
        {
            self.transpose(Rows { values, stride: columns }, [rows, columns], to, rows);
        }
    }
}

/// False if the matrix is smaller than a square.
///
/// # Safety
/// Both matrices must be in bounds.
unsafe fn in_squares<S: Simd>(
    simd: S,
    from: Rows,
    [rows, columns]: [usize; 2],
    to: &mut [f32],
    stride: usize,
) -> bool {
    if rows.min(columns) < S::SQUARE {
        return false;
    }
    let (from_stride, from, to) = (from.stride, from.values.as_ptr(), to.as_mut_ptr());
    simd.enter(
        #[inline(always)]
        move || {
            // The last square in each direction moves back to fit, and copies some elements again.
            for across in 0..columns.div_ceil(S::SQUARE) {
                let column = (across * S::SQUARE).min(columns - S::SQUARE);
                for down in 0..rows.div_ceil(S::SQUARE) {
                    let row = (down * S::SQUARE).min(rows - S::SQUARE);
                    // SAFETY: the square ends within the rows and columns.
                    unsafe {
                        let from = from.add(row * from_stride + column);
                        simd.transpose(from, from_stride, to.add(column * stride + row), stride);
                    }
                }
            }
        },
    );
    true
}
