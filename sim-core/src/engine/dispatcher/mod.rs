//! Feeds the pool and the recorder, and holds the event loop back when it is too far ahead.

mod divergence;
mod keeping;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use device_api::DeviceId;
use device_api::Keys;
use device_api::engine::{Learner, Ledger};
use foldhash::HashMap;
use jobs::{Floats, Job, ValueId};

use self::divergence::Divergence;
pub(super) use self::keeping::Spacing;
use super::digest::hash_of;
use super::distance::Distance;
use super::evaluator::{Evaluator, Scores};
use super::transcriber::{Notes, describe};
use crate::{
    Checkpoint, Delivery, Evaluation, EvaluationPlan, LogEntry, Order, Origin, Pacing, Pool,
    Position, Record, Recorder, Resumption, RunError, Ticket, Wait,
};

/// How far the loop may run ahead of the oldest unfinished order.
const ORDERS_AHEAD_MAX: u64 = 32_768;
/// Jobs that make more than they take often wait for no other job, so an idle pool would fill
/// memory with their outputs.
const GROWN_BYTES_AHEAD_MAX: u64 = 256 << 20;
const SCORES_AHEAD_MAX: usize = 1 << 20;
/// Orders go out when there are this many, or this much work, or after this many events.
const BATCH_ORDERS: usize = 1024;
const BATCH_FLOPS: u64 = 50_000_000;
const BATCH_EVENTS: u32 = 4096;
const LOAD_INTERVAL: Duration = Duration::from_millis(500);

pub(super) struct Dispatcher<'a> {
    pub evaluator: Evaluator<'a>,
    /// Whether jobs are dropped, and so nothing is scored or kept.
    pub is_dry: bool,
    /// `Some` if the run is transcribed.
    pub notes: Option<Notes>,
    pub divergence: Divergence,
    pool: &'a mut dyn Pool,
    recorder: &'a mut dyn Recorder,
    ledger: Ledger,
    model_bytes: u64,
    trained: Keys,
    spacing: Spacing,
    /// `Some` while the hooks are replayed up to its checkpoint, and the pool gets no orders.
    resumption: Option<Resumption>,
    /// Checkpoints that have not ended, with the number of orders up to their last.
    open_checkpoints: VecDeque<(Checkpoint, u64)>,
    last_load: Instant,
    jobs: Vec<Job>,
    released: Vec<ValueId>,
    orders: Vec<Order>,
    unsent_flops: u64,
    quiet_events: u32,
    /// The totals of all that was submitted, of each unfinished batch, and of the last finished one.
    sent: Mark,
    marks: VecDeque<Mark>,
    computed: Mark,
    tickets: u64,
    purposes: HashMap<Ticket, Purpose>,
    value_read: Option<Arc<Floats>>,
    model_hashes: HashMap<ValueId, Option<blake3::Hash>>,
    distance: Distance,
    last_evaluation: Option<Evaluation>,
    /// How long the pool has kept the loop waiting in all, and how long of that for reads.
    waited: Duration,
    waited_on_reads: Duration,
}

/// What the final models come to.
#[derive(Default)]
pub(super) struct Ending {
    pub hashes: Vec<blake3::Hash>,
    pub distance: Option<f64>,
    pub evaluation: Option<Evaluation>,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    orders: u64,
    grown_bytes: u64,
    jobs: u64,
    position: Position,
}

enum Purpose {
    Read,
    Score(Scores),
    Log(Box<LogEntry>),
    /// A live value, for this checkpoint or else only for the digest.
    Keep(Option<u32>, ValueId),
}

