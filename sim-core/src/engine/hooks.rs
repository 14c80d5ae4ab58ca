//! Runs one device's hooks, one at a time, and publishes their effects when their work ends.

use std::hash::BuildHasher;

use device_api::{DeviceId, Presence, Time};
use foldhash::quality::FixedState;
use jobs::catch_panic;

use super::draw_keys::{DrawKey, Root};
use super::event_queue::ScheduledEvent;
use super::world::PendingCall;
use super::{Engine, Halt};
use crate::{DeviceState, Hook, HookCall, SimEvent};

impl Engine<'_> {
    pub(super) fn create_devices(&mut self) -> Result<(), Halt> {
        self.devices.reserve_exact(self.world.statuses.len());
        for device in (0..self.world.statuses.len() as u32).map(DeviceId) {
            let algorithm = &self.world.fleet.group(device).algorithm;
            let key = DrawKey::of(device, Root::New);
            self.devices
                .push(self.world.run_as_hook(device, None, key, |world| algorithm.create(world))?);
            self.transcribe(device, Some(Hook::New))?;
            self.publish(device, Time::ZERO)?;
            self.world.after_event()?;
        }
        Ok(())
    }

    pub(super) fn offer(
        &mut self,
        device: DeviceId,
        event: HookCall,
        cause: Option<u32>,
        key: DrawKey,
    ) -> Result<(), Halt> {
        self.run_or_queue(device, PendingCall { event, cause, key, updates_then: None })
    }

    /// Runs the event's hook, or queues the event if the device is busy or off.
    pub(super) fn run_or_queue(&mut self, device: DeviceId, call: PendingCall) -> Result<(), Halt> {
        let status = &mut self.world.statuses[device.index()];
        match self.world.presences.of(device) {
            Presence::Gone => return Ok(()),
            Presence::On if !status.busy => return self.run_hook(device, call),
            Presence::Off { .. } if call.prolongs_the_run() => {
                self.world.presences.await_return(device);
            }
            Presence::On | Presence::Off { .. } => {}
        }
        self.world.queued_timers.enter(device, &call.event);
        status.waiting.push_back(call);
        Ok(())
    }

    pub(super) fn end_work(&mut self, device: DeviceId) -> Result<(), Halt> {
        let busy = self.world.meter_work(device);
        self.publish(device, busy)?;
        self.check_battery(device)?;
        self.catch_up(device)
    }

    /// Runs the hooks of waiting events for as long as the device is on and free.
    pub(super) fn catch_up(&mut self, device: DeviceId) -> Result<(), Halt> {
        loop {
            let status = &mut self.world.statuses[device.index()];
            let is_ready = !status.busy && self.world.presences.is_on(device);
            let Some(waiting) = status.waiting.pop_front_if(|_| is_ready) else { return Ok(()) };
            if status.waiting.is_empty() {
                // Sooner or later nearly every device has had to wait once.
                status.waiting.shrink_to_fit();
            }
            let now = self.world.position.time;
            let is_missed = matches!(waiting.event, HookCall::Encounter(it) if it.end <= now);
            if self.world.queued_timers.leave(device, &waiting.event) && !is_missed {
                self.run_hook(device, waiting)?;
            }
        }
    }

    fn run_hook(&mut self, device: DeviceId, call: PendingCall) -> Result<(), Halt> {
        let (world, PendingCall { mut event, cause, key, updates_then }) = (&mut self.world, call);
        if let HookCall::Encounter(encounter) = &event {
            world.links.encounters_of(device).note_handled(encounter);
        }
        if let Some(then) = updates_then {
            let updates = world.statuses[device.index()].updates.wrapping_sub(then);
            world.measured_staleness.add(updates.into());
        }
        world.digest.hook(world.position.time, device, &event);
        let (hook, has_hook) = world.run_as_hook(device, cause, key, |world| {
            // Within the hook, since feeding back what a lost message carried is the sender's work.
            match &mut event {
                HookCall::Message(from, parcel) => {
                    parcel.unpack(true);
                    world.receive(*from, parcel);
                }
                HookCall::MessageLost(_, parcel) => parcel.unpack(false),
                _ => {}
            }
            let hook = world.hook_for(&event);
            (hook, self.devices[device.index()].handle(world, event))
        })?;
        self.transcribe(device, hook)?;
        let world = &mut self.world;
        let (start, end) = world.hook_span();
        if end == world.position.time {
            return if has_hook { self.publish(device, Time::ZERO) } else { Ok(()) };
        }
        world.meter_until_now(device);
        world.processors.occupy(device, end);
        let status = &mut world.statuses[device.index()];
        (status.busy, status.work_start) = (true, start);
        world.event_queue.add(end, ScheduledEvent::WorkEnds(device));
        Ok(())
    }

    /// Lets records, evaluation and neighbours see what the device's last hook changed.
    fn publish(&mut self, device: DeviceId, busy: Time) -> Result<(), Halt> {
        let (world, own, json) = (&mut self.world, &self.devices[device.index()], &mut self.json);
        json.clear();
        let read = catch_panic(|| (own.model(), own.write_state(json)));
        let (model, written) = read.map_err(|panic| world.fault(device, panic))?;
        written.map_err(|error| {
            let remedy = "mark the field #[serde(skip)], or give maps text or numbers as keys";
            world.fault(device, format!("its state is not JSON: {error}; {remedy}"))
        })?;
        let (given, wanted) = (model.elements(), world.learner.catalog.weights() as usize);
        if given != wanted {
            let problem = format!("its model has {given} elements, not {wanted}");
            return Err(world.fault(device, problem).into());
        }
        let status = &mut world.statuses[device.index()];
        let beacon = status.next_beacon.take().map(|beacon| {
            status.beacon = Some(beacon.value);
            beacon.json
        });
        let steps = std::mem::take(&mut status.next_steps);
        status.train_steps += steps;
        world.position.totals.train_steps += steps;
        let is_update = status.model.as_ref().is_some_and(|shown| shown.id() != model.id());
        status.updates = status.updates.wrapping_add(is_update.into());
        let state_hash = FixedState::default().hash_one((&json, model.id(), status.train_steps));
        if status.model.is_none() || state_hash != status.state_hash || beacon.is_some() {
            let record = DeviceState {
                change: world.position.changes,
                device,
                time: world.position.time,
                busy,
                encounter_index: world.position.encounter_index,
                cause: status.cause,
                model: model.id(),
                train_steps: status.train_steps,
                state: str::from_utf8(json).expect("JSON is UTF-8").into(),
                beacon,
            };
            (status.model, status.state_hash) = (Some(model.clone()), state_hash);
            world.position.changes += 1;
            world.dispatcher.record(SimEvent::State(record))?;
        } else {
            world.record_work(device, busy)?;
        }
        world.count_rounds(device)
    }
}
