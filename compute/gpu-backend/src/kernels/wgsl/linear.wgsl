// Where a convolution finds things. A dense layer is one with a 1×1 kernel on a 1×1 image.
// A position is a place of the window in one image; a tap is one input under the window.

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
    // Places in the padding wrap round to large numbers.
    let y = position % OUT_AREA / OUT_WIDTH * STRIDE - PADDING;
    let x = position % OUT_WIDTH * STRIDE - PADDING;
    let down = tap % KERNEL_AREA / KERNEL_WIDTH;
    let across = tap % KERNEL_WIDTH;
    let window = args.input + position / OUT_AREA * IN_PITCH + y * IN_WIDTH + x;
    let at = window + (tap / KERNEL_AREA * IN_AREA + down * IN_WIDTH + across);
    let inside = PADDING == 0u || (y + down < IN_HEIGHT && x + across < IN_WIDTH);
    return select(0.0, load(select(0u, at, inside)), inside);
}
