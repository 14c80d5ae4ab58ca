//! The settings of what training minimises.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What training minimises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Loss {
    /// The cross-entropy of the outputs' softmax and the label.
    CrossEntropy,
    /// The mean squared error; labels count as one-hot targets.
    Mse,
    /// That of each output's sigmoid and a target from 0 to 1. For two labels a model has one output.
    BinaryCrossEntropy,
}

/// How much each label counts in the loss.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum ClassWeights {
    /// One for each of the model's outputs.
    Listed(#[schemars(inner(range(min = 0, max = 1e9)))] Vec<f64>),
    /// From the training samples.
    Balanced(Balanced),
}

/// The word for weights that make up for how rare each label is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Balanced {
    /// Every label counts as much in all.
    Balanced,
}
