//! Where a run's wall time went.

use serde::Serialize;
use sim_core::{Effort, Pacing};

/// Of the last attempt, if the run was resumed. The pool and the store work beside the event loop.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Profile {
    /// Reading the inputs and setting up, before the first event.
    pub loading_seconds: f64,
    /// The event loop's own work, which no worker can take.
    pub event_loop_seconds: f64,
    #[serde(flatten)]
    pub pacing: Pacing,
    pub waiting_on_store_seconds: f64,
    /// The work of the store's thread.
    pub store_seconds: f64,
    pub threads: usize,
    #[serde(flatten)]
    pub effort: Effort,
}

impl Profile {
    /// How many threads this machine's event loop and store, and the scenario, could keep busy.
    pub fn useful_threads(&self) -> f64 {
        let Effort { training_seconds, other_jobs_seconds, .. } = self.effort;
        let chain_seconds = (training_seconds + other_jobs_seconds) / self.pacing.parallelism;
        let serial_seconds = chain_seconds.max(self.event_loop_seconds).max(self.store_seconds);
        (self.effort.seconds() / serial_seconds).max(1.0)
    }
}
