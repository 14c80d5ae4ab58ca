//! The layers that a scenario can list.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Activation, batch_norm_momentum, leaky_relu_slope, one};

/// One layer, which takes one position in the matching `torch.nn.Sequential`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum LayerSpec {
    /// A fully connected layer, on a flat input or on each step of `[steps, features]`. As the first
    /// layer it gets the sample flat.
    Dense(DenseSpec),
    /// A convolution over `[channels, height, width]` or `[channels, length]`.
    Convolution(ConvolutionSpec),
    /// The largest value of each window.
    MaxPool(PoolSpec),
    /// The mean of each window, padding included.
    AveragePool(PoolSpec),
    /// The largest value of each channel, as `[channels, 1, 1]` or `[channels, 1]`.
    GlobalMaxPool {},
    /// The mean of each channel, likewise.
    GlobalAveragePool {},
    /// Makes the input flat.
    Flatten {},
    /// Gives the input another shape with as many elements.
    Reshape {
        /// The shape of one sample, such as `[1, 28, 28]`.
        #[schemars(length(min = 1, max = 3), inner(range(min = 1)))]
        shape: Vec<u32>,
    },
    /// Turns `[channels, length]` into `[steps, features]`, or back.
    Transpose {},
    /// In training, zeroes elements at random and scales up the rest.
    Dropout {
        /// The probability of zeroing each element.
        #[serde(default = "half")]
        #[schemars(range(min = 0), extend("exclusiveMaximum" = 1))]
        probability: f64,
        /// Whether to zero whole channels (the first dimension).
        #[serde(default, skip_serializing_if = "is_default")]
        channels: bool,
    },
    /// Normalises each channel (the first dimension) over the batch, and keeps running statistics.
    BatchNorm {
        /// The weight of each batch in the running statistics.
        #[serde(default = "batch_norm_momentum")]
        #[schemars(range(min = 0, max = 1))]
        momentum: f64,
    },
    /// Normalises groups of channels (the first dimension) within each sample.
    GroupNorm {
        /// The number of groups, which must divide the number of channels.
        #[schemars(range(min = 1))]
        groups: u32,
    },
    /// Normalises each sample as a whole, or each step of a `[steps, features]` sequence.
    LayerNorm {},
    /// max(x, 0).
    Relu {},
    /// x, or `slope` × x below zero.
    LeakyRelu {
        /// The slope below zero.
        #[serde(default = "leaky_relu_slope")]
        #[schemars(range(min = 0, max = 1))]
        slope: f64,
    },
    /// 1 / (1 + exp(−x)).
    Sigmoid {},
    /// The hyperbolic tangent.
    Tanh {},
    /// x Φ(x), with the exact normal distribution function.
    Gelu {},
    /// x, or exp(x) − 1 below zero.
    Elu {},
    /// x / (1 + exp(−x)).
    Silu {},
    /// The sum of two branches on one input. No activation follows unless you list one.
    Residual {
        /// The main branch.
        #[schemars(length(min = 1))]
        layers: Vec<LayerSpec>,
        /// The other branch, for when the main one changes the shape. Without it, the input itself.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        shortcut: Vec<LayerSpec>,
    },
    /// Several branches on one input, joined along an image's channels, or else along the features.
    Concatenate {
        /// A list of layers for each. An empty one is the input itself.
        #[schemars(length(min = 1))]
        branches: Vec<Vec<LayerSpec>>,
    },
    /// One LSTM layer over `[steps, features]`, starting from zeros.
    Lstm(RecurrentSpec),
    /// One GRU layer, likewise.
    Gru(RecurrentSpec),
    /// Looks up each of a sample's numbers, which are tokens from 0, and gives `[steps, units]`.
    Embedding {
        /// The number of different tokens. Without it, as many as the data set has.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schemars(range(min = 1))]
        vocabulary: Option<u32>,
        /// The size of each one's vector.
        #[schemars(range(min = 1))]
        units: u32,
    },
    /// Adds a learned vector to each step of `[steps, features]`.
    Positions {},
    /// Puts a learned step before the first of `[steps, features]`.
    ClassToken {},
    /// Takes one step of `[steps, features]`.
    Step {
        /// Its position from 0 or, if negative, from the end.
        #[serde(default = "last")]
        index: i32,
    },
    /// Multi-head attention of `[steps, features]` with itself.
    Attention(AttentionSpec),
    /// A transformer's block: attention and two dense layers, each with a shortcut and layer normalisation.
    Transformer(TransformerSpec),
}

/// The settings of a dense layer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct DenseSpec {
    /// The number of outputs. Without it, as many as the data set has labels, values or tokens.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub units: Option<u32>,
    /// Whether each output has a bias.
    #[serde(default = "yes")]
    pub bias: bool,
    /// The name of an earlier embedding or dense layer, such as `"0"`, whose weight this one shares.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tied_to: Option<String>,
    /// Freezes its own weight and bias, and trains a change of low rank in their place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lora: Option<LoraSpec>,
}

