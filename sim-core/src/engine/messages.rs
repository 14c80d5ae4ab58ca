//! Messages on their way.

use device_api::engine::Payload;
use device_api::{DeviceId, Time};

use super::draw_keys::{DrawKey, Effect};
use super::event_queue::ScheduledEvent;
use super::message_path::Parcel;
use super::reliable::Attempt;
use super::wires::Transit;
use super::world::{PendingCall, World};
use super::{Engine, Halt};
use crate::{HookCall, MessageRecord, RunError, SimEvent};

pub(super) struct Message {
    pub from: DeviceId,
    pub to: DeviceId,
    /// Until it leaves, the cause of the hook that sent it; then the encounter that carries it.
    pub encounter: Option<u32>,
    pub id: u64,
    key: DrawKey,
    /// `Some` if it is sent reliably.
    pub attempt: Option<Attempt>,
    /// `None` if there was no link to leave by.
    pub transit: Option<Transit>,
    payload: Payload,
    parcel: Parcel,
    pub bits: u64,
    sent: Time,
    /// The updates that the receiver's model had had when it first left, if it carries a value.
    updates_then: Option<u32>,
}

impl World<'_> {
    /// A message from the device whose hook is running.
    pub(super) fn new_message(
        &mut self,
        to: DeviceId,
        (payload, parcel): (Payload, Parcel),
        is_reliable: bool,
    ) -> Box<Message> {
        let from = self.hook.device;
        Box::new(Message {
            from,
            to,
            encounter: self.statuses[from.index()].cause,
            id: 0,
            key: self.keys.next(Effect::Message(to)),
            attempt: (is_reliable && self.may_lose).then(|| self.streams.first_attempt(from, to)),
            transit: None,
            bits: if self.wires.share_a_host(from, to) { 0 } else { self.bits_on_link(&payload) },
            payload,
            parcel,
            sent: Time::ZERO,
            updates_then: None,
        })
    }

    /// A payload's size on a link.
    pub(super) fn bits_on_link(&self, payload: &Payload) -> u64 {
        let Some(model_bits) = self.network.model_bits else { return payload.bits };
        let real_bits = 32 * u128::from(self.learner.catalog.weights());
        let scaled = (u128::from(payload.tensor_bits) * u128::from(model_bits)).div_ceil(real_bits);
        payload.bits - payload.tensor_bits + scaled as u64
    }

    /// When the pair's link closes or one of the two leaves, if they are linked.
    pub(super) fn link_between(&self, one: DeviceId, other: DeviceId) -> Option<Time> {
        let exist = one != other && other.index() < self.statuses.len();
        let end = match exist && self.wires.share_a_host(one, other) {
            true => Time::NEVER,
            false => self.links.link_end(one, other)?,
        };
        Some(end.min(self.presences.on_until(one)?).min(self.presences.on_until(other)?))
    }

    pub(super) fn depart(&mut self, mut message: Box<Message>) {
        let (now, from, to) = (self.position.time, message.from, message.to);
        if !message.payload.values.is_empty() {
            message.updates_then.get_or_insert(self.statuses[to.index()].updates);
        }
        let link_end = self.link_between(from, to);
        if link_end.is_none()
            && let Some(awaited) = self.worth_waiting_for(&message)
        {
            return self.streams.park(awaited, message);
        }
        let (bytes, totals) = (message.bits.div_ceil(8), &mut self.position.totals);
        (message.id, message.sent, message.transit) = (totals.messages_sent, now, None);
        totals.messages_sent += 1;
        totals.bytes_sent += bytes;
        self.meters[from.index()].bytes_sent += bytes;
        let Some(link_end) = link_end else {
            message.encounter = message.encounter.filter(|&index| {
                let row = self.contacts.encounters()[index as usize];
                [(row.a, row.b), (row.b, row.a)].contains(&(from.0, to.0))
            });
            return self.event_queue.add(now, ScheduledEvent::LinkMayClose(message));
        };
        message.encounter = self.links.carrier(from, to, message.encounter);
        // A redrawn link is a new one, but another encounter may prolong a trace's.
        let hard_end = if message.encounter.is_some() { Time::NEVER } else { link_end };
        let draw = message
            .key
            .then(Effect::Try, message.attempt.map_or(1, |it| it.tries).into())
            .draw(from);
        let link = self.contacts.link(message.encounter, from);
        let transit = self.wires.enter((from, to), link, message.bits, now, hard_end, draw);
        message.transit = Some(transit);
        self.travel_until(link_end, &transit, message);
    }

    /// Lets a message go on if an overlapping encounter has kept its link open, else returns it.
    pub(super) fn travel_on(&mut self, message: Box<Message>) -> Option<Box<Message>> {
        let link_end = message.encounter.and_then(|_| self.link_between(message.from, message.to));
        match (link_end.filter(|&end| end > self.position.time), message.transit) {
            (Some(link_end), Some(transit)) => self.travel_until(link_end, &transit, message),
            _ => return Some(message),
        }
        None
    }

    fn travel_until(&mut self, link_end: Time, transit: &Transit, message: Box<Message>) {
        self.wires.hold((message.from, message.to), transit, link_end);
        self.meter_sending(message.from, transit.last_bit.min(link_end));
        if transit.arrival <= link_end {
            self.event_queue.add(transit.arrival, ScheduledEvent::Arrives(message));
        } else {
            self.event_queue.add(link_end, ScheduledEvent::LinkMayClose(message));
        }
    }

    /// Whether the receiver can read it. Only a silent group can differ, since any
    /// other is refused before the run.
    fn is_taken(&self, message: &Message) -> Result<bool, RunError> {
        let [from, to] = [message.from, message.to].map(|end| &self.fleet.group(end).algorithm);
        let is_understood = to.understands(&**from);
        if !is_understood && from.is_silent() {
            let problem = format!(
                "it sent a message to {}, whose algorithm has another type of message; give the two one type",
                self.contacts.label(message.to)
            );
            return Err(self.fault(message.from, problem));
        }
        Ok(is_understood)
    }

    fn record_outcome(&mut self, message: &Message, delivered: bool) -> Result<(), RunError> {
        let &Message { from, to, encounter, id, bits, sent, .. } = message;
        if message.transit.is_some() {
            self.wires.leave((from, to));
        }
        if !delivered {
            self.symptoms.note_failed_try(message);
        }
        let totals = &mut self.position.totals;
        *if delivered { &mut totals.messages_delivered } else { &mut totals.messages_lost } += 1;
        self.meters[to.index()].bytes_received += u64::from(delivered) * bits.div_ceil(8);
        let (payload, ended) = (&message.payload, self.position.time);
        let (kind, values) = (payload.kind, payload.values.clone());
        let record =
            MessageRecord { id, encounter, from, to, kind, bits, values, sent, ended, delivered };
        self.digest.message(&record);
        self.dispatcher.record(SimEvent::Message(record))
    }
}

