//! What devices remember from one message to the next, for no longer than it can be used.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::{Rc, Weak};

use device_api::engine::{Family, Provenance, Request, Role, Source};
use device_api::{DeviceId, Tensor};
use foldhash::HashMap;
use jobs::ValueId;

use super::updates::{Channel, ErrorFeedback};
use crate::Contacts;

/// Two devices, in either direction. A device and itself stand for what it keeps alone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Pair(DeviceId, DeviceId);

impl Pair {
    pub fn of(one: DeviceId, other: DeviceId) -> Self {
        Self(one.min(other), one.max(other))
    }
}

/// The models of one source, or one slice of each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Series {
    pub source: Source,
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
    provenance: Weak<Provenance>,
    /// Alive while any relative of it is.
    family: Weak<Family>,
}

impl Reference {
    pub fn new(original: &Tensor, trained: Tensor) -> Self {
        let provenance = original.provenance().as_ref().map(Rc::downgrade).unwrap_or_default();
        Self {
            trained,
            role: original.role(),
            original: original.id(),
            provenance,
            family: family(original),
        }
    }
}

fn family(model: &Tensor) -> Weak<Family> {
    model.provenance().and_then(|it| it.family.as_ref().map(Rc::downgrade)).unwrap_or_default()
}

#[derive(Default)]
struct PairMemory {
    /// The newest comes last.
    references: BTreeMap<Series, Vec<Reference>>,
    feedback: BTreeMap<Channel, ErrorFeedback>,
    requests: Vec<Weak<Request>>,
}

#[derive(Default)]
pub(super) struct Memory {
    /// `None` for a pair that will exchange nothing more.
    pairs: BTreeMap<Pair, Option<PairMemory>>,
    encounters_left: HashMap<Pair, u32>,
    partners: BTreeMap<DeviceId, BTreeSet<DeviceId>>,

    pub has_used_momentum: bool,
}

impl Memory {
    pub fn new(contacts: &Contacts) -> Self {
        let mut encounters_left = HashMap::default();
        for row in contacts.encounters() {
            *encounters_left.entry(Pair::of(DeviceId(row.a), DeviceId(row.b))).or_default() += 1;
        }
        Self { encounters_left, ..Self::default() }
    }

    fn of(&mut self, pair: Pair) -> Option<&mut PairMemory> {
        let new = || {
            self.partners.entry(pair.0).or_default().insert(pair.1);
            self.partners.entry(pair.1).or_default().insert(pair.0);
            Some(PairMemory::default())
        };
        self.pairs.entry(pair).or_insert_with(new).as_mut()
    }

    /// What was last decoded from this very model, or else from its family, or else from its series.
    pub fn reference(&self, pair: Pair, series: Series, model: &Tensor) -> Option<Reference> {
        let (kept, family) =
            (self.pairs.get(&pair)?.as_ref()?.references.get(&series)?, family(model));
        let closeness = |it: &&Reference| (it.original == model.id(), it.family.ptr_eq(&family));
        kept.iter().max_by_key(closeness).cloned()
    }

    /// Also drops the references of the series that nothing can be encoded against any more.
    pub fn keep_reference(&mut self, pair: Pair, series: Series, new: Reference) {
        let Some(pair) = self.of(pair) else { return };
        let kept = pair.references.entry(series).or_default();
        kept.retain(|old| {
            let is_held = old.provenance.strong_count() > 0 && old.original != new.original;
            is_held || old.family.strong_count() > 0 && !old.family.ptr_eq(&new.family)
        });
        kept.push(new);
    }

    /// Drops a series' references, since the receiver of `model` fills in its own weights. The newest
    /// becomes the one that `sender` keeps for all such receivers, unless it has one.
    pub fn drop_references(
        &mut self,
        pair: Pair,
        series: Series,
        sender: Option<Pair>,
        model: &Tensor,
    ) {
        let newest = self.of(pair).and_then(|pair| pair.references.remove(&series)?.pop());
        if let Some((newest, sender)) = newest.zip(sender)
            && self.reference(sender, series, model).is_none()
        {
            self.keep_reference(sender, series, newest);
        }
    }

    /// Empties `request` when its two devices have met for the last time, which may be now.
    pub fn track(&mut self, request: &Rc<Request>) {
        let [from, to] = request.ends;
        let Some(PairMemory { requests, .. }) = self.of(Pair::of(from, to)) else {
            return drop(request.models.take());
        };
        if requests.len() == requests.capacity() {
            requests.retain(|request| request.strong_count() > 0);
            requests.reserve(requests.len());
        }
        requests.push(Rc::downgrade(request));
    }

    pub fn take_feedback(&mut self, channel: Channel) -> ErrorFeedback {
        let kept = self.of(channel.pair()).and_then(|pair| pair.feedback.remove(&channel));
        kept.unwrap_or_default()
    }

    pub fn keep_feedback(&mut self, channel: Channel, feedback: ErrorFeedback) {
        if let Some(pair) = self.of(channel.pair()) {
            pair.feedback.insert(channel, feedback);
        }
    }

    pub fn end_encounter(&mut self, pair: Pair) {
        if *self.encounters_left.entry(pair).and_modify(|left| *left -= 1).or_default() == 0 {
            self.forget(pair);
        }
    }

    fn forget(&mut self, pair: Pair) {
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
}
