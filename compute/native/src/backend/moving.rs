//! Stages that only move elements, or sum them.

use super::pass::{Backward, Forward};
use crate::Instructions;

#[derive(Debug)]
pub enum Movement {
    /// Swaps two axes of these sizes, behind which so many elements stay together.
    Transpose([usize; 2], usize),
    /// The output is these runs of the input.
    Slice(Runs),
    /// The input becomes these runs of the output, and the rest is this number.
    Pad(Runs, f32),
    /// Each input becomes its runs of the output.
    Join(Vec<Runs>),
    /// Repeats each run of so many elements so many times.
    Repeat { run: usize, count: usize },
    /// Adds up so many such runs.
    Sum { run: usize, count: usize },
}

/// Where a smaller sample lies in a larger one.
#[derive(Clone, Copy, Debug)]
pub struct Runs {
    pub start: usize,
    pub len: usize,
    /// From the start of one to that of the next.
    pub pitch: usize,
}

impl Runs {
    fn extract(self, samples: usize, whole: &[f32], part: &mut [f32]) {
        let parts = part.chunks_exact_mut(part.len() / samples);
        for (whole, part) in whole.chunks_exact(whole.len() / samples).zip(parts) {
            for (from, to) in
                whole[self.start..].chunks(self.pitch).zip(part.chunks_exact_mut(self.len))
            {
                to.copy_from_slice(&from[..self.len]);
            }
        }
    }

    pub fn insert(self, samples: usize, part: &[f32], whole: &mut [f32]) {
        let wholes = whole.chunks_exact_mut(whole.len() / samples);
        for (part, whole) in part.chunks_exact(part.len() / samples).zip(wholes) {
            for (from, to) in
                part.chunks_exact(self.len).zip(whole[self.start..].chunks_mut(self.pitch))
            {
                to[..self.len].copy_from_slice(from);
            }
        }
    }
}

impl Movement {
    /// `inputs` gives the one at each position.
    pub fn forward<'a>(
        &self,
        Forward { on, samples, input, output, .. }: Forward,
        inputs: impl Fn(usize) -> &'a [f32],
    ) {
        match *self {
            Self::Transpose(sizes, 1) => on.transpose_each(input, sizes, output),
            Self::Transpose(sizes, run) => swap_axes_of_each(input, sizes, run, output),
            Self::Slice(runs) => runs.extract(samples, input, output),
            Self::Pad(runs, number) => {
                output.fill(number);
                runs.insert(samples, input, output);
            }
            Self::Join(ref parts) => {
                (0..).zip(parts).for_each(|(at, runs)| runs.insert(samples, inputs(at), output));
            }
            Self::Repeat { run, count } => repeat(input, [run, count], output),
            Self::Sum { run, count } => sum(on, input, [run, count], output),
        }
    }

    pub fn backward(&self, io: Backward) {
        let Backward { on, samples, position, output_gradient: later, .. } = io;
        let Some(earlier) = io.input_gradient else { return };
        match *self {
            Self::Transpose([rows, columns], 1) => {
                on.transpose_each(later, [columns, rows], earlier)
            }
            Self::Transpose([rows, columns], run) => {
                swap_axes_of_each(later, [columns, rows], run, earlier)
            }
            Self::Slice(runs) => {
                earlier.fill(0.0);
                runs.insert(samples, later, earlier);
            }
            Self::Pad(runs, _) => runs.extract(samples, later, earlier),
            Self::Join(ref parts) => parts[position].extract(samples, later, earlier),
            Self::Repeat { run, count } => sum(on, later, [run, count], earlier),
            Self::Sum { run, count } => repeat(later, [run, count], earlier),
        }
    }
}

fn repeat(runs: &[f32], [run, count]: [usize; 2], copies: &mut [f32]) {
    for (from, copies) in runs.chunks_exact(run).zip(copies.chunks_exact_mut(run * count)) {
        match from {
            &[only] => copies.fill(only),
            _ => copies.chunks_exact_mut(run).for_each(|to| to.copy_from_slice(from)),
        }
    }
}

fn sum(on: Instructions, runs: &[f32], [run, count]: [usize; 2], sums: &mut [f32]) {
    sums.fill(0.0);
    for (sum, runs) in sums.chunks_exact_mut(run).zip(runs.chunks_exact(run * count)) {
        on.add_rows(sum, runs);
    }
}

fn swap_axes_of_each(from: &[f32], sizes: [usize; 2], run: usize, to: &mut [f32]) {
    let len = sizes[0] * sizes[1] * run;
    from.chunks_exact(len)
        .zip(to.chunks_exact_mut(len))
        .for_each(|(from, to)| swap_axes(from, sizes, to));
}

/// Copies `[rows, columns, …]` to `[columns, rows, …]`.
pub fn swap_axes(from: &[f32], [rows, columns]: [usize; 2], to: &mut [f32]) {
    let run = from.len() / (rows * columns);
    for (row, from) in from.chunks_exact(columns * run).enumerate() {
        for (column, from) in from.chunks_exact(run).enumerate() {
            to[(column * rows + row) * run..][..run].copy_from_slice(from);
        }
    }
}
