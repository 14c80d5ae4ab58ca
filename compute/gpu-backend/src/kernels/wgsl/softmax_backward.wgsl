// One thread takes one row.
fn element(row: u32) {
    let first = row * WIDTH;
    var mean = 0.0;
    for (var at = first; at < first + WIDTH; at++) {
        mean += select(load(args.output + at), 1.0, IS_LOG) * load(args.output_gradient + at);
    }
    for (var at = first; at < first + WIDTH; at++) {
        let y = load(args.output + at);
        let later = load(args.output_gradient + at);
        put_input_gradient(at, select(y * (later - mean), later - exp(y) * mean, IS_LOG) * FACTOR);
    }
}
