//! A scheduler, workers with made-up arithmetic, and a network that moves only when it is told to.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use jobs::{Compressor, Draw, Floats, Job, JobError, JobId, Op, Value, ValueId, Values};
use sim_core::{LatestSaved, Order, RunError, Saved, Ticket};

use super::super::{Capacity, Scheduler, WorkerId};
use crate::exchange::{Attempt, Command, Notice, Peer, outputs};
use crate::executor::ValueCache;
use pools::{MemoryBudget, Spill};

pub const MODEL_ELEMENTS: u32 = 600;
const MODEL_BYTES: u64 = 4 * MODEL_ELEMENTS as u64;

pub struct Harness {
    pub scheduler: Scheduler,
    pub machines: Vec<Machine>,
    /// The unreleased values, as one thread would have computed them.
    pub live: BTreeMap<ValueId, Floats>,
    pub orders: u64,
    pub finished: u64,
    pub now: Instant,
    /// Values between machines, each with its sender and its receiver.
    pub parcels: Vec<(usize, Arc<Peer>, ValueId, Value)>,
    /// Whether the machines cannot reach each other.
    pub is_partitioned: bool,
    /// How many values have come to the scheduler.
    pub values_seen: usize,
    starts: u64,
    started: Instant,
    jobs: u64,
    expected: BTreeMap<u64, Floats>,
    latest: LatestSaved,
    /// Each with the number of orders that must be carried out first.
    checkpoints: VecDeque<(u64, Snapshot)>,
}

#[derive(Default)]
pub struct Machine {
    pub worker: Option<WorkerId>,
    mailbox: Bytes,
    pub budget_bytes: u64,
    pub fails: bool,
    pub computed: Vec<JobId>,
    pub values_received: usize,
    /// The inputs that a backend could have overwritten.
    pub inputs_owned: usize,
    pub value_cache: ValueCache,
    pub inbox: VecDeque<Command>,
    running: Option<(Attempt, Arc<Job>, Values)>,
    outbox: VecDeque<Notice>,
}

struct Snapshot(u64, BTreeMap<ValueId, Floats>);

impl Saved for Snapshot {
    fn jobs(&self) -> u64 {
        self.0
    }

    fn load(&mut self, id: ValueId) -> Result<Floats, RunError> {
        Ok(self.1.get(&id).expect("only a value that was alive is looked for").clone())
    }
}

/// A model, a scalar, or both. `salt` sets one job apart from another.
pub fn op(kind: usize, salt: f32) -> Op {
    match kind {
        0 => Op::Fill { len: MODEL_ELEMENTS, value: salt },
        1 => Op::Fill { len: 1, value: salt },
        _ => Op::Compress(Compressor::Threshold(salt), Draw { device: 0, counter: 0 }),
    }
}

/// Depends on every input and on their order.
fn compute<'a>(op: &Op, inputs: impl Iterator<Item = &'a Floats>) -> Vec<Floats> {
    let (lengths, salt) = match *op {
        Op::Fill { len, value } => (vec![len], value),
        Op::Compress(Compressor::Threshold(salt), _) => (vec![MODEL_ELEMENTS, 1], salt),
        _ => unreachable!("`op` makes no other"),
    };
    let mixed = inputs.fold(salt as u32, |mixed, input| (mixed * 31 + input[0] as u32) % 1_000_003);
    lengths.into_iter().map(|len| Floats::filled(len as usize, (mixed + len) as f32)).collect()
}

impl Harness {
    pub fn new(machines: usize) -> Self {
        let (latest, now) = (LatestSaved::default(), Instant::now());
        let (live, expected, checkpoints) = Default::default();
        // Copies get a quarter of this, which is room for four models.
        let spill = Spill::new(&MemoryBudget::new(18 * MODEL_BYTES), &std::env::temp_dir());
        let mut harness = Self {
            scheduler: Scheduler::new(MODEL_BYTES, latest.clone(), Arc::new(spill)),
            machines: (0..machines).map(|_| Machine::default()).collect(),
            live,
            orders: 0,
            finished: 0,
            now,
            parcels: Vec::new(),
            is_partitioned: false,
            values_seen: 0,
            starts: 0,
            started: now,
            jobs: 0,
            expected,
            latest,
            checkpoints,
        };
        (0..machines).for_each(|machine| harness.start(machine, u64::MAX));
        harness
    }

