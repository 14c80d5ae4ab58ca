// Roots, logarithms and powers. The built-in ones are undefined for some arguments and coarse for
// others, so they get only a narrow range. Special cases are as in C.

const LOG2_E = 1.44269504;
const LN_2 = 0.69314718;

fn square_root(x: f32) -> f32 {
    if is_less(x, 0.0) {
        return from_bits(NAN_BITS);
    }
    if is_special(x) {
        return x;
    }
    let parts = parts_of(x);
    return shifted(sqrt(parts.digits * f32(1 + (parts.exponent & 1))), parts.exponent >> 1u);
}

fn two_to(x: f32) -> f32 {
    let bounded = clamp(x, -300.0, 300.0);
    return shifted(exp2(bounded - round(bounded)), i32(round(bounded)));
}

fn exponential(x: f32) -> f32 {
    return select(two_to(x * LOG2_E), x, is_nan(x));
}

// The k and ln m for which |x| = 2ᵏ m and √½ < m ≤ √2, from the series of artanh.
fn logarithm_terms(x: f32) -> vec2f {
    let parts = parts_of(x);
    let is_high = abs(parts.digits) > 1.41421356;
    let m = abs(parts.digits) * select(1.0, 0.5, is_high);
    let s = (m - 1.0) / (m + 1.0);
    let z = s * s;
    let series = 2.0 + z * (2.0 / 3.0 + z * (2.0 / 5.0 + z * (2.0 / 7.0 + z * (2.0 / 9.0))));
    return vec2f(f32(parts.exponent + i32(is_high)), s * series);
}

fn logarithm(x: f32) -> f32 {
    if is_less(x, 0.0) {
        return from_bits(NAN_BITS);
    }
    if is_special(x) {
        return select(x, from_bits(SIGN_BIT | INFINITY_BITS), size_bits(x) == 0u);
    }
    let terms = logarithm_terms(x);
    return fma(terms.x, LN_2, terms.y);
}

// |x|ᵖ, where neither is a NaN and p is not zero.
fn power_of_size(x: f32, p: f32, is_whole: bool) -> f32 {
    if size_bits(x) == ONE_BITS {
        return 1.0;
    }
    if is_special(x) || is_special(p) {
        let grows = (size_bits(x) > ONE_BITS) == (sign_bit(p) == 0u);
        return from_bits(select(0u, INFINITY_BITS, grows));
    }
    // Squares and cubes of small whole numbers come out exact this way.
    if is_whole && abs(p) <= 8.0 {
        let parts = parts_of(x);
        var digits = 1.0;
        for (var factor = 0; factor < i32(abs(p)); factor++) {
            digits *= abs(parts.digits);
        }
        return shifted(select(digits, 1.0 / digits, p < 0.0), parts.exponent * i32(p));
    }
    let terms = logarithm_terms(x);
    return two_to(p * fma(terms.y, LOG2_E, terms.x));
}

fn power(x: f32, p: f32) -> f32 {
    if size_bits(p) == 0u || bitcast<u32>(x) == ONE_BITS {
        return 1.0;
    }
    let is_whole = size_bits(p) >= ONE_BITS && trunc(p) == p;
    if is_nan(x) || is_nan(p) || (sign_bit(x) != 0u && !is_special(x) && !is_whole) {
        return from_bits(NAN_BITS);
    }
    let is_odd = is_whole && abs(p) < 0x1p24f && (i32(p) & 1) == 1;
    return from_bits(size_bits(power_of_size(x, p, is_whole)) | select(0u, sign_bit(x), is_odd));
}
