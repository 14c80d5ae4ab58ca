//! Scores the devices' models without touching the run.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::rc::Rc;

use device_api::DeviceId;
use device_api::engine::Catalog;
use foldhash::HashMap;
use jobs::{Op, ValueId};

use crate::{Evaluation, EvaluationPlan, Position, RunError, Spread};

/// One model's metrics on one set of samples, once the pool has delivered them.
pub(super) type Scores = Rc<OnceCell<Vec<f32>>>;

/// A scoring that the pool must do.
pub(super) struct Request {
    pub op: Op,
    pub model: ValueId,
    pub flops: u64,
    pub scores: Scores,
}

pub(super) struct Evaluator<'a> {
    pub evaluation_plan: &'a EvaluationPlan,
    /// The last that has finished.
    pub last: Option<Evaluation>,
    set_flops: Vec<u64>,
    /// The last evaluation's scores by model and set, so that an unchanged model is scored once.
    known: HashMap<(ValueId, usize), Scores>,
    unfinished: VecDeque<(Position, Vec<Scores>)>,
    last_begun: Option<Position>,
    finished: u32,
}

impl<'a> Evaluator<'a> {
    pub fn new(evaluation_plan: &'a EvaluationPlan, catalog: &dyn Catalog) -> Self {
        let flops = |set| catalog.forward_flops().saturating_mul(catalog.count(set) as u64);
        Self {
            evaluation_plan,
            last: None,
            set_flops: evaluation_plan.sample_sets.iter().map(flops).collect(),
            known: HashMap::default(),
            unfinished: VecDeque::new(),
            last_begun: None,
            finished: 0,
        }
    }

    /// Begins an evaluation of the models as they are now, unless this moment has one.
    pub fn begin(
        &mut self,
        position: Position,
        model_of: impl Fn(DeviceId) -> Option<ValueId>,
    ) -> Result<Vec<Request>, RunError> {
        let mut requests = Vec::new();
        if self.evaluation_plan.candidates.is_empty()
            || self.last_begun.replace(position) == Some(position)
        {
            return Ok(requests);
        }
        if self.begun() >= EvaluationPlan::EVALUATIONS_MAX {
            return Err(too_many_evaluations());
        }
        let earlier = std::mem::take(&mut self.known);
        let mut all_scores = Vec::with_capacity(self.evaluation_plan.candidates.len());
        for &(device, set) in &self.evaluation_plan.candidates {
            let Some(model) = model_of(self.evaluation_plan.server.unwrap_or(device)) else {
                return Ok(requests);
            };
            let scores = self.known.entry((model, set)).or_insert_with(|| {
                earlier.get(&(model, set)).cloned().unwrap_or_else(|| {
                    let samples = self.evaluation_plan.sample_sets[set].clone();
                    let op =
                        Op::Score { samples, metrics: self.evaluation_plan.metrics[..].into() };
                    let scores = Scores::default();
                    requests.push(Request {
                        op,
                        model,
                        flops: self.set_flops[set],
                        scores: Rc::clone(&scores),
                    });
                    scores
                })
            });
            all_scores.push(Rc::clone(scores));
        }
        self.unfinished.push_back((position, all_scores));
        Ok(requests)
    }

    /// Passes over an evaluation that a resumed run has already recorded.
    pub fn skip(&mut self, position: Position, has_model: impl Fn(DeviceId) -> bool) {
        let scored = self.evaluation_plan.scored_devices();
        let is_new = !scored.is_empty() && self.last_begun.replace(position) != Some(position);
        self.finished += u32::from(is_new && scored.into_iter().all(has_model));
    }

    pub fn begun(&self) -> u32 {
        self.finished + self.unfinished.len() as u32
    }

    pub fn unreported_scores(&self) -> usize {
        self.unfinished.len() * self.evaluation_plan.candidates.len()
    }

    /// The oldest unreported evaluation, if all its scores are in.
    pub fn next_finished(&mut self) -> Option<Evaluation> {
        // From the back, since scores tend to arrive in order.
        let is_complete = |all: &[Scores]| all.iter().rev().all(|scores| scores.get().is_some());
        let (position, all) = self.unfinished.pop_front_if(|(_, all)| is_complete(all))?;
        let mut scores: Vec<f32> =
            all.iter().filter_map(|scores| scores.get()).flatten().copied().collect();
        let metrics = self.evaluation_plan.metrics.clone();
        let column =
            |metric| scores.iter().skip(metric).step_by(metrics.len()).map(|&x| x.into()).collect();
        let spreads: Vec<_> = (0..metrics.len()).map(|metric| Spread::of(column(metric))).collect();
        if self.evaluation_plan.server.is_some() {
            scores = spreads.iter().map(|spread| spread.mean as f32).collect();
        }
        let devices = self.evaluation_plan.scored_devices();
        self.finished += 1;
        let number = self.finished - 1;
        self.last = Some(Evaluation { number, position, metrics, devices, scores, spreads });
        self.last.clone()
    }
}

pub(super) fn too_many_evaluations() -> RunError {
    let most = EvaluationPlan::EVALUATIONS_MAX;
    RunError::Limit(format!("evaluation: a run may have {most} evaluations; evaluate less often"))
}
