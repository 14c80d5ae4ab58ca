// The bias counts as one more tap, whose input is always 1.
const COLUMNS = TAPS + u32(TRAINS_BIAS);

fn parameter_at(unit: u32, tap: u32) -> u32 {
    return select(args.bias + unit, weight_at(unit, tap), tap < TAPS);
}

fn put_parameter_gradient(unit: u32, tap: u32, gradient: f32, prior: f32) {
    if TRAINS_WEIGHT || tap == TAPS {
        put_weight_gradient(parameter_at(unit, tap), gradient, prior);
    }
}
