// The job's `rows` inputs lie end to end, and the result replaces the first.
fn run(group: u32) {
    let at = group * THREADS + thread;
    if at >= args.len {
        return;
    }
    if job.rule == MULTIPLY {
        save(at, load(at) * load(args.len + at));
    } else if job.rule == CHOOSE {
        let left = load(2u * args.len);
        let right = load(2u * args.len + 1u);
        if is_nan(left) || !(is_nan(right) || left < right) {
            save(at, load(args.len + at));
        }
    } else {
        var sum = tabled(job.list) * load(at);
        for (var input = 1u; input < job.rows; input++) {
            sum = fma(tabled(job.list + input), load(input * args.len + at), sum);
        }
        save(at, sum);
    }
}
