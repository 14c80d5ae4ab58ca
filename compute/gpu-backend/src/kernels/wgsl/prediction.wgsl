// One sample's outputs, and what they should have been.

fn predicted(row: u32, column: u32) -> f32 {
    return load(args.input + row * OUTPUTS + column);
}

fn wanted(row: u32, column: u32) -> f32 {
    if HAS_LABELS {
        return f32(load(args.targets + row) == f32(column));
    }
    return load(args.targets + row * OUTPUTS + column);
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

fn softmax_denominator(row: u32, highest: f32) -> f32 {
    var sum = 0.0;
    for (var column = 0u; column < OUTPUTS; column++) {
        sum += exp(predicted(row, column) - highest);
    }
    return sum;
}
