//! The pool of a dry run.

use jobs::{JobError, JobId};
use sim_core::{Order, Pool, Report, RunError, Wait};

/// Takes every job as done without computing it, and so has no value to deliver.
#[derive(Default)]
pub struct IdlePool {
    orders: u64,
}

impl Pool for IdlePool {
    fn submit(&mut self, orders: &mut Vec<Order>) -> Result<(), RunError> {
        if orders.iter().any(|order| matches!(order, Order::Fetch(..) | Order::Observe { .. })) {
            return Err(
                JobError("a dry run computes no value; run without --dry-run".to_owned()).into()
            );
        }
        self.orders += orders.drain(..).len() as u64;
        Ok(())
    }

    fn poll(&mut self, _: Wait) -> Result<Report, RunError> {
        Ok(Report { finished: self.orders, deliveries: Vec::new() })
    }

    fn first_non_finite(&mut self) -> Result<Option<JobId>, RunError> {
        Ok(None)
    }
}
