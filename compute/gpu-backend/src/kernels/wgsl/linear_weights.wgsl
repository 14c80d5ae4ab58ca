// gradient(tap, unit) = Σ input(position, tap) × output gradient(position, unit). A convolution has
// few weights and many positions, so it is SEGMENTED: linear_segments.wgsl adds up the parts.

const STARTS_FROM_PRIOR = false;

fn extent() -> vec3u {
    return vec3u(COLUMNS, UNITS, images() * OUT_AREA);
}

fn left(tap: u32, position: u32) -> f32 {
    return select(1.0, tapped(position, min(tap, TAPS - 1u)), tap < TAPS);
}

fn right(unit: u32, position: u32) -> f32 {
    let error = load(args.output_gradient + output_at(position, unit));
    if CLIPS_ROWS {
        return error * load(args.factors + position / (IMAGES_PER_ROW * OUT_AREA));
    }
    return error;
}

fn prior(tap: u32, unit: u32) -> f32 {
    if SEGMENTED {
        return 0.0;
    }
    return weight_prior(parameter_at(unit, tap));
}

fn finish(tap: u32, unit: u32, segment: u32, sum: f32, before: f32) {
    if SEGMENTED {
        save(args.segments + (segment * UNITS + unit) * COLUMNS + tap, sum);
    } else {
        put_parameter_gradient(unit, tap, sum, before);
    }
}
