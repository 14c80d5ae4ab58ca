//! Activation functions and their derivatives.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::pass::{Backward, Forward};
use models::Activation;

#[derive(Clone, Copy, Debug)]
pub struct Function {
    pub function: Activation,
    pub slope: f32,
}

impl Function {
    pub fn forward(self, Forward { on, input, output, saved, .. }: Forward) {
        let Self { function, slope } = self;
        let apply: fn(f32) -> f32 = match function {
            Activation::Relu => {
                return on.update(output, input, |_, x| relu(x));
            }
            Activation::LeakyRelu => {
                return on.update(output, input, move |_, x| if x > 0.0 { x } else { slope * x });
            }
            Activation::Sigmoid => sigmoid,
            Activation::Tanh => libm::tanhf,
            Activation::Gelu => {
                let shares = saved.values.sized(input.len());
                shares
                    .iter_mut()
                    .zip(input)
                    .for_each(|(share, &x)| *share = normal_distribution(x));
                return on.join(output, input, shares, |x, share| x * share);
            }
            Activation::Elu => |x| if x > 0.0 { x } else { libm::expm1f(x) },
            Activation::Silu => |x| x * sigmoid(x),
        };
        output.iter_mut().zip(input).for_each(|(y, &x)| *y = apply(x));
    }

    pub fn backward(self, io: Backward) {
        let Self { function, slope } = self;
        let Backward { on, input, output, output_gradient: later, .. } = io;
        let Some(earlier) = io.input_gradient else { return };
        match function {
            Activation::Relu => on.join(earlier, later, output, through_relu),
            Activation::LeakyRelu => {
                on.join(earlier, later, input, move |g, x| if x > 0.0 { g } else { slope * g });
            }
            Activation::Sigmoid => on.join(earlier, later, output, |g, y| g * (y * (1.0 - y))),
            Activation::Tanh => on.join(earlier, later, output, |g, y| g * (1.0 - y * y)),
            Activation::Elu => {
                on.join(earlier, later, output, |g, y| if y > 0.0 { g } else { g * (y + 1.0) })
            }
            Activation::Gelu => {
                on.join(earlier, io.saved.values.written(input.len()), input, |share, x| {
                    share + x * normal_density(x)
                });
                on.update(earlier, later, |slope, g| g * slope);
            }
            Activation::Silu => on.join(earlier, later, input, |g, x| {
                let gate = sigmoid(x);
                g * (gate * (1.0 + x * (1.0 - gate)))
            }),
        }
    }
}

#[inline(always)]
pub fn relu(x: f32) -> f32 {
    if x <= 0.0 { 0.0 } else { x }
}

/// `x` may be from before the ReLU or after it.
#[inline(always)]
pub fn through_relu(gradient: f32, x: f32) -> f32 {
    if x <= 0.0 { 0.0 } else { gradient }
}

fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-x))
}

fn normal_distribution(x: f32) -> f32 {
    0.5 * (1.0 + libm::erff(x * FRAC_1_SQRT_2))
}

fn normal_density(x: f32) -> f32 {
    0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2 * libm::expf(-0.5 * x * x)
}
