//! Scores models, during a run or after it, without touching it.

mod evaluation;
mod evaluator;
mod plan;

pub use evaluation::{Evaluation, ScoreColumn, Spread};
pub(crate) use evaluator::too_many_evaluations;
pub use evaluator::{Evaluator, Request, Slot};
pub use plan::{Cadence, EvaluationPlan, OwnMetric, ScoredSet, SetKind, View};
