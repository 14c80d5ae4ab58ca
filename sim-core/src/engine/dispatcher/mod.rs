//! Turns the hooks' jobs into orders and records, and hands on what the pool delivers.

mod checkpoints;
mod divergence;
mod final_models;
mod orders;
mod reads;

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use device_api::DeviceId;
use device_api::engine::{Catalog, JobLog, Learner};
use jobs::{Floats, Job, Op, ValueId};

use self::checkpoints::Checkpoints;
use self::divergence::Divergence;
use self::final_models::FinalModels;
use self::orders::{Orders, Tickets};

use super::transcriber::{Notes, describe};
use crate::{
    Delivery, Evaluation, EvaluationPlan, Evaluator, LogEntry, Order, Origin, Pacing, Poison, Pool,
    Position, Record, Recorder, Request, Resumption, RunError, SimEvent, Slot, Telemetry,
    VerdictEntry, Wait,
};

const SCORES_AHEAD_MAX: usize = 1 << 20;
const LOAD_INTERVAL: Duration = Duration::from_millis(500);

pub(super) struct Dispatcher<'a> {
    /// Whether jobs are dropped, and so nothing is scored or kept.
    pub is_dry: bool,
    /// `Some` if the run is transcribed.
    pub notes: Option<Notes>,
    pub poison: Option<Arc<Poison>>,
    /// Whether a job has read samples other than to train.
    pub has_used_samples_openly: bool,
    catalog: Rc<dyn Catalog>,
    /// `Some` while the hooks are replayed up to its checkpoint, and the pool gets no orders.
    resumption: Option<Resumption>,
    recorder: &'a mut dyn Recorder,
    last_load: Instant,
    job_log: JobLog,
    /// Buffers for what is drained from the job log.
    jobs: Vec<Job>,
    released: Vec<ValueId>,
    orders: Orders<'a>,
    tickets: Tickets,
    /// The value that the loop is waiting to read, once it has come.
    read_value: Option<Arc<Floats>>,
    /// The part of all waiting for the pool that was for reads.
    waited_on_reads: Duration,
    checkpoints: Checkpoints,
    final_models: FinalModels,
    pub evaluator: Evaluator<'a>,
    pub divergence: Divergence,
}

/// What is computed from the final models.
#[derive(Default)]
pub(super) struct Ending {
    /// `None` in a dry run.
    pub final_models: Option<FinalModels>,
    pub distance: Option<f64>,
    pub evaluation: Option<Evaluation>,
}

/// What a delivery is for.
enum Purpose {
    Read,
    Score(Slot),
    Log(Box<LogEntry>),
    /// Each with the position of its share.
    Verdicts(Vec<(usize, VerdictEntry)>),
    /// A live value, for this checkpoint or else only for the digest.
    Keep(Option<u32>, ValueId),
}

impl<'a> Dispatcher<'a> {
    pub fn new(
        pool: &'a mut dyn Pool,
        recorder: &'a mut dyn Recorder,
        learner: &Learner,
        evaluation_plan: &'a EvaluationPlan,
        checkpoint_every_steps: Option<u64>,
        resumption: Option<Resumption>,
    ) -> Self {
        Self {
            is_dry: false,
            notes: None,
            poison: None,
            has_used_samples_openly: false,
            catalog: Rc::clone(&learner.catalog),
            divergence: Divergence::new(resumption.as_ref()),
            resumption,
            recorder,
            last_load: Instant::now(),
            job_log: learner.job_log.clone(),
            jobs: Vec::new(),
            released: Vec::new(),
            orders: Orders::new(pool),
            tickets: Tickets::default(),
            read_value: None,
            waited_on_reads: Duration::ZERO,
            checkpoints: Checkpoints::new(checkpoint_every_steps),
            final_models: FinalModels::default(),
            evaluator: Evaluator::new(evaluation_plan, &*learner.catalog),
        }
    }

    pub fn record(&mut self, event: SimEvent) -> Result<(), RunError> {
        self.recorder.record(Record::Event(event))
    }

    pub fn report(&mut self, telemetry: Telemetry) -> Result<(), RunError> {
        self.recorder.record(Record::Telemetry(telemetry))
    }

