//! What the tiled and the sparse product share: their operands, cut into columns that fit registers.

use super::pieces;
use super::simd::Simd;

const LINE_ELEMENTS: usize = 16;

/// A right factor, whose rows start `stride` apart.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub values: &'a [f32],
    pub stride: usize,
}

/// Where a product goes: rows of `columns` elements that start `stride` apart.
pub struct Output<'a> {
    pub values: &'a mut [f32],
    pub stride: usize,
    pub columns: usize,
    pub write: Write<'a>,
}

/// What each sum starts from and what becomes of it.
#[derive(Clone, Copy)]
pub enum Write<'a> {
    /// It starts from its column's bias, or else zero, and replaces the output.
    Replace(Option<&'a [f32]>),
    /// It starts from zero, and is added to the output times this factor.
    AddScaled(f32),
    /// It starts from the output, and replaces it.
    Continue,
}

/// Some columns of a product whose bounds have been checked, at most one register tile wide.
#[derive(Clone, Copy)]
pub(super) struct Panel<'a> {
    pub right: *const f32,
    pub right_stride: usize,
    pub out: *mut f32,
    pub out_stride: usize,
    pub columns: usize,
    pub write: Write<'a>,
}

impl<'a> Panel<'a> {
    /// All columns of a product with so many rows and so deep, both at least one.
    pub fn checked(rows: usize, depth: usize, right: Rows<'a>, out: Output<'a>) -> Self {
        let Output { values, stride, columns, write } = out;
        assert!(columns > 0);
        assert!((depth - 1) * right.stride + columns <= right.values.len());
        assert!((rows - 1) * stride + columns <= values.len());
        assert!(!matches!(write, Write::Replace(Some(bias)) if bias.len() < columns));
        let (right_stride, out) = (right.stride, values.as_mut_ptr());
        Self { right: right.values.as_ptr(), right_stride, out, out_stride: stride, columns, write }
    }

    /// Cuts it into panels of at most so many vectors.
    pub fn split<S: Simd>(self, vectors_max: usize) -> impl Iterator<Item = Self> {
        self.cut::<S>(self.columns.div_ceil(S::LANES * vectors_max))
    }

    /// Cuts it into so many panels, as equal as they can be.
    pub fn cut<S: Simd>(self, count: usize) -> impl Iterator<Item = Self> {
        pieces(self.columns.div_ceil(S::LANES), count).map(move |vectors| {
            let start = vectors.start * S::LANES;
            Self {
                right: self.right.wrapping_add(start),
                out: self.out.wrapping_add(start),
                columns: self.columns.min(vectors.end * S::LANES) - start,
                write: match self.write {
                    Write::Replace(Some(bias)) => Write::Replace(Some(&bias[start..])),
                    other => other,
                },
                ..self
            }
        })
    }
}

/// A panel's row in `V` registers, of which the last is only partly filled if `RAGGED`.
#[derive(Clone, Copy)]
pub(super) struct Strip<S: Simd, const V: usize, const RAGGED: bool> {
    pub simd: S,
    last: S::Part,
}

impl<S: Simd, const V: usize, const RAGGED: bool> Strip<S, V, RAGGED> {
    #[inline(always)]
    pub fn new(simd: S, columns: usize) -> Self {
        Self { simd, last: simd.part(columns - (V - 1) * S::LANES) }
    }

    /// # Safety
    /// The strip's columns must be readable at `from`.
    #[inline(always)]
    pub unsafe fn load(self, from: *const f32) -> [S::Vector; V] {
        let mut vectors = [self.simd.splat(0.0); V];
        for v in 0..V {
            // SAFETY: only the last vector can reach beyond the columns, and then it is masked.
            vectors[v] = unsafe {
                let from = from.add(v * S::LANES);
                if RAGGED && v == V - 1 {
                    self.simd.load_part(from, self.last)
                } else {
                    self.simd.load(from)
                }
            };
        }
        vectors
    }

    /// Fetches the columns after the strip's, for the next panel. A panel's rows lie too far apart
    /// for the processor to do so itself.
    #[inline(always)]
    pub fn prefetch_next(self, row: *const f32) {
        for line in 0..(V * S::LANES).div_ceil(LINE_ELEMENTS) {
            self.simd
                .prefetch(row.wrapping_add(2 * V * S::LANES - 1 - line * LINE_ELEMENTS).cast());
        }
    }

    /// The sums with which a row of the output starts.
    ///
    /// # Safety
    /// The strip's columns must be readable at `out` and in the bias.
    #[inline(always)]
    pub unsafe fn start(self, write: Write, out: *const f32) -> [S::Vector; V] {
        // SAFETY: the caller vouches for both.
        unsafe {
            match write {
                Write::Replace(None) | Write::AddScaled(_) => [self.simd.splat(0.0); V],
                Write::Replace(Some(bias)) => self.load(bias.as_ptr()),
                Write::Continue => self.load(out),
            }
        }
    }

    /// Writes finished sums to a row of the output.
    ///
    /// # Safety
    /// The strip's columns must be readable and writable at `out`.
    #[inline(always)]
    pub unsafe fn finish(self, write: Write, out: *mut f32, mut sums: [S::Vector; V]) {
        let simd = self.simd;
        // SAFETY: only the last vector can reach beyond the columns, and then it is masked.
        unsafe {
            if let Write::AddScaled(factor) = write {
                let before = self.load(out);
                for v in 0..V {
                    sums[v] = simd.mul_add(sums[v], simd.splat(factor), before[v]);
                }
            }
            for v in 0..V {
                let out = out.add(v * S::LANES);
                if RAGGED && v == V - 1 {
                    simd.store_part(out, self.last, sums[v]);
                } else {
                    simd.store(out, sums[v]);
                }
            }
        }
    }
}
