// Delivers the gradient of the weight at place `at`. Plain SGD takes its step right here, which
// spares the gradient a trip through memory. A model that HAS_TIES never does, and always adds.

// What `put_weight_gradient` builds on; apart, so that several can be fetched at once.
fn weight_prior(at: u32) -> f32 {
    if HAS_TIES || has(DESCENDS | CONTINUES) {
        return load(select(args.gradient + at, at, has(DESCENDS)));
    }
    return 0.0;
}

fn put_weight_gradient(at: u32, gradient: f32, prior: f32) {
    if has(DESCENDS) {
        save(at, fma(fma(job.decay, prior, gradient), -job.rate, prior));
    } else {
        save(args.gradient + at, prior + gradient);
    }
}
