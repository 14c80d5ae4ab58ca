// The passes of aggregation rules. A slot holds the result, `args.output` words long, then any shares,
// and then the job's `rows` tensors of `args.len` elements.

fn share(point: u32) -> f32 {
    return load(args.output + point);
}

fn value(point: u32, at: u32) -> f32 {
    return load(args.output + args.shares + point * args.len + at);
}

// A workgroup for each pair.
fn distances(group: u32) {
    let exists = group < args.output;
    var sum = 0.0;
    for (var at = thread; at < select(0u, args.len, exists); at += THREADS) {
        let gap = value(group / job.rows, at) - value(group % job.rows, at);
        sum = fma(gap, gap, sum);
    }
    sum = total(vec4f(sum)).x;
    if exists && thread == 0u {
        save(group, from_bits(min(size_bits(sum), INFINITY_BITS)));
    }
}

fn mixed(group: u32) {
    let at = group * THREADS + thread;
    if at >= args.len {
        return;
    }
    var sum = 0.0;
    for (var point = 0u; point < job.rows; point++) {
        if share(point) != 0.0 {
            sum = fma(share(point), value(point, at), sum);
        }
    }
    save(at, sum);
}

// The mean of the values from rank `first` to before `end`: by size, or by their distance from `centre`.
fn mean_of_ranks(at: u32, first: u32, end: u32, is_around: bool, centre: f32) -> f32 {
    var sum = 0.0;
    for (var point = 0u; point < job.rows; point++) {
        let own = value(point, at);
        let own_key = select(own, abs(own - centre), is_around);
        var below = 0u;
        for (var other = 0u; other < job.rows; other++) {
            let its = value(other, at);
            let key = select(its, abs(its - centre), is_around);
            let is_earlier = its < own || (its == own && other < point);
            below += u32(share(other) != 0.0 && (key < own_key || (key == own_key && is_earlier)));
        }
        if share(point) != 0.0 && below >= first && below < end {
            sum += own / f32(end - first);
        }
    }
    return sum;
}

// `list` is how many are left out, and `flags` whether those are the furthest from the median.
fn ranked(group: u32) {
    let at = group * THREADS + thread;
    if at >= args.len {
        return;
    }
    var count = 0u;
    for (var point = 0u; point < job.rows; point++) {
        count += u32(share(point) != 0.0);
    }
    let most = max(count, 1u) - 1u;
    let each = select(min(job.list, most / 2u), most / 2u, job.flags != 0u);
    var mean = mean_of_ranks(at, each, count - each, false, 0.0);
    if job.flags != 0u {
        mean = mean_of_ranks(at, 0u, count - min(job.list, most), true, mean);
    }
    save(at, mean);
}