    pub fn start(&mut self, machine: usize, budget_bytes: u64) {
        let capacity = Capacity { threads: 1, slots: 1, cache_bytes: 100 * MODEL_BYTES };
        self.starts += 1;
        let mailbox = Bytes::from(self.starts.to_string());
        let address = ([127, 0, 0, 1], machine as u16).into();
        let peer = Some(Peer { address, domain: String::new(), mailbox: mailbox.clone() });
        let worker = Some(self.scheduler.join(&format!("w{machine}"), capacity, peer, self.now));
        self.machines[machine] = Machine { worker, mailbox, budget_bytes, ..Machine::default() };
        self.dispatch();
    }

    pub fn start_another(&mut self) {
        self.machines.push(Machine::default());
        self.start(self.machines.len() - 1, u64::MAX);
    }

    pub fn kill(&mut self, machine: usize) {
        if let Some(worker) = self.machines[machine].worker.take() {
            self.scheduler.lose(worker);
        }
        self.dispatch();
    }

    pub fn drain(&mut self, machine: usize) {
        self.machines[machine].outbox.push_back(Notice::Draining);
    }

    pub fn compute(&mut self, op: Op, inputs: &[ValueId], flops: u64) -> ValueId {
        let job = Job { id: JobId(self.jobs), op, inputs: inputs.into(), flops };
        let values = compute(&job.op, inputs.iter().map(|id| &self.live[id]));
        self.live.extend(outputs(&job).zip(values));
        self.jobs += 1;
        let first = job.id.output(0);
        self.submit(Order::Compute(job));
        first
    }

    pub fn fetch(&mut self, id: ValueId) {
        self.expected.insert(self.orders, self.live[&id].clone());
        self.submit(Order::Fetch(Ticket(self.orders), id));
    }

    pub fn observe(&mut self, input: ValueId) {
        let op = Box::new(op(1, 7.0));
        self.expected.insert(self.orders, compute(&op, [&self.live[&input]].into_iter()).remove(0));
        self.submit(Order::Observe { ticket: Ticket(self.orders), op, input, flops: 1000 });
    }

    pub fn release(&mut self, id: ValueId) {
        self.live.remove(&id);
        self.submit(Order::Release(id));
    }

    pub fn checkpoint(&mut self) {
        self.live.keys().copied().collect::<Vec<_>>().into_iter().for_each(|id| self.fetch(id));
        self.checkpoints.push_back((self.orders, Snapshot(self.jobs, self.live.clone())));
    }

    /// What the event loop's thread does. Checks each delivery.
    pub fn poll(&mut self) -> Result<(), RunError> {
        self.scheduler.recovery_log.truncate();
        self.scheduler.recover()?;
        self.dispatch();
        self.scheduler.failure.clone().map_or(Ok(()), Err)?;
        let report = self.scheduler.backlog.report();
        for delivery in report.deliveries {
            let expected = self.expected.remove(&delivery.ticket.0).expect("it is delivered once");
            assert_eq!(delivery.value.to_host().unwrap()[..], expected[..]);
        }
        self.finished = report.finished;
        assert!(self.expected.keys().all(|&order| order >= self.finished));
        while let Some((_, saved)) =
            self.checkpoints.pop_front_if(|(orders, _)| *orders <= report.finished)
        {
            self.latest.offer(Box::new(saved));
        }
        Ok(())
    }

    /// The machine reads one command.
    pub fn read(&mut self, machine: usize) {
        let own = &mut self.machines[machine];
        if let Some(command) = own.inbox.pop_front() {
            own.values_received += usize::from(matches!(command, Command::Put(..)));
            own.value_cache.apply(command).unwrap();
            own.value_cache.trim(own.budget_bytes);
        }
    }

