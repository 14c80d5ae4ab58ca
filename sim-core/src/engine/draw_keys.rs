//! Names each draw by what led to it, and not by how many came before it in the run, so that leaving a device or
//! an encounter out of a run moves no other draw.

use device_api::{DeviceId, Time};
use foldhash::HashMap;
use jobs::Draw;

use super::event_queue::mix;

/// A hash of the chain of messages and timers that leads back to a [`Root`].
#[derive(Clone, Copy, Default)]
pub(super) struct DrawKey {
    hash: u64,
    /// That whose end is the root, or 0.
    round: u32,
    /// Whether the chain has a message that no encounter carried. Which of those sets off a step depends on
    /// routes, loss and churn, so a hook's own draws then go by the round and by their count in it.
    is_counted: bool,
}

/// What happens to a device through no message or timer.
pub(super) enum Root {
    New,
    Start,
    Opening(u32),
    Closing(u32),
    Presence(DeviceId, Time),
    /// A round often ends in the hook of whichever reply comes last, and what follows it must not
    /// depend on whose that was.
    RoundEnd(u64),
}

/// What follows from a hook or a message.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Effect {
    Message(DeviceId),
    Compression(DeviceId),
    /// A tag is no part of it, since many are counts.
    Timer,
    /// The sender hears that the message is lost.
    Loss,
    /// The message is put on a link.
    Try,
    Attack(DeviceId),
    Aggregation,
}

impl DrawKey {
    pub fn of(device: DeviceId, root: Root) -> Self {
        let words: [u64; 3] = match root {
            Root::New => [0, 0, 0],
            Root::Start => [1, 0, 0],
            Root::Opening(index) => [2, index.into(), 0],
            Root::Closing(index) => [3, index.into(), 0],
            Root::Presence(other, time) => [4, other.0.into(), time.nanos()],
            Root::RoundEnd(round) => [5, round, 0],
        };
        let round = if let Root::RoundEnd(round) = root { round as u32 } else { 0 };
        Self {
            hash: words.into_iter().fold(mix(0, device.0.into()), mix),
            round,
            is_counted: false,
        }
    }

    /// `earlier` is the number of equal effects before this one.
    pub fn then(self, effect: Effect, earlier: u64) -> Self {
        let [kind, detail] = match effect {
            Effect::Message(to) => [0, to.0.into()],
            Effect::Compression(to) => [1, to.0.into()],
            Effect::Timer => [2, 0],
            Effect::Loss => [3, 0],
            Effect::Try => [4, 0],
            Effect::Attack(to) => [5, to.0.into()],
            Effect::Aggregation => [6, 0],
        };
        Self { hash: [kind, detail, earlier].into_iter().fold(self.hash, mix), ..self }
    }

    /// That of a message once it has come by this encounter, or by a link that is always there.
    pub fn carried_by(self, encounter: Option<u32>) -> Self {
        Self { is_counted: encounter.is_none(), ..self }
    }

    pub fn draw(self, device: DeviceId) -> Draw {
        Draw { device: device.0, counter: self.hash }
    }
}

/// Gives out the keys of one hook's draws and effects.
#[derive(Default)]
pub(super) struct HookKeys {
    key: DrawKey,
    draws: u64,
    effects: HashMap<Effect, u64>,
    /// For each device, the latest round in which it made counted draws, and how many.
    counts: Vec<(u32, u64)>,
}

impl HookKeys {
    pub fn begin(&mut self, key: DrawKey) {
        (self.key, self.draws) = (key, 0);
        self.effects.clear();
        // Or each later hook would pay for clearing a server's broadcast.
        self.effects.shrink_to(8);
    }

    pub fn next_draw(&mut self, device: DeviceId) -> Draw {
        if !self.key.is_counted {
            self.draws += 1;
            return Draw { device: device.0, counter: self.key.hash.wrapping_add(self.draws) };
        }
        self.counts.resize(self.counts.len().max(device.index() + 1), (0, 0));
        let (round, count) = &mut self.counts[device.index()];
        if self.key.round > *round {
            (*round, *count) = (self.key.round, 0);
        }
        *count += 1;
        Draw { device: device.0, counter: mix(0, (*round).into()).wrapping_add(*count) }
    }

    pub fn next(&mut self, effect: Effect) -> DrawKey {
        let count = self.effects.entry(effect).or_default();
        *count += 1;
        self.key.then(effect, *count - 1)
    }
}
