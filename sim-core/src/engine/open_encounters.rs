//! One device's open encounters.

use std::collections::{BTreeMap, BTreeSet};

use device_api::{DeviceId, Encounter, Time};
use smallvec::SmallVec;

/// A list is the smallest and the fastest for nearly every device, and would cost a hub its square.
const LISTED_MAX: usize = 32;

#[derive(Clone)]
pub(super) enum OpenEncounters {
    /// By peer and then by index.
    Listed(SmallVec<[Open; 1]>),
    Indexed(Box<Index>),
}

#[derive(Clone)]
pub(super) struct Open {
    peer: DeviceId,
    index: u32,
    end: Time,
    /// Whether both devices have been on since it opened.
    offered: bool,
    handled: bool,
}

#[derive(Clone, Default)]
pub(super) struct Index {
    all: BTreeMap<(DeviceId, u32), Open>,
    peers: indexset::BTreeSet<DeviceId>,
    ends: BTreeSet<(DeviceId, Time, u32)>,
    unoffered: BTreeSet<u32>,
}

impl Index {
    fn insert(&mut self, open: Open) {
        self.peers.insert(open.peer);
        self.ends.insert((open.peer, open.end, open.index));
        self.unoffered.extend((!open.offered).then_some(open.index));
        self.all.insert((open.peer, open.index), open);
    }

    fn remove(&mut self, peer: DeviceId, index: u32) -> Open {
        let open = self.all.remove(&(peer, index)).expect("the encounter is open");
        self.ends.remove(&(peer, open.end, index));
        self.unoffered.remove(&index);
        if self.oldest_with(peer).is_none() {
            self.peers.remove(&peer);
        }
        open
    }

    fn oldest_with(&self, peer: DeviceId) -> Option<u32> {
        self.all.range((peer, 0)..=(peer, u32::MAX)).next().map(|(_, open)| open.index)
    }
}

impl OpenEncounters {
    pub fn new() -> Self {
        Self::Listed(SmallVec::new())
    }

    pub fn open(&mut self, &Encounter { peer, index, end, .. }: &Encounter) {
        let open = Open { peer, index, end, offered: false, handled: false };
        match self {
            Self::Indexed(indexed) => indexed.insert(open),
            Self::Listed(list) if list.len() < LISTED_MAX => {
                list.insert(list.partition_point(|other| other.peer <= peer), open);
            }
            Self::Listed(list) => {
                let mut indexed = Box::<Index>::default();
                list.drain(..).chain([open]).for_each(|each| indexed.insert(each));
                *self = Self::Indexed(indexed);
            }
        }
    }

    /// Whether the device had heard of the encounter.
    pub fn close(&mut self, encounter: &Encounter) -> bool {
        match self {
            Self::Listed(list) => {
                let closed = list.remove(place_of(list, encounter));
                if list.is_empty() {
                    list.shrink_to_fit();
                }
                closed.handled
            }
            Self::Indexed(indexed) => {
                let closed = indexed.remove(encounter.peer, encounter.index);
                if indexed.all.is_empty() {
                    *self = Self::new();
                }
                closed.handled
            }
        }
    }

    pub fn note_offered(&mut self, encounter: &Encounter) {
        self.get(encounter).offered = true;
        if let Self::Indexed(indexed) = self {
            indexed.unoffered.remove(&encounter.index);
        }
    }

    /// Notes that the device's hook for this encounter has run.
    pub fn note_handled(&mut self, encounter: &Encounter) {
        self.get(encounter).handled = true;
    }

    /// The indices, ascending, of those that wait for both devices to be on.
    pub fn unoffered(&self) -> Vec<u32> {
        let mut indices: Vec<_> = match self {
            Self::Listed(list) => list.iter().filter(|it| !it.offered).map(|it| it.index).collect(),
            Self::Indexed(indexed) => indexed.unoffered.iter().copied().collect(),
        };
        indices.sort_unstable();
        indices
    }

    /// `preferred` if that is open with `peer`, else the oldest that is.
    pub fn carrier(&self, peer: DeviceId, preferred: Option<u32>) -> Option<u32> {
        match self {
            Self::Listed(list) => {
                let open = with(list, peer);
                let chosen = open.iter().find(|it| Some(it.index) == preferred).or(open.first());
                chosen.map(|open| open.index)
            }
            Self::Indexed(indexed) => preferred
                .filter(|&index| indexed.all.contains_key(&(peer, index)))
                .or_else(|| indexed.oldest_with(peer)),
        }
    }

