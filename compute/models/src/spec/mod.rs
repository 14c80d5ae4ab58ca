//! The scenario's `model` section.

mod layers;

use std::path::{Path, PathBuf};

pub use layers::{
    AttentionSpec, ConvolutionSpec, DenseSpec, LayerSpec, LoraSpec, PoolSpec, RecurrentSpec, Sides,
    TransformerSpec,
};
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
    /// ResNet-20: `resnet` with three blocks in each stage.
    Resnet20 {
        /// What follows each convolution.
        #[serde(default)]
        normalization: ResnetNormalization,
    },
    /// ResNet-18: four stages of two blocks, from 64 to 512 channels.
    Resnet18 {
        /// What follows each convolution.
        #[serde(default)]
        normalization: ResnetNormalization,
        /// Whether to begin as for ImageNet, with a strided 7×7 convolution and pooling, and not as for
        /// CIFAR, with a 3×3 convolution.
        #[serde(default)]
        imagenet_stem: bool,
    },
    /// A small vision transformer.
    Vit {
        /// The side of a patch, which must divide the image's.
        #[serde(default = "four")]
        #[schemars(range(min = 1))]
        patch: u32,
        /// The features of each patch.
        #[serde(default = "vit_features")]
        #[schemars(range(min = 1))]
        features: u32,
        /// The number of transformer blocks.
        #[serde(default = "four")]
        #[schemars(range(min = 1, max = 100))]
        blocks: u32,
        /// The number of heads, which must divide the features.
        #[serde(default = "four")]
        #[schemars(range(min = 1))]
        heads: u32,
        /// That of each block.
        #[serde(default)]
        #[schemars(range(min = 0), extend("exclusiveMaximum" = 1))]
        dropout: f64,
    },
    /// The FedAvg paper's character-level language model: an embedding of 8, LSTMs and a dense layer.
    CharLstm {
        /// The size of each LSTM's state.
        #[serde(default = "lstm_units")]
        #[schemars(range(min = 1))]
        units: u32,
        /// The number of LSTMs.
        #[serde(default = "two")]
        #[schemars(range(min = 1, max = 100))]
        layers: u32,
        /// The number of different tokens. It is needed where a whole sequence has one label.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schemars(range(min = 1))]
        vocabulary: Option<u32>,
    },
    /// Your own list of layers.
    Layers {
        /// The layers in order. Nothing is added: end with `{"kind": "dense"}`, which takes its
        /// size from the data set.
        #[schemars(length(min = 1))]
        layers: Vec<LayerSpec>,
    },
    /// A PyTorch module that `swarm_sim.save_model` has translated. Runs start from its weights.
    Graph {
        /// That file.
        #[schemars(extend("format" = "path"))]
        path: PathBuf,
    },
    /// A module that `swarm_sim.save_model` has saved for PyTorch itself to run. The file holds code.
    Torch {
        /// That file.
        #[schemars(extend("format" = "path"))]
        path: PathBuf,
        /// Where PyTorch computes.
        #[serde(default)]
        device: TorchDevice,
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

impl ModelSpec {
    /// The [`ModelFile`](crate::ModelFile) that it names.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Graph { path } | Self::Torch { path, .. } => Some(path),
            _ => None,
        }
    }
}

/// Where PyTorch computes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TorchDevice {
    /// On one core in each process.
    #[default]
    Cpu,
    /// On the first NVIDIA GPU that is visible.
    Cuda,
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

fn one() -> u32 {
    1
}

fn two() -> u32 {
    2
}

fn lstm_units() -> u32 {
    256
}

fn four() -> u32 {
    4
}

fn vit_features() -> u32 {
    128
}

fn resnet_channels() -> u32 {
    16
}

pub(crate) fn batch_norm_momentum() -> f64 {
    0.1
}

pub(crate) fn leaky_relu_slope() -> f64 {
    0.01
}
