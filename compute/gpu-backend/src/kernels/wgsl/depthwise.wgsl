// A convolution in which each channel stays by itself. A plane is one channel of one sample.

const KERNEL_AREA = KERNEL_HEIGHT * KERNEL_WIDTH;
const IN_AREA = IN_HEIGHT * IN_WIDTH;
const OUT_AREA = OUT_HEIGHT * OUT_WIDTH;

fn offset_of(tap: u32) -> vec2u {
    return vec2u(tap / KERNEL_WIDTH, tap % KERNEL_WIDTH) * DILATION;
}

fn weight_of(plane: u32, tap: u32) -> f32 {
    return load(args.weight + plane % CHANNELS * KERNEL_AREA + tap);
}

// The input under a tap of the output's element `at`. Places in the padding wrap round.
fn tapped(at: u32, tap: u32) -> f32 {
    let pixel = vec2u(at % OUT_AREA / OUT_WIDTH, at % OUT_WIDTH) * STRIDE + offset_of(tap) - PADDING;
    if pixel.x >= IN_HEIGHT || pixel.y >= IN_WIDTH {
        return 0.0;
    }
    return load(args.input_values + at / OUT_AREA * IN_AREA + pixel.x * IN_WIDTH + pixel.y);
}
