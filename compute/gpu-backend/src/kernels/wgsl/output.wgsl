// Writes a layer's output, through the ReLU that follows the layer if there is one.
fn put_output(at: u32, value: f32) {
    var result = value;
    if RECTIFIES && value < 0.0 && !is_nan(value) {
        result = select(value * SLOPE, 0.0, SLOPE == 0.0);
    }
    save(args.output + at, result);
}
