//! The aggregation rules, as jobs on plain tensors.
//!
//! BALANCE's bound and mean were checked against `Balance` in the aggregators of NEBULA.

use jobs::{Op, Ranking, Weighing};
use keyed_random::Random;

use super::Facts;
use crate::{Aggregation, Rule, Scalar, Tensor};

/// Tensors to aggregate, and the centre that they are changes to.
#[derive(Clone)]
pub struct Points {
    pub centre: Tensor,
    pub others: Vec<Tensor>,
}

/// What a rule needs to know besides.
pub(super) struct Circumstances<'a> {
    /// The algorithm's weight of each, which add up to 1.
    pub weights: Vec<f32>,

    /// The last aggregate less its centre.
    pub last_change: Option<&'a Tensor>,
    pub model_norm: &'a dyn Fn() -> Scalar,
    /// How much of the run lies behind.
    pub progress: f64,
}

/// Some of the points' shares in a result: a tensor, and which point each of its elements after the first is of.
pub(super) type Shares = (Tensor, Vec<usize>);

impl Points {
    fn all(&self) -> Vec<&Tensor> {
        [&self.centre].into_iter().chain(&self.others).collect()
    }

    fn job(&self, op: Op, inputs: &[&Tensor], passes: usize, len: usize) -> Tensor {
        self.centre.job_log().make(
            op,
            inputs,
            (2 * passes * self.centre.elements()) as u64,
            Facts::plain(len),
        )
    }

    fn distances(&self, from: usize) -> Tensor {
        let pairs = from * (self.others.len() + 1);
        self.job(Op::Distances { from: from as u32 }, &self.all(), pairs, pairs)
    }

    fn pairs(&self) -> Tensor {
        self.distances(self.others.len() + 1)
    }

    fn weigh(&self, rule: Weighing, inputs: &[&Tensor]) -> Tensor {
        self.job(Op::Weigh(rule), inputs, 0, self.others.len() + 1)
    }

    fn weigh_from_centre(&self, rule: Weighing) -> Tensor {
        self.weigh(rule, &[&self.distances(1)])
    }

    fn with_shares(&self, op: Op, shares: &Tensor) -> Tensor {
        self.job(
            op,
            &[vec![shares], self.all()].concat(),
            self.others.len(),
            self.centre.elements(),
        )
    }

    pub fn mix(&self, shares: &Tensor) -> Tensor {
        self.with_shares(Op::Mix, shares)
    }

    /// The shares that pick the one that is furthest along the direction of most variance.
    pub fn outlier(&self) -> Tensor {
        self.weigh(Weighing::Outlier, &[&self.pairs()])
    }

    pub(super) fn median(&self) -> Tensor {
        self.with_shares(Op::Ranked(Ranking::MEDIAN), &self.weigh_from_centre(Weighing::Equal))
    }

    /// The result, and the points' shares in it if the rule has any.
    pub(super) fn aggregate(
        &self,
        rule: &Aggregation,
        mut around: Circumstances,
        mut random: impl FnMut() -> Random,
    ) -> (Tensor, Vec<Shares>) {
        let (mut points, mut buckets, mut rows) = (self.clone(), Vec::new(), Vec::new());
        if let Some(size) = rule.bucket_size {
            let mut order = Vec::from_iter(0..self.others.len());
            random().shuffle(&mut order);
            points.others.clear();
            for members in order.chunks(size as usize) {
                let bucket = Self {
                    centre: self.centre.clone(),
                    others: members.iter().map(|&it| self.others[it].clone()).collect(),
                };
                let shares = bucket.weigh_from_centre(Weighing::Equal);
                points.others.push(bucket.mix(&shares));
                buckets.push((shares, members.to_vec()));
            }
        }
        if rule.nearest_neighbour_mixing {
            let (pairs, byzantine) = (points.pairs(), rule.byzantine.unwrap_or(0));
            rows.extend(
                (0..=points.others.len() as u32)
                    .map(|point| points.weigh(Weighing::Nearest { point, byzantine }, &[&pairs])),
            );
            points.others = rows[1..].iter().map(|row| points.mix(row)).collect();
        }
        if !buckets.is_empty() || !rows.is_empty() {
            around.weights = vec![1.0 / points.others.len() as f32; points.others.len()];
        }
        let (result, shares) = points.apply(rule, &around);
        let Some(mut shares) = shares else { return (result, Vec::new()) };
        if let [centre, others @ ..] = &rows[..] {
            shares = Self { centre: centre.clone(), others: others.to_vec() }.mix(&shares);
        }
        let of_bucket =
            |(at, (own, members)): (usize, Shares)| (&own * &shares.element(at + 1), members);
        match buckets.is_empty() {
            true => (result, vec![(shares, (0..self.others.len()).collect())]),
            false => (result, buckets.into_iter().enumerate().map(of_bucket).collect()),
        }
    }

