//! Messages that are sent until they arrive, and are handed over in the order of sending.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use device_api::{DeviceId, Presence};
use foldhash::HashMap;

use super::messages::Message;
use super::world::{PendingCall, World};

/// So that a run ends even if every message is lost.
const TRIES_MAX: u32 = 1000;

/// A reliable message's sequence number, and its tries so far.
#[derive(Clone, Copy)]
pub(super) struct Attempt {
    /// Its place among those from its sender to its receiver.
    place: u64,
    pub tries: u32,
}

#[derive(Default)]
pub(super) struct Streams {
    /// Kept only while a message of the pair is not handed over.
    streams: HashMap<(DeviceId, DeviceId), Stream>,
    /// Messages without a link, by the device whose return or next encounter may bring one, and
    /// then by their other end. If that end has left since, the key is the first device twice.
    parked: BTreeMap<(DeviceId, DeviceId), Vec<Parked>>,
    /// The same keys, the other way round.
    parked_by_other_end: BTreeSet<(DeviceId, DeviceId)>,
    parkings: u64,
}

/// A message with its number in the order of parking.
type Parked = (u64, Box<Message>);

#[derive(Default)]
struct Stream {
    issued: u64,
    concluded: u64,
    /// Those that are out of turn; `None` for one that was given up.
    early: BTreeMap<u64, Option<PendingCall>>,
}

impl Streams {
    pub fn first_attempt(&mut self, from: DeviceId, to: DeviceId) -> Attempt {
        let stream = self.streams.entry((from, to)).or_default();
        stream.issued += 1;
        Attempt { place: stream.issued - 1, tries: 1 }
    }

    pub fn park(&mut self, awaited: DeviceId, message: Box<Message>) {
        self.parkings += 1;
        self.park_at(awaited, (self.parkings, message));
    }

    fn park_at(&mut self, awaited: DeviceId, (place, message): Parked) {
        let other = if awaited == message.to { message.from } else { message.to };
        self.keep(awaited, other, [(place, message)]);
    }

    /// This device's messages are looked at again at any encounter of the one that they wait for.
    pub fn note_leaving(&mut self, device: DeviceId) {
        let keys = self.parked_by_other_end.range(with(device));
        for awaited in Vec::from_iter(keys.map(|&(_, awaited)| awaited)) {
            let messages = self.take(awaited, [device]);
            self.keep(awaited, awaited, messages);
        }
    }

    fn keep(&mut self, awaited: DeviceId, other: DeviceId, all: impl IntoIterator<Item = Parked>) {
        self.parked.entry((awaited, other)).or_default().extend(all);
        self.parked_by_other_end.insert((other, awaited));
    }

    /// The messages that wait for one device and have these other ends, in the order of parking.
    fn take(
        &mut self,
        awaited: DeviceId,
        others: impl IntoIterator<Item = DeviceId>,
    ) -> Vec<Parked> {
        let mut taken = Vec::new();
        for other in others {
            if let Some(messages) = self.parked.remove(&(awaited, other)) {
                self.parked_by_other_end.remove(&(other, awaited));
                taken.extend(messages);
            }
        }
        taken.sort_unstable_by_key(|&(place, _)| place);
        taken
    }

    /// Takes a message that has arrived or is given up, and gives all whose turn has come.
    pub fn conclude(
        &mut self,
        pair: (DeviceId, DeviceId),
        attempt: Attempt,
        arrived: Option<PendingCall>,
    ) -> Vec<PendingCall> {
        let stream = self.streams.get_mut(&pair).expect("a stream outlives its messages");
        stream.early.insert(attempt.place, arrived);
        let mut in_turn = Vec::new();
        while let Some(next) = stream.early.remove(&stream.concluded) {
            stream.concluded += 1;
            in_turn.extend(next);
        }
        if stream.concluded == stream.issued {
            self.streams.remove(&pair);
        }
        in_turn
    }
}

/// The pairs that begin with this device.
fn with(first: DeviceId) -> RangeInclusive<(DeviceId, DeviceId)> {
    (first, DeviceId(0))..=(first, DeviceId(u32::MAX))
}

impl World<'_> {
    /// Counts another try of a lost message, and says whether to send it again.
    pub(super) fn may_retry(&self, message: &mut Message) -> bool {
        let had_link = message.transit.is_some();
        let Some(attempt) = &mut message.attempt else { return false };
        attempt.tries += 1;
        had_link && attempt.tries <= TRIES_MAX && !self.is_either_gone(message)
    }

    /// For a message without a link: the device whose return or next encounter it should wait for.
    pub(super) fn worth_waiting_for(&mut self, message: &Message) -> Option<DeviceId> {
        if message.attempt.is_none() || self.is_either_gone(message) {
            return None;
        }
        let ends = [message.from, message.to];
        if let Some(absent) = ends.into_iter().find(|&end| !self.presences.is_on(end)) {
            self.presences.await_return(absent);
            return Some(absent);
        }
        self.has_openings_left().then_some(message.to)
    }

    /// Sends the messages that wait for this device, or has them wait on.
    pub(super) fn unpark(&mut self, device: DeviceId) {
        let others = self.streams.parked.range(with(device)).map(|(&(_, other), _)| other);
        let others: Vec<_> = others.collect();
        for (_, message) in self.streams.take(device, others) {
            self.depart(message);
        }
    }

    /// For an encounter that has opened. After the last, no message waits for another.
    pub(super) fn unpark_for(&mut self, pair: [DeviceId; 2]) {
        if self.streams.parked.is_empty() {
            return;
        }
        if self.has_openings_left() {
            // Not all that wait for a server, or each of its encounters would go through them.
            for awaited in pair {
                for (place, message) in self.streams.take(awaited, pair) {
                    let has_link = self.link_between(message.from, message.to).is_some();
                    if !has_link && self.worth_waiting_for(&message) == Some(awaited) {
                        self.streams.park_at(awaited, (place, message));
                    } else {
                        self.depart(message);
                    }
                }
            }
            return;
        }
        pair.into_iter().for_each(|device| self.unpark(device));
        let awaited = BTreeSet::from_iter(self.streams.parked.keys().map(|&(awaited, _)| awaited));
        awaited.into_iter().for_each(|device| self.unpark(device));
    }

    fn has_openings_left(&self) -> bool {
        (self.position.encounter_index as usize) < self.contacts.encounters().len()
    }

    fn is_either_gone(&self, message: &Message) -> bool {
        [message.from, message.to].iter().any(|&end| self.presences.of(end) == Presence::Gone)
    }
}
