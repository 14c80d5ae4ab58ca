//! Products of plain matrices that have any number of rows.

use super::{Gathered, Instructions, Offsets, Output, Rows, Write};

/// Taller matrices are taken in pieces, which changes no bit.
const PIECE_ROWS: usize = 240;

/// Left factors of one width.
#[derive(Debug)]
pub struct Matrices {
    width: usize,
    rows: Offsets,
    columns: Offsets,
}

impl Matrices {
    pub fn new(width: usize) -> Self {
        Self {
            width,
            rows: Offsets::strided(PIECE_ROWS, width),
            columns: Offsets::strided(width, 1),
        }
    }

    /// `left × right`.
    pub fn product(
        &self,
        on: Instructions,
        left: &[f32],
        right: &[f32],
        out: &mut [f32],
        write: Write,
    ) {
        let stride = right.len() / self.width;
        for (left, values) in
            left.chunks(PIECE_ROWS * self.width).zip(out.chunks_mut(PIECE_ROWS * stride))
        {
            let left = Gathered::new(
                left,
                (&self.rows, left.len() / self.width),
                (&self.columns, self.width),
            );
            on.product(
                left,
                Rows { values: right, stride },
                Output { values, stride, columns: stride, write },
            );
        }
    }

    /// Adds `leftᵀ × right` to `sums`.
    pub fn add_transposed_product(
        &self,
        on: Instructions,
        left: &[f32],
        right: &[f32],
        sums: &mut [f32],
    ) {
        let (stride, write) = (sums.len() / self.width, Write::Continue);
        for (left, values) in
            left.chunks(PIECE_ROWS * self.width).zip(right.chunks(PIECE_ROWS * stride))
        {
            let left = Gathered::new(
                left,
                (&self.columns, self.width),
                (&self.rows, left.len() / self.width),
            );
            on.product(
                left,
                Rows { values, stride },
                Output { values: sums, stride, columns: stride, write },
            );
        }
    }
}
