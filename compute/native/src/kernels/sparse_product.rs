//! The matrix product that skips the zeros of its left factor.

use std::ops::Range;

use super::Instructions;
use super::instructions::with_simd;
use super::nonzeros::{Sparse, WORD_BITS};
use super::panel::{Output, Panel, Rows, Strip, Write};
use super::simd::Simd;

impl Instructions {
    /// As [`Instructions::product`], without the terms whose left factor is zero.
    pub(crate) fn sparse_product(self, left: Sparse, right: Rows, out: Output) {
        let whole = Panel::checked(left.rows, left.depth, right, out);
        with_simd!(self, simd => in_panels(simd, &left, whole));
    }
}

type Strips<S> = unsafe fn(S, &Sparse, &Panel, Range<usize>);

fn in_panels<S: Simd>(simd: S, left: &Sparse, whole: Panel) {
    // Wide strips take long to compile, and are worth it only with vector instructions.
    let by_width: &[Strips<S>] = if const { S::LANES == 1 } {
        &[strips::<S, 1>, strips::<S, 2>, strips::<S, 3>, strips::<S, 4>]
    } else {
        // What 16 registers hold beside a factor, a mask and a masked load.
        &[
            strips::<S, 1>,
            strips::<S, 2>,
            strips::<S, 3>,
            strips::<S, 4>,
            strips::<S, 5>,
            strips::<S, 6>,
            strips::<S, 7>,
            strips::<S, 8>,
            strips::<S, 9>,
            strips::<S, 10>,
            strips::<S, 11>,
            strips::<S, 12>,
            strips::<S, 13>,
        ]
    };
    let compute = |whole: Panel, words: Range<usize>| {
        for panel in whole.split::<S>(by_width.len()) {
            let strips = by_width[panel.columns.div_ceil(S::LANES) - 1];
            // SAFETY: the panel is part of the checked product, and as wide as the strips.
            unsafe { strips(simd, left, &panel, words.clone()) };
        }
    };
    let words = left.depth.div_ceil(WORD_BITS);
    if let Write::AddScaled(_) = whole.write {
        // A sum that is scaled at the end cannot rest in the output between blocks.
        return compute(whole, 0..words);
    }
    // One word's rows of the right factor stay in the first-level cache while all rows use them.
    compute(whole, 0..1);
    for word in 1..words {
        compute(Panel { write: Write::Continue, ..whole }, word..word + 1);
    }
}

/// Computes a panel one row at a time, over the depth that these words of the bitmap cover.
///
/// # Safety
/// The panel must be `V` vectors wide, and in bounds for `left`'s rows and depth.
unsafe fn strips<S: Simd, const V: usize>(
    simd: S,
    left: &Sparse,
    panel: &Panel,
    words: Range<usize>,
) {
    simd.enter(
        #[inline(always)]
        || {
            let (left, panel, Range { start, end }) = (*left, *panel, words);
            let strip = Strip::<S, V, true>::new(simd, panel.columns);
            let may_skip_rows = end - start == 1 && !matches!(panel.write, Write::Replace(_));
            // Backwards, since the weights that a forward pass read last are the likeliest in cache.
            for row in (0..left.rows).rev() {
                if may_skip_rows && left.words[start * left.rows + row] == 0 {
                    continue;
                }
                // SAFETY: a bit is only set for an element that the matrix has.
                unsafe {
                    let out = panel.out.add(row * panel.out_stride);
                    let mut sums = strip.start(panel.write, out);
                    for word in start..end {
                        let (mut bits, first) =
                            (left.words[word * left.rows + row], word * WORD_BITS);
                        let values = left
                            .values
                            .as_ptr()
                            .add(row * left.row_stride + first * left.depth_stride);
                        let right = panel.right.add(first * panel.right_stride);
                        while bits != 0 {
                            let k = bits.trailing_zeros() as usize;
                            bits &= bits - 1;
                            let factor = simd.splat(*values.add(k * left.depth_stride));
                            let factors = strip.load(right.add(k * panel.right_stride));
                            for v in 0..V {
                                sums[v] = simd.mul_add(factor, factors[v], sums[v]);
                            }
                        }
                    }
                    strip.finish(panel.write, out, sums);
                }
            }
        },
    );
}
