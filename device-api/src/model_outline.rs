//! What an algorithm can know of the model without computing anything.

use std::ops::Range;

use diagnostic::{Diagnostic, diagnostic};

use crate::Keys;

/// The scenario's model, layer by layer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelOutline {
    /// The layers in order. A residual block counts as one, and so does a user's whole module.
    pub layers: Vec<LayerOutline>,
    /// Its tensors in order, also those of a user's module.
    pub tensors: Vec<TensorOutline>,
    /// Whether it has batch normalisation.
    pub has_running_statistics: bool,
    /// Where the running statistics of batch normalisation lie.
    pub statistics: Keys,
    /// Where the weights of `training.frozen_layers` lie.
    pub frozen: Keys,
    /// Where the weights and running statistics of `training.private_layers` lie.
    pub private: Keys,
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

/// One tensor of a [`ModelOutline`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TensorOutline {
    /// As in a `state_dict`: one name, unless several layers share it.
    pub names: Vec<String>,
    /// As in PyTorch.
    pub shape: Vec<usize>,
    /// Where it lies in a model.
    pub weights: Range<usize>,
    /// Whether it is a matrix that lies column by column.
    pub is_transposed: bool,
}

impl TensorOutline {
    /// Whether it has this name, or is in a layer that has.
    pub fn is_within(&self, name: &str) -> bool {
        let mut rests = self.names.iter().filter_map(|own| own.strip_prefix(name));
        rests.any(|rest| rest.is_empty() || rest.starts_with('.'))
    }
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
        Self {
            layers,
            tensors: Vec::new(),
            has_running_statistics,
            statistics,
            frozen,
            private: Keys::default(),
            column_parts_max,
        }
    }

    /// Once the frozen layers are known.
    #[doc(hidden)]
    pub fn set_private(&mut self, names: &[String]) -> Result<(), Diagnostic> {
        let (len, mut runs) =
            (self.layers.iter().map(|layer| layer.weights.end).max().unwrap_or(0), Vec::new());
        for name in names {
            let named = self.keys(name).map_err(|fault| fault.at_key("training.private_layers"))?;
            let moving = Keys::outside([&Keys::outside([&named, &named], len), &self.frozen], len);
            if moving.is_empty() {
                return Err(
                    diagnostic!("training.private_layers" => "`{name}` is frozen, and is never sent anyway"; "remove it"),
                );
            }
            runs.extend(moving.runs());
        }
        self.private = runs.into_iter().collect();
        let trained = self.trained();
        if !names.is_empty() && self.private.among(&trained).len() == trained.len() {
            return Err(
                diagnostic!("training.private_layers" => "every weight is private, so nothing would be shared"; "leave one out, or use the algorithm \"local\""),
            );
        }
        Ok(())
    }

    /// Where the tensor of this name lies, such as `fc.weight`, or all those of a layer, such as `fc`.
    ///
    /// # Errors
    /// If there is none. It lists the layers that there are.
    pub fn keys(&self, name: &str) -> Result<Keys, Diagnostic> {
        let found: Keys = (self.tensors.iter().filter(|it| it.is_within(name)))
            .map(|it| it.weights.clone())
            .collect();
        if !found.is_empty() {
            return Ok(found);
        }
        let names = self.tensors.iter().flat_map(|it| &it.names);
        let mut layers =
            Vec::from_iter(names.map(|own| own.rsplit_once('.').map_or(&**own, |it| it.0)));
        layers.dedup();
        Err(diagnostic!(
            "no layer or tensor with weights is called `{name}`; the layers with weights are {}",
            layers.join(", ")
        ))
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
