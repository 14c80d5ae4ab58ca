// The backward pass of an element-wise layer, whose forward kernel left the derivatives behind.
fn element(at: u32) {
    var gradient = load(args.output_gradient + at);
    if HAS_FACTORS {
        gradient *= load(args.factors + at);
    }
    put_input_gradient(at, gradient);
}