impl Engine<'_> {
    pub(super) fn arrive(&mut self, message: Box<Message>) -> Result<(), Halt> {
        let world = &self.world;
        // An empty battery is the one way of leaving that a link's end does not foretell.
        let delivered = message.transit.is_some_and(|transit| !transit.is_dropped)
            && world.presences.is_on(message.from)
            && world.presences.is_on(message.to);
        self.hand_over(message, delivered)
    }

    /// Gives a message to its receiver, or back to its sender, or sends it again.
    pub(super) fn hand_over(
        &mut self,
        mut message: Box<Message>,
        delivered: bool,
    ) -> Result<(), Halt> {
        self.world.record_outcome(&message, delivered)?;
        self.check_battery(message.from)?;
        self.check_battery(message.to)?;
        if !delivered && self.world.may_retry(&mut message) {
            self.world.depart(message);
            return Ok(());
        }
        self.world.symptoms.note_outcome(&message, delivered);
        // What a silent device does not take goes back, so that the sender waits for no answer.
        let is_taken = delivered && self.world.is_taken(&message)?;
        let Message { from, to, encounter: cause, key, attempt, parcel, updates_then, .. } =
            *message;
        let key = key.carried_by(cause);
        let arrived = if is_taken {
            Some(PendingCall { event: HookCall::Message(from, parcel), cause, key, updates_then })
        } else {
            self.offer(from, HookCall::MessageLost(to, parcel), cause, key.then(Effect::Loss, 0))?;
            None
        };
        let Some(attempt) = attempt else {
            return arrived.map_or(Ok(()), |call| self.run_or_queue(to, call));
        };
        let in_turn = self.world.streams.conclude((from, to), attempt, arrived);
        in_turn.into_iter().try_for_each(|call| self.run_or_queue(to, call))
    }
}