    /// Turns what handles have written in the job log into orders and lineage.
    pub fn take_jobs(&mut self, origin: Origin) -> Result<(), RunError> {
        self.job_log.drain(&mut self.jobs, &mut self.released);
        self.orders.sent.grown_bytes += self.job_log.take_grown_bytes();
        for Job { op, .. } in &mut self.jobs {
            self.has_used_samples_openly |= matches!(
                op,
                Op::Score { .. } | Op::Forward(_) | Op::Backward(_) | Op::LossGradient(_)
            );
            self.poison.iter().for_each(|poison| poison.apply(op, origin.time, &*self.catalog));
        }
        if let Some(notes) = &mut self.notes {
            notes.jobs.extend(self.jobs.iter().map(describe));
        }
        if self.is_dry {
            self.jobs.clear();
            self.released.clear();
        }
        self.divergence.note_jobs(&self.jobs, origin, self.resumption.is_some());
        self.orders.sent.jobs = self.job_log.jobs_made();
        if self.resumption.is_some() {
            self.released.clear();
            let mut jobs = self.jobs.drain(..);
            return jobs.try_for_each(|job| {
                self.recorder.record(Record::Event(SimEvent::Job(job, origin)))
            });
        }
        for job in self.jobs.drain(..) {
            self.recorder.record(Record::Event(SimEvent::Job(job.clone(), origin)))?;
            self.orders.compute(job);
        }
        self.orders.release(&mut self.released);
        Ok(())
    }

    /// All that was logged before the checkpoint of a resumption is stored already.
    pub fn log(&mut self, entry: LogEntry) -> Result<(), RunError> {
        let is_stored = self.resumption.as_ref().is_some_and(|it| it.parent.is_none());
        if is_stored { Ok(()) } else { self.report(Telemetry::Log(entry)) }
    }

    pub fn log_scalar(
        &mut self,
        entry: LogEntry,
        scalar: ValueId,
        origin: Origin,
    ) -> Result<(), RunError> {
        self.take_jobs(origin)?;
        self.checkpoints.note_logged(entry.entry, scalar);
        match &mut self.resumption {
            Some(Resumption { parent: Some(parent), .. }) => {
                let value = parent.logged(entry.entry)?;
                self.log(LogEntry { value, ..entry })?;
            }
            None if !self.is_dry => self.fetch(scalar, Purpose::Log(Box::new(entry))),
            _ => {}
        }
        Ok(())
    }

    /// Those before the checkpoint of a resumption are stored already.
    pub fn judge(&mut self, shares: ValueId, entries: Vec<(usize, VerdictEntry)>) {
        if self.resumption.is_none() && !self.is_dry {
            self.fetch(shares, Purpose::Verdicts(entries));
        }
    }

    /// Whether an evaluation has begun.
    pub fn evaluate(
        &mut self,
        position: Position,
        model_of: impl Fn(DeviceId) -> Option<ValueId>,
    ) -> Result<bool, RunError> {
        if self.is_dry || !self.evaluator.takes(position, |device| model_of(device).is_some()) {
            return Ok(false);
        }
        if let Some(resumption) = &mut self.resumption {
            match &mut resumption.parent {
                Some(parent) => {
                    let evaluation = self.evaluator.inherit(position, |it| parent.scores(it))?;
                    self.report(Telemetry::Evaluation(Box::new(evaluation)))?;
                }
                None => self.evaluator.skip(),
            }
            return Ok(true);
        }
        let model_of = |device| model_of(device).expect("the evaluator has taken the moment");
        self.evaluator.begin(position, model_of, |Request { slot, op, model, flops }| {
            let (ticket, op) = (self.tickets.issue(Purpose::Score(slot)), Box::new(op));
            self.orders.batch.orders.push(Order::Observe { ticket, op, input: model, flops });
        })?;
        // Many evaluations can fall between two events, and need no order if no model has changed.
        self.orders.submit(&position)?;
        let is_too_far = self.evaluator.unreported_scores() > SCORES_AHEAD_MAX;
        let is_awaited = is_too_far || self.recorder.awaits_evaluations();
        self.wait_for(if is_awaited { self.orders.sent.orders } else { 0 }, &position)?;
        Ok(true)
    }

    /// Called between events.
    pub fn after_event(&mut self, position: &Position) -> Result<(), RunError> {
        if !self.is_dry && self.checkpoints.is_due(&self.job_log) {
            self.checkpoint(position)?;
        }
        if !self.orders.is_due_after_event() {
            return Ok(());
        }
        self.orders.submit(position)?;
        self.poll(Wait::No, position)?;
        self.orders.catch_up().map_or(Ok(()), |orders| self.wait_for(orders, position))
    }

