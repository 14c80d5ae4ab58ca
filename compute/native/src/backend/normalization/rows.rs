//! Layer normalisation. Its blocks are single rows, for which filling strips would cost more than the arithmetic.

use super::{Normalization, Over};
use crate::backend::activation::{relu, through_relu};
use crate::backend::pass::{Backward, Forward, GradientSink};
use crate::backend::scratch::split;
use crate::backend::softmax::folded;

impl Normalization {
    pub(super) fn is_over_rows(&self) -> bool {
        matches!(self.over, Over::Each(block) if block == self.channels && block == self.group)
    }

    /// Saves each row's mean, and the inverse of its deviation.
    pub(super) fn forward_rows(&self, weights: &[f32], io: Forward) {
        let (Forward { on, input, output, saved, .. }, width) = (io, self.channels);
        let (weight, bias) = (&self.weight.of(weights)[..width], &self.bias.of(weights)[..width]);
        let moments = saved.values.sized(2 * input.len() / width).as_chunks_mut::<2>().0;
        let (count, epsilon, rectifies) = (width as f32, self.epsilon as f32, self.rectifies);
        let rows = input.chunks_exact(width).zip(output.chunks_exact_mut(width));
        on.vectorized(
            #[inline(always)]
            move || {
                for ((x, y), moments) in rows.zip(moments) {
                    let mean = folded([x, x], 0.0, |x, _| x, |a, b| a + b) / count;
                    let squares = folded([x, x], 0.0, |x, _| (x - mean) * (x - mean), |a, b| a + b);
                    let inverse = (squares / count + epsilon).sqrt().recip();
                    *moments = [mean, inverse];
                    for at in 0..width {
                        let value = ((x[at] - mean) * inverse).mul_add(weight[at], bias[at]);
                        y[at] = if rectifies { relu(value) } else { value };
                    }
                }
            },
        );
    }

    pub(super) fn backward_rows(&self, sink: &mut GradientSink, mut io: Backward) {
        let (on, width, rectifies) = (io.on, self.channels, self.rectifies);
        let (weight, bias) = (self.weight.of(sink.weights()), self.bias.of(sink.weights()));
        let [normal, scaled] = split(io.shared.packed.sized(2 * width));
        let [of_weight, of_bias] = split(io.shared.sums.zeroed(2 * width));
        let moments = io.saved.values.written(2 * io.input.len() / width).as_chunks::<2>().0;
        let rows = io.input.chunks_exact(width).zip(io.output_gradient.chunks_exact(width));
        let mut earlier = io.input_gradient.as_mut().map(|all| all.chunks_exact_mut(width));
        on.vectorized(
            #[inline(always)]
            || {
                let (weight, bias) = (&weight[..width], &bias[..width]);
                let (normal, scaled) = (&mut normal[..width], &mut scaled[..width]);
                let (of_weight, of_bias) = (&mut of_weight[..width], &mut of_bias[..width]);
                for ((x, later), &[mean, inverse]) in rows.zip(moments) {
                    for at in 0..width {
                        let value = (x[at] - mean) * inverse;
                        let passed = through_relu(later[at], value.mul_add(weight[at], bias[at]));
                        let g = if rectifies { passed } else { later[at] };
                        (normal[at], scaled[at]) = (value, g * weight[at]);
                        of_weight[at] = g.mul_add(value, of_weight[at]);
                        of_bias[at] += g;
                    }
                    let Some(earlier) = earlier.as_mut().and_then(Iterator::next) else { continue };
                    let shift =
                        folded([scaled, scaled], 0.0, |g, _| g, |a, b| a + b) / width as f32;
                    let slope =
                        folded([scaled, normal], 0.0, |g, x| g * x, |a, b| a + b) / width as f32;
                    for at in 0..width {
                        earlier[at] = normal[at].mul_add(-slope, scaled[at] - shift) * inverse;
                    }
                }
            },
        );
        self.add_gradients(on, sink, [of_weight, of_bias]);
    }
}
