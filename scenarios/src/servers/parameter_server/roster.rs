//! The coordinator's workers, and which batches each is to compute.

use std::collections::{BTreeMap, VecDeque};

use device_api::{DeviceId, Time};

use super::messages::{Batch, StepId};

#[derive(Default)]
pub(super) struct Member {
    /// Its batches in a step, by the share's owner: first its own, then any that it has taken over.
    load: Vec<(DeviceId, u32)>,
    /// The load with which it was dropped, until others have it.
    unclaimed: u64,
    /// With `steal`: the worker that backs it up, and the one that it backs up.
    pub ring: Option<[DeviceId; 2]>,
    /// The first batch of its share that was never assigned.
    cursor: u64,
    /// Batches of its share that were assigned and not computed.
    returned: VecDeque<u64>,
    is_counted: bool,
    pub step: Option<StepId>,
    /// The pushes that the weights in its last pull had seen.
    pub version: u64,
    pub batch_time: Time,
    pub idle_since: Time,
    pub penalties: u32,
    /// Whether it is the neighbour of a dropped worker.
    pub is_locked: bool,
    pub has_offer_out: bool,
}

impl Member {
    pub fn batches(&self) -> u32 {
        self.load.iter().map(|(_, batches)| batches).sum()
    }

    fn load_of(&mut self, owner: DeviceId) -> &mut u32 {
        let place = self.load.iter().position(|&(it, _)| it == owner).unwrap_or_else(|| {
            self.load.push((owner, 0));
            self.load.len() - 1
        });
        &mut self.load[place].1
    }
}

/// Every device that the coordinator has met or lost. One without a load does not work.
#[derive(Default)]
pub(super) struct Roster {
    members: BTreeMap<DeviceId, Member>,
    /// The loads of the workers that have begun a step, and those that wait to be taken over.
    pub round_batches: u64,
    pub workers: usize,
}

impl Roster {
    pub fn met(&self) -> usize {
        self.members.len()
    }

    pub fn knows(&self, device: DeviceId) -> bool {
        self.members.contains_key(&device)
    }

    pub fn works(&self, device: DeviceId) -> bool {
        self.members.get(&device).is_some_and(|member| member.batches() > 0)
    }

    pub fn member(&mut self, device: DeviceId) -> &mut Member {
        self.members.entry(device).or_default()
    }

    pub fn add_worker(&mut self, device: DeviceId, load: u32) {
        self.member(device).load = vec![(device, load)];
        self.workers += 1;
    }

    pub fn remove(&mut self, device: DeviceId) {
        let member = self.member(device);
        let (batches, was_counted) = (member.batches(), member.is_counted);
        member.load.clear();
        self.take_unclaimed(device);
        self.round_batches -= if was_counted { batches.into() } else { 0 };
        self.workers -= usize::from(batches > 0);
    }

    /// Removes a worker whose batches stay in the round.
    pub fn drop_worker(&mut self, worker: DeviceId) {
        let batches = self.member(worker).batches().into();
        self.remove(worker);
        self.member(worker).unclaimed = batches;
        self.round_batches += batches;
    }

    /// Takes a dropped worker's load out of the round.
    pub fn take_unclaimed(&mut self, device: DeviceId) -> u64 {
        let batches = std::mem::take(&mut self.member(device).unclaimed);
        self.round_batches -= batches;
        batches
    }

    pub fn add_load(&mut self, worker: DeviceId, owner: DeviceId, batches: u32) {
        let member = self.member(worker);
        *member.load_of(owner) += batches;
        self.round_batches += if member.is_counted { batches.into() } else { 0 };
    }

    /// Locks the nearest worker on each side of a dropped one, round the ring, and gives them.
    pub fn lock_neighbours(&mut self, dropped: DeviceId) -> Vec<DeviceId> {
        let around = self.members.range(dropped..).chain(self.members.range(..dropped));
        let mut workers = around.filter(|(_, it)| it.batches() > 0).map(|(&worker, _)| worker);
        let neighbours: Vec<_> = workers.next().into_iter().chain(workers.next_back()).collect();
        neighbours.iter().for_each(|&worker| self.member(worker).is_locked = true);
        neighbours
    }

    /// The batches of a worker's next step. Those of its shares alternate, so that whoever offers
    /// help finds some of theirs unstarted.
    pub fn draw(&mut self, worker: DeviceId) -> Vec<Batch> {
        let member = self.member(worker);
        let turns = member.load.iter().map(|&(_, batches)| batches).max().unwrap_or(0);
        let in_turn = |turn| member.load.iter().rev().filter(move |(_, batches)| turn < *batches);
        let owners: Vec<_> = (0..turns).flat_map(in_turn).map(|&(owner, _)| owner).collect();
        if !std::mem::replace(&mut member.is_counted, true) {
            self.round_batches += owners.len() as u64;
        }
        owners.into_iter().map(|owner| self.next_batch(owner)).collect()
    }

    fn next_batch(&mut self, owner: DeviceId) -> Batch {
        let member = self.member(owner);
        let index = member.returned.pop_front().unwrap_or_else(|| {
            member.cursor += 1;
            member.cursor - 1
        });
        Batch { owner, index }
    }

    /// Has these batches assigned again before any new ones.
    pub fn put_back(&mut self, batches: &[Batch]) {
        batches.iter().for_each(|batch| self.member(batch.owner).returned.push_back(batch.index));
    }

    /// Moves up to `count` batches of `owner`'s share between two workers' loads, leaving one.
    pub fn shift_load(&mut self, owner: DeviceId, from: DeviceId, to: DeviceId, count: u32) {
        let giver = self.member(from);
        let moved = count.min(*giver.load_of(owner)).min(giver.batches().saturating_sub(1));
        *giver.load_of(owner) -= moved;
        *self.member(to).load_of(owner) += moved;
    }
}
