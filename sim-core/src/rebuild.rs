//! Recomputes any value of a past run from its lineage and checkpoints.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jobs::{Floats, Job, JobId, Op, ValueId};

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

/// A value, or the result of an operation on it.
#[derive(Clone)]
pub struct Wanted {
    /// The value.
    pub value: ValueId,
    /// The operation, and roughly how many floating-point operations it takes.
    pub op: Option<(Op, u64)>,
}

/// The jobs that lead from saved values to the wanted ones.
pub struct Recipe {
    /// The orders that deliver them, by their values. A ticket is a position among the wanted.
    deliveries: HashMap<ValueId, Vec<Order>>,
    /// In the order of their ids.
    steps: Vec<Step>,
    saved: HashSet<ValueId>,
    /// All that the steps take.
    inputs: HashSet<ValueId>,
}

struct Step {
    job: Job,
    /// Inputs that no later step uses, and outputs that none does.
    last_uses: Vec<ValueId>,
}

/// How far ahead of the pool saved values are loaded.
const ORDERS_AHEAD_MAX: u64 = 512;

impl Recipe {
    /// Walks back from `targets` until every path ends at a saved value or at a job without inputs.
    pub fn find(targets: &[Wanted], lineage: &mut dyn Lineage) -> Result<Self, RunError> {
        let mut recipe = Self {
            deliveries: HashMap::default(),
            steps: Vec::new(),
            saved: HashSet::default(),
            inputs: HashSet::default(),
        };
        for (ticket, Wanted { value, op }) in (0..).map(Ticket).zip(targets.iter().cloned()) {
            recipe.deliveries.entry(value).or_default().push(match op {
                Some((op, flops)) => {
                    Order::Observe { ticket, op: Box::new(op), input: value, flops }
                }
                None => Order::Fetch(ticket, value),
            });
        }
        let mut seen = HashSet::default();
        // Newest first, so the first time that a value is seen is its last use.
        let mut wanted = BTreeSet::new();
        let mut newly_seen = Vec::from_iter(recipe.deliveries.keys().copied());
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
        recipe.inputs = seen;
        Ok(recipe)
    }

    /// The number of jobs to compute; zero if the values themselves were saved.
    pub fn jobs(&self) -> usize {
        self.steps.len()
    }

    /// Computes them on a fresh pool, which must use the run's own backend for the same bits.
    /// `progress` is told how many of how many jobs are done, and gives up by returning false.
    /// `accept` gets each result once, with its position among the wanted.
    pub fn follow(
        mut self,
        lineage: &mut dyn Lineage,
        pool: &mut dyn Pool,
        progress: &dyn Fn(usize, usize) -> bool,
        accept: &mut dyn FnMut(usize, Arc<Floats>) -> Result<(), RunError>,
    ) -> Result<(), RunError> {
        // For each job under way, the number of orders up to its last.
        let (mut ends, mut done, jobs) = (VecDeque::new(), 0, self.steps.len());
        let mut submitted = 0;
        let mut submit = |orders: &mut Vec<Order>, has_job: bool, ahead: u64| loop {
            if !orders.is_empty() {
                submitted += orders.len() as u64;
                ends.extend(has_job.then_some(submitted));
                pool.submit(orders)?;
            }
            let behind = submitted.saturating_sub(ahead);
            let report = pool.poll(Wait::Finished(behind))?;
            for delivery in report.deliveries {
                accept(delivery.ticket.0 as usize, delivery.value.to_host()?)?;
            }
            while ends.pop_front_if(|&mut end| end <= report.finished).is_some() {
                done += 1;
            }
            if !progress(done, jobs) {
                return Err(RunError::Interrupted);
            }
            if report.finished >= behind {
                return Ok(());
            }
        };
        let mut orders = Vec::new();
        for &id in BTreeSet::from_iter(self.saved.difference(&self.inputs)) {
            orders.push(Order::Provide(id, lineage.load(id)?.into()));
            orders.extend(
                self.deliveries.remove(&id).into_iter().flatten().chain([Order::Release(id)]),
            );
            submit(&mut orders, false, ORDERS_AHEAD_MAX)?;
        }
        for Step { job, last_uses } in self.steps {
            for &input in job.inputs.iter().filter(|input| self.saved.remove(input)) {
                orders.push(Order::Provide(input, lineage.load(input)?.into()));
                orders.extend(self.deliveries.remove(&input).into_iter().flatten());
            }
            let (id, outputs) = (job.id, job.op.outputs());
            orders.push(Order::Compute(job));
            orders.extend(
                (0..outputs).flat_map(|at| self.deliveries.remove(&id.output(at))).flatten(),
            );
            orders.extend(last_uses.into_iter().map(Order::Release));
            submit(&mut orders, true, ORDERS_AHEAD_MAX)?;
        }
        submit(&mut orders, false, 0)
    }
}