/// A low-rank adapter (Hu et al., 2021), which adds `alpha / rank × lora_b × lora_a × x`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LoraSpec {
    /// The rank of the change.
    #[schemars(range(min = 1))]
    pub rank: u32,
    /// Without it, the same as `rank`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = 1e6), extend("exclusiveMinimum" = 0))]
    pub alpha: Option<f64>,
}

/// The settings of a convolution.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct ConvolutionSpec {
    /// The number of output channels.
    #[schemars(range(min = 1))]
    pub channels: u32,
    /// The kernel's side, or `[height, width]`. The next three can be such pairs too.
    #[schemars(with = "PositiveSides")]
    pub kernel: Sides,
    /// The distance between windows.
    #[serde(default = "Sides::one")]
    #[schemars(with = "PositiveSides")]
    pub stride: Sides,
    /// The zeros added on each side.
    #[serde(default)]
    pub padding: Sides,
    /// The distance between the kernel's elements.
    #[serde(default = "Sides::one", skip_serializing_if = "Sides::is_one")]
    #[schemars(with = "PositiveSides")]
    pub dilation: Sides,
    /// The channels fall into so many groups, which do not mix. One for each input channel is depthwise.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    #[schemars(range(min = 1))]
    pub groups: u32,
    /// Whether each output channel has a bias.
    #[serde(default = "yes")]
    pub bias: bool,
}

/// The settings of a pooling layer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct PoolSpec {
    /// The window's side, or `[height, width]`.
    #[serde(default = "Sides::two")]
    #[schemars(with = "PositiveSides")]
    pub kernel: Sides,
    /// The distance between windows. Without it, the same as `kernel`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<PositiveSides>")]
    pub stride: Option<Sides>,
    /// What is added on each side, at most half the `kernel`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub padding: Sides,
}

/// The settings of an LSTM or a GRU.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct RecurrentSpec {
    /// The size of the hidden state.
    #[schemars(range(min = 1))]
    pub units: u32,
    /// Whether to give every step's hidden state, as another such layer needs, or only the last.
    #[serde(default)]
    pub sequence: bool,
}

/// The settings of attention.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct AttentionSpec {
    /// The number of heads, which must divide the features.
    #[schemars(range(min = 1))]
    pub heads: u32,
    /// Whether a step sees only itself and those before it.
    #[serde(default)]
    pub causal: bool,
    /// The probability of dropping each share of attention in training.
    #[serde(default)]
    #[schemars(range(min = 0), extend("exclusiveMaximum" = 1))]
    pub dropout: f64,
}

/// The settings of a transformer's block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct TransformerSpec {
    /// The number of heads, which must divide the features.
    #[schemars(range(min = 1))]
    pub heads: u32,
    /// The units between the two dense layers. Without it, four times the features.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub hidden: Option<u32>,
    /// What follows the first of those.
    #[serde(default)]
    pub activation: Activation,
    /// Whether to normalise before each half, and not after its sum.
    #[serde(default)]
    pub norm_first: bool,
    /// Whether a step sees only itself and those before it.
    #[serde(default)]
    pub causal: bool,
    /// The probability of dropping, in training, each share of attention, hidden unit and output of a half.
    #[serde(default)]
    #[schemars(range(min = 0), extend("exclusiveMaximum" = 1))]
    pub dropout: f64,
}

/// One number for both directions, or `[down, across]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub enum Sides {
    /// The same in both.
    Both(u32),
    /// Down, and across.
    Each([u32; 2]),
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only lends its schema")]
enum PositiveSides {
    Both(#[schemars(range(min = 1))] u32),
    Each(#[schemars(inner(range(min = 1)))] [u32; 2]),
}

impl Sides {
    pub(crate) const ONE: Self = Self::Both(1);

    fn one() -> Self {
        Self::ONE
    }

    fn two() -> Self {
        Self::Both(2)
    }

    fn is_one(&self) -> bool {
        *self == Self::ONE
    }
}

impl Default for Sides {
    fn default() -> Self {
        Self::Both(0)
    }
}

impl From<Activation> for LayerSpec {
    fn from(activation: Activation) -> Self {
        match activation {
            Activation::Relu => Self::Relu {},
            Activation::LeakyRelu => Self::LeakyRelu { slope: leaky_relu_slope() },
            Activation::Sigmoid => Self::Sigmoid {},
            Activation::Tanh => Self::Tanh {},
            Activation::Gelu => Self::Gelu {},
            Activation::Elu => Self::Elu {},
            Activation::Silu => Self::Silu {},
        }
    }
}

impl LayerSpec {
    /// The layer's `kind` in a scenario.
    pub(crate) fn kind(&self) -> String {
        serde_json::json!(self)["kind"].as_str().unwrap_or_default().to_owned()
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn is_one(number: &u32) -> bool {
    *number == 1
}

fn yes() -> bool {
    true
}

fn half() -> f64 {
    0.5
}

fn last() -> i32 {
    -1
}