    /// It gives no shares for a user's function, nor for a rule that chooses anew in each coordinate.
    fn apply(&self, rule: &Aggregation, around: &Circumstances) -> (Tensor, Option<Tensor>) {
        let (count, byzantine) = (self.others.len() as u32, rule.byzantine.unwrap_or(0));
        let clipped = |weights: &[f32]| Weighing::Clipped {
            radius: rule.radius.unwrap_or_default() as f32,
            weights: weights.into(),
        };
        let krum = |kept| self.weigh(Weighing::Krum { byzantine, kept }, &[&self.pairs()]);
        let (op, shares) = match rule.kind {
            Rule::Mean => (Op::Mix, self.weigh_from_centre(Weighing::Equal)),
            Rule::Median => (Op::Ranked(Ranking::MEDIAN), self.weigh_from_centre(Weighing::Equal)),
            Rule::TrimmedMean => {
                (Op::Ranked(Ranking::Trimmed(byzantine)), self.weigh_from_centre(Weighing::Equal))
            }
            Rule::Krum => (Op::Mix, krum(1)),
            Rule::MultiKrum => {
                (Op::Mix, krum(rule.kept.unwrap_or(count.saturating_sub(byzantine))))
            }
            Rule::Bulyan => (
                Op::Ranked(Ranking::AroundMedian(2 * byzantine)),
                self.weigh(Weighing::Bulyan { byzantine }, &[&self.pairs()]),
            ),
            Rule::GeometricMedian => {
                let start = if rule.from_zero { self.centre.clone() } else { self.median() };
                return self.iterate(start, rule.iterations.unwrap_or(32), &Weighing::Inverse);
            }
            Rule::CenteredClipping => {
                let start =
                    around.last_change.map_or_else(|| self.centre.clone(), |it| &self.centre + it);
                return self.iterate(
                    start,
                    rule.iterations.unwrap_or(1),
                    &clipped(&vec![1.0 / count as f32; count as usize]),
                );
            }
            Rule::ClippedGossip => (Op::Mix, self.weigh_from_centre(clipped(&around.weights))),
            Rule::Balance => {
                let bound = (rule.gamma.unwrap_or(0.3)
                    * libm::exp(-rule.kappa.unwrap_or(1.0) * around.progress))
                    as f32;
                let near = Weighing::Near { bound, share: 1.0 - rule.alpha.unwrap_or(0.5) as f32 };
                (Op::Mix, self.weigh(near, &[&self.distances(1), &(around.model_norm)().0]))
            }
            Rule::Function => return (self.call(rule), None),
        };
        let is_by_coordinate = matches!(op, Op::Ranked(Ranking::Trimmed(_)));
        (self.with_shares(op, &shares), (!is_by_coordinate).then_some(shares))
    }

    fn iterate(&self, start: Tensor, iterations: u32, rule: &Weighing) -> (Tensor, Option<Tensor>) {
        let (mut points, mut last) = (Self { centre: start, ..self.clone() }, None);
        for _ in 0..iterations {
            points.centre = points.mix(last.insert(points.weigh_from_centre(rule.clone())));
        }
        (points.centre, last)
    }

    fn call(&self, rule: &Aggregation) -> Tensor {
        let (len, updates) = (
            self.centre.elements(),
            Vec::from_iter(self.others.iter().map(|it| it - &self.centre)),
        );
        let op = Op::Function {
            name: rule.function.as_deref().unwrap_or_default().into(),
            len: len as u32,
        };
        &self.centre + &self.job(op, &Vec::from_iter(&updates), updates.len(), len)
    }
}
