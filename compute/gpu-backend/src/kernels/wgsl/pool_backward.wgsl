// Each input gathers from the windows that cover it, so that no two threads write one place.
fn element(at: u32) {
    let y = at / IN_WIDTH % IN_HEIGHT + PADDING.x;
    let x = at % IN_WIDTH + PADDING.y;
    let plane = at / (IN_HEIGHT * IN_WIDTH) * OUT_HEIGHT * OUT_WIDTH;
    let top = div_ceil(max(y + 1u, KERNEL_HEIGHT) - KERNEL_HEIGHT, STRIDE.x);
    let leftmost = div_ceil(max(x + 1u, KERNEL_WIDTH) - KERNEL_WIDTH, STRIDE.y);
    var sum = 0.0;
    for (var row = top; row < min(y / STRIDE.x + 1u, OUT_HEIGHT); row++) {
        for (var column = leftmost; column < min(x / STRIDE.y + 1u, OUT_WIDTH); column++) {
            let window = plane + row * OUT_WIDTH + column;
            let place = (y - row * STRIDE.x) * KERNEL_WIDTH + x - column * STRIDE.y;
            let gradient = load(args.output_gradient + window);
            if TAKES_MAX {
                sum += select(0.0, gradient, load(args.chosen + window) == f32(place));
            } else {
                sum += gradient / f32(KERNEL_HEIGHT * KERNEL_WIDTH);
            }
        }
    }
    put_input_gradient(at, sum);
}
