//! The matrix product, in tiles that fill the registers.

use std::ops::Range;

use super::instructions::with_simd;
use super::panel::{Output, Panel, Rows, Strip, Write};
use super::simd::Simd;
use super::{Instructions, even_pieces};

/// The rows of a block: they stay in cache while every panel passes over them.
const BLOCK_ROWS: usize = 120;

/// Ascending offsets into a buffer, so that the last bounds them all.
#[derive(Clone, Debug)]
pub struct Offsets(Vec<u32>);

impl Offsets {
    pub fn new(offsets: impl IntoIterator<Item = usize>) -> Self {
        let narrow = |offset| u32::try_from(offset).expect("a network's size is limited");
        let offsets: Vec<u32> = offsets.into_iter().map(narrow).collect();
        assert!(offsets.is_sorted());
        Self(offsets)
    }

    /// `count` offsets, `stride` apart.
    pub fn strided(count: usize, stride: usize) -> Self {
        Self::new((0..count).map(|index| index * stride))
    }

    pub fn list(&self) -> &[u32] {
        &self.0
    }
}

/// A left factor whose element (i, k) is `values[rows[i] + depth[k]]`: a matrix, its transpose, or
/// the patches of an image, none of them copied.
#[derive(Clone, Copy)]
pub struct Gathered<'a> {
    values: &'a [f32],
    rows: &'a [u32],
    depth: &'a [u32],
}

impl<'a> Gathered<'a> {
    /// Takes so many of each list's first offsets, at least one.
    pub fn new(values: &'a [f32], rows: (&'a Offsets, usize), depth: (&'a Offsets, usize)) -> Self {
        let [rows, depth] = [rows, depth].map(|(offsets, count)| &offsets.0[..count]);
        assert!((rows[rows.len() - 1] as usize) + (depth[depth.len() - 1] as usize) < values.len());
        Self { values, rows, depth }
    }
}

impl Instructions {
    /// `out[i, j]` from `Σₖ left[i, k] × right[k, j]`, summed in the order of k.
    pub(crate) fn product(self, left: Gathered, right: Rows, out: Output) {
        let whole = Panel::checked(left.rows.len(), left.depth.len(), right, out);
        with_simd!(self, simd => in_blocks(simd, left, whole));
    }
}

fn in_blocks<S: Simd>(simd: S, left: Gathered, whole: Panel) {
    // With 16 registers, panels of two vectors are best, and one of three beats one of one.
    let vectors = whole.columns.div_ceil(S::LANES);
    let panels = if S::REGISTERS == 32 { vectors.div_ceil(4) } else { (vectors / 2).max(1) };
    let depth_max = match whole.write {
        // A sum that is scaled at the end cannot rest in the output between blocks.
        Write::AddScaled(_) => usize::MAX,
        // A panel this deep, and the next as it is fetched, stay in the first-level cache.
        _ if vectors <= 2 => 256,
        _ if S::LANES == 16 => 64,
        _ => 128,
    };
    let rows_max = if panels == 1 { left.rows.len() } else { BLOCK_ROWS };
    for rows in even_pieces(left.rows.len(), rows_max) {
        for depth in even_pieces(left.depth.len(), depth_max) {
            let block = Panel {
                right: whole.right.wrapping_add(depth.start * whole.right_stride),
                write: if depth.start == 0 { whole.write } else { Write::Continue },
                ..whole
            };
            let left = Gathered { depth: &left.depth[depth], ..left };
            for panel in block.cut::<S>(panels) {
                let tiles = if const { S::LANES == 1 } || panel.columns.is_multiple_of(S::LANES) {
                    tiling::<S, false>(panel.columns / S::LANES)
                } else {
                    tiling::<S, true>(panel.columns.div_ceil(S::LANES))
                };
                // SAFETY: the panel is part of the checked product, and as wide as the tiles.
                unsafe { tiles(simd, &left, rows.clone(), &panel) };
            }
        }
    }
}

type Tiles<S> = unsafe fn(S, &Gathered, Range<usize>, &Panel);

