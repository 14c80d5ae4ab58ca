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

pub(super) struct Evaluator<'a> {
    pub plan: &'a EvaluationPlan,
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
    pub fn new(plan: &'a EvaluationPlan, catalog: &dyn Catalog) -> Self {
        let flops = |set| catalog.forward_flops().saturating_mul(catalog.count(set) as u64);
        Self {
            plan,
            last: None,
            set_flops: plan.sample_sets.iter().map(flops).collect(),
            known: HashMap::default(),
            unfinished: VecDeque::new(),
            last_begun: None,
            finished: 0,
        }
    }

    /// Begins an evaluation of the models as they are now, unless this moment has one. `score` is
    /// given each scoring that the pool must do: its result, job, model and operations.
    pub fn begin(
        &mut self,
        position: Position,
        model_of: impl Fn(DeviceId) -> Option<ValueId>,
        mut score: impl FnMut(Scores, Op, ValueId, u64),
    ) -> Result<(), RunError> {
        if self.plan.candidates.is_empty() || self.last_begun.replace(position) == Some(position) {
            return Ok(());
        }
        if self.begun() >= EvaluationPlan::EVALUATIONS_MAX {
            return Err(too_many_evaluations());
        }
        let earlier = std::mem::take(&mut self.known);
        let mut all_scores = Vec::with_capacity(self.plan.candidates.len());
        for &(device, set) in &self.plan.candidates {
            let Some(model) = model_of(self.plan.server.unwrap_or(device)) else {
                return Ok(());
            };
            let scores = self.known.entry((model, set)).or_insert_with(|| {
                earlier.get(&(model, set)).cloned().unwrap_or_else(|| {
                    let samples = self.plan.sample_sets[set].clone();
                    let op = Op::Score { samples, metrics: self.plan.metrics[..].into() };
                    let scores = Scores::default();
                    score(Rc::clone(&scores), op, model, self.set_flops[set]);
                    scores
                })
            });
            all_scores.push(Rc::clone(scores));
        }
        self.unfinished.push_back((position, all_scores));
        Ok(())
    }

    /// Passes over an evaluation that a resumed run has already recorded.
    pub fn skip(&mut self, position: Position, has_model: impl Fn(DeviceId) -> bool) {
        let scored = self.plan.scored_devices();
        let is_new = !scored.is_empty() && self.last_begun.replace(position) != Some(position);
        self.finished += u32::from(is_new && scored.into_iter().all(has_model));
    }

    pub fn begun(&self) -> u32 {
        self.finished + self.unfinished.len() as u32
    }

    pub fn unreported_scores(&self) -> usize {
        self.unfinished.len() * self.plan.candidates.len()
    }

    /// The oldest unreported evaluation, if all its scores are in.
    pub fn next_finished(&mut self) -> Option<Evaluation> {
        // From the back, since scores tend to arrive in order.
        let is_complete = |all: &[Scores]| all.iter().rev().all(|scores| scores.get().is_some());
        let (position, all) = self.unfinished.pop_front_if(|(_, all)| is_complete(all))?;
        let mut scores: Vec<f32> =
            all.iter().filter_map(|scores| scores.get()).flatten().copied().collect();
        let metrics = self.plan.metrics.clone();
        let column =
            |metric| scores.iter().skip(metric).step_by(metrics.len()).map(|&x| x.into()).collect();
        let spreads: Vec<_> = (0..metrics.len()).map(|metric| Spread::of(column(metric))).collect();
        if self.plan.server.is_some() {
            scores = spreads.iter().map(|spread| spread.mean as f32).collect();
        }
        let devices = self.plan.scored_devices();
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
