//! Pieces of the model that a device runs by themselves.

use std::ops::Range;

use crate::tensor::facts::{Facts, Role};
use crate::{LayerOutline, Model, Tensor};
use jobs::{Op, Passage};

/// Consecutive layers, or a sub-model on some of the columns.
#[derive(Clone, Debug)]
pub struct Part {
    pub(crate) layers: Range<u32>,
    pub(crate) outline: LayerOutline,
    /// For a sub-model: 1 at its weights and 0 elsewhere.
    pub(crate) mask: Option<Tensor>,
}

impl Part {
    /// This part's weights. Those of layers are a slice of `model`, and all slices joined give it
    /// back. Those of a sub-model are `model` with zeros elsewhere, and the sum of all sub-models is
    /// a model that predicts the sum of their predictions.
    #[track_caller]
    pub fn weights_of(&self, model: &Model) -> Tensor {
        match &self.mask {
            Some(mask) => {
                // Frozen elements are cut and summed too, so nothing may change them on the way.
                let facts = Tensor::alike(&[model, mask]);
                let role = if facts.kinds.is_some() { Role::Exact } else { Role::Unknown };
                let (flops, facts) =
                    (4 * u64::from(facts.len), Facts { role, kinds: None, ..facts });
                model.job_log().make(Op::Multiply, &[model, mask], flops, facts).descended_from(&[])
            }
            None => model.slice(self.outline.weights.clone()),
        }
    }
}

/// A forward pass in training mode. It holds on to its weights and input for the way back.
#[derive(Clone, Debug)]
pub struct ForwardPass {
    pub(crate) part: Part,
    pub(crate) passage: Passage,
    /// The weights, and the activations if there are any.
    pub(crate) inputs: Vec<Tensor>,
    pub(crate) output: Tensor,
    pub(crate) flops: u64,
    /// Its share of the work of a whole step.
    pub(crate) share: f64,
}

impl ForwardPass {
    /// What leaves the part: `[samples, elements]`.
    pub fn output(&self) -> &Tensor {
        &self.output
    }

    /// Says that its samples are one of so many pieces of a batch, which share the time of one step.
    pub fn one_of(self, pieces: usize) -> Self {
        Self { share: self.share / pieces.max(1) as f64, ..self }
    }
}

/// What a backward pass gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Gradients {
    /// The gradient of the part's weights.
    pub weights: Tensor,
    /// The gradient of the activations that entered it; `None` if samples did.
    pub input: Option<Tensor>,
}