/// The tallest tiles whose sums and factors fit the vector registers with one to spare, and whose
/// row pointers fit the integer registers.
fn tiling<S: Simd, const RAGGED: bool>(vectors: usize) -> Tiles<S> {
    if vectors == 1 && const { RAGGED && S::REGISTERS == 16 } {
        tiles::<S, 6, 4, 1, RAGGED>
    } else if vectors == 1 {
        tiles::<S, 8, 5, 1, RAGGED>
    } else if const { S::REGISTERS == 32 } {
        match vectors {
            2 => tiles::<S, 8, 5, 2, RAGGED>,
            3 => tiles::<S, 6, 5, 3, RAGGED>,
            _ => tiles::<S, 6, 5, 4, RAGGED>,
        }
    } else if vectors == 3 {
        tiles::<S, 3, 2, 3, RAGGED>
    } else if RAGGED {
        tiles::<S, 5, 4, 2, RAGGED>
    } else {
        tiles::<S, 6, 5, 2, RAGGED>
    }
}

/// Covers `rows` of a panel with tiles of `TALL` rows, then tiles of `SHORT`, wasting few rows.
///
/// # Safety
/// The panel must be `V` vectors wide, and in bounds for these rows and `left`'s depth.
unsafe fn tiles<
    S: Simd,
    const TALL: usize,
    const SHORT: usize,
    const V: usize,
    const RAGGED: bool,
>(
    simd: S,
    left: &Gathered,
    rows: Range<usize>,
    panel: &Panel,
) {
    let count = rows.len().div_ceil(TALL);
    let tall =
        rows.len().saturating_sub(count * SHORT).div_ceil(TALL - SHORT).min(rows.len() / TALL);
    let middle = rows.start + tall * TALL;
    // SAFETY: a tile stays within the rows that it is given.
    unsafe {
        simd.enter(
            #[inline(always)]
            || {
                let (left, panel) = (*left, *panel);
                let strip = Strip::<S, V, RAGGED>::new(simd, panel.columns);
                for index in 0..tall {
                    tile::<S, TALL, V, RAGGED>(strip, left, rows.start + index * TALL, TALL, panel);
                }
                let mut row = middle;
                while row < rows.end {
                    tile::<S, SHORT, V, RAGGED>(strip, left, row, SHORT.min(rows.end - row), panel);
                    row += SHORT;
                }
            },
        );
    }
}

/// Computes `count` rows from `first` on. If that is fewer than `R`, the last is repeated unstored.
///
/// # Safety
/// As for [`tiles`].
#[inline(always)]
unsafe fn tile<S: Simd, const R: usize, const V: usize, const RAGGED: bool>(
    strip: Strip<S, V, RAGGED>,
    left: Gathered,
    first: usize,
    count: usize,
    panel: Panel,
) {
    let simd = strip.simd;
    let mut sums = [[simd.splat(0.0); V]; R];
    let mut starts = [left.values.as_ptr(); R];
    // SAFETY: `Gathered::new` has checked the largest offsets, and `Panel::checked` the last rows.
    unsafe {
        for r in 0..R {
            let row = first + r.min(count - 1);
            starts[r] = starts[r].add(*left.rows.get_unchecked(row) as usize);
            sums[r] = strip.start(panel.write, panel.out.add(row * panel.out_stride));
        }
        let mut right = panel.right;
        if let Write::AddScaled(_) = panel.write {
            for r in 0..R {
                strip.prefetch_next(panel.out.wrapping_add((first + r) * panel.out_stride));
            }
        }
        for &offset in left.depth {
            let factors = strip.load(right);
            if V > 1 {
                strip.prefetch_next(right);
            }
            right = right.wrapping_add(panel.right_stride);
            for r in 0..R {
                let factor = simd.splat(*starts[r].add(offset as usize));
                for v in 0..V {
                    sums[r][v] = simd.mul_add(factor, factors[v], sums[r][v]);
                }
            }
        }
        for r in 0..R {
            if r < count {
                strip.finish(panel.write, panel.out.add((first + r) * panel.out_stride), sums[r]);
            }
        }
    }
}
