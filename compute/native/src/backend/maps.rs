//! Functions of each element other than activations, and their derivatives.

use models::Map;

use super::pass::{Backward, Forward};

pub fn forward(map: Map, Forward { on, input, output, .. }: Forward) {
    match map {
        Map::Affine { scale, shift } => {
            on.update(output, input, move |_, x| x.mul_add(scale, shift))
        }
        Map::Clamp { low, high } => {
            on.update(output, input, move |_, x| {
                if x < low {
                    low
                } else if x > high {
                    high
                } else {
                    x
                }
            });
        }
        Map::Detach => output.copy_from_slice(input),
        Map::Equals(number) => on.update(output, input, move |_, x| f32::from(x == number)),
        Map::Reciprocal => on.update(output, input, |_, x| x.recip()),
        Map::Sqrt => on.update(output, input, |_, x| x.sqrt()),
        Map::Exp => output.iter_mut().zip(input).for_each(|(y, &x)| *y = libm::expf(x)),
    }
}

pub fn backward(map: Map, io: Backward) {
    let Backward { on, input, output, output_gradient: later, .. } = io;
    let Some(earlier) = io.input_gradient else { return };
    match map {
        Map::Affine { scale, .. } => on.update(earlier, later, move |_, g| g * scale),
        Map::Clamp { low, high } => {
            on.join(earlier, later, input, move |g, x| if low < x && x < high { g } else { 0.0 });
        }
        Map::Equals(_) | Map::Detach => earlier.fill(0.0),
        Map::Reciprocal => on.join(earlier, later, output, |g, y| -g * y * y),
        Map::Sqrt => on.join(earlier, later, output, |g, y| 0.5 * g / y),
        Map::Exp => on.join(earlier, later, output, |g, y| g * y),
    }
}
