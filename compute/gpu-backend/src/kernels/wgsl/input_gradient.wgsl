// Writes the gradient at a layer's input. If a ReLU was merged into the layer before, this goes
// back through it too. ADDS is set when another branch has written its part already.

fn rectified_input(at: u32) -> f32 {
    if RECTIFIES {
        return load(args.input + at);
    }
    return 1.0;
}

fn put_input_gradient_given(at: u32, gradient: f32, input: f32) {
    var result = gradient;
    if RECTIFIES && input <= 0.0 {
        result = select(gradient * SLOPE, 0.0, SLOPE == 0.0);
    }
    if ADDS {
        result += load(args.input_gradient + at);
    }
    save(args.input_gradient + at, result);
}

fn put_input_gradient(at: u32, gradient: f32) {
    put_input_gradient_given(at, gradient, rectified_input(at));
}
