//! How far a pool has come with its orders.

use std::collections::VecDeque;

use crate::{Delivery, Report, Wait};

/// A pool's unfinished orders, with a `T` for each, and what it has yet to report.
#[derive(Default)]
pub struct Backlog<T> {
    /// Orders from number `finished` on; `None` for one that is carried out.
    pub(super) orders: VecDeque<Option<T>>,
    finished: u64,
    /// They go with the next report.
    pub deliveries: Vec<Delivery>,
}

impl<T> Backlog<T> {
    /// The number of the next order.
    pub fn next_number(&self) -> u64 {
        self.finished + self.orders.len() as u64
    }

    /// Adds the next order; `None` if it is carried out already.
    pub fn push(&mut self, order: Option<T>) {
        if order.is_none() && self.orders.is_empty() {
            self.finished += 1;
        } else {
            self.orders.push_back(order);
        }
    }

    /// An unfinished order.
    pub fn get_mut(&mut self, number: u64) -> &mut T {
        self.orders[(number - self.finished) as usize].as_mut().expect("the order has finished")
    }

    /// Notes that an order is carried out.
    pub fn finish(&mut self, number: u64) {
        self.orders[(number - self.finished) as usize] = None;
        while let Some(None) = self.orders.front() {
            self.orders.pop_front();
            self.finished += 1;
        }
    }

    /// Whether all are.
    pub fn is_empty(&self) -> bool {
        self.orders.is_empty()
    }

    /// Whether a poll with this wish could return.
    pub fn meets(&self, wait: Wait) -> bool {
        match wait {
            Wait::No => true,
            Wait::Delivery => !self.deliveries.is_empty(),
            Wait::Finished(orders) => self.finished >= orders,
        }
    }

    /// Moves out the deliveries.
    pub fn report(&mut self) -> Report {
        Report { finished: self.finished, deliveries: std::mem::take(&mut self.deliveries) }
    }
}
