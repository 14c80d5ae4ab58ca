//! All of a run's state but the devices' own fields.

use std::any::Any;
use std::cell::RefCell;
use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use device_api::engine::{Accountant, Beacon, Learner, Work};
use device_api::{DeviceId, Metric, Model, Plan, Presence, Tensor, Time, WarningKind};
use jobs::{Draw, catch_panic};

use super::Halt;
use super::closings::Closings;
use super::diagnosis::Symptoms;
use super::digest::Digest;
use super::dispatcher::Dispatcher;
use super::draw_keys::{DrawKey, HookKeys};
use super::event_queue::EventQueue;
use super::links::Links;
use super::message_path::{Adversary, Codec};
use super::meters::{Meter, StalenessCount};
use super::presences::Presences;
use super::processors::Processors;
use super::queued_timers::QueuedTimers;
use super::reliable::Streams;
use super::routes::Routes;
use super::wires::Wires;
use crate::scoring::too_many_evaluations;
use crate::{
    Cadence, Contacts, EvaluationPlan, Fleet, HookCall, NetworkSettings, Origin, Outcome, Pool,
    Position, Recorder, RunError, SimEvent, Simulation, Start, Stop, StoppedBy, Telemetry,
};

pub(super) struct World<'a> {
    pub seed: u64,
    pub contacts: &'a Contacts,
    pub plan: Plan,
    pub fleet: &'a Fleet,
    pub network: NetworkSettings,
    pub learner: Learner,
    /// Timers due after this do not fire.
    pub horizon: Time,
    pub position: Position,
    pub event_queue: EventQueue,
    pub closings: Closings<'a>,
    pub queued_timers: QueuedTimers,
    /// `None` if no device compresses.
    pub codec: Option<Codec>,
    pub adversary: Option<Adversary>,
    /// Whether received tensors say whom they came from, for the aggregator and for attacks.
    pub marks_senders: bool,
    pub verdict_entries: u64,
    /// What beacons and messages have told without noise.
    pub unprotected: BTreeSet<String>,
    pub links: Links<'a>,
    pub routes: Routes<'a>,
    pub wires: Wires<'a>,
    pub streams: Streams,
    /// Whether a message that has a link can fail to arrive.
    pub may_lose: bool,
    pub processors: Processors<'a>,
    pub presences: Presences<'a>,
    pub presence_changes: u64,
    pub meters: Vec<Meter>,
    pub measured_staleness: StalenessCount,
    pub noted_staleness: StalenessCount,
    pub log_entries: u64,
    pub symptoms: Symptoms,
    pub statuses: Vec<Status>,
    /// By device, once any keeps one.
    pub optimizer_states: Vec<Option<Tensor>>,
    pub hook: RunningHook,
    pub keys: HookKeys,
    /// `None` if each device draws its own.
    pub shared_start: Option<Model>,
    pub digest: Digest,
    pub dispatcher: Dispatcher<'a>,
    pub stop: Stop,
    /// When `stop.seconds` is reached.
    stop_time: Time,
    /// The devices that have not ended the run's current round.
    pub laggards: usize,
    /// The group whose training the learner has.
    trained_as: Option<u16>,
    next_timed_evaluation: Time,
}

/// What the engine keeps about one device. `next_` fields take effect when its work ends.
#[derive(Default)]
pub(super) struct Status {
    pub busy: bool,
    pub work_start: Time,
    pub waiting: VecDeque<PendingCall>,
    /// The encounter that led to its latest hook.
    pub cause: Option<u32>,
    /// The model that others see; `None` only until the device is made.
    pub model: Option<Model>,
    /// How often that has changed.
    pub updates: u32,
    /// Of its last recorded state.
    pub state_hash: u64,
    pub beacon: Option<Rc<dyn Any>>,
    pub next_beacon: Option<Box<Beacon>>,
    pub train_steps: u64,
    pub next_steps: u64,
    pub rounds: u64,
    pub next_rounds: u64,
}

/// An event whose hook has yet to run.
pub(super) struct PendingCall {
    pub event: HookCall,
    pub cause: Option<u32>,
    pub key: DrawKey,
    /// For a message with a value: the updates that the receiver's model had had when it left.
    pub updates_then: Option<u32>,
}

