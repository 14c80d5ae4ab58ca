//! Batch, group and layer normalisation.

use diagnostic::diagnostic;

use super::{Resolved, Resolver, Value};
use crate::{Initialization, Normalization, Primitive, Statistics, Tensor};

impl Resolver {
    pub(super) fn batch_norm(&mut self, name: &str, x: &Value, momentum: f64) -> Resolved {
        let channels = &x.shape[..1];
        let norm = self.normalization(name, channels, |this| {
            let [mean, variance] = [("mean", 0.0), ("var", 1.0)].map(|(suffix, start)| {
                let tensor = Tensor::new(
                    format!("{name}.running_{suffix}"),
                    channels,
                    Initialization::Constant(start),
                );
                this.layout.push(Tensor { statistic: true, ..tensor })
            });
            Statistics::Batch { momentum: momentum as f32, mean, variance }
        });
        self.map(x, norm)
    }

    pub(super) fn group_norm(&mut self, name: &str, x: &Value, groups: usize) -> Resolved {
        let channels = x.shape[0];
        if !channels.is_multiple_of(groups) {
            return Err(diagnostic!(
                "{channels} channels do not split into {groups} equal groups";
                "make the channels a multiple of the groups"
            ));
        }
        let norm = self.normalization(name, &[channels], |_| Statistics::Groups(groups));
        self.map(x, norm)
    }

    pub(super) fn layer_norm(&mut self, name: &str, x: &Value) -> Resolved {
        let shape = if x.shape.len() == 2 { &x.shape[1..] } else { &x.shape };
        let norm = self.normalization(name, shape, |_| Statistics::Layer);
        self.map(x, norm)
    }

    pub(super) fn normalization(
        &mut self,
        name: &str,
        shape: &[usize],
        over: impl FnOnce(&mut Self) -> Statistics,
    ) -> Primitive {
        let weight = self.tensor(format!("{name}.weight"), shape, Initialization::Constant(1.0));
        let bias = self.tensor(format!("{name}.bias"), shape, Initialization::Constant(0.0));
        Primitive::Normalization(Normalization { over: over(self), weight, bias, epsilon: 1e-5 })
    }
}
