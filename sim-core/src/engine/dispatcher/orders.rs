//! Sends orders to the pool in batches, and knows how far behind the pool is.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use jobs::{Job, ValueId};

use super::Purpose;
use crate::{Order, Pool, Position, Report, RunError, Ticket, Wait};

/// How far the loop may run ahead of the oldest unfinished order.
const ORDERS_AHEAD_MAX: u64 = 32_768;
/// Jobs that make more than they take often wait for no other job, so an idle pool would fill
/// memory with their outputs.
const GROWN_BYTES_AHEAD_MAX: u64 = 256 << 20;
/// Orders go out when there are this many, or this much work, or after this many events.
const BATCH_ORDERS: usize = 1024;
const BATCH_FLOPS: u64 = 50_000_000;
const BATCH_EVENTS: u32 = 4096;

pub(super) struct Orders<'a> {
    pub pool: &'a mut dyn Pool,
    pub batch: Batch,
    /// The totals of all that was submitted, of each unfinished batch, and of the last finished one.
    pub sent: Mark,
    marks: VecDeque<Mark>,
    pub computed: Mark,
    /// How long the pool has kept the loop waiting.
    pub waited: Duration,
}

/// What is not yet submitted.
#[derive(Default)]
pub(super) struct Batch {
    pub orders: Vec<Order>,
    flops: u64,
    events: u32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    pub orders: u64,
    pub grown_bytes: u64,
    pub jobs: u64,
    pub position: Position,
}

/// What each value that the pool is to deliver is for.
#[derive(Default)]
pub(super) struct Tickets {
    issued: u64,
    purposes: HashMap<Ticket, Purpose>,
}

impl<'a> Orders<'a> {
    pub fn new(pool: &'a mut dyn Pool) -> Self {
        let (batch, sent, marks, computed, waited) = Default::default();
        Self { pool, batch, sent, marks, computed, waited }
    }

    pub fn compute(&mut self, job: Job) {
        self.batch.flops = self.batch.flops.saturating_add(job.flops);
        self.batch.orders.push(Order::Compute(job));
    }

    pub fn release(&mut self, ids: &mut Vec<ValueId>) {
        self.batch.orders.extend(ids.drain(..).map(Order::Release));
    }

    /// Counts an event, and says whether the batch should go out after it.
    pub fn is_due_after_event(&mut self) -> bool {
        self.batch.events += 1;
        self.batch.orders.len() >= BATCH_ORDERS
            || self.batch.flops >= BATCH_FLOPS
            || self.batch.events >= BATCH_EVENTS
            || !self.is_within(&self.computed, 1)
    }

    /// If the loop is too far ahead, the number of orders to wait for. That is half the distance, so
    /// that the two sides do not wake each other for each job.
    pub fn catch_up(&self) -> Option<u64> {
        let halfway = || self.marks.iter().find(|mark| self.is_within(mark, 2));
        (!self.is_within(&self.computed, 1)).then(|| halfway().unwrap_or(&self.sent).orders)
    }

    pub fn submit(&mut self, position: &Position) -> Result<(), RunError> {
        (self.batch.flops, self.batch.events) = (0, 0);
        self.sent.orders += self.batch.orders.len() as u64;
        self.sent.position = *position;
        self.marks.push_back(self.sent);
        self.pool.submit(&mut self.batch.orders)
    }

    pub fn poll(&mut self, wait: Wait) -> Result<Report, RunError> {
        let asked = Instant::now();
        let report = self.pool.poll(wait)?;
        self.waited += asked.elapsed();
        while let Some(mark) = self.marks.pop_front_if(|mark| mark.orders <= report.finished) {
            self.computed = mark;
        }
        Ok(report)
    }

    fn is_within(&self, mark: &Mark, divisor: u64) -> bool {
        self.sent.orders - mark.orders <= ORDERS_AHEAD_MAX / divisor
            && self.sent.grown_bytes - mark.grown_bytes <= GROWN_BYTES_AHEAD_MAX / divisor
    }
}

impl Tickets {
    pub fn issue(&mut self, purpose: Purpose) -> Ticket {
        self.issued += 1;
        self.purposes.insert(Ticket(self.issued), purpose);
        Ticket(self.issued)
    }

    pub fn redeem(&mut self, ticket: Ticket) -> Purpose {
        self.purposes.remove(&ticket).expect("the pool delivers each ticket once")
    }
}
