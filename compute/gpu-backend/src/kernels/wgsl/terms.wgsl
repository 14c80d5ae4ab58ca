// Adds the proximal term and the correction to the gradient. `is_trainable` is generated.
fn run(group: u32) {
    let at = group * THREADS + thread;
    if !has(HAS_PROXIMAL | HAS_CORRECTION) || !is_trainable(at) {
        return;
    }
    var change = load(args.gradient + at);
    if has(HAS_PROXIMAL) {
        change = fma(tabled(record + PROXIMAL_WORD), load(at) - load(args.anchor + at), change);
    }
    if has(HAS_CORRECTION) {
        change += load(args.correction + at);
    }
    save(args.gradient + at, change);
}
