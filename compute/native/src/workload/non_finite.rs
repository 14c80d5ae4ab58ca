//! Where a run first diverged.

use std::sync::atomic::{AtomicU64, Ordering};

use jobs::{JobId, Op};

/// Remembers the earliest job that made a NaN or an infinity, in whatever order jobs finish.
#[derive(Debug)]
pub struct NonFinite(AtomicU64);

impl Default for NonFinite {
    fn default() -> Self {
        Self(AtomicU64::new(u64::MAX))
    }
}

impl NonFinite {
    /// Looks through one output of a task, if it counts and could be the earliest.
    pub fn inspect(&self, job: Option<JobId>, op: &Op, output: &[f32]) {
        let Some(job) = job.filter(|_| op.describe().can_diverge) else { return };
        if job.0 < self.0.load(Ordering::Relaxed) && !all_finite(output) {
            self.record(job);
        }
    }

    /// Saved that `job` made a NaN or an infinity.
    pub fn record(&self, job: JobId) {
        self.0.fetch_min(job.0, Ordering::Relaxed);
    }

    /// The answer to `Backend::first_non_finite`.
    pub fn first(&self) -> Option<JobId> {
        Some(self.0.load(Ordering::Relaxed)).filter(|&job| job != u64::MAX).map(JobId)
    }
}

fn all_finite(values: &[f32]) -> bool {
    values.iter().fold(true, |finite, value| finite & value.is_finite())
}
