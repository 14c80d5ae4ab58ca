//! What is going to happen, in order.

use device_api::{DeviceId, Time};
use foldhash::HashMap;

use super::draw_keys::DrawKey;
use super::lane::{Entry, Key, Lane};
use super::message_path::Held;
use super::messages::Message;

/// Openings and closings are not among these, since they come straight from the trace, and nor is churn.
pub(super) enum ScheduledEvent {
    WorkEnds(DeviceId),
    Departs(Box<Message>),
    Arrives(Box<Message>),
    Rushes(Box<Held>),
    /// The link that the message is on was due to close now, before the message arrives.
    LinkMayClose(Box<Message>),
    Timer(DeviceId, u64, DrawKey),
    /// A device has begun to watch one that is gone already.
    FindsGone {
        watcher: DeviceId,
        device: DeviceId,
    },
}

/// The order within one instant. `docs/world.md` promises it, and every digest depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Work,
    /// Before closings, so that a transfer that just fits is delivered.
    Arrival,
    Closing,
    Presence,
    /// After closings and leavings, so that a sender who hears of a loss sees that the link is gone.
    Loss,
    Opening,
    Timer,
    /// An attacker that goes by the honest updates waits for all of this instant.
    Last,
}

impl Rank {
    /// In order, so that each is at its own number.
    const ALL: [Self; 8] = {
        use Rank::*;
        [Work, Arrival, Closing, Presence, Loss, Opening, Timer, Last]
    };
}

/// A turn is a wave and 32 random bits.
const WAVE_MAX: u32 = (1 << 29) - 1;

/// Zero-delay events at one instant beyond which a run is taken to be stuck there.
const AT_ONCE_MAX: u64 = 1_000_000;
/// What each device, and each encounter that opens, adds to that.
const AT_ONCE_EACH: u64 = 64;

#[derive(Default)]
pub(super) struct EventQueue {
    /// By rank, and with each its first event's time.
    lanes: [Lane<ScheduledEvent>; Rank::ALL.len()],
    first_nanos: [Option<u64>; Rank::ALL.len()],
    added: u64,
    /// The timers of a device and tag that were added before this number do not count.
    cancelled: HashMap<(DeviceId, u64), u64>,
    /// Since the last sweep.
    cancellations: usize,
    now: Time,
    /// The latest wave that has begun at this instant.
    wave: u32,
    seed: u64,
    at_once_max: u64,
    at_once_left: u64,
}

impl EventQueue {
    pub fn new(devices: usize, seed: u64) -> Self {
        let at_once_max = AT_ONCE_MAX + AT_ONCE_EACH * devices as u64;
        Self { seed, at_once_max, at_once_left: at_once_max, ..Self::default() }
    }

    pub fn add(&mut self, time: Time, scheduled: ScheduledEvent) {
        let (rank, tie) = match &scheduled {
            ScheduledEvent::WorkEnds(_) | ScheduledEvent::Departs(_) => (Rank::Work, self.added),
            ScheduledEvent::Arrives(message) => (Rank::Arrival, message.id),
            ScheduledEvent::LinkMayClose(message) => (Rank::Loss, message.id),
            ScheduledEvent::FindsGone { .. } => (Rank::Presence, self.added),
            ScheduledEvent::Timer(..) => (Rank::Timer, self.added),
            ScheduledEvent::Rushes(_) => (Rank::Last, self.added),
        };
        let turn = match &scheduled {
            ScheduledEvent::Arrives(message) => self.turn(time, [message.from, message.to]),
            ScheduledEvent::Timer(device, ..) => self.turn(time, [*device; 2]),
            _ => 0,
        };
        self.added += 1;
        self.at_once_left = self.at_once_left.saturating_sub((time == self.now).into());
        let key = Key { nanos: time.nanos(), turn, tie };
        self.lanes[rank as usize].push(Entry { key, item: scheduled });
        let first = &mut self.first_nanos[rank as usize];
        *first = Some(first.map_or(key.nanos, |nanos| nanos.min(key.nanos)));
    }

