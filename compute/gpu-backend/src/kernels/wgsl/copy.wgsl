// Copies `rows` words between the job's slot and word `list` of the bound page.
fn run(group: u32) {
    let end = min((group + 1u) * SPAN, job.rows);
    var is_finite = true;
    for (var at = group * SPAN + thread; at < end; at += THREADS) {
        if job.rule == CLEAR {
            save(at, 0.0);
        } else if job.rule == GATHER {
            save(at, bitcast<f32>(outside[job.list + at]));
        } else {
            let word = bitcast<u32>(load(at));
            outside[job.list + at] = word;
            is_finite &= (word & 0x7f800000u) != 0x7f800000u;
        }
    }
    if !is_finite {
        atomicMax(&non_finite[table[record + MARK_WORD]], table[record + MARK_WORD + 1u]);
    }
}
