// output(position, unit) = bias(unit) + Σ input(position, tap) × weight(unit, tap).

// The bias comes first, as on `native`, so that the two round alike more often.
const STARTS_FROM_PRIOR = HAS_BIAS;

fn extent() -> vec3u {
    return vec3u(images() * OUT_AREA, UNITS, TAPS);
}

fn left(position: u32, tap: u32) -> f32 {
    return tapped(position, tap);
}

fn right(unit: u32, tap: u32) -> f32 {
    return load(weight_at(unit, tap));
}

fn prior(position: u32, unit: u32) -> f32 {
    if HAS_BIAS {
        return load(args.bias + unit);
    }
    return 0.0;
}

fn finish(position: u32, unit: u32, segment: u32, sum: f32, bias: f32) {
    put_output(output_at(position, unit), sum);
}
