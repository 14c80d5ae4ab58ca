//! Which jobs can run, and which values are still needed.

mod backlog;
mod dependencies;
mod holding;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;
use std::hint::black_box;

use foldhash::HashMap;
use jobs::{JobId, Op, Task, Value, ValueId, Values};
use smallvec::{SmallVec, smallvec};

pub use self::backlog::Backlog;
pub use self::dependencies::{Dependencies, Dependent, Uses};
use crate::{Delivery, Order, Report, Ticket, Wait};

/// The bookkeeping that every pool needs: orders go in, ready tasks come out.
///
/// The oldest ready task comes out first. That keeps the values in memory close to what a run on
/// one thread would hold, and tends to give a thread the job that uses what it has just made.
#[derive(Default)]
pub struct Graph {
    /// An order's node is taken out when it is claimed.
    backlog: Backlog<Option<Node>>,
    dependencies: Dependencies<u64>,
    ready: BinaryHeap<Reverse<u64>>,
    /// The values that orders make or use, which are few enough to stay in the processor's caches.
    values: HashMap<ValueId, Slot>,
    /// Those that only wait for a later order, of which a large run has millions. Each with its
    /// [`Slot::held_bytes`].
    resting: HashMap<ValueId, (Value, u64)>,
    held_bytes: u64,
}

/// A task that is running, and must be given back to [`Graph::finish`].
#[derive(Debug)]
pub struct Claim {
    number: u64,
    target: Target,
    /// Roughly how many floating-point operations the task takes.
    pub flops: u64,
}

#[derive(Clone, Copy, Debug)]
enum Target {
    Job(JobId),
    Ticket(Ticket),
}

struct Node {
    target: Target,
    /// `None` for a fetch.
    op: Option<Op>,
    inputs: SmallVec<[ValueId; 2]>,
    dependent: Dependent,
    flops: u64,
}

#[derive(Default)]
struct Slot {
    value: Option<Value>,
    uses: Uses,
    released: bool,
    /// Its part of [`Graph::held_bytes`]. Asking the value would be a wait for memory.
    held_bytes: u64,
    /// Whether the value is on its way out of memory.
    is_given_up: bool,
}

impl Graph {
    /// Takes many orders, faster than one by one.
    pub fn submit_all(&mut self, orders: &mut Vec<Order>) {
        // In a loop of their own, the waits for the large table's memory overlap.
        for order in orders.iter() {
            let Order::Compute(job) = order else { continue };
            job.inputs.iter().for_each(|&id| _ = black_box(self.resting.get(&id).map(|it| it.1)));
        }
        orders.drain(..).for_each(|order| self.submit(order));
    }

    /// Takes the next order.
    ///
    /// # Panics
    /// If it names a value that was never made, or is released.
    pub fn submit(&mut self, order: Order) {
        match order {
            Order::Compute(job) => {
                for position in 0..job.op.outputs() {
                    self.values.insert(job.id.output(position), Slot::default());
                }
                self.wait(Target::Job(job.id), Some(job.op), job.inputs, job.flops);
            }
            Order::Fetch(ticket, input) => {
                self.wait(Target::Ticket(ticket), None, smallvec![input], 0)
            }
            Order::Observe { ticket, op, input, flops } => {
                self.wait(Target::Ticket(ticket), Some(*op), smallvec![input], flops);
            }
            Order::Provide(id, value) => {
                self.values.insert(id, Slot::default());
                self.replace(id, value);
                self.backlog.push(None);
            }
            Order::Release(id) => {
                if self.change(id, |slot| slot.released = true).is_none() {
                    let resting = self.resting.remove(&id);
                    self.held_bytes -= resting.expect("an unknown value was released").1;
                }
                self.backlog.push(None);
            }
        }
    }

    /// The number of tasks that could be claimed now.
    pub fn ready(&self) -> usize {
        self.ready.len()
    }

    /// Hands out the oldest ready task. An input that nothing else needs is moved into it, so that
    /// the backend can overwrite it.
    pub fn claim(&mut self) -> Option<(Claim, Task)> {
        let Reverse(number) = self.ready.pop()?;
        let Node { target, op, inputs, dependent, flops } = self.take_node(number);
        let inputs = inputs.iter().map(|&id| self.take_value(id, dependent)).collect();
        let job = match target {
            Target::Job(id) => Some(id),
            Target::Ticket(_) => None,
        };
        let op = op.expect("a fetch is never queued as ready");
        Some((Claim { number, target, flops }, Task { job, op, inputs }))
    }

    /// Takes a task's outputs.
    pub fn finish(&mut self, claim: Claim, outputs: Values) {
        for (position, value) in outputs.into_iter().enumerate() {
            match claim.target {
                Target::Job(job) => self.store(job.output(position), value),
                Target::Ticket(ticket) => self.backlog.deliveries.push(Delivery { ticket, value }),
            }
        }
        self.backlog.finish(claim.number);
    }

    /// See [`Backlog::meets`].
    pub fn meets(&self, wait: Wait) -> bool {
        self.backlog.meets(wait)
    }

    /// See [`Backlog::report`].
    pub fn report(&mut self) -> Report {
        self.backlog.report()
    }

    fn wait(&mut self, target: Target, op: Option<Op>, inputs: SmallVec<[ValueId; 2]>, flops: u64) {
        let number = self.backlog.next_number();
        inputs.iter().for_each(|&id| self.wake(id));
        let dependent = self
            .dependencies
            .add(number, &inputs, &mut self.values, |slot| (slot.value.is_some(), &mut slot.uses));
        self.backlog.push(Some(Some(Node { target, op, inputs, dependent, flops })));
        if self.dependencies.is_ready(dependent) {
            self.make_ready(number);
        }
    }

