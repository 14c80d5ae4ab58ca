// Copies those of a job's rows that lie in the bound shard: their features, and their targets. A
// label becomes a float, and -1 at a step that does not count.

fn stored(feature: u32) -> f32 {
    if args.has_bytes != 0u {
        let word = outside[args.features_start + feature / 4u];
        return f32((word >> (feature % 4u * 8u)) & 0xffu) / 255.0;
    }
    return bitcast<f32>(outside[args.features_start + feature]);
}

fn augmented(sample: u32, row: u32, column: u32) -> f32 {
    let channel = column / (SIDES.x * SIDES.y);
    let normalization = field(LISTS_WORD + 1u) + 3u * channel;
    var pixel = vec2u(column / SIDES.y % SIDES.x, column % SIDES.y);
    if has(HAS_SHIFTS) {
        let shift = field(LISTS_WORD + 2u) + 3u * sample;
        pixel.y = select(pixel.y, SIDES.y - 1u - pixel.y, table[shift + 2u] != 0u);
        // A step back wraps around, and so is outside too.
        pixel += vec2u(table[shift], table[shift + 1u]);
        if any(pixel >= SIDES) {
            return tabled(normalization + 2u);
        }
    }
    let value = stored(row * FEATURES + (channel * SIDES.x + pixel.x) * SIDES.y + pixel.y);
    return (value - tabled(normalization)) / tabled(normalization + 1u);
}

fn element(at: u32) {
    let sample = at / PER_ROW;
    let column = at % PER_ROW;
    let row = table[job.list + sample] - args.first_row;
    if job.split != args.split || row >= args.row_count {
        return;
    }
    if column < FEATURES {
        if AUGMENTS {
            save(args.output + sample * FEATURES + column, augmented(sample, row, column));
        } else {
            save(args.output + sample * FEATURES + column, stored(row * FEATURES + column));
        }
    }
    if column < TARGETS {
        let word = outside[row * TARGETS + column];
        let value = select(bitcast<f32>(word), f32(bitcast<i32>(word)), HAS_LABELS);
        save(args.targets + sample * TARGETS + column, value);
    }
}
