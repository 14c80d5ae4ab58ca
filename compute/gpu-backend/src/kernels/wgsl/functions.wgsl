// A function of each element, or of each pair. The inputs lie end to end, and the result replaces
// the first. The second has `rows` elements: none, one for all, or one for each.

fn of_element(x: f32) -> f32 {
    let first = tabled(record + SETTINGS_WORD);
    let second = tabled(record + SETTINGS_WORD + 1u);
    switch job.rule {
        case ABS: { return from_bits(size_bits(x)); }
        case SIGN: {
            let unit = select(sign_bit(x) | ONE_BITS, 0u, size_bits(x) == 0u);
            return select(from_bits(unit), x, is_nan(x));
        }
        case SQRT: { return square_root(x); }
        case EXP: { return exponential(x); }
        case LN: { return logarithm(x); }
        case POWER: { return power(x, first); }
        case CLAMP: { return select(select(x, second, is_less(second, x)), first, is_less(x, first)); }
        default: { return x + first; }
    }
}

fn of_pair(a: f32, b: f32) -> f32 {
    let left = parts_of(a);
    let right = parts_of(b);
    switch job.rule {
        case MULTIPLY: { return shifted(left.digits * right.digits, left.exponent + right.exponent); }
        case DIVIDE: { return shifted(left.digits / right.digits, left.exponent - right.exponent); }
        case MIN: { return select(a, b, is_less(b, a) || is_nan(b)); }
        case MAX: { return select(a, b, is_less(a, b) || is_nan(b)); }
        default: { return f32(is_less(b, a)); }
    }
}

fn run(group: u32) {
    let at = group * THREADS + thread;
    if at >= args.len {
        return;
    }
    if job.rows == 0u {
        save(at, of_element(load(at)));
    } else {
        save(at, of_pair(load(at), load(args.len + min(at, job.rows - 1u))));
    }
}
