//! Attention and a transformer's block, composed of products and a softmax.

use diagnostic::diagnostic;

use super::sequences::steps_and_features;
use super::{Resolved, Resolver, Value, part_of};
use crate::{AttentionSpec, Initialization, Primitive, Statistics, TransformerSpec};

impl Resolver {
    /// `torch.nn.MultiheadAttention` of a sequence with itself.
    pub(super) fn attention(&mut self, name: &str, x: &Value, spec: &AttentionSpec) -> Resolved {
        let projections = self.projections(name, steps_and_features(x)?[1]);
        self.attend(x, projections, spec)
    }

    /// `torch.nn.TransformerEncoderLayer`, with its tensors in that order.
    pub(super) fn transformer(
        &mut self,
        name: &str,
        x: &Value,
        spec: &TransformerSpec,
    ) -> Resolved {
        let features = steps_and_features(x)?[1];
        let units = spec.hidden.map_or(4 * features, |units| units as usize);
        let projections = self.projections(&format!("{name}.self_attn"), features);
        let widen = self.linear(&format!("{name}.linear1"), [units, features], None);
        let narrow = self.linear(&format!("{name}.linear2"), [features, units], None);
        let [first_norm, second_norm] = ["norm1", "norm2"].map(|norm| {
            self.normalization(&format!("{name}.{norm}"), &[features], |_| Statistics::Layer)
        });

        let &TransformerSpec { heads, causal, dropout, activation, .. } = spec;
        let x = self.half_block(x, first_norm, spec, |this, x| {
            this.attend(x, projections, &AttentionSpec { heads, causal, dropout })
        })?;
        self.half_block(&x, second_norm, spec, |this, x| {
            let hidden = this.dense(x, units, widen)?;
            let hidden = this.activation(&hidden, activation)?;
            let hidden = this.any_dropout(&hidden, dropout)?;
            this.dense(&hidden, features, narrow)
        })
    }

    fn half_block(
        &mut self,
        x: &Value,
        norm: Primitive,
        spec: &TransformerSpec,
        body: impl FnOnce(&mut Self, &Value) -> Resolved,
    ) -> Resolved {
        let input = if spec.norm_first { self.map(x, norm.clone())? } else { x.clone() };
        let change = body(self, &input)?;
        let change = self.any_dropout(&change, spec.dropout)?;
        let sum = self.add(x, &change)?;
        if spec.norm_first { Ok(sum) } else { self.map(&sum, norm) }
    }

    /// The dense layers that make the queries, the keys, the values and the output.
    fn projections(&mut self, name: &str, features: usize) -> [Primitive; 4] {
        let (glorot, zeros) =
            ((1.5 / features as f64).sqrt() as f32, Initialization::Constant(0.0));
        let weights = self.tensor(
            format!("{name}.in_proj_weight"),
            &[3 * features, features],
            Initialization::Uniform(glorot),
        );
        let biases = self.tensor(format!("{name}.in_proj_bias"), &[3 * features], zeros);
        let [queries, keys, values] = [0, 1, 2].map(|part| {
            let (weight, bias) = (part_of(&weights, part, 3), Some(part_of(&biases, part, 3)));
            Primitive::Dense { weight, bias, is_transposed: false }
        });
        [
            queries,
            keys,
            values,
            self.linear(&format!("{name}.out_proj"), [features; 2], Some(zeros)),
        ]
    }

    fn attend(
        &mut self,
        x: &Value,
        [queries, keys, values, output]: [Primitive; 4],
        spec: &AttentionSpec,
    ) -> Resolved {
        let ([steps, features], heads) = (steps_and_features(x)?, spec.heads as usize);
        if !features.is_multiple_of(heads) {
            return Err(diagnostic!(
                "{features} features do not split among {heads} heads";
                "make the features a multiple of the `heads`"
            ));
        }
        let width = features / heads;
        let by_head = |this: &mut Self, projection| {
            let all = this.dense(x, features, projection)?;
            let split = this.reshape(&all, &[steps, heads, width])?;
            this.transpose(&split, 0)
        };
        let (queries, keys) = (by_head(self, queries)?, self.dense(x, features, keys)?);
        let keys = self.transpose(&keys, 0)?;
        let keys = self.reshape(&keys, &[heads, width, steps])?;

        let scores = self.product(&queries, &keys)?;
        let scale = (width as f64).sqrt().recip() as f32;
        let shares =
            self.map(&scores, Primitive::Softmax { scale, is_causal: spec.causal, is_log: false })?;
        let (shares, values) = (self.any_dropout(&shares, spec.dropout)?, by_head(self, values)?);
        let mixed = self.product(&shares, &values)?;
        let mixed = self.transpose(&mixed, 0)?;
        let mixed = self.reshape(&mixed, &x.shape)?;
        self.dense(&mixed, features, output)
    }

    pub(super) fn product(&mut self, left: &Value, right: &Value) -> Resolved {
        let shape = [left.shape[0], left.shape[1], right.shape[2]];
        self.count_product(&[shape[0], shape[1], shape[2], left.shape[2]]);
        self.node(Primitive::Product, &[left, right], &shape)
    }

    fn any_dropout(&mut self, x: &Value, probability: f64) -> Resolved {
        if probability == 0.0 { Ok(x.clone()) } else { self.dropout(x, probability) }
    }
}
