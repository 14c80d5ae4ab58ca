// Adds the proximal term and the correction to the gradient. `is_trainable` is generated.
fn run(group: u32) {
    let at = group * THREADS + thread;
    if !has(PULLS | CORRECTS) || !is_trainable(at) {
        return;
    }
    var change = load(args.gradient + at);
    if has(PULLS) {
        change = fma(tabled(record + PROXIMAL_WORD), load(at) - load(args.anchor + at), change);
    }
    if has(CORRECTS) {
        change += load(args.correction + at);
    }
    save(args.gradient + at, change);
}
