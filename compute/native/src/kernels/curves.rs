//! Curves in plain arithmetic without branches, so that a loop over them is vectorised, to the same bits
//! on every processor. Each is within four units in the last place, up to where it is cut off.

use std::f32::consts::LOG2_E;

/// Beyond this a curve is flat, so that no result is subnormal.
const EXPONENT_MAX: f32 = 40.0;
/// To add this leaves a small number's nearest integer in the low bits.
const ROUNDER: f32 = (3 << 22) as f32;
/// ln 2 in two parts, of which the first has few enough bits for exact multiples.
const LN_2_HIGH: f32 = 355.0 / 512.0;
const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;

#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    1.0 / (2.0 + exp_minus_one(-x))
}

#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    let grown = exp_minus_one(2.0 * x);
    grown / (grown + 2.0)
}

/// Far below zero it is zero.
#[inline(always)]
pub fn exp_below_zero(x: f32) -> f32 {
    let [power, rest] = exp_in_parts(x);
    if x < -EXPONENT_MAX { 0.0 } else { power.mul_add(rest, power) }
}

#[inline(always)]
fn exp_minus_one(x: f32) -> f32 {
    let [power, rest] = exp_in_parts(x);
    power.mul_add(rest, power - 1.0)
}

/// With x = n ln 2 + r, these are 2ⁿ and eʳ − 1. Taylor's series serves for so small an r.
#[inline(always)]
fn exp_in_parts(x: f32) -> [f32; 2] {
    let x = x.clamp(-EXPONENT_MAX, EXPONENT_MAX);
    let shifted = x.mul_add(LOG2_E, ROUNDER);
    let n = shifted - ROUNDER;
    let r = n.mul_add(-LN_2_LOW, n.mul_add(-LN_2_HIGH, x));
    let mut series = 1.0f32 / 5040.0;
    for factorial in [720.0, 120.0, 24.0, 6.0, 2.0] {
        series = series.mul_add(r, 1.0 / factorial);
    }
    let power = f32::from_bits((shifted.to_bits() << 23).wrapping_add(1f32.to_bits()));
    [power, (r * r).mul_add(series, r)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_agree_with_double_precision() {
        let near_zero = (1..30).map(|power| 0.5f32.powi(power));
        for x in (-39_000..39_000).map(|at| at as f32 / 1000.0).chain(near_zero) {
            let exact = [
                1.0 / (1.0 + (-f64::from(x)).exp()),
                f64::from(x).tanh(),
                f64::from(-x.abs()).exp(),
            ];
            for (found, exact) in
                [sigmoid(x), tanh(x), exp_below_zero(-x.abs())].into_iter().zip(exact)
            {
                let error = found.to_bits().abs_diff((exact as f32).to_bits());
                assert!(error <= 4, "{x}: {found} against {exact}");
            }
        }
        assert_eq!([tanh(f32::INFINITY), tanh(-1e30), sigmoid(1e30)], [1.0, -1.0, 1.0]);
        assert!(
            sigmoid(f32::NEG_INFINITY) < 1e-17
                && sigmoid(f32::NAN).is_nan()
                && tanh(f32::NAN).is_nan()
        );
    }
}
