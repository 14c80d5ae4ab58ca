// Copies those of a job's rows that lie in the bound shard: their features, and their targets. A
// label becomes a float.

fn element(at: u32) {
    let sample = at / PER_ROW;
    let column = at % PER_ROW;
    let row = table[job.list + sample] - args.first_row;
    if job.split != args.split || row >= args.row_count {
        return;
    }
    if column < FEATURES {
        let feature = row * FEATURES + column;
        var value: f32;
        if args.has_bytes != 0u {
            let word = outside[args.features_start + feature / 4u];
            value = f32((word >> (feature % 4u * 8u)) & 0xffu) / 255.0;
        } else {
            value = bitcast<f32>(outside[args.features_start + feature]);
        }
        save(args.output + sample * FEATURES + column, value);
    }
    if column < TARGETS {
        let word = outside[row * TARGETS + column];
        let value = select(bitcast<f32>(word), f32(word), HAS_LABELS);
        save(args.targets + sample * TARGETS + column, value);
    }
}
