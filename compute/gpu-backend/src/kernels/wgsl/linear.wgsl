// Where a convolution finds things. A dense layer is one with a 1×1 kernel on a 1×1 image.
// A position is a place of the window in one image; a tap is one input under the window.
// If it TAKES_TOKENS, an image is one number, which stands for a one-hot vector.

const KERNEL_AREA = KERNEL_HEIGHT * KERNEL_WIDTH;
const TAPS = CHANNELS * KERNEL_AREA;
const IN_AREA = IN_HEIGHT * IN_WIDTH;
const OUT_AREA = OUT_HEIGHT * OUT_WIDTH;

fn images() -> u32 {
    return job.rows * IMAGES_PER_ROW;
}

fn output_at(position: u32, unit: u32) -> u32 {
    return position / OUT_AREA * OUT_PITCH + position % OUT_AREA + unit * OUT_AREA;
}

fn weight_at(unit: u32, tap: u32) -> u32 {
    return args.weight + unit * UNIT_PITCH + tap * TAP_PITCH;
}

fn tapped(position: u32, tap: u32) -> f32 {
    if TAKES_TOKENS {
        return f32(min(u32(load(args.input + position)), TAPS - 1u) == tap);
    }
    // Places in the padding wrap round to large numbers.
    let y = position % OUT_AREA / OUT_WIDTH * STRIDE.x - PADDING.x;
    let x = position % OUT_WIDTH * STRIDE.y - PADDING.y;
    let down = tap % KERNEL_AREA / KERNEL_WIDTH * DILATION.x;
    let across = tap % KERNEL_WIDTH * DILATION.y;
    let window = args.input + position / OUT_AREA * IN_PITCH + y * IN_WIDTH + x;
    let at = window + (tap / KERNEL_AREA * IN_AREA + down * IN_WIDTH + across);
    let inside = PADDING.x + PADDING.y == 0u || (y + down < IN_HEIGHT && x + across < IN_WIDTH);
    return select(0.0, load(select(0u, at, inside)), inside);
}
