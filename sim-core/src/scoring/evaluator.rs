//! Asks a pool for the scores of an evaluation, and puts them together.

use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use device_api::DeviceId;
use device_api::engine::Catalog;
use foldhash::HashMap;
use jobs::{Observation, Op, Passage, SampleSet, Tuned, ValueId};

use super::{Evaluation, EvaluationPlan, ScoreColumn, SetKind};
use crate::{Position, RunError, StoredScores};

/// The outputs that a user's metric needs are computed in pieces of at most these sizes.
const PIECE_SAMPLES_MAX: usize = 256;
const PIECE_OUTPUTS_MAX: usize = 1 << 20;

/// One model's scores on one set of samples.
struct Scoring {
    set: usize,
    /// What each of the set's operations gives, until all have.
    pieces: RefCell<Vec<Option<Vec<f32>>>>,
    /// The built-in metrics, then the user's.
    scores: OnceCell<Vec<f32>>,
}

type Unfinished = (Position, Vec<Vec<Rc<Scoring>>>, Option<ScoreColumn>);

/// An operation whose result the evaluator needs.
pub struct Request {
    /// Where the result goes.
    pub slot: Slot,
    /// The operation.
    pub op: Op,
    /// Its one input.
    pub model: ValueId,
    /// Roughly how many floating-point operations it takes.
    pub flops: u64,
}

/// The place of a result, for [`Evaluator::accept`].
pub struct Slot(Rc<Scoring>, usize);

/// Has any number of evaluations under way, and finishes them in order.
pub struct Evaluator<'a> {
    /// What it goes by.
    pub plan: &'a EvaluationPlan,
    /// The last that has finished.
    pub last: Option<Evaluation>,
    /// A column that needs no arithmetic, for the next evaluation that begins.
    pub(crate) given: Option<ScoreColumn>,
    /// For each set: the built-in metrics, and then any pieces of the outputs, each with its flops.
    operations: Vec<Vec<(Op, u64)>>,
    /// The last evaluation's scores by model and set, so that an unchanged model is scored once.
    known: HashMap<(ValueId, usize), Rc<Scoring>>,
    /// For each view, for each candidate.
    unfinished: VecDeque<Unfinished>,
    last_begun: Option<Position>,
    finished: u32,
}

impl<'a> Evaluator<'a> {
    /// One that has begun nothing.
    pub fn new(plan: &'a EvaluationPlan, catalog: &dyn Catalog) -> Self {
        let flops = |samples: usize| catalog.forward_flops().saturating_mul(samples as u64);
        let layers = &catalog.outline().layers;
        let piece_len = (PIECE_OUTPUTS_MAX / catalog.outputs()).clamp(1, PIECE_SAMPLES_MAX);
        let operations = plan.sets.iter().map(|set| {
            let observe = |observation: Observation, samples: usize| match &set.tuning {
                None => (observation.into(), flops(samples)),
                Some(train) => {
                    let seen = train
                        .phases
                        .iter()
                        .map(|it| it.steps as usize * it.batch_size as usize)
                        .sum::<usize>();
                    (
                        Op::Tuned(Box::new(Tuned { train: train.clone(), observation })),
                        flops(samples + 3 * seen),
                    )
                }
            };
            let outputs = |samples: &SampleSet| {
                let (split, rows) = catalog.rows(samples);
                Vec::from_iter(rows.chunks(piece_len).map(|rows| {
                    let samples = Some(SampleSet::Rows(split, rows.into()));
                    observe(
                        Observation::Forward(Passage {
                            layers: 0..layers.len() as u32,
                            samples,
                            draw: None,
                        }),
                        rows.len(),
                    )
                }))
            };
            let score = vec![observe(
                Observation::Score(set.samples.clone(), plan.metrics[..].into()),
                catalog.count(&set.samples),
            )];
            match &set.kind {
                SetKind::Members(others) => [outputs(&set.samples), outputs(others)].concat(),
                SetKind::Plain if !plan.own_metrics.is_empty() => {
                    [score, outputs(&set.samples)].concat()
                }
                _ => score,
            }
        });
        let (last, known, unfinished, last_begun, finished) = Default::default();
        Self {
            plan,
            last,
            given: None,
            operations: operations.collect(),
            known,
            unfinished,
            last_begun,
            finished,
        }
    }

    /// Whether this moment is still to be evaluated. From then on it is not.
    pub fn takes(&mut self, position: Position, has_model: impl Fn(DeviceId) -> bool) -> bool {
        let mut scored = self.plan.views.iter().flat_map(|view| view.scored_devices());
        !self.plan.views.is_empty()
            && self.last_begun.replace(position) != Some(position)
            && scored.all(has_model)
    }

