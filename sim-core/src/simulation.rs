//! What goes into a run, and what comes out.

use std::sync::Arc;

use device_api::engine::Catalog;
use device_api::{Plan, TrainOptions, Training, Warning};
use jobs::JobError;

use crate::{
    Contacts, Evaluation, EvaluationPlan, Fleet, NetworkSettings, Pool, Position, Recorder,
    Resumption, RunReport, Stepwise, Stop, StoppedBy,
};

/// Everything that decides a run's result, and how it is observed.
pub struct Simulation<'a> {
    /// The seed of the devices' random draws.
    pub seed: u64,
    /// Who can reach whom, and when.
    pub contacts: &'a Contacts,
    /// What the devices are and do.
    pub fleet: &'a Fleet,
    /// What the algorithm asked for.
    pub plan: Plan,
    /// The devices' starting weights.
    pub start: Start,
    /// How the shared start is trained.
    pub training: Training,
    /// Their model and data.
    pub catalog: Box<dyn Catalog>,
    /// How fast messages travel.
    pub network: NetworkSettings,
    /// What ends the run before its algorithm does.
    pub stop: Stop,
    /// When and how they are scored.
    pub evaluation_plan: &'a EvaluationPlan,
    /// The most training steps between checkpoints, which are otherwise spaced by their cost.
    pub checkpoint_every_steps: Option<u64>,
    /// The checkpoint to go on from, if any.
    pub resumption: Option<Resumption>,
    /// Whether jobs are only charged for: the pool gets none, and nothing is scored or kept.
    pub is_dry: bool,
    /// Whether each call of a hook is told as a [transcript](crate::Telemetry::Transcript).
    pub is_transcribed: bool,
}

impl Simulation<'_> {
    /// Runs until nothing is left to happen.
    pub fn run(
        self,
        pool: &mut dyn Pool,
        recorder: &mut dyn Recorder,
    ) -> Result<Outcome, RunError> {
        Stepwise::start(self, pool, recorder)?.finish()
    }
}

/// Where the devices' first model comes from.
#[derive(Clone, Debug, Default)]
pub struct Start {
    /// Each device draws its own weights, and the other fields do not apply.
    pub independent: bool,
    /// These weights in place of drawn ones.
    pub weights: Option<Arc<[f32]>>,
    /// Training on the samples that the partition set aside, before time zero.
    pub pretrain: Option<TrainOptions>,
}

/// A finished run.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// A hash of the run's events and of the bits of every device's final model, in hexadecimal.
    /// A dry run's holds no model.
    pub digest: String,
    /// The end.
    pub position: Position,
    /// What ended it, unless it ran until nothing was left to happen.
    pub stopped_by: Option<StoppedBy>,
    /// The evaluation at the end; `None` if there was nobody to score, or a resumed run was past it.
    pub evaluation: Option<Evaluation>,
    /// Where its time, bytes and energy went.
    pub report: RunReport,
    /// Why its result should be doubted: at most one of each kind.
    pub warnings: Vec<Warning>,
    /// What held it up on this machine.
    pub pacing: Pacing,
}

/// What an event loop waited for in wall time, and how much a pool could do at once.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Pacing {
    /// For numbers that devices or `stop.score` read.
    pub waiting_on_reads_seconds: f64,
    /// For the pool to catch up.
    pub waiting_on_pool_seconds: f64,
    /// The arithmetic of all devices' jobs over that of the longest chain in which each waits for
    /// the last. No number of threads speeds them up by more.
    pub parallelism: f64,
}

/// Wall time is no part of a result.
impl PartialEq for Pacing {
    fn eq(&self, other: &Self) -> bool {
        self.parallelism == other.parallelism
    }
}

/// Why a run stopped short.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RunError {
    /// A hook panicked or broke a rule of the simulated world.
    #[error("{place}: {problem}")]
    Device {
        /// The device, the encounter and the time.
        place: String,
        /// What went wrong.
        problem: String,
    },
    /// A device, in the hook at this place, has read a value in a dry run.
    #[error(
        "{0}: the algorithm reads a computed value here and may branch on it, and a dry run \
         computes none; run it without --dry-run"
    )]
    ReadInDryRun(String),
    /// The run outgrew a stated limit.
    #[error("{0}")]
    Limit(String),
    /// A job could not be computed.
    #[error(transparent)]
    Job(#[from] JobError),
    /// The records could not be written or read.
    #[error("{0}")]
    Store(String),
    /// No worker was left for too long.
    #[error("{0}")]
    NoWorkers(String),
    /// A resumed run did not do again what it had done.
    #[error("{0}")]
    ReplayDiffers(String),
    /// The user asked to stop.
    #[error("interrupted")]
    Interrupted,
}