    /// Arrivals and timers of one instant come in waves, each being those that the wave before has
    /// caused. Within a wave the order is random, or ties would always go to the same devices. One
    /// pair's messages and one device's timers share a draw, and so keep their order.
    fn turn(&self, time: Time, [one, other]: [DeviceId; 2]) -> u64 {
        let wave = if time == self.now { WAVE_MAX.min(self.wave + 1) } else { 0 };
        let (one, other) = (one.min(other), one.max(other));
        let words = [time.nanos(), wave.into(), u64::from(one.0) << 32 | u64::from(other.0)];
        u64::from(wave) << 32 | u64::from(words.into_iter().fold(self.seed, mix) as u32)
    }

    pub fn cancel_timers(&mut self, device: DeviceId, tag: u64) {
        self.cancelled.insert((device, tag), self.added);
        self.cancellations += 1;
        // Sweeping this seldom costs each call a constant.
        let timers = &mut self.lanes[Rank::Timer as usize];
        if 2 * self.cancellations > timers.len() {
            self.cancellations = 0;
            let cancelled = std::mem::take(&mut self.cancelled);
            timers.retain(|entry| !is_among(entry, &cancelled));
            self.first_nanos[Rank::Timer as usize] = timers.first_nanos();
        }
    }

    /// When the first event is due.
    pub fn peek(&mut self) -> Option<(Time, Rank)> {
        loop {
            let mut first: Option<(u64, Rank)> = None;
            for (nanos, rank) in self.first_nanos.into_iter().zip(Rank::ALL) {
                if let Some(nanos) = nanos.filter(|&nanos| first.is_none_or(|it| nanos < it.0)) {
                    first = Some((nanos, rank));
                }
            }
            let (nanos, rank) = first?;
            let may_be_cancelled = rank == Rank::Timer && !self.cancelled.is_empty();
            if !may_be_cancelled || !is_among(self.lanes[rank as usize].peek()?, &self.cancelled) {
                return Some((Time::from_nanos(nanos), rank));
            }
            self.take(rank);
        }
    }

    /// Takes what [`EventQueue::peek`] has just announced.
    pub fn pop(&mut self, rank: Rank) -> ScheduledEvent {
        let entry = self.take(rank);
        self.wave = self.wave.max((entry.key.turn >> 32) as u32);
        entry.item
    }

    #[inline(always)]
    fn take(&mut self, rank: Rank) -> Entry<ScheduledEvent> {
        let lane = &mut self.lanes[rank as usize];
        let entry = lane.pop().expect("an event was announced");
        self.first_nanos[rank as usize] = lane.first_nanos();
        entry
    }

    /// See [`Lane::rest_of_instant`].
    pub fn rest_of_instant(&self, rank: Rank) -> impl ExactSizeIterator<Item = &ScheduledEvent> {
        self.lanes[rank as usize].rest_of_instant()
    }

    /// Notes that the run has reached a later time, or a new round.
    pub fn note_progress(&mut self, now: Time) {
        self.wave = if now == self.now { self.wave } else { 0 };
        (self.now, self.at_once_left) = (now, self.at_once_max);
    }

    pub fn allow_more_at_once(&mut self) {
        self.at_once_left += AT_ONCE_EACH;
    }

    pub fn is_stuck(&self) -> bool {
        self.at_once_left == 0
    }
}

/// SplitMix64's mixer. A stream of ChaCha for each message would cost more than the message.
pub(super) fn mix(state: u64, word: u64) -> u64 {
    let mut bits = (state ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

fn is_among(entry: &Entry<ScheduledEvent>, cancelled: &HashMap<(DeviceId, u64), u64>) -> bool {
    let ScheduledEvent::Timer(device, tag, _) = entry.item else { return false };
    cancelled.get(&(device, tag)).is_some_and(|&before| entry.key.tie < before)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timeouts_that_are_always_cancelled_take_bounded_room_and_spare_other_timers() {
        let (mut event_queue, device, late) =
            (EventQueue::new(1, 0), DeviceId(0), Time::from_seconds(9.0));
        event_queue.add(late, ScheduledEvent::Timer(device, 0, DrawKey::default()));
        for tag in 1..=1000 {
            event_queue.add(
                Time::from_seconds(1.0),
                ScheduledEvent::Timer(device, tag, DrawKey::default()),
            );
            event_queue.cancel_timers(device, tag);
            assert!(
                event_queue.lanes[Rank::Timer as usize].len() + event_queue.cancelled.len() < 10
            );
        }
        assert_eq!(event_queue.peek(), Some((late, Rank::Timer)));
    }
}
