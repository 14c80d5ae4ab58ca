//! Averaging with a model of which only some weights were sent: the others are the receiver's own.

use super::codec::Codec;
use super::memory::{Pair, Series};
use super::trail::Trail;
use crate::tensor::facts::Role;
use crate::tensor::kinds::Terms;
use crate::{Keys, Tensor};
use jobs::Op;

/// Which of a received model's weights a sparse code has carried.
#[derive(Clone)]
pub(super) struct Sent {
    /// As long as the model, and zero at the weights that were left out.
    pub mask: Tensor,
    /// `Some` if the code needs no reference for a receiver that fills in its own weights.
    pub spare: Option<Spare>,
}

/// References that can go once the receiver has shown that it averages.
#[derive(Clone)]
pub(super) struct Spare {
    pub codec: Codec,
    pub pair: Pair,
    pub series: Series,
    /// Where the sender keeps one for all such receivers, if its code picks what has changed most.
    pub ranking: Option<Pair>,
}

impl Sent {
    pub fn picked(&self, keys: &Keys) -> Self {
        Self { mask: self.mask.pick_flat(keys), spare: self.spare.clone() }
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
        let Some(trail) = self.trail() else { return self.clone() };
        let Some(Sent { mask, spare }) = &trail.sent else { return self.clone() };
        Self::alike(&[self, own]);
        if let Some(Spare { codec, pair, series, ranking }) = spare {
            let mut memory = codec.memory.borrow_mut();
            if let Some((newest, sender)) = memory.take_reference(*pair, *series).zip(*ranking)
                && memory.reference(sender, *series, self).is_none()
            {
                memory.keep_reference(sender, *series, newest);
            }
        }
        let filled = self.ledger().make(Op::Overlay, &[own, self, mask], 0, self.facts());
        // It goes on from the device's own model, which gave most of it.
        let descent = filled.clone().descended_from(&[own]).trail().unwrap_or_default();
        filled.with_trail(Trail {
            origin: trail.origin,
            line: descent.line.clone(),
            ..Trail::default()
        })
    }
}

/// The terms with the device's own weights filled in, if they average its model with sparse ones, or
/// move it by its difference from one.
#[track_caller]
pub(crate) fn filled_for_mean(terms: &Terms) -> Option<Vec<(f32, Tensor)>> {
    let is_sparse = |tensor: &Tensor| tensor.trail().is_some_and(|trail| trail.sent.is_some());
    if !terms.iter().any(|(_, tensor)| is_sparse(tensor)) {
        return None;
    }
    let models = || terms.iter().filter(|(_, tensor)| tensor.role().may_hold_weights());
    let is_mean = (models().map(|(weight, _)| weight).sum::<f32>() - 1.0).abs() < Role::MARGIN;
    let scaling = |tensor: &Tensor| tensor.trail().and_then(|trail| trail.scaling.clone());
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
