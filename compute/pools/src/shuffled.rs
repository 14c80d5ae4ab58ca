//! A pool that runs jobs in a random order, to show that no result depends on the order of jobs.

use std::sync::Arc;

use jobs::{Backend, JobId, Task};
use keyed_random::Random;
use sim_core::{Claim, Graph, Order, Pool, Report, RunError, Wait};

/// Runs ready jobs on the caller's thread in a seeded random order, a random few at each poll.
pub struct ShuffledPool {
    backend: Arc<dyn Backend>,
    graph: Graph,
    claimed: Vec<(Claim, Task)>,
    random: Random,
}

impl ShuffledPool {
    /// The same seed gives the same order again.
    pub fn new(backend: Arc<dyn Backend>, seed: u64) -> Self {
        let random = Random::shared(seed, "shuffled pool");
        Self { backend, graph: Graph::default(), claimed: Vec::new(), random }
    }
}

impl Pool for ShuffledPool {
    fn submit(&mut self, orders: &mut Vec<Order>) -> Result<(), RunError> {
        orders.drain(..).for_each(|order| self.graph.submit(order));
        Ok(())
    }

    fn poll(&mut self, wait: Wait) -> Result<Report, RunError> {
        for _ in 0..self.random.below(8) + usize::from(!self.graph.meets(wait)) {
            self.claimed.extend(std::iter::from_fn(|| self.graph.claim()));
            if self.claimed.is_empty() {
                break;
            }
            let (claim, task) = self.claimed.swap_remove(self.random.below(self.claimed.len()));
            self.graph.finish(claim, self.backend.run(task)?);
        }
        let mut report = self.graph.report();
        self.random.shuffle(&mut report.deliveries);
        Ok(report)
    }

    fn first_non_finite(&mut self) -> Result<Option<JobId>, RunError> {
        Ok(self.backend.first_non_finite()?)
    }
}
