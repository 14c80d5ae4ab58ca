//! The world as the running hook sees it.

use std::any::Any;
use std::rc::Rc;

use device_api::engine::{AnyMessage, Beacon, Content, Learner, Simulator, Work};
use device_api::{DeviceId, Model, Plan, Presence, Resources, Tensor, Time, WarningKind};
use jobs::{Draw, ValueId};

use super::draw_keys::{DrawKey, Effect, Root};
use super::event_queue::ScheduledEvent;
use super::world::{Status, World};
use crate::{LogEntry, RunError, Sent, Timer};

/// A device's own starting weights have a stream of their own, so that asking for them twice gives
/// the same model and moves no other draw.
const OWN_START: u64 = u64::MAX;

impl World<'_> {
    fn status(&mut self) -> &mut Status {
        &mut self.statuses[self.hook.device.index()]
    }

    pub(super) fn start_of(&self, device: DeviceId) -> Model {
        let own = Draw { device: device.0, counter: OWN_START };
        self.shared_start.clone().unwrap_or_else(|| self.learner.initialize(own))
    }

    /// Takes a message through its stages, lets it leave at `time` or else after the hook's work so far, and gives
    /// its size.
    #[track_caller]
    pub(super) fn dispatch(
        &mut self,
        to: DeviceId,
        message: Box<dyn AnyMessage>,
        is_reliable: bool,
        time: Option<Time>,
    ) -> u64 {
        let packed = self.pack(to, message);
        let message = self.new_message(to, packed, is_reliable);
        let bits = message.bits;
        match time.unwrap_or_else(|| self.hook_time()) {
            now if now == self.position.time => self.depart(message),
            later => self.event_queue.add(later, ScheduledEvent::Departs(message)),
        }
        bits
    }

    /// Leaves the hook, which has no way to return an error, and ends the run.
    fn abort(&mut self, error: RunError) -> ! {
        self.hook.abort = Some(error);
        std::panic::resume_unwind(Box::new(()))
    }

    fn next_log_entry(&mut self, name: &str, value: f64) -> LogEntry {
        let (entry, device, time) = (self.log_entries, self.hook.device, self.hook_time());
        self.log_entries += 1;
        LogEntry { entry, device, time, name: name.to_owned(), value }
    }

    fn abort_if_stuck(&mut self) {
        if self.event_queue.is_stuck() {
            let problem = "it keeps scheduling at this one instant, so time cannot go on; give its \
                timers a delay, end its exchange of messages, or set network.latency_seconds";
            self.abort(self.fault(self.hook.device, problem));
        }
    }
}

