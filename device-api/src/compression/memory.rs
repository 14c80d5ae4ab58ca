//! What devices remember from one message to the next, for no longer than it can be used.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::{Rc, Weak};

use super::trail::{Line, Request, Trail};
use super::updates::{Backlog, Channel};
use crate::tensor::facts::Role;
use crate::{DeviceId, Tensor};
use jobs::{Draw, ValueId};

/// Two devices, in either direction. A device and itself stand for what it keeps alone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pair(DeviceId, DeviceId);

impl Pair {
    pub fn of(one: DeviceId, other: DeviceId) -> Self {
        Self(one.min(other), one.max(other))
    }
}

/// The device that made a model, and the place in its messages in which it first sent it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Origin {
    pub maker: DeviceId,
    pub kind: Option<&'static str>,
    /// How many tensors like it came before it in the message.
    pub repeat: usize,
}

/// The models of one origin, or one slice of each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Series {
    pub origin: Origin,
    pub start: u32,
    pub len: usize,
}

/// Trained elements that both devices of a pair hold exactly, and the model that they stand for.
#[derive(Clone)]
pub(super) struct Reference {
    pub trained: Tensor,
    pub role: Role,
    original: ValueId,
    /// Alive while the original is held, and so can be sent again.
    trail: Weak<Trail>,
    /// Alive while any relative of it is.
    line: Weak<Line>,
}

impl Reference {
    pub fn new(original: &Tensor, trained: Tensor) -> Self {
        let trail = original.trail().as_ref().map(Rc::downgrade).unwrap_or_default();
        Self {
            trained,
            role: original.role(),
            original: original.id(),
            trail,
            line: line(original),
        }
    }
}

fn line(model: &Tensor) -> Weak<Line> {
    model.trail().and_then(|trail| trail.line.as_ref().map(Rc::downgrade)).unwrap_or_default()
}

#[derive(Default)]
struct PairMemory {
    /// The newest comes last.
    references: BTreeMap<Series, Vec<Reference>>,
    backlogs: BTreeMap<Channel, Backlog>,
    requests: Vec<Weak<Request>>,
}

#[derive(Default)]
pub(super) struct Memory {
    /// `None` for a pair that will exchange nothing more.
    pairs: BTreeMap<Pair, Option<PairMemory>>,
    partners: BTreeMap<DeviceId, BTreeSet<DeviceId>>,
    /// Apart from the devices' other draws, so that compression changes no batch.
    draws: BTreeMap<DeviceId, u64>,
    pub has_used_momentum: bool,
}

impl Memory {
    fn of(&mut self, pair: Pair) -> Option<&mut PairMemory> {
        let new = || {
            self.partners.entry(pair.0).or_default().insert(pair.1);
            self.partners.entry(pair.1).or_default().insert(pair.0);
            Some(PairMemory::default())
        };
        self.pairs.entry(pair).or_insert_with(new).as_mut()
    }

    /// What was last decoded from this very model, or else from its line, or else from its series.
    pub fn reference(&self, pair: Pair, series: Series, model: &Tensor) -> Option<Reference> {
        let (kept, line) = (self.pairs.get(&pair)?.as_ref()?.references.get(&series)?, line(model));
        let closeness = |it: &&Reference| (it.original == model.id(), it.line.ptr_eq(&line));
        kept.iter().max_by_key(closeness).cloned()
    }

    /// Also drops the references of the series that nothing can be coded against any more.
    pub fn keep_reference(&mut self, pair: Pair, series: Series, new: Reference) {
        let Some(pair) = self.of(pair) else { return };
        let kept = pair.references.entry(series).or_default();
        kept.retain(|old| {
            let is_held = old.trail.strong_count() > 0 && old.original != new.original;
            is_held || old.line.strong_count() > 0 && !old.line.ptr_eq(&new.line)
        });
        kept.push(new);
    }

    /// Drops a series' references, and gives the newest.
    pub fn take_reference(&mut self, pair: Pair, series: Series) -> Option<Reference> {
        self.of(pair)?.references.remove(&series)?.pop()
    }

    /// Empties `request` when its two devices have met for the last time, which may be now.
    pub fn track(&mut self, request: &Rc<Request>) {
        let Some(PairMemory { requests, .. }) = self.of(Pair::of(request.from, request.to)) else {
            return drop(request.models.take());
        };
        if requests.len() == requests.capacity() {
            requests.retain(|request| request.strong_count() > 0);
            requests.reserve(requests.len());
        }
        requests.push(Rc::downgrade(request));
    }

    pub fn take_backlog(&mut self, channel: Channel) -> Backlog {
        let kept = self.of(channel.pair()).and_then(|pair| pair.backlogs.remove(&channel));
        kept.unwrap_or_default()
    }

    pub fn keep_backlog(&mut self, channel: Channel, backlog: Backlog) {
        if let Some(pair) = self.of(channel.pair()) {
            pair.backlogs.insert(channel, backlog);
        }
    }

    pub fn forget(&mut self, pair: Pair) {
        let requests =
            self.pairs.insert(pair, None).flatten().into_iter().flat_map(|it| it.requests);
        requests.filter_map(|it| it.upgrade()).for_each(|request| drop(request.models.take()));
    }

    pub fn forget_device(&mut self, device: DeviceId) {
        let partners = self.partners.remove(&device).unwrap_or_default();
        partners.into_iter().for_each(|partner| self.forget(Pair::of(device, partner)));
    }

    pub fn forget_all(&mut self) {
        let pairs: Vec<Pair> = self.pairs.keys().copied().collect();
        pairs.into_iter().for_each(|pair| self.forget(pair));
    }

    pub fn next_draw(&mut self, device: DeviceId) -> Draw {
        let counter = self.draws.entry(device).or_default();
        *counter += 1;
        Draw { device: device.0, counter: *counter - 1 }
    }
}