    /// Takes the last checkpoint and waits for everything. `models` are the devices', then the servers'.
    pub fn finish(
        &mut self,
        position: &Position,
        models: &[ValueId],
        devices: usize,
        catalog: &dyn Catalog,
    ) -> Result<Ending, RunError> {
        if self.is_dry {
            self.orders.computed.position = *position;
            return self.report_progress(position).map(|()| Ending::default());
        }
        self.final_models = FinalModels::new(models, devices, 4 * u64::from(catalog.weights()));
        self.checkpoint(position)?;
        if self.resumption.is_some() {
            return Err(replay_differs("ends sooner"));
        }
        self.orders.submit(position)?;
        self.wait_for(self.orders.sent.orders, position)?;
        self.divergence.check(self.orders.pool.first_non_finite()?, self.orders.sent.jobs);
        self.report_load()?;
        Ok(Ending {
            distance: self.final_models.distance(&catalog.outline().trained()),
            final_models: Some(std::mem::take(&mut self.final_models)),
            evaluation: self.evaluator.last.take(),
        })
    }

    pub fn pacing(&self) -> Pacing {
        Pacing {
            waiting_on_reads_seconds: self.waited_on_reads.as_secs_f64(),
            waiting_on_pool_seconds: (self.orders.waited - self.waited_on_reads).as_secs_f64(),
            parallelism: self.job_log.parallelism(),
        }
    }

    fn fetch(&mut self, id: ValueId, purpose: Purpose) {
        self.orders.batch.orders.push(Order::Fetch(self.tickets.issue(purpose), id));
    }

    fn wait_for(&mut self, orders: u64, position: &Position) -> Result<(), RunError> {
        while self.poll(Wait::Finished(orders), position)? < orders {}
        Ok(())
    }

    /// Returns the number of finished orders.
    fn poll(&mut self, wait: Wait, position: &Position) -> Result<u64, RunError> {
        let report = self.orders.poll(wait)?;
        for delivery in report.deliveries {
            self.accept(delivery)?;
        }
        while let Some(evaluation) = self.evaluator.next_finished() {
            self.divergence.note_evaluation(&evaluation, self.evaluator.plan);
            self.report(Telemetry::Evaluation(Box::new(evaluation)))?;
        }
        if self.divergence.is_check_due(self.orders.computed.jobs) {
            self.divergence.check(self.orders.pool.first_non_finite()?, self.orders.computed.jobs);
        }
        if self.last_load.elapsed() >= LOAD_INTERVAL {
            self.report_load()?;
        }
        // Before a checkpoint ends, so that no store has one beyond where it knows the run to be.
        let progress = self.report_progress(position);
        self.end_checkpoints(report.finished)?;
        progress.map(|()| report.finished)
    }

    fn report_load(&mut self) -> Result<(), RunError> {
        self.last_load = Instant::now();
        let load = Box::new(self.orders.pool.load());
        self.report(Telemetry::Load(load))
    }

    pub fn report_progress(&mut self, position: &Position) -> Result<(), RunError> {
        let (recorded, computed) = (Box::new(*position), Box::new(self.orders.computed.position));
        self.report(Telemetry::Progress { recorded, computed })
    }

    fn accept(&mut self, delivery: Delivery) -> Result<(), RunError> {
        let floats = delivery.value.to_host()?;
        match self.tickets.redeem(delivery.ticket) {
            Purpose::Read => self.read_value = Some(floats),
            Purpose::Score(slot) => self.evaluator.accept(slot, &floats)?,
            Purpose::Log(entry) => self.log(LogEntry { value: floats[0].into(), ..*entry })?,
            Purpose::Verdicts(entries) => {
                for (position, entry) in entries {
                    self.report(Telemetry::Verdict(VerdictEntry {
                        share: floats[position],
                        ..entry
                    }))?;
                }
            }
            Purpose::Keep(checkpoint, id) => {
                self.final_models.offer(id, &floats);
                if let Some(number) = checkpoint {
                    self.report(Telemetry::CheckpointValue(number, id, floats))?;
                }
            }
        }
        Ok(())
    }
}

fn replay_differs(how: &str) -> RunError {
    RunError::ReplayDiffers(format!("its algorithm now {how} than it did"))
}
