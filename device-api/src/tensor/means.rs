//! Weighted sums and means.

use std::cell::RefCell;
use std::rc::Rc;

use smallvec::SmallVec;

use super::age::Age;
use super::facts::{Facts, Role};
use super::kinds::Terms;
use super::sparse::filled_for_mean;
use super::{Scalar, Tensor};
use crate::engine::Aggregator;
use jobs::{Binary, Op};

/// A weight in [`Tensor::weighted_mean`]: an `f64`, or a [`Scalar`] that is yet to be computed.
pub trait Weight: Sized {
    #[doc(hidden)]
    #[track_caller]
    fn mean(terms: &[(Self, &Tensor)]) -> Tensor;
}

impl Weight for f64 {
    fn mean(terms: &[(Self, &Tensor)]) -> Tensor {
        let total: f64 = terms.iter().map(|(weight, _)| weight).sum();
        assert!(total > 0.0, "a mean needs at least one tensor with a positive weight");
        let terms: SmallVec<[_; 4]> =
            terms.iter().map(|&(weight, tensor)| ((weight / total) as f32, tensor)).collect();
        match aggregator_of(&terms) {
            Some(aggregator) => aggregator.borrow_mut().mean(&terms),
            None => Tensor::combine(terms),
        }
    }
}

/// What takes over a mean that has a received tensor in it, in a run that marks those.
fn aggregator_of(terms: &Terms) -> Option<Rc<RefCell<Aggregator>>> {
    terms.iter().find(|it| it.1.sender().is_some())?.1.job_log().aggregator()
}

/// Of Σ coefficient × term.
#[track_caller]
pub(crate) fn facts_of_sum(terms: &Terms) -> Facts {
    let tensors: SmallVec<[&Tensor; 4]> = terms.iter().map(|it| it.1).collect();
    let role = Role::of_sum(terms.iter().map(|(weight, tensor)| (*weight, tensor.role())));
    let facts = Facts { role, ..Tensor::alike(&tensors) };
    Facts { age: age_of(terms), ..facts }
}

impl Weight for Scalar {
    fn mean(terms: &[(Self, &Tensor)]) -> Tensor {
        Tensor::weighted_mean(terms.iter().map(|(weight, tensor)| (weight, *tensor)))
    }
}

impl Weight for &Scalar {
    fn mean(terms: &[(Self, &Tensor)]) -> Tensor {
        // All that is known without computing holds for any weights, so equal ones stand in.
        let equal = 1.0 / terms.len() as f32;
        let given: Vec<_> = terms.iter().map(|&(_, tensor)| (equal, tensor)).collect();
        if let Some(aggregator) = aggregator_of(&given).filter(|it| !it.borrow().is_plain()) {
            return aggregator.borrow_mut().mean(&given);
        }
        let filled = filled_for_mean(&given);
        let given = filled.as_ref().map_or(given, |filled| by_reference(filled).to_vec());
        let tensors: Vec<&Tensor> = given.iter().map(|&(_, tensor)| tensor).collect();
        let facts = Tensor::alike(&tensors);
        let facts = Facts { age: age_of(&given), ..facts };
        let weights: Vec<Tensor> = terms.iter().map(|(weight, _)| weight.0.clone()).collect();
        let mean =
            Tensor::by_kind(&given, facts, true, |parts, facts| lazy_mean(&weights, parts, facts));
        let carries = |it: &&Tensor| it.kinds().is_some_and(|kinds| kinds.statistics.is_some());
        let kinds = mean.kinds().filter(|kinds| !kinds.layout.statistics.is_empty());
        let Some(kinds) = kinds.filter(|_| tensors.iter().all(carries)) else { return mean };
        let keys = &kinds.layout.statistics;
        let picks: Vec<Tensor> = tensors.iter().map(|tensor| tensor.pick_flat(keys)).collect();
        let magnitudes: Vec<Tensor> = weights.iter().map(Tensor::abs).collect();
        let statistics = lazy_mean(&magnitudes, &Vec::from_iter(&picks), Facts::plain(keys.len()));
        mean.put_flat(keys, &statistics, mean.facts()).descended_from(&[&mean])
    }
}

