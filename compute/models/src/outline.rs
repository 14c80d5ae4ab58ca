//! How a model can be cut: between layers, by columns, or by the features that samples touch.

use std::ops::Range;

use device_api::{Keys, LayerOutline, ModelOutline, TensorOutline};

use crate::{Layer, Network, Primitive, elements};

impl Network {
    /// What algorithms may know of it.
    pub fn outline(&self) -> ModelOutline {
        let of_layer = |Layer { weights, flops, input, output, .. }: &Layer| {
            LayerOutline::new(weights.clone(), *flops, elements(input), elements(output))
        };
        let whole_module = self.module().map(|_| {
            LayerOutline::new(
                0..self.len(),
                self.forward_flops(),
                elements(self.input()),
                self.outputs(),
            )
        });
        let width = |layer: &Layer| match (self.plain(layer), &self.last_node(layer).primitive) {
            (Some(Primitive::Dense { .. }), _) => Some(layer.input[0]),
            (_, Primitive::Reshape | Primitive::Dropout(_) | Primitive::Activation { .. })
                if layer.nodes.len() == 1 =>
            {
                None
            }
            _ => Some(0),
        };
        // The outputs of sub-models add up to the model's only if nothing follows the last product.
        let is_additive = self.layers().last().is_some_and(|last| !last.weights.is_empty());
        let widths = self.layers().iter().filter_map(width).filter(|_| is_additive);
        let mut outline = ModelOutline::new(
            self.layers().iter().map(of_layer).chain(whole_module).collect(),
            self.layout().tensors().filter(|it| it.0.statistic).map(|(_, place)| place).collect(),
            widths.min().unwrap_or(0),
        );
        for (tensor, weights) in self.layout().tensors() {
            let mut named = TensorOutline::default();
            (named.names, named.shape) =
                (tensor.names().map(str::to_owned).collect(), tensor.shape.clone());
            (named.weights, named.is_transposed) = (weights, tensor.transposed);
            outline.tensors.push(named);
        }
        outline
    }

    /// The weights that can have a gradient on samples with only these features.
    pub fn touched_weights(&self, features: &[u32]) -> Keys {
        let keeps_zeros = |layer: &&Layer| {
            let primitive = &self.last_node(layer).primitive;
            layer.nodes.len() == 1
                && matches!(primitive, Primitive::Reshape | Primitive::Dropout(_))
        };
        let first = self.layers().iter().find(|layer| !keeps_zeros(layer));
        let Some((Some(Primitive::Dense { weight, .. }), output)) =
            first.map(|it| (self.plain(it), &it.output))
        else {
            return std::iter::once(0..self.len()).collect();
        };
        let row = |&feature: &u32| moved(0..output[0], weight.start + feature as usize * output[0]);
        features.iter().map(row).chain(std::iter::once(weight.end..self.len())).collect()
    }

    /// The weights of one of `parts` sub-models: those between its own share of each dense layer's
    /// inputs and its own share of that layer's units, or all of the last one's.
    pub fn column_weights(&self, part: usize, parts: usize) -> Keys {
        let share = |width: usize| width * part / parts..width * (part + 1) / parts;
        let mut places = Vec::new();
        for layer @ Layer { input, output, weights, .. } in self.layers() {
            let Some(Primitive::Dense { weight, bias, .. }) = self.plain(layer) else {
                continue;
            };
            let is_last = weights.end == self.len();
            let units = if is_last { 0..output[0] } else { share(output[0]) };
            places.extend(
                share(input[0]).map(|row| moved(units.clone(), weight.start + row * output[0])),
            );
            let bias = bias.as_ref().filter(|_| !is_last || part == 0);
            places.extend(bias.map(|bias| moved(units, bias.start)));
        }
        places.into_iter().collect()
    }
}

fn moved(range: Range<usize>, by: usize) -> Range<usize> {
    range.start + by..range.end + by
}
