//! Which running statistics the result of arithmetic carries: always a convex mean of its operands'.
//!
//! An update holds no change of statistics, but the values that training arrived at. Adding it to a
//! model moves the model's statistics towards those, and never beyond.

use smallvec::SmallVec;

/// How much a tensor's statistics count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Share {
    /// Of a model, how many it is the sum of. Of an update, how far it moves a model's statistics.
    pub weight: f32,
    /// Whether it is an update that moves them all the way, whatever its sign and size, as a
    /// gradient does. Its weight then counts only in a mean of updates.
    pub is_whole: bool,
    /// Of an update, the training steps behind the model that it started from.
    pub since_steps: u64,
}

impl Share {
    pub const MODEL: Self = Self { weight: 1.0, is_whole: false, since_steps: 0 };
    pub const WHOLE: Self = Self { is_whole: true, ..Self::MODEL };
}

/// An operand that carries statistics.
#[derive(Clone, Copy)]
pub(super) struct Term {
    /// Its share times its coefficient.
    pub share: Share,
    pub is_update: bool,
    pub age_steps: u64,
}

impl Term {
    /// What it counts for where only the terms of this sign do.
    fn weight_on(self, side: f32) -> f32 {
        let Share { weight, is_whole, .. } = self.share;
        if is_whole { weight.abs() } else { (side * weight).max(0.0) }
    }
}

type Weights = SmallVec<[f32; 4]>;

/// Each term's weight in the mean, and the result's share; `None` if it carries no statistics.
pub(super) fn mean_of(terms: &[Term], gives_update: bool) -> Option<(Weights, Share)> {
    let (mut weights, share) = if gives_update { of_update(terms) } else { of_model(terms) };
    drop_history(terms, &mut weights);
    let total: f32 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
    (total > 0.0 && total.is_finite()).then_some((weights, share))
}

/// An update that started where another had ended takes over that one's weight. So a velocity carries
/// the latest statistics, which alone fit the weights, while a mean of one round's updates has all.
fn drop_history(terms: &[Term], weights: &mut [f32]) {
    let counted =
        || terms.iter().zip(&*weights).filter(|(it, weight)| it.is_update && **weight > 0.0);
    let since = counted().map(|(term, _)| term.share.since_steps).max().unwrap_or(0);
    let is_past = |term: &Term| (1..=since).contains(&term.age_steps);
    let all: f32 = counted().map(|(_, weight)| weight).sum();
    let latest: f32 = counted().filter(|(term, _)| !is_past(term)).map(|(_, weight)| weight).sum();
    for (term, weight) in terms.iter().zip(weights).filter(|(it, _)| it.is_update && latest > 0.0) {
        *weight = if is_past(term) { 0.0 } else { *weight * (all / latest) };
    }
}

fn sign(number: f32) -> f32 {
    if number < 0.0 { -1.0 } else { 1.0 }
}

/// A difference of models carries the statistics of its more trained side, whichever that is.
fn of_update(terms: &[Term]) -> (Weights, Share) {
    let models = terms.iter().filter(|term| !term.is_update);
    let side = match models.max_by_key(|term| (term.age_steps, term.share.weight > 0.0)) {
        Some(newest) => sign(newest.share.weight),
        None => sign(terms.iter().map(|term| term.share.weight).sum()),
    };
    let weights: Weights = terms.iter().map(|term| term.weight_on(side)).collect();
    let is_whole = terms.iter().any(|term| term.share.is_whole);
    let weight = weights.iter().sum::<f32>() * if is_whole { 1.0 } else { side };
    let since = |(term, &counted): (&Term, &f32)| match term.is_update {
        true => term.share.since_steps,
        false => term.age_steps * u64::from(counted == 0.0),
    };
    let since_steps = terms.iter().zip(&weights).map(since).max().unwrap_or(0);
    (weights, Share { weight, is_whole, since_steps })
}

fn of_model(terms: &[Term]) -> (Weights, Share) {
    let of_kind = |is_update| terms.iter().filter(move |term| term.is_update == is_update);
    let multiple: f32 = of_kind(false).map(|term| term.share.weight).sum();
    let side = sign(multiple);
    let [models, updates]: [f32; 2] =
        [false, true].map(|is_update| of_kind(is_update).map(|term| term.weight_on(side)).sum());
    let is_whole = of_kind(true).any(|term| term.share.is_whole && term.share.weight != 0.0);
    let moved = match (models, updates) {
        (_, 0.0) => 0.0,
        _ if is_whole || models == 0.0 => 1.0,
        _ => (updates / multiple.abs()).min(1.0),
    };
    let weight = |term: &Term| match (term.weight_on(side), term.is_update) {
        (0.0, _) => 0.0,
        (own, true) => moved * own / updates,
        (own, false) => (1.0 - moved) * own / models,
    };
    let share = Share { weight: if multiple == 0.0 { 1.0 } else { multiple }, ..Share::MODEL };
    (terms.iter().map(weight).collect(), share)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn model(weight: f32, age_steps: u64) -> Term {
        Term { share: Share { weight, ..Share::MODEL }, is_update: false, age_steps }
    }

    fn update(weight: f32, is_whole: bool) -> Term {
        Term { share: Share { weight, is_whole, since_steps: 0 }, is_update: true, age_steps: 0 }
    }

    fn weights(terms: &[Term], gives_update: bool) -> Vec<f32> {
        mean_of(terms, gives_update).unwrap().0.to_vec()
    }

    #[test]
    fn models_count_by_their_positive_coefficients() {
        assert_eq!(weights(&[model(3.0, 0), model(1.0, 0)], false), [0.75, 0.25]);
        assert_eq!(weights(&[model(2.0, 0), model(-1.0, 9)], false), [1.0, 0.0]);
    }

    #[test]
    fn a_difference_carries_its_more_trained_side_with_that_sides_sign() {
        let (weights, share) = mean_of(&[model(1.0, 0), model(-1.0, 5)], true).unwrap();
        assert_eq!((&weights[..], share.weight), (&[0.0, 1.0][..], -1.0));
    }

    #[test]
    fn a_later_update_supersedes_one_that_it_builds_on_but_not_its_peers() {
        let from_to = |since_steps, age_steps| Term {
            share: Share { since_steps, ..Share::MODEL },
            is_update: true,
            age_steps,
        };
        let terms = [from_to(0, 10), from_to(10, 12), from_to(10, 20)];
        let (weights, share) = mean_of(&terms, true).unwrap();
        assert_eq!((&weights[..], share.weight), (&[0.0, 0.5, 0.5][..], 3.0));
    }

    #[test]
    fn an_update_moves_them_towards_its_own_and_never_away_or_beyond() {
        let moved = |weight, is_whole| weights(&[model(1.0, 0), update(weight, is_whole)], false);
        assert_eq!(moved(0.25, false), [0.75, 0.25]);
        assert_eq!(moved(10.0, false), [0.0, 1.0]);
        assert_eq!(moved(-0.5, false), [1.0, 0.0]);
        assert_eq!(moved(-0.01, true), [0.0, 1.0]);
    }
}