impl<'a> Dispatcher<'a> {
    pub fn new(
        pool: &'a mut dyn Pool,
        recorder: &'a mut dyn Recorder,
        learner: &Learner,
        evaluation_plan: &'a EvaluationPlan,
        spacing: Spacing,
        resumption: Option<Resumption>,
    ) -> Self {
        Self {
            evaluator: Evaluator::new(evaluation_plan, &*learner.catalog),
            is_dry: false,
            notes: None,
            divergence: Divergence::new(resumption.as_ref()),
            pool,
            recorder,
            ledger: learner.ledger.clone(),
            model_bytes: 4 * u64::from(learner.catalog.weights()),
            spacing,
            resumption,
            open_checkpoints: VecDeque::new(),
            last_load: Instant::now(),
            jobs: Vec::new(),
            released: Vec::new(),
            orders: Vec::new(),
            unsent_flops: 0,
            quiet_events: 0,
            sent: Mark::default(),
            marks: VecDeque::new(),
            computed: Mark::default(),
            tickets: 0,
            purposes: HashMap::default(),
            value_read: None,
            model_hashes: HashMap::default(),
            trained: learner.catalog.outline().trained(),
            distance: Distance::default(),
            last_evaluation: None,
            waited: Duration::ZERO,
            waited_on_reads: Duration::ZERO,
        }
    }

    pub fn record(&mut self, record: Record) -> Result<(), RunError> {
        self.recorder.record(record)
    }

    /// Turns what handles have written in the ledger into orders and lineage.
    pub fn take_jobs(&mut self, origin: Origin) -> Result<(), RunError> {
        self.ledger.drain(&mut self.jobs, &mut self.released);
        self.sent.grown_bytes += self.ledger.take_grown_bytes();
        if let Some(notes) = &mut self.notes {
            notes.jobs.extend(self.jobs.iter().map(describe));
        }
        if self.is_dry {
            self.jobs.clear();
            self.released.clear();
        }
        self.divergence.note_jobs(&self.jobs, origin, self.resumption.is_some());
        self.sent.jobs = self.ledger.jobs_made();
        if self.resumption.is_some() {
            self.released.clear();
            return self
                .jobs
                .drain(..)
                .try_for_each(|job| self.recorder.record(Record::Job(job, origin)));
        }
        for job in self.jobs.drain(..) {
            self.unsent_flops = self.unsent_flops.saturating_add(job.flops);
            self.recorder.record(Record::Job(job.clone(), origin))?;
            self.orders.push(Order::Compute(job));
        }
        self.orders.extend(self.released.drain(..).map(Order::Release));
        Ok(())
    }

    /// All that was logged before the checkpoint of a resumption is stored already.
    pub fn log(&mut self, entry: LogEntry) -> Result<(), RunError> {
        if self.resumption.is_some() { Ok(()) } else { self.record(Record::Log(entry)) }
    }

    pub fn log_scalar(
        &mut self,
        entry: LogEntry,
        scalar: ValueId,
        origin: Origin,
    ) -> Result<(), RunError> {
        self.take_jobs(origin)?;
        if self.resumption.is_none() && !self.is_dry {
            let ticket = self.ticket(Purpose::Log(Box::new(entry)));
            self.orders.push(Order::Fetch(ticket, scalar));
        }
        Ok(())
    }

    pub fn read(
        &mut self,
        scalar: ValueId,
        origin: Origin,
        position: &Position,
    ) -> Result<f32, RunError> {
        self.take_jobs(origin)?;
        let number =
            self.read_with(|dispatcher| Ok(dispatcher.await_value(scalar, position)?[0]))?;
        self.notes.iter_mut().for_each(|notes| notes.reads.push(number));
        Ok(number)
    }

    pub fn await_value(
        &mut self,
        id: ValueId,
        position: &Position,
    ) -> Result<Arc<Floats>, RunError> {
        let ticket = self.ticket(Purpose::Read);
        self.orders.push(Order::Fetch(ticket, id));
        self.submit(position)?;
        loop {
            self.poll(Wait::Delivery, position)?;
            if let Some(floats) = self.value_read.take() {
                return Ok(floats);
            }
        }
    }

    /// Waits for a value once the run is over. The jobs that make it are no part of the lineage.
    pub fn inspect(&mut self, id: ValueId, position: &Position) -> Result<Arc<Floats>, RunError> {
        self.ledger.drain(&mut self.jobs, &mut self.released);
        self.orders.extend(self.jobs.drain(..).map(Order::Compute));
        self.orders.extend(self.released.drain(..).map(Order::Release));
        self.await_value(id, position)
    }

