// Adds the samples' metrics to four totals for each workgroup. The first has the cross-entropy, both
// errors and the hits; each further one a label's hits and mentions.
fn run(group: u32) {
    if group > LABELS || (group > 0u && !has(COUNTS_LABELS)) {
        return;
    }
    var sums = vec4f();
    for (var row = thread; row < job.rows; row += THREADS) {
        let metrics_at = args.sample_metrics + 4u * row;
        let labels = vec2f(load(metrics_at + 3u), load(args.targets + row));
        if group == 0u {
            let hit = f32(labels.x == labels.y);
            sums += vec4f(load(metrics_at), load(metrics_at + 1u), load(metrics_at + 2u), hit);
        } else {
            let matches = vec2f(labels == vec2f(f32(group - 1u)));
            sums += vec4f(matches.x * matches.y, matches.x + matches.y, 0.0, 0.0);
        }
    }
    sums = total(sums);
    if thread < 4u {
        let place = args.totals + 4u * group + thread;
        save(place, load(place) + sums[thread]);
    }
}