    /// Begins an evaluation of these models.
    pub fn begin(
        &mut self,
        position: Position,
        model_of: impl Fn(DeviceId) -> ValueId,
        mut request: impl FnMut(Request),
    ) -> Result<(), RunError> {
        if self.finished + self.unfinished.len() as u32 >= EvaluationPlan::EVALUATIONS_MAX {
            return Err(too_many_evaluations());
        }
        let earlier = std::mem::take(&mut self.known);
        let mut ask = |model: ValueId, set: usize| {
            let pieces = RefCell::new(vec![None; self.operations[set].len()]);
            let scoring = Rc::new(Scoring { set, pieces, scores: OnceCell::new() });
            for (piece, (op, flops)) in self.operations[set].iter().cloned().enumerate() {
                request(Request { slot: Slot(Rc::clone(&scoring), piece), op, model, flops });
            }
            scoring
        };
        let mut scoring = |key @ (model, set)| {
            let new = || earlier.get(&key).cloned().unwrap_or_else(|| ask(model, set));
            Rc::clone(self.known.entry(key).or_insert_with(new))
        };
        let views = self.plan.views.iter().map(|view| {
            let key =
                |&(device, set): &(DeviceId, usize)| (model_of(view.server.unwrap_or(device)), set);
            view.candidates.iter().map(key).map(&mut scoring).collect()
        });
        let views = views.collect();
        self.unfinished.push_back((position, views, self.given.take()));
        Ok(())
    }

    /// Takes the result of a request. With the last of a set's, the user's metrics are computed.
    pub fn accept(&self, Slot(scoring, piece): Slot, result: &[f32]) -> Result<(), RunError> {
        let mut pieces = scoring.pieces.borrow_mut();
        pieces[piece] = Some(result.to_vec());
        // From the back, since results tend to arrive in order.
        if pieces.iter().rev().any(Option::is_none) {
            return Ok(());
        }
        let mut pieces = std::mem::take(&mut *pieces).into_iter().flatten();
        let set = &self.plan.sets[scoring.set];
        if let (SetKind::Members(others), Some(audit)) = (&set.kind, &self.plan.audit) {
            let scores = audit([&set.samples, others], &Vec::from_iter(pieces.flatten()))?;
            scoring.scores.get_or_init(|| scores.into());
            return Ok(());
        }
        let mut scores = pieces.next().unwrap_or_default();
        let outputs = Vec::from_iter(pieces.flatten());
        for metric in self.plan.own_metrics.iter().filter(|_| set.kind == SetKind::Plain) {
            scores.push((metric.compute)(&set.samples, &outputs)?);
        }
        scoring.scores.get_or_init(|| scores);
        Ok(())
    }

    /// Passes over an evaluation that a resumed run has already recorded.
    pub(crate) fn skip(&mut self) {
        self.finished += 1;
    }

    /// Makes the next evaluation of the scores that another run had for the same models.
    pub(crate) fn inherit(
        &mut self,
        position: Position,
        read: impl FnOnce(u32) -> Result<StoredScores, RunError>,
    ) -> Result<Evaluation, RunError> {
        let (stored, plan) = (read(self.finished)?, self.plan);
        let given = self.given.take();
        Ok(self.finish(position, given, |view, candidate, (_, name)| {
            let device =
                plan.views[view].server.unwrap_or(plan.views[view].candidates[candidate].0);
            stored.get(name).and_then(|scores| scores.get(&device)).copied().unwrap_or(f32::NAN)
        }))
    }

    pub(crate) fn unreported_scores(&self) -> usize {
        self.unfinished.len() * self.plan.scorings()
    }

    /// The oldest unreported evaluation, if all its scores are in.
    pub fn next_finished(&mut self) -> Option<Evaluation> {
        let is_in = |scoring: &Rc<Scoring>| scoring.scores.get().is_some();
        let (position, all, given) =
            self.unfinished.pop_front_if(|(_, all, _)| all.iter().flatten().rev().all(is_in))?;
        Some(self.finish(position, given, |view, candidate, (metric, _)| {
            all[view][candidate].scores.get().expect("all are in")[metric]
        }))
    }

    fn finish(
        &mut self,
        position: Position,
        given: Option<ScoreColumn>,
        score: impl Fn(usize, usize, (usize, &str)) -> f32,
    ) -> Evaluation {
        self.finished += 1;
        let evaluation =
            self.last.insert(Evaluation::new(self.finished - 1, position, self.plan, score));
        evaluation.columns.extend(given);
        evaluation.clone()
    }
}

pub(crate) fn too_many_evaluations() -> RunError {
    let most = EvaluationPlan::EVALUATIONS_MAX;
    RunError::Limit(format!("evaluation: a run may have {most} evaluations; evaluate less often"))
}
