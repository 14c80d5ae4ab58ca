// One prediction's loss, squared error, absolute error, hits, plain cross-entropy and predicted label.

fn softplus(x: f32) -> f32 {
    return max(x, 0.0) + log(1.0 + exp(-abs(x)));
}

fn element(row: u32) {
    var best = first_highest(row);
    let highest = predicted(row, best);
    var sums = vec4f();
    var log_sum = 0.0;
    var plain = 0.0;
    if CROSS_ENTROPY {
        log_sum = log(softmax_sums(row, highest).x);
        plain = log_sum + (highest - predicted(row, min(u32(max(load(args.targets + row), 0.0)), OUTPUTS - 1u)));
    }
    for (var column = 0u; column < OUTPUTS; column++) {
        let output = predicted(row, column);
        let error = output - own_target(row, column);
        sums += vec4f(0.0, error * error, abs(error), 0.0);
        if BINARY {
            let goal = wanted(row, column);
            sums.x += (class_weight(column) * goal * softplus(-output) + (1.0 - goal) * softplus(output)) / f32(OUTPUTS);
            sums.w += f32((output > 0.0) == (own_target(row, column) > 0.5));
        } else if HAS_WEIGHTS || SMOOTHING > 0.0 {
            sums.x += wanted(row, column) * (log_sum + (highest - output));
        }
    }
    if CROSS_ENTROPY && !HAS_WEIGHTS && SMOOTHING == 0.0 {
        sums.x = plain;
    }
    if HAS_LABELS {
        best = select(best, u32(highest > 0.0), OUTPUTS == 1u);
        sums.w = f32(f32(best) == load(args.targets + row));
    }
    let metrics_at = args.sample_metrics + 6u * row;
    for (var at = 0u; at < 4u; at++) {
        save(metrics_at + at, select(0.0, sums[at], counts(row)));
    }
    save(metrics_at + 4u, select(0.0, plain, counts(row)));
    save(metrics_at + 5u, select(-2.0, f32(best), counts(row)));
}
