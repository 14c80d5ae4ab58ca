//! Who has computed how much of a run.

use device_api::DeviceId;
use jobs::Op;
use serde::Serialize;

/// What a pool's workers have done since it started.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Load {
    /// Every worker so far, in the order of joining. This machine's threads are one, named `local`.
    pub workers: Vec<WorkerLoad>,
    /// The devices that another worker has trained since the last report, with its position.
    pub served: Vec<(DeviceId, usize)>,
    /// What their threads' time went into.
    pub effort: Effort,
    /// The size of the values that they have passed straight to each other.
    pub bytes_between_workers: u64,
}

/// What a pool's time went into, added up over its threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Effort {
    /// Devices' jobs that take samples through a model.
    pub training_seconds: f64,
    /// Devices' other jobs, such as means.
    pub other_jobs_seconds: f64,
    /// The run's evaluations.
    pub evaluation_seconds: f64,
    /// Moving values to the disk and back, to keep to the memory budget.
    pub spilling_seconds: f64,
    /// What went to the disk.
    pub bytes_spilled: u64,
}

/// One of the kinds of task in an [`Effort`].
#[derive(Clone, Copy, Debug)]
pub enum Activity {
    /// See [`Effort::training_seconds`].
    Training,
    /// See [`Effort::other_jobs_seconds`].
    OtherJob,
    /// See [`Effort::evaluation_seconds`].
    Evaluation,
}

impl Activity {
    /// Of a device's job, or else of an observation.
    pub fn of(op: &Op, is_job: bool) -> Self {
        match (is_job, op.describe().runs_model) {
            (true, true) => Self::Training,
            (true, false) => Self::OtherJob,
            (false, _) => Self::Evaluation,
        }
    }
}

impl Effort {
    /// Adds a task's time.
    pub fn add(&mut self, activity: Activity, seconds: f64) {
        *match activity {
            Activity::Training => &mut self.training_seconds,
            Activity::OtherJob => &mut self.other_jobs_seconds,
            Activity::Evaluation => &mut self.evaluation_seconds,
        } += seconds;
    }

    /// All of it.
    pub fn seconds(&self) -> f64 {
        self.training_seconds
            + self.other_jobs_seconds
            + self.evaluation_seconds
            + self.spilling_seconds
    }
}

/// One worker's totals.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorkerLoad {
    /// Its address, or `local`.
    pub name: String,
    /// How many jobs it runs at once.
    pub threads: usize,
    /// Whether it is at work on the run now.
    pub is_connected: bool,
    /// The jobs and scorings that it has finished.
    pub jobs: u64,
    /// The time that its threads spent on them.
    pub busy_seconds: f64,
    /// The bytes that it was sent.
    pub bytes_in: u64,
    /// The bytes that it has sent.
    pub bytes_out: u64,
}
