//! The operations that graphs are made of. Every range is a place in the flat vector of weights: a tensor, or some
//! of its rows.

use std::ops::Range;

use keyed_random::Random;
use serde::Deserialize;

use crate::Activation;

/// What a [`Node`](crate::Node) computes. They are coarse, since the speed comes from fused kernels.
#[derive(Clone, Debug, PartialEq)]
pub enum Primitive {
    /// `[…, in] → […, out]`.
    Dense {
        /// `[out, in]`, as in PyTorch, unless it is transposed.
        weight: Range<usize>,
        /// `[out]`.
        bias: Option<Range<usize>>,
        /// Whether the weight is `[in, out]`.
        is_transposed: bool,
    },
    /// `[in, height, width] → [out, height, width]`.
    Convolution {
        /// Where the kernel is applied.
        window: Window,
        /// Whether each channel is made of the input's same channel alone, so that the weight's `in` is 1.
        is_depthwise: bool,
        /// `[out, in, kernel height, kernel width]`, as in PyTorch.
        weight: Range<usize>,
        /// `[out]`.
        bias: Option<Range<usize>>,
    },
    /// The largest of each window. The gradient goes to the first largest.
    MaxPool(Window),
    /// The mean of each window, in which padding counts as zeros.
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
    Recurrent(Recurrent),
    /// The product of its two inputs, element by element.
    Multiply,
    /// Applies a function that is no activation to each element.
    Map(Map),
    /// `[matrices, rows, inner]` and `[matrices, inner, columns]` give `[matrices, rows, columns]`.
    Product,
    /// Over the last axis, of its input times `scale`.
    Softmax {
        /// Above zero.
        scale: f32,
        /// Whether row n of each square matrix has only its columns up to n, and zeros after them.
        is_causal: bool,
        /// Whether it gives the logarithms. It is then not causal.
        is_log: bool,
    },
    /// `[steps] → [steps, units]`. Its input has the numbers of rows of the weight, and gets no gradient.
    Embedding {
        /// `[vocabulary, units]`.
        weight: Range<usize>,
    },
    /// This tensor, for every sample. It has no input.
    Parameter(Range<usize>),
    /// These numbers for every sample, or one number in every element. It has no input.
    Constant(Vec<f32>),
    /// Swaps an axis with the next.
    Transpose {
        /// The first of the two.
        axis: usize,
    },
    /// As much of one axis as the output has.
    Slice {
        /// The axis.
        axis: usize,
        /// Where on it the slice begins.
        start: usize,
    },
    /// Its inputs end to end on one axis.
    Join {
        /// The axis.
        axis: usize,
    },
    /// Sums over an axis, which keeps size 1.
    Sum {
        /// The axis.
        axis: usize,
    },
    /// Repeats its input on an axis of size 1.
    Repeat {
        /// The axis.
        axis: usize,
    },
}

impl Primitive {
    /// All that it has of the model: its parameters, and any running statistics.
    pub fn tensors(&self) -> Vec<&Range<usize>> {
        let mut tensors = self.parameters();
        if let Self::Normalization(Normalization {
            over: Statistics::Batch { mean, variance, .. },
            ..
        }) = self
        {
            tensors.extend([mean, variance]);
        }
        tensors
    }

    /// Its tensors that an optimizer can change.
    pub fn parameters(&self) -> Vec<&Range<usize>> {
        match self {
            Self::Dense { weight, bias, .. } | Self::Convolution { weight, bias, .. } => {
                [weight].into_iter().chain(bias).collect()
            }
            Self::Normalization(it) => vec![&it.weight, &it.bias],
            Self::Embedding { weight } | Self::Parameter(weight) => vec![weight],
            Self::Recurrent(it) => {
                vec![&it.input_weight, &it.hidden_weight, &it.input_bias, &it.hidden_bias]
            }
            Self::MaxPool(_)
            | Self::AveragePool(_)
            | Self::Reshape
            | Self::Dropout(_)
            | Self::Activation { .. }
            | Self::Add
            | Self::Multiply
            | Self::Map(_)
            | Self::Sum { .. }
            | Self::Product
            | Self::Softmax { .. }
            | Self::Constant(_)
            | Self::Transpose { .. }
            | Self::Slice { .. }
            | Self::Join { .. }
            | Self::Repeat { .. } => Vec::new(),
        }
    }
}

/// A function of one element.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Map {
    /// `x × scale + shift`.
    Affine {
        /// The factor.
        scale: f32,
        /// What is then added.
        shift: f32,
    },
    /// The nearest number within bounds. At a bound it passes no gradient.
    Clamp {
        /// The least.
        low: f32,
        /// The most.
        high: f32,
    },
    /// 1 where it is this number, and else 0.
    Equals(f32),
    /// `x`, through which no gradient goes back.
    Detach,
    /// 1 / x.
    Reciprocal,
    /// √x.
    Sqrt,
    /// eˣ.
    Exp,
}

/// A window that slides over an image. Global pooling is a window as large as the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// Its height and width.
    pub size: [usize; 2],
    /// The distance between windows, down and across.
    pub stride: [usize; 2],
    /// What is added above and below, and left and right.
    pub padding: [usize; 2],
    /// The distance between its elements. It is 1 in pooling.
    pub dilation: [usize; 2],
}

impl Window {
    /// One that goes pixel by pixel, without padding or gaps.
    pub fn plain(size: [usize; 2]) -> Self {
        Self { size, stride: [1; 2], padding: [0; 2], dilation: [1; 2] }
    }

    /// Its height and width with the gaps.
    pub fn span(self) -> [usize; 2] {
        [0, 1]
            .map(|axis| (self.size[axis] - 1).saturating_mul(self.dilation[axis]).saturating_add(1))
    }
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
    /// Added to the variance.
    pub epsilon: f32,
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

/// What a recurrent layer does at each step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cell {
    /// With the gates input, forget, cell and output.
    Lstm,
    /// With the gates reset, update and new.
    Gru,
}

impl Cell {
    /// How many gates each unit has.
    pub fn gates(self) -> usize {
        if self == Self::Lstm { 4 } else { 3 }
    }
}

/// A recurrent layer. Tensors are as in PyTorch, not transposed. It is one primitive, so that the graph does
/// not grow with the steps, and a weight's gradient is one product over all of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Recurrent {
    /// Its kind.
    pub cell: Cell,
    /// The size of the hidden state.
    pub units: usize,
    /// Whether it gives every step's hidden state, or only the last.
    pub sequence: bool,
    /// `[gates × units, features]`.
    pub input_weight: Range<usize>,
    /// `[gates × units, units]`.
    pub hidden_weight: Range<usize>,
    /// `[gates × units]`.
    pub input_bias: Range<usize>,
    /// `[gates × units]`.
    pub hidden_bias: Range<usize>,
}
