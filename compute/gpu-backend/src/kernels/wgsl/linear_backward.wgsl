// The gradient at each input pixel and channel: a sum over k, which is a unit and a kernel place.

const STARTS_FROM_PRIOR = false;

fn extent() -> vec3u {
    return vec3u(images() * IN_AREA, CHANNELS, UNITS * KERNEL_AREA);
}

fn input_at(pixel: u32, channel: u32) -> u32 {
    return pixel / IN_AREA * IN_PITCH + pixel % IN_AREA + channel * IN_AREA;
}

fn left(pixel: u32, k: u32) -> f32 {
    // The corner of the window that has the pixel at this place; before the image it wraps round.
    let y = pixel % IN_AREA / IN_WIDTH + PADDING.x - k % KERNEL_AREA / KERNEL_WIDTH * DILATION.x;
    let x = pixel % IN_WIDTH + PADDING.y - k % KERNEL_WIDTH * DILATION.y;
    let exists = y < OUT_HEIGHT * STRIDE.x && x < OUT_WIDTH * STRIDE.y
        && y % STRIDE.x == 0u && x % STRIDE.y == 0u;
    let at = args.output_gradient + pixel / IN_AREA * OUT_PITCH + k / KERNEL_AREA * OUT_AREA
        + y / STRIDE.x * OUT_WIDTH + x / STRIDE.y;
    return select(0.0, load(select(0u, at, exists)), exists);
}

fn right(channel: u32, k: u32) -> f32 {
    return load(weight_at(k / KERNEL_AREA, channel * KERNEL_AREA + k % KERNEL_AREA));
}

fn prior(pixel: u32, channel: u32) -> f32 {
    return rectified_input(input_at(pixel, channel));
}

fn finish(pixel: u32, channel: u32, segment: u32, sum: f32, input: f32) {
    put_input_gradient_given(input_at(pixel, channel), sum, input);
}
