//! Functions of single elements and of pairs.

use jobs::{Binary, Unary};

pub(super) fn map(rule: Unary, values: &mut [f32]) {
    fn each(values: &mut [f32], change: impl Fn(f32) -> f32) {
        values.iter_mut().for_each(|value| *value = change(*value));
    }
    match rule {
        Unary::Abs => each(values, f32::abs),
        Unary::Sign => each(values, |x| if x == 0.0 { 0.0 } else { x.signum() }),
        Unary::Sqrt => each(values, f32::sqrt),
        Unary::Exp => each(values, libm::expf),
        Unary::Ln => each(values, libm::logf),
        Unary::Power(exponent) => each(values, |x| libm::powf(x, exponent)),
        Unary::Plus(number) => each(values, |x| x + number),
        Unary::Clamp { low, high } => each(values, |x| x.clamp(low, high)),
    }
}

/// `right` is as long as `left`, or a scalar.
pub(super) fn zip(rule: Binary, left: &mut [f32], right: &[f32]) {
    fn each(left: &mut [f32], right: &[f32], join: impl Fn(f32, f32) -> f32) {
        match *right {
            [b] => left.iter_mut().for_each(|a| *a = join(*a, b)),
            _ => left.iter_mut().zip(right).for_each(|(a, &b)| *a = join(*a, b)),
        }
    }
    // `f32::min` would drop a NaN, and processors differ in which of two zeros it gives.
    match rule {
        Binary::Times => each(left, right, |a, b| a * b),
        Binary::Over => each(left, right, |a, b| a / b),
        Binary::Min => each(left, right, |a, b| if b < a || b.is_nan() { b } else { a }),
        Binary::Max => each(left, right, |a, b| if b > a || b.is_nan() { b } else { a }),
        Binary::Greater => each(left, right, |a, b| f32::from(u8::from(a > b))),
    }
}
