//! Batch, group and layer normalisation, as one computation on *blocks* whose channels come last.
//!
//! A block is a whole batch, a sample, or one run of a layer normalisation. Its channels fall into groups,
//! each with one mean and variance. The loops take it in *strips* of whole pixels, and have each channel's
//! numbers repeated to a strip's length, so that they fill vectors however few the channels are.

mod rows;

use std::ops::Range;

use models::Statistics;

use super::activation::{relu, through_relu};
use super::pass::{Backward, Forward, GradientSink};
use super::program::Parameter;
use super::scratch::{Saved, Shared, split};
use crate::Instructions;

/// A strip has at least so many elements, unless a block has fewer.
const STRIP_ELEMENTS: usize = 128;
/// So many strips are summed in single precision, and those sums in double.
const STRIPS_PER_SUM: usize = 32;

#[derive(Debug)]
pub struct Normalization {
    weight: Parameter,
    bias: Parameter,
    channels: usize,
    /// The number of channels in a group.
    group: usize,
    strip: usize,
    over: Over,
    epsilon: f64,
    /// Whether a ReLU follows.
    pub rectifies: bool,
}

#[derive(Debug)]
enum Over {
    Batch {
        momentum: f32,
        mean: Range<usize>,
        variance: Range<usize>,
    },
    /// Blocks of so many elements.
    Each(usize),
}

impl Normalization {
    /// `width` is the number of elements in a sample.
    pub fn new(
        layer: &models::Normalization,
        width: usize,
        parameter: impl Fn(&Range<usize>) -> Parameter,
    ) -> Self {
        let channels = layer.weight.len();
        let (group, over) = match &layer.over {
            Statistics::Batch { momentum, mean, variance } => {
                let [mean, variance] = [mean, variance].map(|it| parameter(it).place);
                (1, Over::Batch { momentum: *momentum, mean, variance })
            }
            Statistics::Groups(groups) => (channels / groups, Over::Each(width)),
            Statistics::Layer => (channels, Over::Each(channels)),
        };
        let longest = if let Over::Each(block) = over { block } else { usize::MAX };
        let strip = STRIP_ELEMENTS.next_multiple_of(channels).min(longest);
        let (weight, bias) = (parameter(&layer.weight), parameter(&layer.bias));
        Self {
            weight,
            bias,
            channels,
            group,
            strip,
            over,
            epsilon: layer.epsilon.into(),
            rectifies: false,
        }
    }

    pub fn is_over_batch(&self) -> bool {
        matches!(self.over, Over::Batch { .. })
    }

    /// The elements of a block in a batch of so many, and of all the means and variances of one block.
    fn block_lens(&self, batch: usize) -> [usize; 2] {
        let block = if let Over::Each(block) = self.over { block } else { batch };
        [block, 2 * self.channels / self.group]
    }

    /// Whether a batch of so many elements has no variance to go by.
    fn is_too_small(&self, batch: usize) -> bool {
        self.is_over_batch() && batch == self.channels
    }

    /// Saves each block's means, and then its variances.
    pub fn forward(&self, weights: &[f32], is_training: bool, io: Forward) {
        if self.is_over_rows() {
            return self.forward_rows(weights, io);
        }
        let Forward { on, input, output, saved, shared, .. } = io;
        let ([block, per_block], (weight, bias)) =
            (self.block_lens(input.len()), (self.weight.of(weights), self.bias.of(weights)));
        let Shared { packed, channel_sums: [sums, _], .. } = shared;
        let rectifies = self.rectifies;
        let [centers, scales, shifts, partial] = split(packed.sized(4 * self.strip));
        self.repeat(shifts, |channel| bias[channel]);
        let moments =
            saved.values.sized(input.len() / block * per_block).chunks_exact_mut(per_block);
        let (count, is_too_small) = (self.count(block), self.is_too_small(input.len()));
        for ((x, y), moments) in
            input.chunks_exact(block).zip(output.chunks_exact_mut(block)).zip(moments)
        {
            let (means, variances) = moments.split_at_mut(per_block / 2);
            match &self.over {
                Over::Batch { mean, variance, .. } if !is_training || is_too_small => {
                    means.copy_from_slice(&weights[mean.clone()]);
                    variances.copy_from_slice(&weights[variance.clone()]);
                    self.spread(centers, |group| means[group]);
                }
                _ => {
                    let average = |sums: &[f64], moments: &mut [f32]| {
                        for (moment, sums) in moments.iter_mut().zip(sums.chunks_exact(self.group))
                        {
                            *moment = (sums.iter().sum::<f64>() / count) as f32;
                        }
                    };
                    self.sum(on, [x, x], [], [partial], [sums], |x, _, []| [x]);
                    average(sums, means);
                    self.spread(centers, |group| means[group]);
                    self.sum(on, [x, x], [centers], [partial], [sums], |x, _, [mean]| {
                        [(x - mean) * (x - mean)]
                    });
                    average(sums, variances);
                }
            }
            self.spread(scales, |group| self.inverse_deviation(variances[group]) as f32);
            self.times_weight(scales, weight);
            self.map(
                on,
                y,
                [x, x],
                [centers, scales, shifts],
                move |x, _, [mean, scale, shift]| {
                    let y = (x - mean).mul_add(scale, shift);
                    if rectifies { relu(y) } else { y }
                },
            );
        }
    }

