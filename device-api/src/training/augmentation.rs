//! The settings of what is done to images before a model sees them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One change to every image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Augmentation {
    /// In training, pads with zeros and cuts out the image's own size at random, as `RandomCrop`.
    #[non_exhaustive]
    Crop {
        /// The pixels added on each side.
        #[serde(default = "four")]
        #[schemars(range(min = 1, max = 10_000))]
        padding: u32,
    },
    /// In training, mirrors half of the images left to right.
    #[non_exhaustive]
    Flip {},
    /// In training and in scoring, subtracts a mean from each channel and divides it by a deviation.
    #[non_exhaustive]
    Normalize {
        /// One for each channel. By default that of the training samples.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schemars(inner(range(min = -1e15, max = 1e15)))]
        mean: Option<Vec<f64>>,
        /// Likewise.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schemars(inner(range(min = 1e-15, max = 1e15)))]
        std: Option<Vec<f64>>,
    },
}

impl Augmentation {
    /// Whether it differs from step to step.
    pub fn is_random(&self) -> bool {
        !matches!(self, Self::Normalize { .. })
    }
}

fn four() -> u32 {
    4
}