    /// The one way for a computed number to reach the event loop, since a replay must get it too.
    fn read_with(
        &mut self,
        compute: impl FnOnce(&mut Self) -> Result<f32, RunError>,
    ) -> Result<f32, RunError> {
        let number = match &mut self.resumption {
            Some(resumption) => {
                resumption.reads.next().ok_or_else(|| diverged("reads more values"))?
            }
            None => {
                let before = self.waited;
                let number = compute(self)?;
                self.waited_on_reads += self.waited - before;
                number
            }
        };
        // Processors disagree on the bits of the NaNs that they make.
        let number = if number.is_nan() { f32::NAN } else { number };
        self.record(Record::Read(number))?;
        Ok(number)
    }

    /// Waits for the evaluation that has just begun, and gives the mean of its first metric.
    pub fn read_headline(&mut self, position: &Position) -> Result<f32, RunError> {
        self.read_with(|dispatcher| {
            dispatcher.wait_for(dispatcher.sent.orders, position)?;
            Ok(dispatcher
                .last_evaluation
                .as_ref()
                .map_or(f32::NAN, |last| last.spreads[0].mean as f32))
        })
    }

    /// Whether an evaluation has begun.
    pub fn evaluate(
        &mut self,
        position: Position,
        model_of: impl Fn(DeviceId) -> Option<ValueId>,
    ) -> Result<bool, RunError> {
        if self.is_dry {
            return Ok(false);
        }
        let before = self.evaluator.begun();
        if self.resumption.is_some() {
            self.evaluator.skip(position, |device| model_of(device).is_some());
            return Ok(self.evaluator.begun() > before);
        }
        for request in self.evaluator.begin(position, model_of)? {
            let (ticket, flops) = (self.ticket(Purpose::Score(request.scores)), request.flops);
            self.orders.push(Order::Observe {
                ticket,
                op: Box::new(request.op),
                input: request.model,
                flops,
            });
        }
        // Many evaluations can fall between two events, and need no order if no model has changed.
        self.submit(&position)?;
        let is_too_far = self.evaluator.unreported_scores() > SCORES_AHEAD_MAX;
        self.wait_for(if is_too_far { self.sent.orders } else { 0 }, &position)?;
        Ok(self.evaluator.begun() > before)
    }

    /// Called between events.
    pub fn keep_pace(&mut self, position: &Position) -> Result<(), RunError> {
        if !self.is_dry && self.spacing.is_due(&self.ledger) {
            self.checkpoint(position)?;
        }
        self.quiet_events += 1;
        if self.orders.len() < BATCH_ORDERS
            && self.unsent_flops < BATCH_FLOPS
            && self.quiet_events < BATCH_EVENTS
            && self.is_within(self.computed, 1)
        {
            return Ok(());
        }
        self.submit(position)?;
        self.poll(Wait::No, position)?;
        if !self.is_within(self.computed, 1) {
            // Wait for half the distance, so that the two sides do not wake each other for each job.
            let halfway = self.marks.iter().find(|&&mark| self.is_within(mark, 2));
            self.wait_for(halfway.map_or(self.sent.orders, |mark| mark.orders), position)?;
        }
        Ok(())
    }

    /// Takes the last checkpoint and waits for everything. `models` are the devices', then the servers'.
    pub fn finish(
        &mut self,
        position: &Position,
        models: &[ValueId],
        devices: usize,
    ) -> Result<Ending, RunError> {
        if self.is_dry {
            return self.report_progress(position).map(|()| Ending::default());
        }
        self.distance = Distance::new(&models[..devices.min(models.len())], self.model_bytes);
        self.model_hashes = models.iter().map(|&model| (model, None)).collect();
        self.checkpoint(position)?;
        if self.resumption.is_some() {
            return Err(diverged("ends sooner"));
        }
        self.submit(position)?;
        self.wait_for(self.sent.orders, position)?;
        self.divergence.check(self.pool.first_non_finite()?, self.sent.jobs);
        self.report_load()?;
        let hash = |model| self.model_hashes[model].expect("a device's model is a live value");
        let hashes = models.iter().map(hash).collect();
        Ok(Ending {
            hashes,
            distance: self.distance.measure(&self.trained),
            evaluation: self.last_evaluation.take(),
        })
    }

