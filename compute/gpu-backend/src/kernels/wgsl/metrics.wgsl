// Turns the totals into every metric, in the order of `Metric`.

// part / whole, correctly rounded, which a GPU's division is not: 10 of 10 must be exactly 1.
fn share(part: u32, whole: u32) -> f32 {
    if part == 0u {
        return 0.0;
    }
    var rest = part;
    var bits = 0u;
    var exponent = 2i;
    while bits < (1u << 24u) {
        let fits = rest >= whole;
        bits = 2u * bits + u32(fits);
        rest = 2u * (rest - select(0u, whole, fits));
        exponent--;
    }
    return ldexp(f32((bits + 1u) / 2u), exponent);
}

fn run(group: u32) {
    var f1 = vec4f();
    for (var label = thread; label < LABELS; label += THREADS) {
        let counts = args.totals + 4u * (label + 2u);
        if load(counts + 1u) > 0.0 {
            f1 += vec4f(share(2u * u32(load(counts)), u32(load(counts + 1u))), 1.0, 0.0, 0.0);
        }
    }
    f1 = total(f1);
    if thread == 0u {
        let samples = f32(field(COUNTED_WORD));
        let mse = load(args.totals + 1u) / (samples * f32(OUTPUTS));
        // A constant NaN is not allowed in WGSL.
        let nan = bitcast<f32>(args.nan_bits);
        let accuracy = share(u32(load(args.totals + 3u)), field(COUNTED_WORD) * select(OUTPUTS, 1u, HAS_LABELS));
        // A NaN among the outputs has reached their absolute error, and leaves no label the highest.
        let has_labels = LABELS > 0u && !is_nan(load(args.totals + 2u));
        save(args.output, select(mse, load(args.totals) / tabled(record + DIVISOR_WORD), CROSS_ENTROPY || BINARY));
        save(args.output + 1u, select(nan, accuracy, has_labels));
        save(args.output + 2u, select(nan, select(f1.x / f1.y, 1.0, f1.x == f1.y), has_labels && f1.y > 0.0));
        save(args.output + 3u, mse);
        save(args.output + 4u, load(args.totals + 2u) / (samples * f32(OUTPUTS)));
        save(args.output + 5u, select(nan, exp(load(args.totals + 4u) / samples), CROSS_ENTROPY));
    }
}
