//! The softmax of each row, as attention takes it.

use super::pass::{Backward, Forward};
use crate::kernels::exp_below_zero;

/// A row is summed in so many interleaved parts, whatever the instruction set.
const PARTS: usize = 8;

#[derive(Debug)]
pub struct Softmax {
    pub width: usize,
    pub scale: f32,
    pub is_causal: bool,
    pub is_log: bool,
}

impl Softmax {
    pub fn forward(&self, Forward { on, input, output, .. }: Forward) {
        let &Self { width, scale, is_causal, is_log } = self;
        on.vectorized(
            #[inline(always)]
            || {
                for (row, (x, y)) in
                    input.chunks_exact(width).zip(output.chunks_exact_mut(width)).enumerate()
                {
                    let (y, hidden) =
                        y.split_at_mut(if is_causal { row % width + 1 } else { width });
                    let x = &x[..y.len()];
                    hidden.fill(0.0);
                    let highest = folded([x, x], x[0], |x, _| x, |a, b| if b > a { b } else { a });
                    for (y, x) in y.iter_mut().zip(x) {
                        *y = exp_below_zero((x - highest) * scale);
                    }
                    let total = folded([y, y], 0.0, |y, _| y, |a, b| a + b);
                    if is_log {
                        let log = libm::logf(total);
                        y.iter_mut().zip(x).for_each(|(y, x)| *y = (x - highest) * scale - log);
                    } else {
                        let share = total.recip();
                        y.iter_mut().for_each(|y| *y *= share);
                    }
                }
            },
        );
    }

    pub fn backward(&self, io: Backward) {
        let (&Self { width, scale, .. }, Some(earlier)) = (self, io.input_gradient) else { return };
        let rows = io.output.chunks_exact(width).zip(io.output_gradient.chunks_exact(width));
        io.on.vectorized(
            #[inline(always)]
            || {
                for ((y, later), earlier) in rows.zip(earlier.chunks_exact_mut(width)) {
                    if self.is_log {
                        let total = folded([later, later], 0.0, |g, _| g, |a, b| a + b);
                        for ((earlier, &y), later) in earlier.iter_mut().zip(y).zip(later) {
                            *earlier = (later - exp_below_zero(y) * total) * scale;
                        }
                        continue;
                    }
                    let mean = folded([y, later], 0.0, |y, g| y * g, |a, b| a + b);
                    for ((earlier, y), later) in earlier.iter_mut().zip(y).zip(later) {
                        *earlier = y * (later - mean) * scale;
                    }
                }
            },
        );
    }
}

#[inline(always)]
pub fn folded(
    rows: [&[f32]; 2],
    start: f32,
    term: impl Fn(f32, f32) -> f32,
    join: impl Fn(f32, f32) -> f32,
) -> f32 {
    let ((left, left_rest), (right, right_rest)) =
        (rows[0].as_chunks::<PARTS>(), rows[1].as_chunks::<PARTS>());
    let mut parts = [start; PARTS];
    for (left, right) in left.iter().zip(right) {
        for at in 0..PARTS {
            parts[at] = join(parts[at], term(left[at], right[at]));
        }
    }
    let mut result = start;
    for (&left, &right) in left_rest.iter().zip(right_rest) {
        result = join(result, term(left, right));
    }
    for part in parts {
        result = join(result, part);
    }
    result
}
