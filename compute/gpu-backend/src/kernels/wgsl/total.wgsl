var<workgroup> terms: array<vec4f, THREADS>;

// The sum of every thread's `term`, in a fixed order. All threads must call it, and all get it.
fn total(term: vec4f) -> vec4f {
    workgroupBarrier();
    terms[thread] = term;
    for (var half = THREADS / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half {
            terms[thread] += terms[thread + half];
        }
    }
    workgroupBarrier();
    return terms[0];
}