    /// Moves the running statistics towards those of the last forward pass, which had so many elements.
    pub fn update_statistics(&self, weights: &mut [f32], saved: &Saved, batch: usize) {
        let Over::Batch { momentum, mean, variance } = &self.over else { return };
        if self.is_too_small(batch) {
            return;
        }
        let (count, seen) = (self.count(batch), saved.values.written(2 * self.channels));
        let factors = [(mean, 1.0), (variance, (count / (count - 1.0)) as f32)];
        for ((place, factor), seen) in factors.into_iter().zip(seen.chunks_exact(self.channels)) {
            for (running, seen) in weights[place.clone()].iter_mut().zip(seen) {
                *running = *running * (1.0 - momentum) + seen * factor * momentum;
            }
        }
    }

    pub fn backward(&self, sink: &mut GradientSink, mut io: Backward) {
        if self.is_over_rows() {
            return self.backward_rows(sink, io);
        }
        let (on, weight) = (io.on, self.weight.of(sink.weights()));
        let [block, per_block] = self.block_lens(io.input.len());
        let Shared { packed, sums, channel_sums: [plain, centered], .. } = io.shared;
        let [centers, scales, biases, slopes, shifts, first, second] =
            split(packed.sized(7 * self.strip));
        let (bias, rectifies) = (self.bias.of(sink.weights()), self.rectifies);
        self.repeat(biases, |channel| bias[channel]);
        // Working the output out again is quicker than fetching it.
        let passed = move |x: f32, g, [mean, scale, bias]: [f32; 3]| {
            if rectifies { through_relu(g, (x - mean).mul_add(scale, bias)) } else { g }
        };
        let [of_weight, of_bias] = split(sums.zeroed(2 * self.channels));
        // Running statistics do not move with the input.
        let share = if self.is_too_small(io.input.len()) { 0.0 } else { self.count(block).recip() };
        let moments = io.saved.values.written(io.input.len() / block * per_block);
        for (index, moments) in moments.chunks_exact(per_block).enumerate() {
            let (span, (means, variances)) =
                (index * block..(index + 1) * block, moments.split_at(per_block / 2));
            let (x, later) = (&io.input[span.clone()], &io.output_gradient[span.clone()]);
            self.spread(centers, |group| means[group]);
            self.spread(scales, |group| self.inverse_deviation(variances[group]) as f32);
            self.times_weight(scales, weight);
            self.sum(
                on,
                [x, later],
                [centers, scales, biases],
                [first, second],
                [plain, centered],
                move |x, g, numbers| {
                    let g = passed(x, g, numbers);
                    [g, g * (x - numbers[0])]
                },
            );
            for (group, &variance) in variances.iter().enumerate() {
                let (inverse, channels) =
                    (self.inverse_deviation(variance), self.channels_of(group));
                let (mut along_mean, mut along_variance) = (0.0, 0.0);
                for at in channels.clone() {
                    of_weight[at] += (centered[at] * inverse) as f32;
                    of_bias[at] += plain[at] as f32;
                    along_mean += f64::from(weight[at]) * plain[at];
                    along_variance += f64::from(weight[at]) * centered[at];
                }

                shifts[channels.clone()].fill((-share * along_mean * inverse) as f32);
                slopes[channels]
                    .fill((-share * along_variance * inverse * inverse * inverse) as f32);
            }
            let Some(earlier) = &mut io.input_gradient else { continue };
            [&mut *slopes, shifts].into_iter().for_each(|it| self.fill_strip(it));
            let strips = [&*centers, scales, biases, slopes, shifts];
            self.map(
                on,
                &mut earlier[span],
                [x, later],
                strips,
                move |x, g, [mean, scale, bias, slope, shift]| {
                    passed(x, g, [mean, scale, bias])
                        .mul_add(scale, (x - mean).mul_add(slope, shift))
                },
            );
        }
        self.add_gradients(on, sink, [of_weight, of_bias]);
    }

