//! Recomputes any value of a past run from its lineage and checkpoints.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use foldhash::HashSet;
use jobs::{Floats, Job, JobId, ValueId};

use crate::{Order, Pool, RunError, Ticket, Wait};

/// A recorded run's jobs, and the values that were kept.
pub trait Lineage {
    /// One job.
    fn job(&mut self, id: JobId) -> Result<Job, RunError>;
    /// Whether a checkpoint holds this value.
    fn is_saved(&self, id: ValueId) -> bool;
    /// Reads a saved value.
    fn load(&mut self, id: ValueId) -> Result<Floats, RunError>;
}

/// The jobs that lead from saved values to a wanted one.
pub struct Recipe {
    target: ValueId,
    /// In the order of their ids.
    steps: Vec<Step>,
    saved: HashSet<ValueId>,
}

struct Step {
    job: Job,
    /// Inputs that no later step uses, and outputs that none does.
    last_uses: Vec<ValueId>,
}

/// How far ahead of the pool saved values are loaded.
const ORDERS_AHEAD_MAX: u64 = 512;

impl Recipe {
    /// Walks back from `target` until every path ends at a saved value or at a job without inputs.
    pub fn find(target: ValueId, lineage: &mut dyn Lineage) -> Result<Self, RunError> {
        let mut recipe = Self { target, steps: Vec::new(), saved: HashSet::default() };
        let mut seen = HashSet::default();
        // Newest first, so the first time that a value is seen is its last use.
        let mut wanted = BTreeSet::new();
        let mut newly_seen = vec![target];
        seen.insert(target);
        loop {
            for id in newly_seen {
                if lineage.is_saved(id) {
                    recipe.saved.insert(id);
                } else {
                    wanted.insert(id.job());
                }
            }
            let Some(id) = wanted.pop_last() else { break };
            let job = lineage.job(id)?;
            newly_seen = job.inputs.iter().copied().filter(|&input| seen.insert(input)).collect();
            let mut last_uses = newly_seen.clone();
            for output in (0..job.op.outputs()).map(|position| id.output(position)) {
                // The job runs anyway, so its other outputs need not be loaded even if they are saved.
                recipe.saved.remove(&output);
                last_uses.extend((!seen.contains(&output)).then_some(output));
            }
            recipe.steps.push(Step { job, last_uses });
        }
        recipe.steps.reverse();
        Ok(recipe)
    }

    /// The number of jobs to compute; zero if the value itself was saved.
    pub fn jobs(&self) -> usize {
        self.steps.len()
    }

    /// Computes the value on a fresh pool, which must use the run's own backend for the same bits.
    /// `progress` is told how many of how many jobs are done, and gives up by returning false.
    pub fn follow(
        mut self,
        lineage: &mut dyn Lineage,
        pool: &mut dyn Pool,
        progress: &dyn Fn(usize, usize) -> bool,
    ) -> Result<Arc<Floats>, RunError> {
        if self.steps.is_empty() {
            return lineage.load(self.target).map(Arc::new);
        }
        let mut orders = Vec::new();
        let mut submitted = 0;
        // For each job under way, the number of orders up to its last.
        let (mut ends, mut done, jobs) = (VecDeque::new(), 0, self.steps.len());
        let mut note = |ends: &mut VecDeque<u64>, finished: u64| {
            while ends.pop_front_if(|&mut end| end <= finished).is_some() {
                done += 1;
            }
            if progress(done, jobs) { Ok(finished) } else { Err(RunError::Interrupted) }
        };
        for Step { job, last_uses } in self.steps {
            for &input in job.inputs.iter().filter(|input| self.saved.remove(input)) {
                orders.push(Order::Provide(input, lineage.load(input)?.into()));
            }
            orders.push(Order::Compute(job));
            orders.extend(last_uses.into_iter().map(Order::Release));
            submitted += orders.len() as u64;
            pool.submit(&mut orders)?;
            let behind = submitted.saturating_sub(ORDERS_AHEAD_MAX);
            ends.push_back(submitted);
            while note(&mut ends, pool.poll(Wait::Finished(behind))?.finished)? < behind {}
        }
        pool.submit(&mut vec![Order::Fetch(Ticket(0), self.target)])?;
        loop {
            let mut report = pool.poll(Wait::Delivery)?;
            note(&mut ends, report.finished)?;
            if let Some(delivery) = report.deliveries.pop() {
                return Ok(delivery.value.to_host()?);
            }
        }
    }
}