impl PendingCall {
    /// Whether the run goes on until a device that is off has seen this. News of churn does not count,
    /// since churn never ends.
    pub fn prolongs_the_run(&self) -> bool {
        !matches!(self.event, HookCall::Presence(_, Presence::On | Presence::Off { .. }))
    }
}

/// The hook that is running, or ran last.
pub(super) struct RunningHook {
    pub device: DeviceId,
    work_before: Work,
    /// Why the engine unwound out of it.
    pub abort: Option<RunError>,
}

impl<'a> World<'a> {
    pub fn new(
        simulation: Simulation<'a>,
        pool: &'a mut dyn Pool,
        recorder: &'a mut dyn Recorder,
    ) -> Result<Self, RunError> {
        let Simulation {
            contacts, fleet, network, plan, training, catalog, evaluation_plan, ..
        } = simulation;
        let any_compresses = fleet.groups.iter().any(|group| group.compression.is_some());
        let mut learner = Learner::new(training, catalog, any_compresses);
        let devices = contacts.devices() + plan.servers();
        let (is_shared, model) = (!simulation.start.independent, learner.catalog.outline());
        let has_frozen = !model.frozen.is_empty();
        let start = (is_shared || has_frozen).then(|| shared_start(&learner, simulation.start));
        learner.frozen_from = start.clone().filter(|_| has_frozen);
        let shared_start = start.filter(|_| is_shared);
        let accountant = fleet
            .privacy
            .map(|it| Accountant::new(it, it.noise_multiplier.expect("the fleet has it")));
        learner.accountant = accountant.map(|it| Rc::new(RefCell::new(it)));
        let adversary = Adversary::new(fleet);
        let marks_senders = {
            let mut aggregator = learner.aggregator.borrow_mut();
            aggregator.rule = fleet.aggregation.clone().map(Rc::new);
            aggregator.central =
                learner.accountant.clone().filter(|it| it.borrow().settings.is_central());
            (aggregator.seed, aggregator.devices) = (simulation.seed, contacts.devices() as u32);
            !aggregator.is_plain()
                || adversary.is_some()
                || !learner.catalog.outline().private.is_empty()
        };
        let (every_steps, resumption) = (simulation.checkpoint_every_steps, simulation.resumption);
        let mut dispatcher =
            Dispatcher::new(pool, recorder, &learner, evaluation_plan, every_steps, resumption);
        (dispatcher.is_dry, dispatcher.poison) = (simulation.is_dry, fleet.poison.clone());
        dispatcher.take_jobs(Origin::outside_hooks(Time::ZERO))?;
        dispatcher.notes = simulation.is_transcribed.then(Default::default);
        let (links, presences) = (Links::new(contacts, plan.servers()), Presences::new(fleet));
        Ok(Self {
            seed: simulation.seed,
            contacts,
            plan,
            fleet,
            network,
            learner,
            horizon: contacts.trace_end().filter(|_| plan.rounds.is_none()).unwrap_or(Time::NEVER),
            position: Position { round: plan.rounds.map(|_| 0), ..Position::default() },
            event_queue: EventQueue::new(devices, fleet.seed),
            closings: Closings::new(contacts.encounters()),
            queued_timers: QueuedTimers::default(),
            codec: any_compresses.then(|| Codec::new(contacts)),
            adversary,
            marks_senders,
            verdict_entries: 0,
            unprotected: BTreeSet::new(),
            may_lose: network.loss_probability.is_some()
                || links.can_close()
                || presences.can_change(),
            links,
            routes: Routes::new(contacts, plan.server.is_some(), fleet.seed),
            wires: Wires::new(fleet, contacts.devices(), network),
            streams: Streams::default(),
            processors: Processors::new(fleet, contacts.devices()),
            presences,
            presence_changes: 0,
            meters: vec![Meter::default(); devices],
            measured_staleness: StalenessCount::default(),
            noted_staleness: StalenessCount::default(),
            log_entries: 0,
            symptoms: Symptoms::new(devices, plan.rounds.is_some()),
            statuses: (0..devices).map(|_| Status::default()).collect(),
            optimizer_states: Vec::new(),
            hook: RunningHook { device: DeviceId(0), work_before: Work::default(), abort: None },
            keys: HookKeys::default(),
            shared_start,
            digest: Digest::default(),
            dispatcher,
            stop: simulation.stop,
            stop_time: simulation.stop.seconds.map_or(Time::NEVER, Time::from_seconds),
            laggards: if plan.server.is_some() { 1 } else { devices },
            trained_as: None,
            next_timed_evaluation: Time::ZERO,
        })
    }

