//! The values that an executor holds for one run, and the jobs that wait for them.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use diagnostic::{Diagnostic, diagnostic};
use foldhash::HashMap;
use jobs::{Job, JobError, Value, ValueId, Values};
use sim_core::{Dependencies, Dependent, Uses};
use smallvec::SmallVec;

use crate::exchange::{Attempt, Command, FIRST_EVALUATION, Notice, Peer, outputs, size_bytes};

/// A value this small is sent unasked, which saves a round trip whenever it is needed elsewhere.
const UNASKED_BYTES_MAX: u64 = 1024;
/// What holding a value costs beside its elements.
const SLOT_BYTES: u64 = 200;

#[derive(Default)]
pub(crate) struct ValueCache {
    pub bytes: u64,
    pub notices: Vec<Notice>,
    /// Whether someone may be waiting for one of the notices.
    pub is_urgent: bool,
    slots: HashMap<ValueId, Slot>,
    queued: HashMap<Attempt, Queued>,
    dependencies: Dependencies<Attempt>,
    ready: BTreeSet<Attempt>,
    clock: u64,
}

#[derive(Default)]
struct Slot {
    value: Option<Value>,
    bytes: u64,
    last_used: u64,
    uses: Uses,
    /// The queued jobs that have it as an output.
    makers: u32,
    is_wanted: bool,
    is_ceded: bool,
}

struct Queued {
    job: Arc<Job>,
    dependent: Dependent,
    is_running: bool,
    is_cancelled: bool,
    /// The ceded inputs that it took with it.
    spent: SmallVec<[ValueId; 2]>,
}

impl Slot {
    /// Returns the value, and the bytes that holding it cost.
    fn empty(&mut self) -> Option<(Value, u64)> {
        self.value.take().map(|value| (value, std::mem::take(&mut self.bytes) + SLOT_BYTES))
    }
}

impl ValueCache {
    pub fn queued(&self) -> usize {
        self.queued.len()
    }

    pub fn ready(&self) -> usize {
        self.ready.len()
    }

    /// # Errors
    /// The command breaks the protocol.
    pub fn apply(&mut self, command: Command) -> Result<(), Diagnostic> {
        match command {
            Command::Run(attempt, _) if self.queued.contains_key(&attempt) => {
                return Err(diagnostic!("an attempt was made twice"));
            }
            Command::Run(attempt, job) => self.queue(attempt, job),
            Command::Put(id, value) => self.store(id, value),
            Command::Cede(id) => self.change(id, |slot| slot.is_ceded = true),
            Command::Send(id) => self.send(id, None),
            Command::Pass(id, peer) => self.send(id, Some(peer)),
            Command::Drop(id) if self.slots.get(&id).is_some_and(|slot| slot.uses.count() > 0) => {
                return Err(diagnostic!("a value was dropped that a job needs"));
            }
            Command::Drop(id) => drop(self.take(id)),
            Command::Cancel(attempt) => match self.queued.get_mut(&attempt) {
                Some(queued) if queued.is_cancelled => {}
                Some(queued) if queued.is_running => {
                    queued.is_cancelled = true;
                    let (dependent, job) = (queued.dependent, Arc::clone(&queued.job));
                    self.release(dependent, &job);
                }
                Some(_) => {
                    self.retire(attempt);
                    self.notify_now(Notice::Cancelled(attempt));
                }
                None => {}
            },
            Command::Ping(number) => self.notify_now(Notice::Pong(number)),
        }
        Ok(())
    }

    /// Takes a value from another worker.
    pub fn receive(&mut self, id: ValueId, value: Value) {
        self.store(id, value);
        self.notices.push(Notice::Received(id));
    }

    /// Hands out the most urgent ready job. Its inputs stay, so that it can be run elsewhere too,
    /// but for those that were ceded.
    pub fn claim(&mut self) -> Option<(Attempt, Arc<Job>, Values)> {
        let attempt = self.ready.pop_first()?;
        let queued = self.queued.get_mut(&attempt).expect("a ready job is queued");
        queued.is_running = true;
        self.clock += 1;
        let mut inputs = Values::new();
        for id in &queued.job.inputs {
            let slot = self.slots.get_mut(id).expect("an input has a slot");
            slot.last_used = self.clock;
            inputs.push(slot.value.clone().expect("a ready job's inputs are there"));
            if slot.is_ceded && slot.uses.count() == 1 {
                slot.is_ceded = false;
                self.bytes -= slot.empty().map_or(0, |(_, bytes)| bytes);
                queued.spent.push(*id);
            }
        }
        Some((attempt, Arc::clone(&queued.job), inputs))
    }

