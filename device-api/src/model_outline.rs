//! What an algorithm can know of the model without computing anything.

use std::ops::Range;

use crate::Keys;

/// The scenario's model, layer by layer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelOutline {
    /// The layers in order. A residual block counts as one, and so does a user's whole module.
    pub layers: Vec<LayerOutline>,
    /// Whether it has batch normalisation.
    pub has_running_statistics: bool,
    /// Where the running statistics of batch normalisation lie.
    pub statistics: Keys,
    /// Where the weights of `training.frozen_layers` lie.
    pub frozen: Keys,
    /// Into how many [sub-models](crate::Context::column_part) it can be cut: the least of its
    /// features and hidden widths if all its weights are in dense layers, and otherwise 0.
    pub column_parts_max: usize,
}

/// One layer of a [`ModelOutline`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LayerOutline {
    /// Where its weights lie in a model; empty if it has none.
    pub weights: Range<usize>,
    /// The floating-point operations of a forward pass on one sample.
    pub flops: u64,
    /// The elements that it takes for one sample.
    pub inputs: usize,
    /// The elements that it gives for one sample.
    pub outputs: usize,
}

impl LayerOutline {
    #[doc(hidden)]
    pub fn new(weights: Range<usize>, flops: u64, inputs: usize, outputs: usize) -> Self {
        Self { weights, flops, inputs, outputs }
    }
}

impl ModelOutline {
    #[doc(hidden)]
    pub fn new(layers: Vec<LayerOutline>, statistics: Keys, column_parts_max: usize) -> Self {
        let (has_running_statistics, frozen) = (!statistics.is_empty(), Keys::default());
        Self { layers, has_running_statistics, statistics, frozen, column_parts_max }
    }

    /// Where the weights lie that are neither running statistics nor frozen.
    pub fn trained(&self) -> Keys {
        let len = self.layers.iter().map(|layer| layer.weights.end).max().unwrap_or(0);
        Keys::outside([&self.statistics, &self.frozen], len)
    }

    /// The number of features in one sample.
    pub fn features(&self) -> usize {
        self.layers.first().map_or(0, |layer| layer.inputs)
    }

    /// The number of outputs for one sample.
    pub fn outputs(&self) -> usize {
        self.layers.last().map_or(0, |layer| layer.outputs)
    }

    /// These layers as if they were one; `None` if there are none, or the model lacks any of them.
    pub fn joined(&self, layers: Range<usize>) -> Option<LayerOutline> {
        let layers = self.layers.get(layers)?;
        let (first, last) = (layers.first()?, layers.last()?);
        Some(LayerOutline {
            weights: first.weights.start..last.weights.end,
            flops: layers.iter().map(|layer| layer.flops).sum(),
            inputs: first.inputs,
            outputs: last.outputs,
        })
    }
}
