//! Copying a panel's right factor to rows that start on cache lines and lie end to end.

use std::mem::MaybeUninit;

use super::panel::{LINE_ELEMENTS, Panel};
use super::simd::Simd;

/// The widest panel is 32 KB at this depth, which fits the first-level cache.
pub(super) const DEPTH_MAX: usize = 128;
const COLUMNS_MAX: usize = 64;
/// Fewer rows of the left factor read the copy too seldom to pay for it.
const ROWS_MIN: usize = 24;

#[repr(align(64))]
struct Lines([MaybeUninit<f32>; DEPTH_MAX * COLUMNS_MAX]);

/// Whether a vector is a whole cache line, so that every load that is not aligned touches two.
/// Narrower vectors do better to read the factor where it is and fetch ahead.
#[inline(always)]
pub(super) const fn applies<S: Simd>() -> bool {
    S::LANES == LINE_ELEMENTS
}

/// Whether a panel that so many rows pass over, so deep, is worth packing.
pub(super) fn pays<S: Simd>(panel: &Panel, rows: usize, depth: usize) -> bool {
    let is_packed = panel.right_stride == panel.columns.next_multiple_of(S::LANES);
    applies::<S>() && rows >= ROWS_MIN && depth <= DEPTH_MAX && !is_packed
}

/// Lends `work` the panel with a copy of its right factor.
///
/// # Safety
/// The panel's right factor must be readable to this depth.
// Out of line, so that tiny products do not pay for this much stack.
#[inline(never)]
pub(super) unsafe fn with_packed<S: Simd>(
    simd: S,
    panel: &Panel,
    depth: usize,
    work: impl FnOnce(&Panel),
) {
    let Panel { right, right_stride, columns, .. } = *panel;
    let stride = columns.next_multiple_of(S::LANES);
    assert!(depth <= DEPTH_MAX && stride <= COLUMNS_MAX);
    let mut lines = Lines([MaybeUninit::uninit(); _]);
    let packed = lines.0.as_mut_ptr().cast::<f32>();
    simd.enter(
        #[inline(always)]
        move || {
            let last = stride - S::LANES;
            let part = simd.part(columns - last);
            for k in 0..depth {
                // SAFETY: the last load is masked to the columns, and the copy's size was checked.
                unsafe {
                    let (from, to) = (right.add(k * right_stride), packed.add(k * stride));
                    for column in (0..COLUMNS_MAX).step_by(S::LANES) {
                        if column < last {
                            simd.store(to.add(column), simd.load(from.add(column)));
                        }
                    }
                    simd.store(to.add(last), simd.load_part(from.add(last), part));
                }
            }
        },
    );
    work(&Panel { right: packed, right_stride: stride, ..*panel });
}
