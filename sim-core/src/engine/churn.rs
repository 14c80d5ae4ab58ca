//! What follows when a device leaves or returns.

use device_api::{DeviceId, Presence};

use super::draw_keys::{DrawKey, Root};
use super::rounds::GONE;
use super::world::PendingCall;
use super::{Engine, Halt};
use crate::{HookCall, PresenceRecord, SimEvent};

impl Engine<'_> {
    /// Records the devices that are not there at time zero.
    pub(super) fn record_absent_devices(&mut self) -> Result<(), Halt> {
        for device in (0..self.devices.len() as u32).map(DeviceId) {
            if !self.world.presences.is_on(device) {
                self.apply_presence(device)?;
            }
        }
        Ok(())
    }

    pub(super) fn change_presence(&mut self, device: DeviceId) -> Result<(), Halt> {
        self.world.meter_until_now(device);
        self.world.presences.change(device, self.world.position.time);
        self.announce(device)
    }

    pub(super) fn check_battery(&mut self, device: DeviceId) -> Result<(), Halt> {
        let world = &mut self.world;
        let capacity = world.fleet.hardware(device).battery_joules;
        let is_empty = capacity.is_some_and(|capacity| world.joules(device) >= capacity);
        if !is_empty || world.presences.of(device) == Presence::Gone {
            return Ok(());
        }
        world.meter_until_now(device);
        world.presences.remove(device);
        self.announce(device)
    }

    fn announce(&mut self, device: DeviceId) -> Result<(), Halt> {
        let presence = self.world.presences.of(device);
        self.apply_presence(device)?;
        for watcher in self.world.presences.watchers(device) {
            self.tell_presence(watcher, device, presence)?;
        }
        Ok(())
    }

    pub(super) fn tell_presence(
        &mut self,
        watcher: DeviceId,
        device: DeviceId,
        presence: Presence,
    ) -> Result<(), Halt> {
        let key = DrawKey::of(watcher, Root::Presence(device, self.world.position.time));
        self.offer(watcher, HookCall::Presence(device, presence), None, key)
    }

    fn apply_presence(&mut self, device: DeviceId) -> Result<(), Halt> {
        let world = &mut self.world;
        let (change, presence) = (world.presence_changes, world.presences.of(device));
        world.presence_changes += 1;
        let record = PresenceRecord { change, device, time: world.position.time, presence };
        world.dispatcher.record(SimEvent::Presence(record))?;
        world.unpark(device);
        if presence != Presence::On {
            world.streams.note_leaving(device);
        }
        let waiting = &mut world.statuses[device.index()].waiting;
        let prolongs = |it: &PendingCall| {
            it.prolongs_the_run() && !world.queued_timers.is_void(device, &it.event)
        };
        match presence {
            Presence::On => {
                self.catch_up(device)?;
                for index in self.world.links.unoffered(device) {
                    self.offer_encounter(index)?;
                }
            }
            Presence::Off { .. } if waiting.iter().any(prolongs) => {
                world.presences.await_return(device);
            }
            Presence::Off { .. } => {}
            Presence::Gone => {
                waiting.clear();
                world.codec.iter().for_each(|codec| codec.forget_device(device));
                world.set_rounds(device, GONE)?;
            }
        }
        Ok(())
    }
}