    pub fn finish(&mut self, attempt: Attempt, result: Result<Values, JobError>, nanos: u64) {
        let Queued { job, is_cancelled, .. } = &self.queued[&attempt];
        let job = Arc::clone(job);
        match result {
            _ if *is_cancelled => self.notify_now(Notice::Cancelled(attempt)),
            Err(cause) => self.notify_now(Notice::Failed(attempt, cause)),
            Ok(values) => {
                let output_bytes = values.iter().map(size_bytes).collect();
                for (id, value) in outputs(&job).zip(values) {
                    let slot = self.slots.get_mut(&id).expect("an output has a slot");
                    let is_wanted = std::mem::take(&mut slot.is_wanted);
                    let is_small =
                        matches!(value, Value::Host(_)) && size_bytes(&value) <= UNASKED_BYTES_MAX;
                    if is_wanted || is_small || job.id >= FIRST_EVALUATION {
                        let value = value.clone();
                        self.notices.push(Notice::Value { id, value, evicted: false, to: None });
                    }
                    self.is_urgent |= is_wanted;
                    self.store(id, value);
                }
                self.notices.push(Notice::Done { attempt, output_bytes, nanos });
            }
        }
        self.retire(attempt);
    }

    /// Sends the values back that were used longest ago, until the rest fit with some room to spare.
    pub fn trim(&mut self, budget_bytes: u64) {
        if self.bytes <= budget_bytes {
            return;
        }
        let unneeded =
            self.slots.iter().filter(|(_, slot)| slot.uses.count() == 0 && slot.value.is_some());
        let mut unneeded: Vec<_> = unneeded.map(|(&id, slot)| (slot.last_used, id)).collect();
        unneeded.sort_unstable();
        for (_, id) in unneeded {
            if self.bytes <= budget_bytes - budget_bytes / 8 {
                break;
            }
            let value = self.take(id).expect("it holds a value");
            self.notify_now(Notice::Value { id, value, evicted: true, to: None });
        }
    }

    fn send(&mut self, id: ValueId, to: Option<Arc<Peer>>) {
        let Some(slot) = self.slots.get_mut(&id) else { return };
        slot.is_ceded = false;
        match slot.value.clone() {
            Some(value) => self.notify_now(Notice::Value { id, value, evicted: false, to }),
            None => slot.is_wanted = slot.makers > 0,
        }
    }

    fn notify_now(&mut self, notice: Notice) {
        self.notices.push(notice);
        self.is_urgent = true;
    }

    fn queue(&mut self, attempt: Attempt, job: Arc<Job>) {
        job.inputs.iter().for_each(|&id| self.slots.entry(id).or_default().is_ceded = false);
        let dependent = self.dependencies.add(attempt, &job.inputs, &mut self.slots, |slot| {
            (slot.value.is_some(), &mut slot.uses)
        });
        outputs(&job).for_each(|id| self.slots.entry(id).or_default().makers += 1);
        self.ready.extend(self.dependencies.is_ready(dependent).then_some(attempt));
        let (is_running, is_cancelled, spent) = Default::default();
        self.queued.insert(attempt, Queued { job, dependent, is_running, is_cancelled, spent });
    }

    fn store(&mut self, id: ValueId, value: Value) {
        let bytes = size_bytes(&value);
        let slot = self.slots.entry(id).or_default();
        self.clock += 1;
        self.bytes =
            self.bytes - slot.bytes + bytes + if slot.value.is_none() { SLOT_BYTES } else { 0 };
        (slot.value, slot.bytes, slot.last_used) = (Some(value), bytes, self.clock);
        for waiter in slot.uses.take_waiters() {
            let (attempt, is_ready) = self.dependencies.satisfy(waiter);
            self.ready.extend(is_ready.then_some(attempt));
        }
    }

    fn take(&mut self, id: ValueId) -> Option<Value> {
        let mut value = None;
        self.change(id, |slot| value = slot.empty());
        let (value, bytes) = value?;
        self.bytes -= bytes;
        Some(value)
    }

    fn retire(&mut self, attempt: Attempt) {
        let Queued { job, dependent, is_cancelled, spent, .. } =
            self.queued.remove(&attempt).expect("it is queued");
        // One that has been put or made again since is not gone.
        let is_gone = |id: &ValueId| self.slots.get(id).is_none_or(|slot| slot.value.is_none());
        self.notices.extend(spent.into_iter().filter(is_gone).map(Notice::Spent));
        if !is_cancelled {
            self.ready.remove(&attempt);
            self.release(dependent, &job);
        }
    }

    fn release(&mut self, dependent: Dependent, job: &Job) {
        job.inputs.iter().for_each(|&id| self.change(id, |slot| slot.uses.end(dependent)));
        self.dependencies.remove(dependent);
        outputs(job).for_each(|id| self.change(id, |slot| slot.makers -= 1));
    }

    /// Removes the slot if that leaves it without a purpose.
    fn change(&mut self, id: ValueId, change: impl FnOnce(&mut Slot)) {
        if let Entry::Occupied(mut slot) = self.slots.entry(id) {
            change(slot.get_mut());
            if matches!(slot.get(), Slot { value: None, uses, makers: 0, .. } if uses.count() == 0)
            {
                slot.remove();
            }
        }
    }
}
