//! Who is on, and when that next changes.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use device_api::{DeviceId, Presence, Time};
use foldhash::HashMap;
use jobs::Draw;
use keyed_random::Random;

use crate::{Availability, Fleet};

pub(super) struct Presences<'a> {
    fleet: &'a Fleet,
    /// Empty if no device can ever leave.
    spans: Vec<Span>,
    /// Apart from the event queue, since churn alone must not keep a run going.
    changes: BinaryHeap<Reverse<(Time, DeviceId)>>,
    watchers: HashMap<DeviceId, BTreeSet<DeviceId>>,
    awaited: usize,
    absent: usize,
}

/// A device's present time on or off.
#[derive(Clone, Copy)]
struct Span {
    is_on: bool,
    /// Whether something waits for it to return.
    is_awaited: bool,
    changes: u32,
    /// When it next changes. A device that is off until never is gone.
    until: Time,
}

impl<'a> Presences<'a> {
    pub fn new(fleet: &'a Fleet) -> Self {
        let can_leave = !fleet.left_out.devices.is_empty()
            || (fleet.groups.iter()).any(|group| {
                group.availability.is_some() || group.hardware.battery_joules.is_some()
            });
        let devices = if can_leave { fleet.group_of.len() } else { 0 };
        let span = Span { is_on: true, is_awaited: false, changes: 0, until: Time::NEVER };
        let (spans, changes, watchers) =
            (vec![span; devices], BinaryHeap::new(), HashMap::default());
        let mut presences = Self { fleet, spans, changes, watchers, awaited: 0, absent: 0 };
        (0..devices as u32).for_each(|device| presences.change(DeviceId(device), Time::ZERO));
        presences
    }

    pub fn can_change(&self) -> bool {
        !self.spans.is_empty()
    }

    pub fn is_on(&self, device: DeviceId) -> bool {
        self.spans.get(device.index()).is_none_or(|span| span.is_on)
    }

    /// How many are off or gone.
    pub fn absent(&self) -> usize {
        self.absent
    }

    pub fn of(&self, device: DeviceId) -> Presence {
        match self.spans.get(device.index()) {
            Some(Span { is_on: false, until: Time::NEVER, .. }) => Presence::Gone,
            Some(&Span { is_on: false, until, .. }) => Presence::Off { until },
            _ => Presence::On,
        }
    }

    /// When the device is next due to leave; `None` if it is not on.
    pub fn on_until(&self, device: DeviceId) -> Option<Time> {
        let span = self.spans.get(device.index());
        span.map_or(Some(Time::NEVER), |span| span.is_on.then_some(span.until))
    }

    /// Keeps the run going until this device, which is off, has returned.
    pub fn await_return(&mut self, device: DeviceId) {
        let was_awaited = std::mem::replace(&mut self.spans[device.index()].is_awaited, true);
        self.awaited += usize::from(!was_awaited);
    }

    pub fn is_any_awaited(&self) -> bool {
        self.awaited > 0
    }

    pub fn next_change(&mut self) -> Option<(Time, DeviceId)> {
        while let Some(&Reverse((time, device))) = self.changes.peek() {
            if self.spans[device.index()].until == time {
                return Some((time, device));
            }
            self.changes.pop();
        }
        None
    }

    /// Whether the watch is new.
    pub fn watch(&mut self, watcher: DeviceId, device: DeviceId) -> bool {
        self.can_change() && self.watchers.entry(device).or_default().insert(watcher)
    }

    pub fn watchers(&self, device: DeviceId) -> Vec<DeviceId> {
        self.watchers.get(&device).into_iter().flatten().copied().collect()
    }

    /// Moves the device on to its span that begins `now`.
    pub fn change(&mut self, device: DeviceId, now: Time) {
        let (is_on, until) = match &self.fleet.group(device).availability {
            _ if self.fleet.left_out.devices.contains(&device) => (false, Time::NEVER),
            None => (true, Time::NEVER),
            Some(Availability::Listed(all)) => match all.get(&device) {
                None => (true, Time::NEVER),
                Some(listed) => match listed.get(listed.partition_point(|span| span.end <= now)) {
                    Some(span) if span.start <= now => (true, span.end),
                    next => (false, next.map_or(Time::NEVER, |span| span.start)),
                },
            },
            &Some(Availability::Drawn { on_seconds, off_seconds }) => {
                self.draw(device, now, on_seconds, off_seconds)
            }
        };
        self.set(device, is_on, until);
    }

    pub fn remove(&mut self, device: DeviceId) {
        self.set(device, false, Time::NEVER);
    }

    fn set(&mut self, device: DeviceId, is_on: bool, until: Time) {
        let span = &mut self.spans[device.index()];
        self.awaited -= usize::from(span.is_awaited);
        self.absent = self.absent + usize::from(span.is_on) - usize::from(is_on);
        *span = Span { is_on, is_awaited: false, changes: span.changes.wrapping_add(1), until };
        if until < Time::NEVER {
            self.changes.push(Reverse((until, device)));
        }
    }

    fn draw(&self, device: DeviceId, now: Time, on: f64, off: Option<f64>) -> (bool, Time) {
        let span = self.spans[device.index()];
        let draw = Draw { device: device.0, counter: span.changes.into() };
        let mut random = Random::new(self.fleet.seed, "churn", draw);
        // As many are on at the start as at any later time.
        let is_on = match now {
            Time::ZERO => random.unit() < on / (on + off.unwrap_or(0.0)),
            _ => !span.is_on,
        };
        let length = (if is_on { Some(on) } else { off })
            .map_or(Time::NEVER, |mean| Time::from_seconds(mean * random.exponential()));
        (is_on, now + length.max(Time::from_nanos(1)))
    }
}
