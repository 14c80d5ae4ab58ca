//! Dense layers, their tied weights and their low-rank adapters.

use std::ops::Range;

use diagnostic::{Diagnostic, diagnostic};

use super::{Resolved, Resolver, Value, with_size};
use crate::{DenseSpec, Initialization, LoraSpec, Map, Primitive, Tensor, elements};

impl Resolver {
    pub(super) fn dense_layer(&mut self, name: &str, x: &Value, spec: &DenseSpec) -> Resolved {
        let ([features] | [_, features]) = x.shape[..] else {
            return Err(diagnostic!(
                "it needs a flat input or [steps, features], but gets {:?}", x.shape;
                "put {{\"kind\": \"flatten\"}} before it"
            ));
        };
        let units = spec.units.map_or(self.outputs.width, |units| units as usize);
        let (start, first_weight) = (Initialization::for_fan_in(features), self.layout.len());
        let (weight, is_transposed) = match &spec.tied_to {
            Some(owner) => self.tied(format!("{name}.weight"), owner, [units, features])?,
            None => (self.matrix(format!("{name}.weight"), [units, features], start), true),
        };
        let bias = spec.bias.then(|| self.tensor(format!("{name}.bias"), &[units], start));
        let output = self.dense(x, units, Primitive::Dense { weight, bias, is_transposed })?;
        let Some(LoraSpec { rank, alpha }) = spec.lora else { return Ok(output) };

        self.layout.freeze_from(first_weight);
        let (mut change, rank) = (x.clone(), rank as usize);
        let zeros = Initialization::Constant(0.0);
        for (suffix, shape, start) in [("a", [rank, features], start), ("b", [units, rank], zeros)]
        {
            let weight = self.matrix(format!("{name}.lora_{suffix}"), shape, start);
            change = self.dense(
                &change,
                shape[0],
                Primitive::Dense { weight, bias: None, is_transposed: true },
            )?;
        }
        let scale = alpha.map_or(1.0, |alpha| alpha / rank as f64) as f32;
        let change = self.map(&change, Primitive::Map(Map::Affine { scale, shift: 0.0 }))?;
        self.add(&output, &change)
    }

    /// A dense layer with a bias, which starts as PyTorch's does unless the bias is given a start.
    pub(super) fn linear(
        &mut self,
        name: &str,
        shape: [usize; 2],
        bias: Option<Initialization>,
    ) -> Primitive {
        let start = Initialization::for_fan_in(shape[1]);
        let weight = self.matrix(format!("{name}.weight"), shape, start);
        let bias = Some(self.tensor(format!("{name}.bias"), &shape[..1], bias.unwrap_or(start)));
        Primitive::Dense { weight, bias, is_transposed: true }
    }

    pub(super) fn dense(&mut self, x: &Value, units: usize, dense: Primitive) -> Resolved {
        self.count_product(&[units, elements(&x.shape)]);
        self.node(dense, &[x], &with_size(&x.shape, x.shape.len() - 1, units))
    }

    fn matrix(&mut self, name: String, shape: [usize; 2], start: Initialization) -> Range<usize> {
        self.layout.push(Tensor { transposed: true, ..Tensor::new(name, &shape, start) })
    }

    /// The place of an earlier layer's weight, which now has this name too, and whether it is transposed.
    fn tied(
        &mut self,
        name: String,
        owner: &str,
        shape: [usize; 2],
    ) -> Result<(Range<usize>, bool), Diagnostic> {
        match self.layout.tie(name, &format!("{owner}.weight")) {
            Some((tensor, place)) if tensor.shape == shape => Ok((place, tensor.transposed)),
            Some((tensor, _)) => Err(diagnostic!(
                "it needs a weight of {shape:?}, and that of `{owner}` is {:?}", tensor.shape;
                "give it as many `units` and inputs"
            )),
            None => Err(diagnostic!(
                "no earlier layer with a weight is called `{owner}`";
                "give `tied_to` the position of an embedding or a dense layer, as in \"0\""
            )),
        }
    }
}