fn lazy_mean(weights: &[Tensor], tensors: &[&Tensor], facts: Facts) -> Tensor {
    let total = Tensor::combine(weights.iter().map(|weight| (1.0, weight)));
    let (job_log, len) = (total.job_log(), facts.len as usize);
    let scaled = |(weight, tensor): (&Tensor, &&Tensor)| {
        let inputs = [*tensor, &(weight / &total)];
        job_log.make(Op::Zip(Binary::Times), &inputs, len as u64, Facts::plain(len))
    };
    let parts: Vec<Tensor> = weights.iter().zip(tensors).map(scaled).collect();
    let op = Op::Combine(parts.iter().map(|_| 1.0).collect());
    job_log.make(op, &Vec::from_iter(&parts), (len * parts.len()) as u64, facts)
}

fn age_of(terms: &Terms) -> Age {
    let ages = terms.iter().map(|(weight, tensor)| (*weight, tensor.role(), tensor.age()));
    Age::of_sum(ages, terms[0].1.job_log().mean_share())
}

pub(crate) fn by_reference(terms: &[(f32, Tensor)]) -> SmallVec<[(f32, &Tensor); 4]> {
    terms.iter().map(|(weight, tensor)| (*weight, tensor)).collect()
}

impl Tensor {
    /// Σ weight × tensor, summed in the order given.
    ///
    /// # Panics
    /// If there are no terms, or their lengths differ.
    #[track_caller]
    pub fn combine<'a>(terms: impl IntoIterator<Item = (f32, &'a Self)>) -> Self {
        let terms: SmallVec<[(f32, &Self); 4]> = terms.into_iter().collect();
        match (filled_for_mean(&terms), &terms[..]) {
            (Some(filled), _) => Self::sum_of(&by_reference(&filled)),
            (None, [(_, only)]) => Self::sum_of(&terms).part_of(only, None),
            (None, &[(_, one), (_, other)]) => Self::sum_of(&terms).sum_of_pair([one, other]),
            (None, _) => Self::sum_of(&terms),
        }
    }

    /// The plain mean. If any of the tensors came in a message, the scenario's `aggregation` stands in for it.
    ///
    /// # Panics
    /// If there are no tensors, or their lengths differ.
    #[track_caller]
    pub fn mean<'a>(tensors: impl IntoIterator<Item = &'a Self>) -> Self {
        Self::weighted_mean(tensors.into_iter().map(|tensor| (1.0, tensor)))
    }

    /// Σ weight × tensor / Σ weight. The weights are numbers, or [`Scalar`]s such as losses, which
    /// are not waited for. The scenario's `aggregation` stands in for it as for [`Tensor::mean`].
    ///
    /// # Panics
    /// If there are no tensors, the lengths differ, or numbers do not add up to a positive one.
    #[track_caller]
    pub fn weighted_mean<'a, W: Weight>(terms: impl IntoIterator<Item = (W, &'a Self)>) -> Self {
        W::mean(&terms.into_iter().collect::<SmallVec<[_; 4]>>())
    }

    #[track_caller]
    fn sum_of(terms: &Terms) -> Self {
        let (weights, tensors): (SmallVec<_>, SmallVec<[&Self; 4]>) = terms.iter().copied().unzip();
        let facts = facts_of_sum(terms);
        let sum =
            |parts: &[&Self], facts| Self::element_wise_job(Op::Combine(weights), parts, facts);
        match Self::kinds_of_flat_sum(terms, &facts) {
            Some(kinds) => {
                sum(&tensors, Facts { kinds: Some(kinds), ..facts }).descended_from(&tensors)
            }
            None => Self::by_kind(terms, facts, true, sum),
        }
    }
}
