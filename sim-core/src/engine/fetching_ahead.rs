//! Reads what the next events will need in one go, so that the waits for memory overlap. It changes nothing.

use std::hint::black_box;

use device_api::DeviceId;
use jobs::{SampleSet, catch_panic};
use smallvec::SmallVec;

use super::Engine;
use super::event_queue::{Rank, ScheduledEvent};

/// With more devices than this, jobs and records push them out of the processor's caches.
const CACHED_DEVICES_MAX: usize = 256;
const AT_ONCE: usize = 32;

type Devices = SmallVec<[DeviceId; 2 * AT_ONCE]>;

impl Engine<'_> {
    /// `to_come` are the indexes of all that have yet to open, or to close.
    pub(super) fn fetch_encounters_ahead(&self, to_come: impl ExactSizeIterator<Item = u32>) {
        if !self.is_fetch_due(to_come.len()) {
            return;
        }
        let rows =
            to_come.take(AT_ONCE).map(|index| self.world.contacts.encounters()[index as usize]);
        let devices = Devices::from_iter(rows.flat_map(|row| [row.a, row.b].map(DeviceId)));
        devices.iter().for_each(|&device| _ = black_box(self.world.links.degree(device)));
        self.fetch(&devices);
    }

    pub(super) fn fetch_events_ahead(&self, rank: Rank) {
        let events = self.world.event_queue.rest_of_instant(rank);
        if !self.is_fetch_due(events.len()) {
            return;
        }
        let mut devices = Devices::new();
        for event in events.take(AT_ONCE) {
            match event {
                ScheduledEvent::WorkEnds(device) | ScheduledEvent::Timer(device, ..) => {
                    devices.push(*device)
                }
                ScheduledEvent::Arrives(message) => devices.extend([message.from, message.to]),
                _ => {}
            }
        }
        self.fetch(&devices);
    }

    fn is_fetch_due(&self, to_come: usize) -> bool {
        self.devices.len() > CACHED_DEVICES_MAX && to_come % AT_ONCE == AT_ONCE - 1
    }

    fn fetch(&self, devices: &[DeviceId]) {
        let world = &self.world;
        for device in devices.iter().map(|device| device.index()) {
            let (status, meter) = (&world.statuses[device], &world.meters[device]);
            black_box((status.busy, status.cause, status.state_hash, status.rounds));
            black_box((meter.bytes_sent, world.fleet.group_of[device]));
            black_box(world.learner.catalog.count(&SampleSet::Share(device as u32)));
        }
        // A panic shows again when the device's next hook has run.
        let models = devices.iter().map(|device| self.devices[device.index()].model());
        let _ =
            catch_panic(|| models.for_each(|model| _ = black_box((model.id(), model.elements()))));
    }
}
