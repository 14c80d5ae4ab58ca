//! The trait behind which jobs are computed.

use smallvec::SmallVec;

use crate::{JobId, Op, Value};

/// The inputs or outputs of one job.
pub type Values = SmallVec<[Value; 2]>;

/// A job whose inputs are ready.
#[derive(Clone, Debug)]
pub struct Task {
    /// The job, or `None` for an evaluation, which is no part of the lineage.
    pub job: Option<JobId>,
    /// What to compute.
    pub op: Op,
    /// What to compute on. Every backend accepts [`Value::Host`].
    pub inputs: Values,
}

/// Why a job could not be computed, with the remedy where there is one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct JobError(pub String);

/// How a backend that gains from seeing many jobs at once wants them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Batching {
    /// How many calls of [`Backend::run_batch`] should be under way at once: one for each GPU.
    pub lanes: usize,
    /// The most tasks in one call.
    pub tasks_max: usize,
}

/// Computes the jobs of one run: one model, one data set, one seed.
///
/// A task's outputs depend on that task alone, never on the thread, the order or the batch.
pub trait Backend: Send + Sync {
    /// The name that `--backend` takes.
    fn name(&self) -> &'static str;

    /// What does the arithmetic, for a person: an instruction set or an adapter.
    fn hardware(&self) -> String;

    /// Computes one task.
    fn run(&self, task: Task) -> Result<Values, JobError>;

    /// The earliest job so far that made a NaN or an infinity. Only those count that
    /// [can diverge](crate::Description::can_diverge).
    fn first_non_finite(&self) -> Result<Option<JobId>, JobError>;

    /// `Some` if ready tasks should come through [`Backend::run_batch`].
    fn batching(&self) -> Option<Batching> {
        None
    }

    /// Computes independent tasks of any kinds, and returns their outputs in the same order.
    fn run_batch(&self, _lane: usize, tasks: Vec<Task>) -> Result<Vec<Values>, JobError> {
        tasks.into_iter().map(|task| self.run(task)).collect()
    }

    /// Totals so far that explain the backend's speed, such as `dispatches`.
    fn counters(&self) -> Vec<(&'static str, u64)> {
        Vec::new()
    }
}
