fn element(at: u32) {
    let y = at / OUT_WIDTH % OUT_HEIGHT * STRIDE;
    let x = at % OUT_WIDTH * STRIDE;
    let corner = args.input + (at / (OUT_HEIGHT * OUT_WIDTH) * IN_HEIGHT + y) * IN_WIDTH + x;
    var result = load(corner);
    var chosen = 0u;
    for (var place = 1u; place < KERNEL_HEIGHT * KERNEL_WIDTH; place++) {
        let value = load(corner + place / KERNEL_WIDTH * IN_WIDTH + place % KERNEL_WIDTH);
        if !TAKES_MAX {
            result += value;
        } else if value > result || is_nan(value) {
            result = value;
            chosen = place;
        }
    }
    save(args.output + at, select(result / f32(KERNEL_HEIGHT * KERNEL_WIDTH), result, TAKES_MAX));
    if SAVES {
        save(args.chosen + at, f32(chosen));
    }
}
