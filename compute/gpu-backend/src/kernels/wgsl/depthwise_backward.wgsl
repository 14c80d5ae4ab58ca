fn element(at: u32) {
    var sum = 0.0;
    for (var tap = 0u; tap < KERNEL_AREA; tap++) {
        // The corner of the window that has this pixel at this tap; before the image it wraps round.
        let corner = vec2u(at % IN_AREA / IN_WIDTH, at % IN_WIDTH) + PADDING - offset_of(tap);
        let window = corner / STRIDE;
        if all(corner < vec2u(OUT_HEIGHT, OUT_WIDTH) * STRIDE) && all(window * STRIDE == corner) {
            let later = args.output_gradient + at / IN_AREA * OUT_AREA + window.x * OUT_WIDTH + window.y;
            sum += load(later) * weight_of(at / IN_AREA, tap);
        }
    }
    put_input_gradient(at, sum);
}
