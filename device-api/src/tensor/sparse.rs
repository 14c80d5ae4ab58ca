//! Averaging with a model of which only some weights were sent: the others are the receiver's own.

use std::rc::Rc;

use super::facts::{Facts, Role};
use super::kinds::Terms;
use super::provenance::Provenance;
use crate::{Keys, Tensor};
use jobs::Op;

/// Tells the engine that the receiver of this model has filled in its own weights.
pub type OnFill = Rc<dyn Fn(&Tensor)>;

/// Which of a received model's weights a sparse scheme has carried.
#[derive(Clone)]
pub struct SparseMask {
    /// As long as the model, and zero at the weights that were left out.
    mask: Tensor,
    on_fill: Option<OnFill>,
}

impl SparseMask {
    /// `carried` is zero at the trained elements of `weights` that were left out.
    pub fn new(weights: &Tensor, carried: &Tensor, on_fill: Option<OnFill>) -> Self {
        let facts = Facts::plain(weights.elements());
        let mask = match weights.kinds() {
            Some(kinds) => weights.filled_like(1.0).put_flat(&kinds.layout.trained, carried, facts),
            None => carried.clone(),
        };
        Self { mask, on_fill }
    }

    pub(super) fn picked(&self, keys: &Keys) -> Self {
        Self { mask: self.mask.pick_flat(keys), on_fill: self.on_fill.clone() }
    }
}

impl Tensor {
    /// This received model with the weights of `own` wherever compression has left its own out. Any
    /// other tensor comes back as it is. A mean with a model of the device's own does this by itself.
    ///
    /// # Panics
    /// If the lengths differ.
    #[track_caller]
    pub fn filled_from(&self, own: &Self) -> Self {
        let Some(provenance) = self.provenance() else { return self.clone() };
        let Some(SparseMask { mask, on_fill }) = &provenance.sparse else { return self.clone() };
        Self::alike(&[self, own]);
        on_fill.iter().for_each(|on_fill| on_fill(self));
        let filled = self.job_log().make(Op::Overlay, &[own, self, mask], 0, self.facts());
        // It goes on from the device's own model, which gave most of it.
        let descent = filled.clone().descended_from(&[own]).provenance().unwrap_or_default();
        filled
            .with_provenance(Provenance {
                source: provenance.source,
                family: descent.family.clone(),
                ..Provenance::default()
            })
            .sent_by(self.sender())
    }
}

/// The terms with the device's own weights filled in, if they average its model with sparse ones, or
/// move it by its difference from one.
#[track_caller]
pub(crate) fn filled_for_mean(terms: &Terms) -> Option<Vec<(f32, Tensor)>> {
    let is_sparse = |tensor: &Tensor| tensor.provenance().is_some_and(|it| it.sparse.is_some());
    if !terms.iter().any(|(_, tensor)| is_sparse(tensor)) {
        return None;
    }
    let models = || terms.iter().filter(|(_, tensor)| tensor.role().may_hold_weights());
    let is_mean = (models().map(|(weight, _)| weight).sum::<f32>() - 1.0).abs() < Role::MARGIN;
    let scaling = |tensor: &Tensor| tensor.provenance().and_then(|it| it.scaling.clone());
    let unscaled = |tensor: &Tensor| scaling(tensor).map_or_else(|| tensor.clone(), |it| it.0);
    let multiple = |tensor: &Tensor| match unscaled(tensor).role() {
        Role::Weights(multiple) if multiple > 0.0 => Some(multiple),
        Role::Unknown if is_mean => Some(1.0),
        _ => None,
    };
    if !models().all(|&(weight, tensor)| weight >= 0.0 && multiple(tensor).is_some()) {
        return None;
    }
    let &(_, own) = models().find(|(_, tensor)| !tensor.is_received())?;
    // What a term would be if it had been made from the device's own model.
    let own_like = |tensor: &Tensor| {
        let Some((its, owns)) = multiple(tensor).zip(multiple(own)) else {
            return tensor.filled_like(0.0);
        };
        let is_alike = (its / owns - 1.0).abs() < Role::MARGIN;
        let like = if is_alike { unscaled(own) } else { &unscaled(own) * (its / owns) };
        scaling(tensor).into_iter().fold(like, |like, (_, rule, factor)| like.scaled(rule, &factor))
    };
    let fill = |it: &Tensor| if is_sparse(it) { it.filled_from(&own_like(it)) } else { it.clone() };
    Some(terms.iter().map(|&(weight, tensor)| (weight, fill(tensor))).collect())
}
