fn sigmoid(x: f32) -> f32 {
    let small = exp(-abs(x));
    return select(1.0, small, x < 0.0) / (1.0 + small);
}

// The built-in `tanh` is coarse on some GPUs, and gives NaN for large arguments on others.
fn precise_tanh(x: f32) -> f32 {
    let square = x * x;
    if square < 0.04 {
        return x + x * square * (-1.0 / 3.0 + square * (2.0 / 15.0 - square * (17.0 / 315.0)));
    }
    let small = exp(-2.0 * abs(x));
    return select(1.0, -1.0, x < 0.0) * (1.0 - 2.0 * small / (1.0 + small));
}

// The normal distribution function, within 10⁻⁷: Abramowitz and Stegun, formula 7.1.26.
fn normal_below(x: f32) -> f32 {
    let t = 1.0 / (1.0 + 0.3275911 * 0.70710678 * abs(x));
    let series = 0.254829592 + t * (-0.284496736 + t * (1.421413741
        + t * (-1.453152027 + t * 1.061405429)));
    let tail = 0.5 * t * series * exp(-0.5 * x * x);
    return select(1.0 - tail, tail, x < 0.0);
}

// Each of the following gives an activation's value and its derivative.

fn rectifier_curve(x: f32, slope: f32) -> vec2f {
    if x <= 0.0 && !is_nan(x) {
        return vec2f(select(x * slope, 0.0, slope == 0.0), slope);
    }
    return vec2f(x, 1.0);
}

fn clamp_curve(x: f32, low: f32, high: f32) -> vec2f {
    return vec2f(select(clamp(x, low, high), x, is_nan(x)), f32(low < x && x < high));
}

fn sigmoid_curve(x: f32) -> vec2f {
    let y = sigmoid(x);
    return vec2f(y, y * (1.0 - y));
}

fn tanh_curve(x: f32) -> vec2f {
    let y = precise_tanh(x);
    return vec2f(y, 1.0 - y * y);
}

fn gelu_curve(x: f32) -> vec2f {
    let below = normal_below(x);
    return vec2f(x * below, below + x * 0.39894228 * exp(-0.5 * x * x));
}

fn elu_curve(x: f32) -> vec2f {
    return select(vec2f(exp(x) - 1.0, exp(x)), vec2f(x, 1.0), x > 0.0);
}

fn silu_curve(x: f32) -> vec2f {
    let gate = sigmoid(x);
    return vec2f(x * gate, gate * (1.0 + x * (1.0 - gate)));
}
