// Zeroes the gradient as a batch begins, for a model in which several kernels add to one weight's.
fn run(group: u32) {
    let at = group * THREADS + thread;
    if at < LEN && !has(CONTINUES) {
        save(args.gradient + at, 0.0);
    }
}
