// Looks at a float's bits, since drivers may flush subnormal numbers and assume that NaNs are absent.

const SIGN_BIT = 0x80000000u;
const ONE_BITS = 0x3f800000u;
const INFINITY_BITS = 0x7f800000u;
const NAN_BITS = 0x7fc00000u;

// A constant expression may not be an infinity or a NaN, but a call may.
fn from_bits(bits: u32) -> f32 {
    return bitcast<f32>(bits);
}

fn size_bits(x: f32) -> u32 {
    return bitcast<u32>(x) & ~SIGN_BIT;
}

fn sign_bit(x: f32) -> u32 {
    return bitcast<u32>(x) & SIGN_BIT;
}

// Whether x is a zero, an infinity or a NaN.
fn is_special(x: f32) -> bool {
    return size_bits(x) == 0u || size_bits(x) >= INFINITY_BITS;
}

fn rank(x: f32) -> i32 {
    return select(i32(size_bits(x)), -i32(size_bits(x)), sign_bit(x) != 0u);
}

fn is_less(a: f32, b: f32) -> bool {
    return !is_nan(a) && !is_nan(b) && rank(a) < rank(b);
}

// digits × 2^exponent.
struct Parts {
    digits: f32,
    exponent: i32,
}

// The digits of a special value are that value. Any others are from 1 to 2 in size.
fn parts_of(x: f32) -> Parts {
    if is_special(x) {
        return Parts(x, 0);
    }
    let is_subnormal = size_bits(x) < 0x800000u;
    let size = select(size_bits(x), bitcast<u32>(f32(size_bits(x))), is_subnormal);
    let digits = from_bits(sign_bit(x) | ONE_BITS | (size & 0x7fffffu));
    return Parts(digits, i32(size >> 23u) - select(127, 127 + 149, is_subnormal));
}

// x × 2^shift, which may overflow or underflow.
fn shifted(x: f32, shift: i32) -> f32 {
    if is_special(x) {
        return x;
    }
    let parts = parts_of(x);
    let field = parts.exponent + shift + 127;
    let fraction = size_bits(parts.digits) & 0x7fffffu;
    var size = INFINITY_BITS;
    if field <= 0 {
        size = (((0x800000u | fraction) >> u32(min(-field, 31))) + 1u) >> 1u;
    } else if field < 255 {
        size = (u32(field) << 23u) | fraction;
    }
    return from_bits(sign_bit(x) | size);
}
