//! What the engine asks about the model and the data.

use crate::{DeviceId, Keys, ModelOutline};
use jobs::{SampleSet, Split};

/// The facts about the model and the data that need no arithmetic.
pub trait Catalog {
    /// The number of elements in a model.
    fn weights(&self) -> u32;
    /// The floating-point operations of a forward pass on one sample.
    fn forward_flops(&self) -> u64;
    /// The number of outputs for one sample.
    fn outputs(&self) -> usize;
    /// The size of one sample in a message.
    fn sample_bits(&self) -> u64;
    /// The number of samples in a set.
    fn count(&self, set: &SampleSet) -> usize;
    /// The mean number of training samples of the devices that have any.
    fn mean_share(&self) -> usize;
    /// How many samples of a set have each label; empty in regression.
    fn label_counts(&self, set: &SampleSet) -> Vec<u32>;
    /// The labels that a device wants a model for.
    fn goal_labels(&self, device: DeviceId) -> Vec<u32>;
    /// The model's layers.
    fn outline(&self) -> &ModelOutline;
    /// How much of [`Catalog::sample_bits`] is the target.
    fn target_bits(&self) -> u64;
    /// The split and the rows that a set stands for.
    fn rows(&self, set: &SampleSet) -> (Split, Vec<u32>);
    /// The features that are not zero in every sample of a set, ascending.
    fn touched_features(&self, set: &SampleSet) -> Vec<u32>;
    /// The weights that can have a gradient on samples with only these ascending features.
    fn touched_weights(&self, features: &[u32]) -> Keys;
    /// The weights of one of `parts` sub-models, which [`ModelOutline::column_parts_max`] allows.
    fn column_weights(&self, part: usize, parts: usize) -> Keys;
}