    /// When the last of those with `peer` closes.
    pub fn end_with(&self, peer: DeviceId) -> Option<Time> {
        match self {
            Self::Listed(list) => with(list, peer).iter().map(|open| open.end).max(),
            Self::Indexed(indexed) => {
                let all = (peer, Time::ZERO, 0)..=(peer, Time::NEVER, u32::MAX);
                indexed.ends.range(all).next_back().map(|&(_, end, _)| end)
            }
        }
    }

    pub fn peer_count(&self) -> usize {
        match self {
            Self::Listed(list) => distinct_peers(list).count(),
            Self::Indexed(indexed) => indexed.peers.len(),
        }
    }

    /// The peer at this position in ascending order.
    pub fn peer(&self, position: usize) -> Option<DeviceId> {
        match self {
            Self::Listed(list) => distinct_peers(list).nth(position),
            Self::Indexed(indexed) => indexed.peers.get_index(position).copied(),
        }
    }

    /// In ascending order.
    pub fn peers(&self) -> Vec<DeviceId> {
        match self {
            Self::Listed(list) => distinct_peers(list).collect(),
            Self::Indexed(indexed) => indexed.peers.iter().copied().collect(),
        }
    }

    fn get(&mut self, encounter: &Encounter) -> &mut Open {
        match self {
            Self::Listed(list) => {
                let place = place_of(list, encounter);
                &mut list[place]
            }
            Self::Indexed(indexed) => {
                let open = indexed.all.get_mut(&(encounter.peer, encounter.index));
                open.expect("the encounter is open")
            }
        }
    }
}

fn with(list: &[Open], peer: DeviceId) -> &[Open] {
    let from = list.partition_point(|open| open.peer < peer);
    &list[from..list.partition_point(|open| open.peer <= peer)]
}

fn place_of(list: &[Open], encounter: &Encounter) -> usize {
    list.binary_search_by_key(&(encounter.peer, encounter.index), |open| (open.peer, open.index))
        .expect("the encounter is open")
}

fn distinct_peers(list: &[Open]) -> impl Iterator<Item = DeviceId> {
    list.chunk_by(|one, next| one.peer == next.peer).map(|same| same[0].peer)
}

#[cfg(test)]
mod tests {
    use keyed_random::Random;

    use super::*;

    #[test]
    fn few_and_many_give_the_answers_of_a_search_through_all() {
        let (mut random, mut open) = (Random::shared(1, "test"), OpenEncounters::new());
        // In the order of opening, each with whether it was offered and handled.
        let mut all: Vec<(Encounter, bool)> = Vec::new();
        for index in 0..600 {
            if index % 300 < 150 {
                let (peer, end) = (random.below(60) as u32, random.below(1000) as u64);
                let new = Encounter::new(index, DeviceId(peer), Time::ZERO, Time::from_nanos(end));
                open.open(&new);
                if index % 3 > 0 {
                    open.note_offered(&new);
                    open.note_handled(&new);
                }
                all.push((new, index % 3 > 0));
            } else {
                let (closed, was_handled) = all.remove(random.below(all.len()));
                assert_eq!(open.close(&closed), was_handled);
            }
            let is_indexed = matches!(open, OpenEncounters::Indexed(_));
            assert_eq!(is_indexed, (32..299).contains(&(index % 300)));

            let peers = Vec::from_iter(BTreeSet::from_iter(all.iter().map(|(it, _)| it.peer)));
            assert_eq!((open.peers(), open.peer_count()), (peers.clone(), peers.len()));
            let (position, peer) = (random.below(60), DeviceId(random.below(60) as u32));
            assert_eq!(open.peer(position), peers.get(position).copied());
            let unoffered = all.iter().filter(|(_, offered)| !offered).map(|(it, _)| it.index);
            assert_eq!(open.unoffered(), Vec::from_iter(unoffered));
            let theirs = || all.iter().map(|(it, _)| it).filter(|it| it.peer == peer);
            assert_eq!(open.end_with(peer), theirs().map(|it| it.end).max());
            let [oldest, newest] =
                [theirs().next(), theirs().next_back()].map(|it| Some(it?.index));
            assert_eq!(open.carrier(peer, Some(600)), oldest);
            assert_eq!(open.carrier(peer, newest), newest);
        }
    }
}
