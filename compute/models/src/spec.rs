//! The scenario's `model` section.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The model that every device trains. Its last layer has one output for each label, or for each
/// value to predict, and no softmax. Layers behave and start as in PyTorch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum ModelSpec {
    /// One dense layer: logistic or linear regression.
    Linear {},
    /// Dense layers with an activation between them.
    Mlp {
        /// The width of each hidden layer, such as `[200, 200]`.
        #[schemars(length(min = 1), inner(range(min = 1)))]
        hidden: Vec<u32>,
        /// What follows each hidden layer.
        #[serde(default)]
        activation: Activation,
        /// The probability of dropping each hidden activation in training.
        #[serde(default)]
        #[schemars(range(min = 0), extend("exclusiveMaximum" = 1))]
        dropout: f64,
    },
    /// LeNet: 5×5 convolutions of 6 and 16 channels, each pooled, then dense layers of 120 and 84.
    Lenet {},
    /// The FedAvg paper's CNN: padded 5×5 convolutions of 32 and 64 channels, each pooled, then a
    /// dense layer of 512.
    FedavgCnn {},
    /// Swarm's CIFAR CNN: 3×3 convolutions of 32, 32, pool, 64, 64, pool, then a dense layer of 512.
    SwarmCnn {},
    /// A small residual network of three stages, 6 × `blocks` + 2 layers deep.
    Resnet {
        /// Residual blocks in each stage: 1 gives ResNet-8, 3 gives ResNet-20.
        #[serde(default = "one")]
        #[schemars(range(min = 1, max = 18))]
        blocks: u32,
        /// Channels in the first stage; each later stage doubles them.
        #[serde(default = "resnet_channels")]
        #[schemars(range(min = 1, max = 1024))]
        channels: u32,
        /// What follows each convolution.
        #[serde(default)]
        normalization: ResnetNormalization,
    },
    /// Your own list of layers.
    Layers {
        /// The layers in order. Nothing is added: end with `{"kind": "dense"}`, which takes its
        /// size from the data set.
        #[schemars(length(min = 1))]
        layers: Vec<LayerSpec>,
    },
    /// A burn module that your program registers.
    Module {
        /// The name that it is registered under.
        name: String,
        /// The module's own settings.
        #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
        settings: serde_json::Value,
    },
}

/// A function applied to each element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    /// max(x, 0).
    #[default]
    Relu,
    /// x, or 0.01 x below zero.
    LeakyRelu,
    /// 1 / (1 + exp(−x)).
    Sigmoid,
    /// The hyperbolic tangent.
    Tanh,
    /// x Φ(x), with the exact normal distribution function.
    Gelu,
    /// x, or exp(x) − 1 below zero.
    Elu,
    /// x / (1 + exp(−x)).
    Silu,
}

/// How a ResNet normalises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ResnetNormalization {
    /// Batch normalisation.
    #[default]
    Batch,
    /// Group normalisation in two groups, which does not suffer when devices' data differ.
    Group,
}

/// One layer, which takes one position in the matching `torch.nn.Sequential`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum LayerSpec {
    /// A fully connected layer. It needs a flat input; as the first layer it gets the sample flat.
    Dense {
        /// The number of outputs. Without it, as many as the data set has labels or values.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schemars(range(min = 1))]
        units: Option<u32>,
        /// Whether each output has a bias.
        #[serde(default = "yes")]
        bias: bool,
    },
    /// A two-dimensional convolution over `[channels, height, width]`.
    Convolution {
        /// The number of output channels.
        #[schemars(range(min = 1))]
        channels: u32,
        /// The side of the square kernel.
        #[schemars(range(min = 1))]
        kernel: u32,
        /// The distance between windows.
        #[serde(default = "one")]
        #[schemars(range(min = 1))]
        stride: u32,
        /// The zeros added on each side.
        #[serde(default)]
        padding: u32,
        /// Whether each output channel has a bias.
        #[serde(default = "yes")]
        bias: bool,
    },
    /// The largest value of each window.
    MaxPool {
        /// The side of the square window.
        #[serde(default = "two")]
        #[schemars(range(min = 1))]
        kernel: u32,
        /// The distance between windows. Without it, the same as `kernel`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schemars(range(min = 1))]
        stride: Option<u32>,
    },
    /// The mean of each window.
    AveragePool {
        /// The side of the square window.
        #[serde(default = "two")]
        #[schemars(range(min = 1))]
        kernel: u32,
        /// The distance between windows. Without it, the same as `kernel`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schemars(range(min = 1))]
        stride: Option<u32>,
    },
    /// The largest value of each channel, as `[channels, 1, 1]`.
    GlobalMaxPool {},
    /// The mean of each channel, as `[channels, 1, 1]`.
    GlobalAveragePool {},
    /// Makes the input flat.
    Flatten {},
    /// Gives the input another shape with as many elements.
    Reshape {
        /// The shape of one sample, such as `[1, 28, 28]`.
        #[schemars(length(min = 1, max = 3), inner(range(min = 1)))]
        shape: Vec<u32>,
    },
    /// In training, zeroes elements at random and scales up the rest.
    Dropout {
        /// The probability of zeroing each element.
        #[serde(default = "half")]
        #[schemars(range(min = 0), extend("exclusiveMaximum" = 1))]
        probability: f64,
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
    /// One LSTM layer over `[steps, features]`, starting from zeros.
    Lstm {
        /// The size of the hidden state.
        #[schemars(range(min = 1))]
        units: u32,
        /// Whether to give every step's hidden state, as another LSTM needs, or only the last.
        #[serde(default)]
        sequence: bool,
    },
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

fn yes() -> bool {
    true
}

fn one() -> u32 {
    1
}

fn two() -> u32 {
    2
}

fn half() -> f64 {
    0.5
}

fn resnet_channels() -> u32 {
    16
}

pub(crate) fn batch_norm_momentum() -> f64 {
    0.1
}

fn leaky_relu_slope() -> f64 {
    0.01
}
