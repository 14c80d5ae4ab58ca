// Adds the predictions' metrics to four totals for each workgroup. The first has the loss, both errors and
// the hits; the second the plain cross-entropy; each further one a label's hits and mentions.
fn run(group: u32) {
    if group > LABELS + 1u || (group > 1u && !has(COUNTS_LABELS)) {
        return;
    }
    var sums = vec4f();
    for (var row = thread; row < job.rows * STEPS; row += THREADS) {
        let at = args.sample_metrics + 6u * row;
        if group == 0u {
            sums += vec4f(load(at), load(at + 1u), load(at + 2u), load(at + 3u));
        } else if group == 1u {
            sums.x += load(at + 4u);
        } else {
            var matches = vec2f(vec2f(load(at + 5u), load(args.targets + row)) == vec2f(f32(group - 2u)));
            if !HAS_LABELS {
                matches = vec2f(vec2f(predicted(row, group - 2u), own_target(row, group - 2u)) > vec2f(0.0, 0.5));
            }
            sums += vec4f(matches.x * matches.y, matches.x + matches.y, 0.0, 0.0);
        }
    }
    sums = total(sums);
    if thread < 4u {
        let place = args.totals + 4u * group + thread;
        save(place, load(place) + sums[thread]);
    }
}
