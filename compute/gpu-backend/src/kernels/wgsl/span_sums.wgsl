// Sums each SPAN of a vector, or of the products of two that lie end to end. So that nothing
// overflows on the way, small, middling, large and non-finite terms are summed apart.
fn run(group: u32) {
    if group >= div_ceil(args.len, SPAN) {
        return;
    }
    let end = min((group + 1u) * SPAN, args.len);
    var sums = vec4f();
    for (var at = group * SPAN + thread; at < end; at += THREADS) {
        var term = parts_of(load(args.input + at));
        if job.rule == MULTIPLY {
            let factor = parts_of(load(args.input + args.len + at));
            term = Parts(term.digits * factor.digits, term.exponent + factor.exponent);
        }
        if is_special(term.digits) {
            sums.w += term.digits;
        } else if term.exponent < -SHIFT / 2 {
            sums.x += shifted(term.digits, term.exponent + SHIFT);
        } else if term.exponent > SHIFT / 2 {
            sums.z += shifted(term.digits, term.exponent - SHIFT);
        } else {
            sums.y += shifted(term.digits, term.exponent);
        }
    }
    sums = total(sums);
    if thread < 4u {
        save(args.sums + 4u * group + thread, sums[thread]);
    }
}