    fn store(&mut self, id: ValueId, value: Value) {
        // A value that was released unused has no slot any more.
        let waiters = self.change(id, |slot| {
            slot.hold(value);
            slot.uses.take_waiters()
        });
        for &waiter in waiters.unwrap_or_default().as_slice() {
            if let (number, true) = self.dependencies.satisfy(waiter) {
                self.make_ready(number);
            }
        }
    }

    fn make_ready(&mut self, number: u64) {
        if let Some(Node { op: None, target: Target::Ticket(ticket), .. }) =
            *self.backlog.get_mut(number)
        {
            let fetch = self.take_node(number);
            let value = self.take_value(fetch.inputs[0], fetch.dependent);
            self.backlog.deliveries.push(Delivery { ticket, value });
            self.backlog.finish(number);
        } else {
            self.ready.push(Reverse(number));
        }
    }

    fn take_node(&mut self, number: u64) -> Node {
        let node = self.backlog.get_mut(number).take().expect("a node was taken twice");
        self.dependencies.remove(node.dependent);
        node
    }

    fn take_value(&mut self, id: ValueId, user: Dependent) -> Value {
        let value = self.change(id, |slot| {
            slot.uses.end(user);
            let is_last = slot.released && slot.uses.count() == 0;
            if is_last { slot.value.take() } else { slot.value.clone() }
        });
        value.flatten().expect("a ready node's input is computed")
    }

    /// Gives a resting value a slot.
    fn wake(&mut self, id: ValueId) {
        if let Entry::Vacant(place) = self.values.entry(id)
            && let Some((value, held_bytes)) = self.resting.remove(&id)
        {
            place.insert(Slot { value: Some(value), held_bytes, ..Slot::default() });
        }
    }

    /// Changes a value's slot if it has one, and then drops the value or lets it rest if no order needs it.
    #[inline]
    fn change<T>(&mut self, id: ValueId, change: impl FnOnce(&mut Slot) -> T) -> Option<T> {
        let Entry::Occupied(mut entry) = self.values.entry(id) else { return None };
        let slot = entry.get_mut();
        self.held_bytes -= slot.held_bytes;
        let result = change(slot);
        let is_unused = slot.uses.count() == 0;
        if is_unused && slot.released {
            entry.remove();
            return Some(result);
        }
        self.held_bytes += slot.held_bytes;
        if is_unused
            && !slot.is_given_up
            && let Some(value) = slot.value.take()
        {
            self.resting.insert(id, (value, entry.remove().held_bytes));
        }
        Some(result)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use jobs::{Floats, Job};

    use super::*;

    fn compute(id: u64, inputs: &[u64]) -> Order {
        let inputs = inputs.iter().map(|&job| JobId(job).output(0)).collect();
        Order::Compute(Job { id: JobId(id), op: Op::Norm, inputs, flops: 0 })
    }

    fn output() -> Values {
        smallvec![Floats::filled(1, 0.0).into()]
    }

    fn sharers(task: &Task) -> usize {
        let Value::Host(floats) = &task.inputs[0] else { panic!("not in main memory") };
        Arc::strong_count(floats)
    }

    #[test]
    fn the_last_user_of_a_released_value_gets_it_alone() {
        let mut graph = Graph::default();
        for order in
            [compute(0, &[]), compute(1, &[0]), compute(2, &[0]), Order::Release(ValueId(0))]
        {
            graph.submit(order);
        }
        let (source, _) = graph.claim().unwrap();
        assert!(graph.claim().is_none());
        graph.finish(source, output());
        let (_, first) = graph.claim().unwrap();
        assert_eq!((first.job, sharers(&first)), (Some(JobId(1)), 2));
        drop(first);
        assert_eq!(sharers(&graph.claim().unwrap().1), 1);
    }

    #[test]
    fn orders_count_as_finished_only_up_to_the_oldest_unfinished_one() {
        let mut graph = Graph::default();
        for order in [compute(0, &[]), compute(1, &[]), Order::Fetch(Ticket(7), JobId(1).output(0))]
        {
            graph.submit(order);
        }
        let (older, newer) = (graph.claim().unwrap().0, graph.claim().unwrap().0);
        graph.finish(newer, output());
        let report = graph.report();
        assert_eq!((report.finished, report.deliveries[0].ticket), (0, Ticket(7)));
        graph.finish(older, output());
        assert_eq!(graph.report().finished, 3);
    }

    #[test]
    fn values_without_a_known_use_leave_memory_first_and_then_those_needed_last() {
        let mut graph = Graph::default();
        for job in 0..4 {
            graph.submit(Order::Provide(JobId(job).output(0), Floats::filled(100, 0.0).into()));
        }
        for order in [compute(4, &[3]), compute(5, &[0]), compute(6, &[2, 3])] {
            graph.submit(order);
        }
        assert_eq!(graph.held_bytes(), 1600);
        assert_eq!(graph.least_needed(1200), [1, 2, 0].map(|job| JobId(job).output(0)));
        assert!(graph.give_up(JobId(1).output(0)).is_some());
        graph.submit(Order::Release(JobId(1).output(0)));
        assert_eq!(graph.held_bytes(), 1200);
    }

    #[test]
    fn a_value_released_before_it_is_computed_is_not_kept() {
        let mut graph = Graph::default();
        graph.submit(compute(0, &[]));
        graph.submit(Order::Release(ValueId(0)));
        let (claim, _) = graph.claim().unwrap();
        graph.finish(claim, output());
        assert!(graph.values.is_empty() && graph.resting.is_empty());
    }
}