    pub fn cadence(&self) -> Cadence {
        if self.dispatcher.is_dry { Cadence::AtEnd } else { self.dispatcher.evaluator.plan.cadence }
    }

    /// Runs a device's own code, and takes the jobs that it has asked for.
    pub fn run_as_hook<T>(
        &mut self,
        device: DeviceId,
        cause: Option<u32>,
        key: DrawKey,
        code: impl FnOnce(&mut Self) -> T,
    ) -> Result<T, RunError> {
        self.keys.begin(key);
        self.hook = RunningHook { device, work_before: self.learner.job_log.work(), abort: None };
        self.statuses[device.index()].cause = cause;
        let group = self.fleet.group_of[device.index()];
        if self.trained_as.replace(group) != Some(group) {
            self.learner.training.clone_from(&self.fleet.group(device).training);
        }
        if self.marks_senders {
            self.begin_turn();
        }
        let result = catch_panic(|| code(self));
        if let Some(error) = self.hook.abort.take() {
            return Err(error);
        }
        let value = result.map_err(|panic| self.fault(device, panic))?;
        self.check_memory(device)?;
        self.statuses[device.index()].next_steps = self.hook_work().steps;
        self.dispatcher.take_jobs(self.origin(device))?;
        self.end_turn(device);
        Ok(value)
    }

    /// Frees the codec's values before the last checkpoint, and warns if its momentum was never used.
    fn end_compression(&mut self) {
        let has_used_momentum = self.codec.as_ref().is_some_and(Codec::finish);
        let mut settings = self.fleet.groups.iter().filter_map(|group| group.compression);
        if settings.any(|each| each.momentum().is_some()) && !has_used_momentum {
            let message =
                "compression.momentum did nothing, since no update or reply was compressed";
            self.symptoms.raise(WarningKind::Algorithm, message);
        }
    }

    /// A device that is still being made has no limit.
    fn check_memory(&self, device: DeviceId) -> Result<(), RunError> {
        let needed = self.learner.job_log.take_largest_job_bytes();
        match self.fleet.hardware(device).memory_bytes {
            Some(limit) if needed > limit && self.statuses[device.index()].model.is_some() => {
                let problem = format!(
                    "one of its jobs needs {needed} bytes, and its memory_bytes is {limit}; raise \
                     that, or give it a smaller model or a part of one"
                );
                Err(self.fault(device, problem))
            }
            _ => Ok(()),
        }
    }

    fn hook_work(&self) -> Work {
        self.learner.job_log.work() - self.hook.work_before
    }

    /// When the hook's work so far is done.
    pub fn hook_time(&self) -> Time {
        self.hook_span().1
    }

    /// When that work starts and ends. A device that is still being made works for free.
    pub fn hook_span(&self) -> (Time, Time) {
        let (work, now) = (self.hook_work(), self.position.time);
        if work == Work::default() || self.statuses[self.hook.device.index()].model.is_none() {
            return (now, now);
        }
        self.processors.span(self.hook.device, now, work)
    }

    pub fn origin(&self, device: DeviceId) -> Origin {
        let next = self.contacts.is_trace().then_some(self.position.encounter_index);
        let encounter = self.statuses[device.index()].cause.or(next);
        Origin { device: Some(device), time: self.position.time, encounter }
    }

    /// As in `device alice, encounter 412, 3 h 20 min`.
    pub fn place(&self, device: DeviceId) -> String {
        self.origin(device).describe(|device| self.contacts.label(device))
    }

    pub fn fault(&self, device: DeviceId, problem: impl ToString) -> RunError {
        RunError::Device { place: self.place(device), problem: problem.to_string() }
    }

