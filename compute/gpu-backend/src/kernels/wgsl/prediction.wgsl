// One prediction's outputs, and what they should have been. A sample has STEPS of them.

fn predicted(row: u32, column: u32) -> f32 {
    return load(args.input + row * OUTPUTS + column);
}

fn counts(row: u32) -> bool {
    return !HAS_LABELS || load(args.targets + row) >= 0.0;
}

fn own_target(row: u32, column: u32) -> f32 {
    if HAS_LABELS && OUTPUTS > 1u {
        return f32(load(args.targets + row) == f32(column));
    }
    return load(args.targets + row * OUTPUTS + column);
}

fn class_weight(column: u32) -> f32 {
    if HAS_WEIGHTS {
        return tabled(field(LISTS_WORD) + column);
    }
    return 1.0;
}

// After any soft targets, smoothing and, in a cross-entropy, weights.
fn wanted(row: u32, column: u32) -> f32 {
    var value = own_target(row, column);
    if has(HAS_SOFT_TARGETS) {
        let position = table[field(LISTS_WORD + 3u) + row / STEPS] * STEPS + row % STEPS;
        let share = tabled(record + SHARE_WORD);
        value = share * load(field(AREAS_WORD + 2u) + position * OUTPUTS + column) + (1.0 - share) * value;
    }
    if SMOOTHING > 0.0 {
        value = (1.0 - SMOOTHING) * value + SMOOTHING / f32(select(2u, OUTPUTS, CROSS_ENTROPY));
    }
    return select(value, value * class_weight(column), CROSS_ENTROPY);
}

fn first_highest(row: u32) -> u32 {
    var best = 0u;
    var highest = predicted(row, 0u);
    for (var column = 1u; column < OUTPUTS; column++) {
        let value = predicted(row, column);
        if value > highest {
            best = column;
            highest = value;
        }
    }
    return best;
}

// The softmax's denominator and, if it may differ from 1, the sum of what is wanted.
fn softmax_sums(row: u32, highest: f32) -> vec2f {
    let is_plain = !HAS_WEIGHTS && !has(HAS_SOFT_TARGETS);
    var sums = vec2f(0.0, f32(is_plain));
    for (var column = 0u; column < OUTPUTS; column++) {
        sums.x += exp(predicted(row, column) - highest);
        if !is_plain {
            sums.y += wanted(row, column);
        }
    }
    return sums;
}

fn sigmoid(logit: f32) -> f32 {
    let small = exp(-abs(logit));
    return select(1.0, small, logit < 0.0) / (1.0 + small);
}