impl Simulator for World<'_> {
    fn device(&self) -> DeviceId {
        self.hook.device
    }

    fn devices(&self) -> usize {
        self.contacts.devices()
    }

    fn plan(&self) -> &Plan {
        &self.plan
    }

    fn place(&self) -> String {
        World::place(self, self.hook.device)
    }

    fn interrupt(&mut self) -> ! {
        self.abort(RunError::Interrupted)
    }

    fn is_unwinding(&self) -> bool {
        self.hook.abort.is_some()
    }

    fn seed(&self) -> u64 {
        self.seed
    }

    fn next_draw(&mut self) -> Draw {
        self.keys.next_draw(self.hook.device)
    }

    fn now(&self) -> Time {
        self.hook_time()
    }

    fn work_time(&self, work: Work) -> Time {
        self.processors.plain_time(self.hook.device, work)
    }

    fn transfer_time(&self, content: &dyn Content, ends: Option<[DeviceId; 2]>) -> Time {
        let (own, from) = (self.hook.device, ends.map_or(self.hook.device, |[from, _]| from));
        let cause = self.statuses[own.index()].cause;
        let carrier = ends.and_then(|[from, to]| self.links.carrier(from, to, cause));
        let link = self.contacts.link(carrier, from);
        self.wires.idle_time(from, link, self.bits_on_link(&self.measure(content)))
    }

    fn set_timer(&mut self, time: Time, tag: u64) {
        if let Some(notes) = &mut self.dispatcher.notes {
            notes.timers.push(Timer { tag, due: time });
        }
        if time <= self.horizon && time < Time::NEVER {
            let key = self.keys.next(Effect::Timer);
            self.event_queue.add(time, ScheduledEvent::Timer(self.hook.device, tag, key));
            self.abort_if_stuck();
        }
    }

    fn cancel_timers(&mut self, tag: u64) {
        self.event_queue.cancel_timers(self.hook.device, tag);
        self.queued_timers.cancel(self.hook.device, tag);
    }

    fn end_round(&mut self) {
        let status = self.status();
        status.next_rounds += 1;
        let round = status.rounds.saturating_add(status.next_rounds);
        self.keys.begin(DrawKey::of(self.hook.device, Root::RoundEnd(round)));
    }

    fn degree(&self) -> usize {
        self.links.degree(self.hook.device)
    }

    fn neighbour(&self, position: usize) -> DeviceId {
        self.links.neighbour(self.hook.device, position)
    }

    fn neighbours(&self) -> Vec<DeviceId> {
        let mut neighbours = self.links.neighbours(self.hook.device);
        neighbours.retain(|&peer| self.presences.is_on(peer));
        neighbours
    }

    fn neighbour_count(&self) -> usize {
        let (degree, is_off) = (self.degree(), !self.presences.is_on(self.hook.device));
        match self.presences.absent() - usize::from(is_off) {
            absent if absent == 0 || degree + 1 == self.statuses.len() => degree - absent,
            _ => self.neighbours().len(),
        }
    }

    fn link_end(&self, peer: DeviceId) -> Option<Time> {
        self.link_between(self.hook.device, peer)
    }

    fn component(&self) -> Rc<[DeviceId]> {
        self.routes.component(self.hook.device)
    }

    fn next_hop(&self, to: DeviceId) -> Option<DeviceId> {
        self.routes.next_hop(self.hook.device, to)
    }

    fn send(&mut self, to: DeviceId, message: Box<dyn AnyMessage>, is_reliable: bool) {
        self.audit_message(to, &*message);
        self.symptoms.exchanges.note_sending(self.hook.device, to);
        let noted = self
            .dispatcher
            .notes
            .is_some()
            .then(|| (message.to_json(), self.bits_on_link(&self.measure(&*message))));
        let bits = self
            .hold(to, message, is_reliable)
            .map(|message| self.dispatch(to, message, is_reliable, None));
        if let (Some(notes), Some((content, expected))) = (&mut self.dispatcher.notes, noted) {
            let (receiver, bytes) = (self.contacts.label(to), bits.unwrap_or(expected).div_ceil(8));
            notes.sent.push(Sent { receiver, content, bytes });
        }
        self.abort_if_stuck();
    }

    fn contribute(&mut self, update: &Tensor) -> Tensor {
        self.adversary.clone().map_or_else(|| update.clone(), |it| it.contribute(self, update))
    }

    fn compress(&mut self, tensor: &Tensor) -> Tensor {
        self.codec.clone().map_or_else(|| tensor.clone(), |codec| codec.compress(self, tensor))
    }

    fn advertise(&mut self, beacon: Beacon) {
        self.audit_beacon(&beacon.json);
        self.status().next_beacon = Some(Box::new(beacon));
    }

    fn beacon(&self, peer: DeviceId) -> Option<Rc<dyn Any>> {
        self.statuses.get(peer.index())?.beacon.clone()
    }

    fn is_foreign(&self, device: DeviceId) -> bool {
        let type_of = |device| self.fleet.group(device).algorithm.device_type();
        type_of(device) != type_of(self.hook.device)
    }

    fn learner(&self) -> &Learner {
        &self.learner
    }

    fn initial_model(&mut self) -> Model {
        self.start_of(self.hook.device)
    }

    fn note_training(&mut self, start: &Model, result: &Model) {
        let (device, is_whole) =
            (self.hook.device, start.elements() == self.learner.catalog.weights() as usize);
        for adversary in self.adversary.iter().filter(|_| is_whole) {
            adversary.note_training(device, self.fleet.is_honest(device), [start, result]);
        }
    }

    fn prepare_aggregator(&mut self) {
        if self.learner.aggregator.borrow().turn.is_none() {
            self.begin_turn();
        }
    }

    fn optimizer_state(&mut self) -> &mut Option<Tensor> {
        self.optimizer_states.resize(self.statuses.len(), None);
        &mut self.optimizer_states[self.hook.device.index()]
    }

    fn read(&mut self, scalar: ValueId) -> f32 {
        if self.dispatcher.is_dry {
            self.abort(RunError::ReadInDryRun(Simulator::place(self)));
        }
        let read = self.dispatcher.read(scalar, self.origin(self.hook.device), &self.position);
        read.unwrap_or_else(|error| self.abort(error))
    }

    fn resources(&self) -> Resources {
        let (device, hardware) = (self.hook.device, self.fleet.hardware(self.hook.device));
        let left = hardware.battery_joules.map(|full| (full - self.joules(device)).max(0.0));
        Resources::new(self.fleet.speed(device), hardware.memory_bytes, left)
    }

    fn host_of(&self, device: DeviceId) -> u32 {
        self.fleet.host_of(device, self.contacts.devices())
    }

    fn presence(&self, device: DeviceId) -> Presence {
        self.presences.of(device)
    }

    fn devices_can_leave(&self) -> bool {
        self.presences.can_change()
    }

    fn watch(&mut self, device: DeviceId) {
        let watcher = self.hook.device;
        if self.presences.watch(watcher, device) && self.presences.of(device) == Presence::Gone {
            self.event_queue.add(self.position.time, ScheduledEvent::FindsGone { watcher, device });
        }
    }

    fn log(&mut self, name: &str, value: f64) {
        let entry = self.next_log_entry(name, value);
        self.dispatcher.log(entry).unwrap_or_else(|error| self.abort(error));
    }

    fn log_scalar(&mut self, name: &str, scalar: ValueId) {
        let (entry, origin) = (self.next_log_entry(name, f64::NAN), self.origin(self.hook.device));
        self.dispatcher.log_scalar(entry, scalar, origin).unwrap_or_else(|error| self.abort(error));
    }

    fn note_staleness(&mut self, updates: u64) {
        self.noted_staleness.add(updates);
    }

    fn warn(&mut self, kind: WarningKind, message: &str) {
        self.symptoms.raise(kind, message);
    }
}
