// One thread takes one row.
fn element(row: u32) {
    let first = row * WIDTH;
    let seen = select(WIDTH, row % WIDTH + 1u, IS_CAUSAL);
    var highest = load(args.input + first);
    for (var at = first; at < first + seen; at++) {
        highest = max(highest, load(args.input + at));
    }
    var sum = 0.0;
    for (var at = first; at < first + seen; at++) {
        sum += exp((load(args.input + at) - highest) * SCALE);
    }
    for (var at = first; at < first + WIDTH; at++) {
        let exponent = (load(args.input + at) - highest) * SCALE;
        let share = select(exp(exponent) / sum, exponent - log(sum), IS_LOG);
        save(args.output + at, select(0.0, share, at < first + seen));
    }
}
