//! The operations that graphs are made of. Every range is a place in the flat vector of weights.

use std::ops::Range;

use keyed_random::Random;

use crate::Activation;

/// What a [`Node`](crate::Node) computes. They are coarse, since the speed comes from fused kernels.
#[derive(Clone, Debug, PartialEq)]
pub enum Primitive {
    /// `[in] → [out]`.
    Dense {
        /// `[in, out]`: the transpose of PyTorch's.
        weight: Range<usize>,
        /// `[out]`, straight after the weight.
        bias: Option<Range<usize>>,
    },
    /// `[in, height, width] → [out, height, width]`.
    Convolution {
        /// Where the kernel is applied.
        window: Window,
        /// `[out, in, kernel height, kernel width]`, as in PyTorch.
        weight: Range<usize>,
        /// `[out]`, straight after the weight.
        bias: Option<Range<usize>>,
    },
    /// The largest of each window, never padded. The gradient goes to the first largest.
    MaxPool(Window),
    /// The mean of each window, never padded.
    AveragePool(Window),
    /// Changes the shape and moves no element.
    Reshape,
    /// Zeroes elements in training.
    Dropout(Dropout),
    /// Applies a function to each element.
    Activation {
        /// The function.
        function: Activation,
        /// The slope below zero of [`Activation::LeakyRelu`]; zero for the others.
        slope: f32,
    },
    /// `(x − mean) / √(variance + ε) × weight + bias`.
    Normalization(Normalization),
    /// The sum of its two inputs.
    Add,
    /// `[steps, features] → [units]` or `[steps, units]`.
    Lstm(Lstm),
}

impl Primitive {
    /// Its tensors that an optimizer can change.
    pub fn parameters(&self) -> Vec<&Range<usize>> {
        match self {
            Self::Dense { weight, bias } | Self::Convolution { weight, bias, .. } => {
                [weight].into_iter().chain(bias).collect()
            }
            Self::Normalization(it) => vec![&it.weight, &it.bias],
            Self::Lstm(it) => {
                vec![&it.input_weight, &it.hidden_weight, &it.input_bias, &it.hidden_bias]
            }
            Self::MaxPool(_)
            | Self::AveragePool(_)
            | Self::Reshape
            | Self::Dropout(_)
            | Self::Activation { .. }
            | Self::Add => Vec::new(),
        }
    }
}

/// A window that slides over an image. Global pooling is a window as large as the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// Its height and width.
    pub size: [usize; 2],
    /// The distance between windows, in both directions.
    pub stride: usize,
    /// The zeros added on each of the four sides.
    pub padding: usize,
}

/// A dropout layer. `Workload::dropout_mask` draws its masks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dropout {
    /// How many dropout layers come before it; a residual body comes before its shortcut.
    pub index: u32,
    /// The probability of zeroing an element, from 0 up to but not including 1.
    pub probability: f64,
}

impl Dropout {
    /// The ChaCha nonce of the mask in a job's step: `step` in the high word, `index` in the low.
    pub fn substream(self, step: u64) -> u64 {
        step << 32 | u64::from(self.index)
    }

    /// An element is kept if its 32-bit word is at least this.
    pub fn threshold(self) -> u32 {
        (self.probability * (1u64 << 32) as f64) as u32
    }

    /// What kept elements are multiplied by.
    pub fn scale(self) -> f32 {
        (1.0 / (1.0 - self.probability)) as f32
    }

    /// Draws the next elements of a mask.
    pub fn fill(self, random: &mut Random, mask: &mut [f32]) {
        let (threshold, scale) = (self.threshold(), self.scale());
        mask.fill_with(|| f32::from(u8::from(random.bits() >= threshold)) * scale);
    }
}

/// A normalisation layer. It divides by the biased variance.
#[derive(Clone, Debug, PartialEq)]
pub struct Normalization {
    /// What the mean and variance are taken over.
    pub over: Statistics,
    /// The scale: one for each channel, or for each element of a [`Statistics::Layer`] run.
    pub weight: Range<usize>,
    /// The shift, likewise.
    pub bias: Range<usize>,
}

impl Normalization {
    /// Added to the variance.
    pub const EPSILON: f32 = 1e-5;
}

/// What a normalisation layer takes its mean and variance over. Channels are a sample's first dimension.
#[derive(Clone, Debug, PartialEq)]
pub enum Statistics {
    /// Each channel over the whole batch in training, and the running statistics in inference.
    ///
    /// Every step of a training job updates the running statistics, also in a frozen layer. A
    /// batch with only one value for each channel (one flat sample) has no variance: it is
    /// normalised as in inference, and leaves the running statistics alone.
    Batch {
        /// `running ← (1 − momentum) × running + momentum × batch`.
        momentum: f32,
        /// The running mean of each channel.
        mean: Range<usize>,
        /// The running unbiased variance of each channel.
        variance: Range<usize>,
    },
    /// Each of this many groups of neighbouring channels, in each sample.
    Groups(usize),
    /// Each run of neighbouring elements as long as the weight.
    Layer,
}

/// An LSTM layer. Tensors are as in PyTorch, not transposed, with the gates in the order input,
/// forget, cell, output.
#[derive(Clone, Debug, PartialEq)]
pub struct Lstm {
    /// The size of the hidden state.
    pub units: usize,
    /// Whether it gives every step's hidden state, or only the last.
    pub sequence: bool,
    /// `[4 × units, features]`.
    pub input_weight: Range<usize>,
    /// `[4 × units, units]`.
    pub hidden_weight: Range<usize>,
    /// `[4 × units]`.
    pub input_bias: Range<usize>,
    /// `[4 × units]`.
    pub hidden_bias: Range<usize>,
}
