fn element(at: u32) {
    let corner = vec2u(at / OUT_WIDTH % OUT_HEIGHT, at % OUT_WIDTH) * STRIDE - PADDING;
    let plane = args.input + at / (OUT_HEIGHT * OUT_WIDTH) * IN_HEIGHT * IN_WIDTH;
    var result = 0.0;
    var chosen = 0u;
    var is_first = true;
    for (var place = 0u; place < KERNEL_HEIGHT * KERNEL_WIDTH; place++) {
        // Places in the padding wrap round to large numbers.
        let pixel = corner + vec2u(place / KERNEL_WIDTH, place % KERNEL_WIDTH);
        if pixel.x >= IN_HEIGHT || pixel.y >= IN_WIDTH {
            continue;
        }
        let value = load(plane + pixel.x * IN_WIDTH + pixel.y);
        if !TAKES_MAX && !is_first {
            result += value;
        } else if is_first || value > result || is_nan(value) {
            result = value;
            chosen = place;
        }
        is_first = false;
    }
    save(args.output + at, select(result / f32(KERNEL_HEIGHT * KERNEL_WIDTH), result, TAKES_MAX));
    if SAVES {
        save(args.chosen + at, f32(chosen));
    }
}