    pub fn pacing(&self) -> Pacing {
        Pacing {
            waiting_on_reads_seconds: self.waited_on_reads.as_secs_f64(),
            waiting_on_pool_seconds: (self.waited - self.waited_on_reads).as_secs_f64(),
            parallelism: self.ledger.parallelism(),
        }
    }

    fn is_within(&self, mark: Mark, divisor: u64) -> bool {
        self.sent.orders - mark.orders <= ORDERS_AHEAD_MAX / divisor
            && self.sent.grown_bytes - mark.grown_bytes <= GROWN_BYTES_AHEAD_MAX / divisor
    }

    fn ticket(&mut self, purpose: Purpose) -> Ticket {
        self.tickets += 1;
        self.purposes.insert(Ticket(self.tickets), purpose);
        Ticket(self.tickets)
    }

    fn submit(&mut self, position: &Position) -> Result<(), RunError> {
        (self.unsent_flops, self.quiet_events) = (0, 0);
        self.sent.orders += self.orders.len() as u64;
        self.sent.position = *position;
        self.marks.push_back(self.sent);
        self.pool.submit(&mut self.orders)
    }

    fn wait_for(&mut self, orders: u64, position: &Position) -> Result<(), RunError> {
        while self.poll(Wait::Finished(orders), position)? < orders {}
        Ok(())
    }

    /// Returns the number of finished orders.
    fn poll(&mut self, wait: Wait, position: &Position) -> Result<u64, RunError> {
        let asked = Instant::now();
        let report = self.pool.poll(wait)?;
        self.waited += asked.elapsed();
        while let Some(mark) = self.marks.pop_front_if(|mark| mark.orders <= report.finished) {
            self.computed = mark;
        }
        for delivery in report.deliveries {
            self.accept(delivery)?;
        }
        self.report_evaluations()?;
        if self.divergence.is_check_due(self.computed.jobs) {
            self.divergence.check(self.pool.first_non_finite()?, self.computed.jobs);
        }
        while let Some((Checkpoint { number, jobs, .. }, _)) =
            self.open_checkpoints.pop_front_if(|(_, orders)| *orders <= report.finished)
        {
            let non_finite = self.pool.first_non_finite()?.filter(|job| job.0 < jobs);
            // A resumed run adds to the workers' totals, so they must cover the work that it keeps.
            self.report_load()?;
            self.record(Record::CheckpointEnd { number, non_finite })?;
        }
        if self.last_load.elapsed() >= LOAD_INTERVAL {
            self.report_load()?;
        }
        self.report_progress(position)?;
        Ok(report.finished)
    }

    fn report_load(&mut self) -> Result<(), RunError> {
        self.last_load = Instant::now();
        self.recorder.record(Record::Load(Box::new(self.pool.load())))
    }

    pub fn report_progress(&mut self, position: &Position) -> Result<(), RunError> {
        let (recorded, computed) = (Box::new(*position), Box::new(self.computed.position));
        self.record(Record::Progress { recorded, computed })
    }

    fn accept(&mut self, delivery: Delivery) -> Result<(), RunError> {
        let floats = delivery.value.to_host()?;
        match self.purposes.remove(&delivery.ticket).expect("the pool delivers each ticket once") {
            Purpose::Read => self.value_read = Some(floats),
            Purpose::Score(scores) => _ = scores.set(floats.to_vec()),
            Purpose::Log(entry) => self.log(LogEntry { value: floats[0].into(), ..*entry })?,
            Purpose::Keep(checkpoint, id) => {
                self.distance.offer(id, &floats);
                self.model_hashes.entry(id).and_modify(|hash| *hash = Some(hash_of(&floats)));
                if let Some(number) = checkpoint {
                    self.record(Record::CheckpointValue(number, id, floats))?;
                }
            }
        }
        Ok(())
    }

    fn report_evaluations(&mut self) -> Result<(), RunError> {
        while let Some(evaluation) = self.evaluator.next_finished() {
            self.divergence.note_evaluation(&evaluation);
            self.record(Record::Evaluation(Box::new(evaluation.clone())))?;
            self.last_evaluation = Some(evaluation);
        }
        Ok(())
    }
}

fn diverged(how: &str) -> RunError {
    RunError::Diverged(format!("its algorithm now {how} than it did"))
}
