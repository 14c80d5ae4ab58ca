//! Finds the hook whose job first made a NaN or an infinity.

use std::collections::VecDeque;

use device_api::Time;
use jobs::{Job, JobId};

use crate::{Evaluation, EvaluationPlan, Origin, Resumption};

/// The pool is asked after this many hooks with jobs, since asking can make a GPU wait.
const HOOKS_BETWEEN_CHECKS: usize = 1 << 16;

#[derive(Default)]
pub(in crate::engine) struct Divergence {
    /// The hook that asked for the first job with a non-finite result.
    pub origin: Option<Origin>,
    /// The time of the first evaluation with a non-finite score.
    pub score_time: Option<Time>,
    /// That job, if it was found before the run was resumed.
    stored_job: Option<JobId>,
    /// The hooks whose jobs are not yet known to be finite, each by its first job.
    unchecked: VecDeque<(JobId, Origin)>,
}

impl Divergence {
    pub fn new(resumption: Option<&Resumption>) -> Self {
        Self {
            stored_job: resumption.and_then(|stored| stored.non_finite_job),
            score_time: resumption.and_then(|stored| stored.non_finite_score_time),
            ..Self::default()
        }
    }

    /// Takes the jobs of one hook. Those that are only replayed are not computed again.
    pub fn note_jobs(&mut self, jobs: &[Job], origin: Origin, is_replayed: bool) {
        let Some(first) = jobs.first().filter(|_| self.origin.is_none()) else { return };
        match self.stored_job {
            Some(stored) if jobs.iter().any(|job| job.id == stored) => self.origin = Some(origin),
            None if !is_replayed => self.unchecked.push_back((first.id, origin)),
            _ => {}
        }
    }

    /// A user's metric may well be NaN for a sound model, and does not count.
    pub fn note_evaluation(&mut self, evaluation: &Evaluation, plan: &EvaluationPlan) {
        let columns = plan.metrics.iter().filter_map(|metric| evaluation.column(metric.name()));
        if !columns.flat_map(|column| &column.scores).all(|(_, score)| score.is_finite()) {
            let time = evaluation.position.time;
            self.score_time = Some(self.score_time.map_or(time, |earlier| earlier.min(time)));
        }
    }

    pub fn is_check_due(&self, jobs_computed: u64) -> bool {
        self.unchecked.get(HOOKS_BETWEEN_CHECKS).is_some_and(|(job, _)| job.0 <= jobs_computed)
    }

    /// Takes the pool's earliest non-finite job. Beyond `jobs_computed`, an earlier one may follow.
    pub fn check(&mut self, non_finite: Option<JobId>, jobs_computed: u64) {
        let found = non_finite.filter(|job| job.0 < jobs_computed);
        let finite_until = found.unwrap_or(JobId(jobs_computed));
        let hooks = self.unchecked.partition_point(|&(first, _)| first <= finite_until);
        self.unchecked.drain(..hooks.saturating_sub(1));
        if found.is_some()
            && let Some((_, origin)) = std::mem::take(&mut self.unchecked).pop_front()
        {
            self.origin = Some(origin);
        }
    }
}

#[cfg(test)]
mod tests {
    use jobs::Op;

    use super::*;

    #[test]
    fn a_long_run_keeps_few_hooks_and_still_blames_the_right_one() {
        let mut divergence = Divergence::default();
        let job = |id| Job { id: JobId(id), op: Op::Norm, inputs: Default::default(), flops: 0 };
        let origin = |hook| Origin::outside_hooks(Time::from_nanos(hook));
        // Hook k makes the jobs 2k and 2k + 1, and the pool is 5 jobs behind.
        for hook in 0..200_000 {
            divergence.note_jobs(&[job(2 * hook), job(2 * hook + 1)], origin(hook), false);
            let computed = (2 * hook).saturating_sub(3);
            if divergence.is_check_due(computed) {
                divergence.check((hook >= 150_000).then_some(JobId(300_001)), computed);
            }
            assert!(divergence.unchecked.len() < HOOKS_BETWEEN_CHECKS + 5);
        }
        assert_eq!(divergence.origin, Some(origin(150_000)));
    }
}
