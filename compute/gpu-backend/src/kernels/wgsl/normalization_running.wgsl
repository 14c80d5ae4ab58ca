// Batch normalisation in inference.
fn element(at: u32) {
    let deviation = load(args.input + at) - load(args.mean + channel_of(at));
    put_output(at, scaled(at, deviation / sqrt(load(args.variance + channel_of(at)) + EPSILON)));
}
