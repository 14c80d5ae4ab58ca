//! The trait behind which jobs are scheduled.

use jobs::{Job, JobId, Op, Value, ValueId};

use crate::{Load, RunError};

/// The id of a request, which comes back with the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ticket(pub u64);

/// One instruction to a pool. Orders are numbered from 0 as they are submitted, and name only
/// values that an earlier order made and none has released.
#[derive(Clone, Debug)]
pub enum Order {
    /// Compute a job's outputs and keep them.
    Compute(Job),
    /// Keep this value, which was computed elsewhere.
    Provide(ValueId, Value),
    /// Deliver a value once it is computed.
    Fetch(Ticket, ValueId),
    /// Deliver the result of an operation on a value, and keep nothing.
    Observe {
        /// Comes back with the result.
        ticket: Ticket,
        /// An operation with one input and one output.
        op: Box<Op>,
        /// Its input.
        input: ValueId,
        /// Roughly how many floating-point operations it takes.
        flops: u64,
    },
    /// No later order names this value.
    Release(ValueId),
}

/// The answer to [`Order::Fetch`] or [`Order::Observe`].
#[derive(Clone, Debug)]
pub struct Delivery {
    /// The order's ticket.
    pub ticket: Ticket,
    /// What it asked for.
    pub value: Value,
}

/// What [`Pool::poll`] waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// Nothing.
    No,
    /// Any delivery.
    Delivery,
    /// The end of this many orders from the first.
    Finished(u64),
}

/// Where a pool stands.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// All orders with a lower number than this are carried out, and their values delivered.
    pub finished: u64,
    /// What has become ready since the last report, in any order.
    pub deliveries: Vec<Delivery>,
}

/// Somewhere for jobs to run, in any order that their inputs allow.
pub trait Pool {
    /// Takes all of `orders` without waiting for any.
    fn submit(&mut self, orders: &mut Vec<Order>) -> Result<(), RunError>;

    /// Reports once `wait` is met, or after about a tenth of a second, so that the caller can show
    /// progress and notice an interrupt.
    ///
    /// # Errors
    /// A job has failed, or no worker is left. The pool is of no further use.
    fn poll(&mut self, wait: Wait) -> Result<Report, RunError>;

    /// The earliest job so far that made a NaN or an infinity.
    fn first_non_finite(&mut self) -> Result<Option<JobId>, RunError>;

    /// Who has done how much.
    fn load(&mut self) -> Load {
        Load::default()
    }
}