    pub fn advance_to(&mut self, time: Time) -> Result<(), Halt> {
        if time > self.stop_time {
            self.advance_to(self.stop_time)?;
            return Err(Halt::Stopped(StoppedBy::Seconds));
        }
        if time == self.position.time {
            return Ok(());
        }
        if time == Time::NEVER {
            let problem = "simulated time has passed 292 years; raise network.bits_per_second, or \
                lower the costs under hardware";
            return Err(RunError::Limit(problem.to_owned()).into());
        }
        if let Cadence::Time(every) = self.cadence() {
            while self.next_timed_evaluation < time {
                self.position.time = self.next_timed_evaluation;
                self.evaluate()?;
                self.next_timed_evaluation += every;
                // The rest on the way would score the same models, so none of them would end the run.
                let ahead = (time.nanos() - self.position.time.nanos()) / every.nanos();
                if ahead > EvaluationPlan::EVALUATIONS_MAX.into() {
                    return Err(too_many_evaluations().into());
                }
            }
        }
        self.position.time = time;
        self.event_queue.note_progress(time);
        self.links.advance_to(time);
        Ok(())
    }

    pub fn evaluate(&mut self) -> Result<(), Halt> {
        let (true, Some(target)) = (self.begin_evaluation()?, self.stop.score) else {
            return Ok(());
        };
        // Scores are 32-bit, and an accuracy of 9 in 10 must reach 0.9.
        let (mean, target) = (self.dispatcher.read_stop_score(&self.position)?, target as f32);
        let is_reached = match self.dispatcher.evaluator.plan.metrics[0] {
            Metric::Accuracy => mean >= target,
            _ => mean <= target,
        };
        if is_reached { Err(Halt::Stopped(StoppedBy::Score)) } else { Ok(()) }
    }

    /// Whether one has begun: a moment is evaluated only once.
    fn begin_evaluation(&mut self) -> Result<bool, RunError> {
        self.dispatcher.evaluator.given = self.epsilon_column();
        let statuses = &self.statuses;
        self.dispatcher.evaluate(self.position, |device| {
            statuses[device.index()].model.as_ref().map(Model::id)
        })
    }

    pub fn after_event(&mut self) -> Result<(), Halt> {
        if self.stop.bytes.is_some_and(|most| self.position.totals.bytes_sent >= most) {
            return Err(Halt::Stopped(StoppedBy::Bytes));
        }
        Ok(self.dispatcher.after_event(&self.position)?)
    }

    pub fn finish(mut self, stopped_by: Option<StoppedBy>) -> Result<Outcome, RunError> {
        if let Some(cause) = stopped_by {
            self.dispatcher.record(SimEvent::Stopped(cause))?;
        }
        self.end_compression();
        self.end_attacks();
        self.end_aggregation();
        self.dispatcher.take_jobs(Origin::outside_hooks(self.position.time))?;
        let mut report = self.report()?;
        self.begin_evaluation()?;
        let models: Vec<_> =
            self.statuses.iter().flat_map(|status| &status.model).map(Model::id).collect();
        let (devices, catalog) = (self.contacts.devices(), &*self.learner.catalog);
        let ending = self.dispatcher.finish(&self.position, &models, devices, catalog)?;
        report.distance = ending.distance;
        let (pacing, warnings) = (self.dispatcher.pacing(), self.warnings(stopped_by)?);
        self.dispatcher.report(Telemetry::Report(Box::new(report.clone())))?;
        let hashes = ending.final_models.iter().flat_map(|it| models.iter().map(|&id| it.hash(id)));
        let digest = self.digest.finish(self.position.time, hashes);
        let (position, evaluation) = (self.position, ending.evaluation);
        Ok(Outcome { digest, position, stopped_by, evaluation, report, warnings, pacing })
    }
}

fn shared_start(learner: &Learner, start: Start) -> Model {
    let draw = |counter| Draw { device: Draw::NO_DEVICE, counter };
    let model = learner.shared_start(start.weights, draw(0));
    match start.pretrain {
        Some(options) => learner.pretrain(&model, &options, draw(1)),
        None => model,
    }
}
