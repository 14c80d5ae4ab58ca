//! The arithmetic, written once for vectors of any width.
//!
//! One rule gives every instruction set the same bits: a vector's lanes hold different results,
//! never parts of one sum. Each sum is then one chain of fused multiply-adds in a stated order,
//! whatever the width and the tiling. Whatever else could change a bit, such as whether zeros are
//! skipped, is decided from the data alone.
//!
//! Every function here is safe to call: it checks its slices before it uses pointers.
#![allow(unsafe_code, reason = "vector instructions, and inner loops without bounds checks")]
#![allow(clippy::needless_range_loop, reason = "counted loops over registers unroll reliably")]

mod curves;
mod elementwise;
mod instructions;
mod matrices;
mod nonzeros;
mod panel;
mod patches;
mod pooled_convolution;
mod pooling;
mod product;
mod simd;
mod sparse_product;
mod transpose;
pub(crate) mod winograd;

pub(crate) use curves::{exp_below_zero, sigmoid, tanh};
pub use instructions::Instructions;
pub(crate) use matrices::Matrices;
pub(crate) use nonzeros::Nonzeros;
pub(crate) use panel::{Output, Rows, Write};
pub(crate) use patches::{PatchGradients, PatchShape};
pub(crate) use pooled_convolution::{POOLED_PIXELS, PooledConvolution};
pub(crate) use pooling::Windows;
pub(crate) use product::{Gathered, Offsets};

/// The most lanes that any instruction set has.
pub(crate) const LANES_MAX: usize = 16;

/// Cuts `total` into the fewest pieces of at most `most`, as equal as they can be.
fn even_pieces(total: usize, most: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    // Most products are one piece, and a division would be a good part of a tiny one's time.
    pieces(total, if total <= most { 1 } else { total.div_ceil(most) })
}

/// Cuts `total` into `count` pieces, as equal as they can be.
fn pieces(total: usize, count: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    let (size, longer) = if count == 1 { (total, 0) } else { (total / count, total % count) };
    let start = move |piece: usize| piece * size + piece.min(longer);
    (0..count).map(move |piece| start(piece)..start(piece + 1))
}
