//! Bitmaps of where a matrix is not zero, by row or by column.

use super::Instructions;
use super::instructions::with_simd;
use super::simd::Simd;

/// The elements that one word of a bitmap covers.
pub(super) const WORD_BITS: usize = u64::BITS as usize;

/// Reusable room for a bitmap.
#[derive(Debug, Default)]
pub struct Nonzeros {
    words: Vec<u64>,
}

/// A left factor of `rows × depth` whose element (i, k) is `values[i × row_stride + k × depth_stride]`.
#[derive(Clone, Copy)]
pub struct Sparse<'a> {
    pub(super) values: &'a [f32],
    pub(super) rows: usize,
    pub(super) depth: usize,
    pub(super) row_stride: usize,
    pub(super) depth_stride: usize,
    /// Bit `k % 64` of `words[k / 64 × rows + i]` is set if element (i, k) exists and is not ±0.
    pub(super) words: &'a [u64],
    /// The number of bits that are set.
    count: usize,
}

impl Sparse<'_> {
    /// Whether skipping the zeros beats the tiled product, which needs fewer loads for each term.
    pub fn is_worth_skipping(&self) -> bool {
        self.count * 5 <= self.values.len() * 3
    }
}

impl Nonzeros {
    /// Maps a matrix that is `width` wide.
    pub fn of_rows<'a>(
        &'a mut self,
        on: Instructions,
        values: &'a [f32],
        width: usize,
    ) -> Sparse<'a> {
        let rows = values.len() / width;
        let words = self.zeroed(rows, width);
        let count = with_simd!(on, simd => map_rows(simd, values, [rows, width], words));
        Sparse { values, rows, depth: width, row_stride: width, depth_stride: 1, words, count }
    }

    /// Maps the transpose of a matrix that is `width` wide.
    pub fn of_columns<'a>(
        &'a mut self,
        on: Instructions,
        values: &'a [f32],
        width: usize,
    ) -> Sparse<'a> {
        let depth = values.len() / width;
        let words = self.zeroed(width, depth);
        let count = on.vectorized(
            #[inline(always)]
            || map_columns(values, [depth, width], words),
        );
        Sparse { values, rows: width, depth, row_stride: 1, depth_stride: width, words, count }
    }

    fn zeroed(&mut self, rows: usize, depth: usize) -> &mut [u64] {
        self.words.clear();
        self.words.resize(rows * depth.div_ceil(WORD_BITS), 0);
        &mut self.words
    }
}

fn map_rows<S: Simd>(
    simd: S,
    values: &[f32],
    [rows, width]: [usize; 2],
    words: &mut [u64],
) -> usize {
    simd.enter(
        #[inline(always)]
        move || {
            for row in 0..rows {
                let (whole, rest) = values[row * width..][..width].as_chunks::<WORD_BITS>();
                for (word, values) in whole.iter().enumerate() {
                    words[word * rows + row] = nonzero_word(simd, values);
                }
                if !rest.is_empty() {
                    words[whole.len() * rows + row] = nonzero_word(simd, rest);
                }
            }
            set_bits(words)
        },
    )
}

#[inline(always)]
fn nonzero_word<S: Simd>(simd: S, values: &[f32]) -> u64 {
    let (mut word, (eights, rest)) = (0, values.as_chunks());
    for at in 0..eights.len() {
        word |= u64::from(simd.nonzero_bits(&eights[at])) << (8 * at);
    }
    for at in 0..rest.len() {
        word |= u64::from(rest[at] != 0.0) << (8 * eights.len() + at);
    }
    word
}

#[inline(always)]
fn map_columns(values: &[f32], [rows, width]: [usize; 2], words: &mut [u64]) -> usize {
    for row in 0..rows {
        let (words, bit) = (&mut words[row / WORD_BITS * width..][..width], 1 << (row % WORD_BITS));
        for (word, &value) in words.iter_mut().zip(&values[row * width..][..width]) {
            *word |= if value != 0.0 { bit } else { 0 };
        }
    }
    set_bits(words)
}

#[inline(always)]
fn set_bits(words: &[u64]) -> usize {
    let mut count = 0;
    for word in words {
        count += word.count_ones() as usize;
    }
    count
}
