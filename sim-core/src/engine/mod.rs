//! The event loop: takes what happens next, and runs the hooks that it calls for.

mod aggregating;
mod churn;
mod closings;
mod diagnosis;
mod digest;
mod dispatcher;
mod draw_keys;
mod event_queue;
mod fetching_ahead;
mod hooks;
mod lane;
mod links;
mod message_path;
mod messages;
mod meters;
mod open_encounters;
mod presences;
mod privacy;
mod processors;
mod queued_timers;
mod reliable;
mod rounds;
mod routes;
mod shortest_path;
mod simulator;
mod stepwise;
mod transcriber;
mod wires;
mod world;

pub use diagnosis::describe_divergence;
pub use message_path::Parcel;
pub use stepwise::Stepwise;

use device_api::{DeviceId, Encounter, Presence, Time};

use self::draw_keys::{DrawKey, Root};
use self::event_queue::{Rank, ScheduledEvent};
use self::world::World;
use crate::{AnyDevice, Cadence, EncounterRecord, HookCall, RunError, SimEvent, StoppedBy};

struct Engine<'a> {
    devices: Vec<Box<dyn AnyDevice>>,
    world: World<'a>,
    /// Room for a device's state, which most hooks leave as it was.
    json: Vec<u8>,
}

/// Why the loop is left while something is still to happen.
enum Halt {
    Stopped(StoppedBy),
    Failed(RunError),
}

impl From<RunError> for Halt {
    fn from(error: RunError) -> Self {
        Self::Failed(error)
    }
}

impl Engine<'_> {
    fn start(&mut self) -> Result<(), Halt> {
        self.create_devices()?;
        self.world.note_round()?;
        self.record_absent_devices()?;
        for device in (0..self.devices.len() as u32).map(DeviceId) {
            self.offer(device, HookCall::Start, None, DrawKey::of(device, Root::Start))?;
            self.world.after_event()?;
        }
        Ok(())
    }

    /// Handles the next event, opening or change of presence; false if there is none.
    fn step(&mut self) -> Result<bool, Halt> {
        let world = &mut self.world;
        let index = world.position.encounter_index;
        let opening = world.contacts.encounters().get(index as usize);
        let opening = opening.map(|row| (Time::from_nanos(row.start_nanos), Rank::Opening));
        let closing = world.closings.next_time(index).map(|time| (time, Rank::Closing));
        let next = [world.event_queue.peek(), opening, closing].into_iter().flatten().min();
        let comes_first = match (world.presences.next_change(), next) {
            (Some((time, device)), Some(next)) => {
                ((time, Rank::Presence) <= next).then_some((time, device))
            }
            (change, _) => change.filter(|_| world.presences.is_any_awaited()),
        };
        if let Some((time, device)) = comes_first {
            world.advance_to(time)?;
            self.change_presence(device)?;
            return Ok(true);
        }
        let Some((time, rank)) = next else { return Ok(false) };
        world.advance_to(time)?;
        if rank == Rank::Opening {
            self.fetch_encounters_ahead(index..self.world.contacts.encounters().len() as u32);
            self.open(index)?;
        } else if rank == Rank::Closing {
            let index = world.closings.pop();
            self.fetch_encounters_ahead(self.world.closings.to_come().iter().copied());
            self.close(index)?;
        } else {
            let scheduled = world.event_queue.pop(rank);
            self.fetch_events_ahead(rank);
            self.handle(scheduled)?;
        }
        Ok(true)
    }

    fn handle(&mut self, scheduled: ScheduledEvent) -> Result<(), Halt> {
        match scheduled {
            ScheduledEvent::WorkEnds(device) => self.end_work(device),
            ScheduledEvent::Timer(device, tag, key) => {
                self.offer(device, HookCall::Timer(tag), None, key)
            }
            ScheduledEvent::Departs(message) => {
                self.world.depart(message);
                Ok(())
            }
            ScheduledEvent::FindsGone { watcher, device } => {
                self.tell_presence(watcher, device, Presence::Gone)
            }
            ScheduledEvent::Arrives(message) => self.arrive(message),
            ScheduledEvent::Rushes(held) => Ok(self.world.release(*held)?),
            ScheduledEvent::LinkMayClose(message) => match self.world.travel_on(message) {
                Some(lost) => self.hand_over(lost, false),
                None => Ok(()),
            },
        }
    }

    fn open(&mut self, index: u32) -> Result<(), Halt> {
        if matches!(self.world.cadence(), Cadence::Encounters(every) if index.is_multiple_of(every))
        {
            self.world.evaluate()?;
        }
        let sides = self.sides(index);
        self.world.position.encounter_index += 1;
        self.world.event_queue.allow_more_at_once();
        let is_kept = !self.is_left_out(index);
        for (device, encounter) in sides.iter().filter(|_| is_kept) {
            self.world.links.encounters_of(*device).open(encounter);
        }
        self.world.unpark_for(sides.map(|(device, _)| device));
        if is_kept { self.offer_encounter(index) } else { Ok(()) }
    }

    /// Such an encounter keeps its index, and links nobody.
    fn is_left_out(&self, index: u32) -> bool {
        self.world.fleet.left_out.has_encounter(index, self.world.contacts)
    }

    /// Tells both devices of an open encounter, unless one is not on.
    fn offer_encounter(&mut self, index: u32) -> Result<(), Halt> {
        let sides = self.sides(index);
        if !sides.iter().all(|&(device, _)| self.world.presences.is_on(device)) {
            return Ok(());
        }
        for (device, encounter) in sides {
            self.world.links.encounters_of(device).note_offered(&encounter);
            let key = DrawKey::of(device, Root::Opening(index));
            self.offer(device, HookCall::Encounter(encounter), Some(index), key)?;
        }
        Ok(())
    }

    fn close(&mut self, index: u32) -> Result<(), Halt> {
        let sides = self.sides(index);
        let is_left_out = self.is_left_out(index);
        let missed = sides.map(|(device, encounter)| {
            is_left_out || !self.world.links.encounters_of(device).close(&encounter)
        });
        let position = &mut self.world.position;
        if !is_left_out {
            position.totals.encounters_missed += u64::from(missed[0]) + u64::from(missed[1]);
        }
        let record = EncounterRecord {
            index,
            devices: sides.map(|(device, _)| device),
            start: sides[0].1.start,
            end: sides[0].1.end,
            missed,
            changes_at_close: position.changes,
        };
        self.world.digest.encounter(&record);
        self.world.dispatcher.record(SimEvent::Encounter(record))?;
        for ((device, encounter), missed) in sides.into_iter().zip(missed) {
            if !missed {
                let key = DrawKey::of(device, Root::Closing(index));
                self.offer(device, HookCall::EncounterEnd(encounter), Some(index), key)?;
            }
        }
        self.world.codec.iter().for_each(|codec| codec.end_encounter(record.devices));
        Ok(())
    }

    /// The encounter as each of its devices sees it.
    fn sides(&self, index: u32) -> [(DeviceId, Encounter); 2] {
        let row = self.world.contacts.encounters()[index as usize];
        let (start, end) = (Time::from_nanos(row.start_nanos), Time::from_nanos(row.end_nanos));
        [(row.a, row.b), (row.b, row.a)]
            .map(|(own, peer)| (DeviceId(own), Encounter::new(index, DeviceId(peer), start, end)))
    }
}