    fn add_gradients(&self, on: Instructions, sink: &mut GradientSink, gradients: [&mut [f32]; 2]) {
        for (parameter, gradient) in [&self.weight, &self.bias].into_iter().zip(gradients) {
            if parameter.trained {
                sink.add(on, parameter.place.clone(), gradient);
            }
        }
    }

    fn inverse_deviation(&self, variance: f32) -> f64 {
        (f64::from(variance) + self.epsilon).sqrt().recip()
    }

    /// The elements behind one mean in a block of so many.
    fn count(&self, block: usize) -> f64 {
        (block / self.channels * self.group) as f64
    }

    fn channels_of(&self, group: usize) -> Range<usize> {
        group * self.group..(group + 1) * self.group
    }

    /// Repeats the first pixel of a strip.
    fn fill_strip(&self, strip: &mut [f32]) {
        let (first, rest) = strip.split_at_mut(self.channels);
        rest.chunks_exact_mut(self.channels).for_each(|pixel| pixel.copy_from_slice(first));
    }

    fn repeat(&self, strip: &mut [f32], of_channel: impl Fn(usize) -> f32) {
        (0..self.channels).for_each(|channel| strip[channel] = of_channel(channel));
        self.fill_strip(strip);
    }

    fn spread(&self, strip: &mut [f32], of_group: impl Fn(usize) -> f32) {
        for group in 0..self.channels / self.group {
            strip[self.channels_of(group)].fill(of_group(group));
        }
        self.fill_strip(strip);
    }

    fn times_weight(&self, strip: &mut [f32], weight: &[f32]) {
        for pixel in strip.chunks_exact_mut(self.channels) {
            pixel.iter_mut().zip(weight).for_each(|(scale, weight)| *scale *= weight);
        }
    }

    /// Each channel's sums of `terms` over the elements of two blocks and some strips.
    fn sum<const STRIPS: usize, const SUMS: usize>(
        &self,
        on: Instructions,
        [x, g]: [&[f32]; 2],
        strips: [&[f32]; STRIPS],
        mut partial: [&mut [f32]; SUMS],
        mut sums: [&mut Vec<f64>; SUMS],
        terms: impl Fn(f32, f32, [f32; STRIPS]) -> [f32; SUMS],
    ) {
        for sums in &mut sums {
            sums.clear();
            sums.resize(self.channels, 0.0);
        }
        let piece = self.strip * STRIPS_PER_SUM;
        on.vectorized(
            #[inline(always)]
            move || {
                for (x, g) in x.chunks(piece).zip(g.chunks(piece)) {
                    partial.iter_mut().for_each(|it| it.fill(0.0));
                    for (x, g) in x.chunks(self.strip).zip(g.chunks(self.strip)) {
                        let len = x.len();
                        let (g, strips) = (&g[..len], strips.map(|it| &it[..len]));
                        let partial = partial.each_mut().map(|it| &mut it[..len]);
                        for at in 0..len {
                            let terms =
                                terms(x[at], g[at], std::array::from_fn(|strip| strips[strip][at]));
                            for sum in 0..SUMS {
                                partial[sum][at] += terms[sum];
                            }
                        }
                    }
                    for (sums, partial) in sums.iter_mut().zip(&partial) {
                        for pixel in partial.chunks_exact(self.channels) {
                            sums.iter_mut().zip(pixel).for_each(|(sum, &it)| *sum += f64::from(it));
                        }
                    }
                }
            },
        );
    }

    /// Writes `rule` of the elements of two blocks and some strips.
    fn map<const STRIPS: usize>(
        &self,
        on: Instructions,
        out: &mut [f32],
        [x, g]: [&[f32]; 2],
        strips: [&[f32]; STRIPS],
        rule: impl Fn(f32, f32, [f32; STRIPS]) -> f32,
    ) {
        on.vectorized(
            #[inline(always)]
            move || {
                let blocks = x.chunks(self.strip).zip(g.chunks(self.strip));
                for (out, (x, g)) in out.chunks_mut(self.strip).zip(blocks) {
                    let len = out.len();
                    let (x, g, strips) = (&x[..len], &g[..len], strips.map(|it| &it[..len]));
                    for at in 0..len {
                        out[at] =
                            rule(x[at], g[at], std::array::from_fn(|strip| strips[strip][at]));
                    }
                }
            },
        );
    }
}
