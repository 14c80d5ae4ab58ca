//! The compression schemes of [`Op::Compress`](crate::Op::Compress).

use serde::{Deserialize, Serialize};

/// A compression scheme. Its job gives what the receiver would decode, as long as the original.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Compressor {
    /// Keeps this many elements of the largest magnitude, the earlier of two equal ones first.
    TopK(u32),
    /// Keeps this many elements, drawn without replacement.
    RandomK(u32),
    /// Rounds each element up or down at random, without bias, to one of 2^`bits` evenly spaced
    /// levels from the least to the greatest in its block of [`Compressor::BLOCK_LEN`].
    Quantize {
        /// From 1 to 16.
        bits: u8,
    },
    /// Gives each element the mean magnitude, with its own sign; zero counts as positive.
    Sign,
    /// Adds each element with a random sign to a random counter in each row, estimates it by the
    /// median over the rows, and keeps the largest estimates.
    Sketch {
        /// From 1 to [`Compressor::SKETCH_ROWS_MAX`].
        rows: u8,
        /// The counters in a row: from 1 to the number of elements.
        columns: u32,
        /// How many estimates are kept.
        kept: u32,
    },
    /// Keeps the elements whose magnitude exceeds this. Their number is a second output.
    Threshold(f32),
}

impl Compressor {
    /// The elements that share the two bounds of [`Compressor::Quantize`].
    pub const BLOCK_LEN: usize = 256;
    /// The most rows of a [`Compressor::Sketch`].
    pub const SKETCH_ROWS_MAX: u8 = 15;
}
