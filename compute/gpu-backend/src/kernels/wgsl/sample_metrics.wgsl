// One sample's cross-entropy, squared error, absolute error and predicted label.
fn element(row: u32) {
    let best = first_highest(row);
    var cross_entropy = 0.0;
    if CROSS_ENTROPY {
        let highest = predicted(row, best);
        let label = min(u32(load(args.targets + row)), OUTPUTS - 1u);
        let shortfall = highest - predicted(row, label);
        cross_entropy = log(softmax_denominator(row, highest)) + shortfall;
    }
    var errors = vec2f();
    for (var column = 0u; column < OUTPUTS; column++) {
        let error = predicted(row, column) - wanted(row, column);
        errors += vec2f(error * error, abs(error));
    }
    let metrics_at = args.sample_metrics + 4u * row;
    save(metrics_at, cross_entropy);
    save(metrics_at + 1u, errors.x);
    save(metrics_at + 2u, errors.y);
    save(metrics_at + 3u, f32(best));
}