    /// The machine begins a job, or ends it.
    pub fn work(&mut self, machine: usize) {
        let own = &mut self.machines[machine];
        let Some((attempt, job, inputs)) = own.running.take() else {
            own.running = own.value_cache.claim();
            return;
        };
        let inputs: Vec<_> = inputs.into_iter().map(|input| input.to_host().unwrap()).collect();
        own.inputs_owned += inputs.iter().filter(|input| Arc::strong_count(input) == 1).count();
        let values =
            compute(&job.op, inputs.iter().map(|input| &**input)).into_iter().map(Value::from);
        let result =
            if own.fails { Err(JobError("it is broken".into())) } else { Ok(values.collect()) };
        own.computed.push(job.id);
        own.value_cache.finish(attempt, result, job.flops / 5);
        own.value_cache.trim(own.budget_bytes);
    }

    /// The scheduler handles one notice.
    pub fn handle(&mut self, machine: usize) {
        let own = &mut self.machines[machine];
        let Some(worker) = own.worker else { return };
        for notice in own.value_cache.notices.drain(..) {
            match notice {
                Notice::Value { id, value, to: Some(peer), .. } => {
                    self.parcels.push((machine, peer, id, value));
                }
                other => own.outbox.push_back(other),
            }
        }
        if let Some(notice) = own.outbox.pop_front() {
            self.values_seen += usize::from(matches!(notice, Notice::Value { .. }));
            self.scheduler.handle(worker, notice, self.started, self.now);
        }
    }

    /// A parcel arrives if it can. Its sender hands it back unless it has seen a receipt.
    pub fn carry(&mut self, parcel: usize, is_receipt_lost: bool) {
        let (from, peer, id, value) = self.parcels.remove(parcel);
        let to = &mut self.machines[usize::from(peer.address.port())];
        let arrives = to.worker.is_some() && to.mailbox == peer.mailbox && !self.is_partitioned;
        if arrives {
            to.values_received += 1;
            to.value_cache.receive(id, value.clone());
            to.value_cache.trim(to.budget_bytes);
        }
        if is_receipt_lost || !arrives {
            let notice = Notice::Value { id, value, evicted: false, to: None };
            self.machines[from].outbox.push_back(notice);
        }
    }

    /// It also lets the machine go if that has drained, and sends commands.
    pub fn tell(&mut self, machine: usize) {
        self.handle(machine);
        let Some(worker) = self.machines[machine].worker else { return };
        if self.scheduler.has_drained(worker) {
            self.kill(machine);
        }
        self.dispatch();
    }

    pub fn wait(&mut self, time: Duration) {
        self.now += time;
        self.scheduler.speculate(self.now);
        self.dispatch();
    }

    /// Lets these machines go on until every order is carried out.
    pub fn settle(&mut self, machines: &[usize]) -> Result<(), RunError> {
        for _ in 0..100_000 {
            self.poll()?;
            if self.finished == self.orders {
                return Ok(());
            }
            self.turn(machines);
        }
        panic!("stuck at order {} of {}", self.finished, self.orders);
    }

    pub fn turn(&mut self, machines: &[usize]) {
        for &machine in machines {
            self.read(machine);
            self.work(machine);
            self.tell(machine);
        }
        (0..self.parcels.len()).for_each(|_| self.carry(0, false));
        self.wait(Duration::from_micros(100));
    }

    fn submit(&mut self, order: Order) {
        self.orders += 1;
        self.scheduler.submit(order).unwrap();
    }

    fn dispatch(&mut self) {
        self.scheduler.dispatch(self.now);
        for (worker, commands) in self.scheduler.commands() {
            let machine = self.machines.iter_mut().find(|machine| machine.worker == Some(worker));
            machine.expect("commands go to a living worker").inbox.extend(commands);
        }
    }
}
