//! The shortest way from each device's samples to a model.

use std::collections::{BTreeSet, VecDeque};
use std::iter::successors;
use std::slice;

use jobs::{JobId, ValueId};
use prefetch_index::prefetch_index;

use super::job_index::{JobIndex, NOBODY};

/// The first of the stops, where all ways end.
const HOLDER: u32 = 0;
/// A job's inputs lie scattered, so their ways are fetched this many jobs early. That halves a walk's time.
const JOBS_AHEAD: usize = 24;
/// An index keeps so many walks: for further pages of one, and for several people who look at once.
const WALKS_MAX: usize = 4;

/// The jobs behind a model. A way that comes back to a device does not count its detour, or a model
/// that is lent out for training would carry its own past further off each time.
pub(super) struct Ancestry {
    /// The job that made the model.
    last: usize,
    /// The jobs from here on have been walked.
    walked_from: usize,
    /// From the next job down to the earliest input so far, which is mostly a small part of all.
    due: VecDeque<Way>,
    stops: Vec<Stop>,
    /// For each device, the fewest hand-overs that any of its stops has.
    nearest: Vec<u32>,
    /// For each device whose samples were read, their nearest and then latest way.
    pub reached: Vec<Option<Reached>>,
}

/// A device on a way, which no way has twice.
#[derive(Clone, Copy)]
struct Stop {
    device: u32,
    hand_overs: u32,
    next: u32,
    /// The job whose value was handed to the next stop or, if that ran it, whose samples were.
    job: u32,
    /// The job that used that one next.
    user: u32,
}

/// The best way on that is known for a job whose turn has not come.
#[derive(Clone, Copy)]
struct Way {
    hand_overs: u32,
    user: u32,
    /// The user's stop.
    next: u32,
}

/// That of a job which is no ancestor.
const NO_WAY: Way = Way { hand_overs: u32::MAX, user: 0, next: HOLDER };

#[derive(Clone, Copy)]
pub(super) struct Reached {
    pub hand_overs: u32,
    /// How many jobs read its samples.
    pub jobs: u32,
    stop: u32,
}

/// One hand-over.
pub(super) struct Leg {
    pub ends: [u32; 2],
    /// `None` for samples.
    pub value: Option<ValueId>,
    /// The job that took it; `None` for the model itself.
    pub user: Option<usize>,
}

impl Ancestry {
    fn new(last: usize, holder: u32, devices: usize) -> Self {
        let mut nearest = vec![u32::MAX; devices];
        nearest[holder as usize] = 0;
        Self {
            last,
            walked_from: last + 1,
            due: VecDeque::from([Way { hand_overs: 0, ..NO_WAY }]),
            stops: vec![Stop { device: holder, hand_overs: 0, next: HOLDER, job: 0, user: 0 }],
            nearest,
            reached: vec![None; devices],
        }
    }

    /// The share of the jobs that has been walked. The ways are known once it is 1.
    pub fn progress(&self) -> f64 {
        if self.due.is_empty() {
            1.0
        } else {
            1.0 - self.walked_from as f64 / (self.last + 1) as f64
        }
    }

    /// Goes on over so many jobs. A job comes after its inputs, so one pass from the last down settles every way.
    pub fn walk(&mut self, index: &JobIndex, jobs: usize) {
        for _ in 0..jobs {
            let Some(Way { hand_overs, user, next }) = self.due.pop_front() else { break };
            self.walked_from -= 1;
            if hand_overs == NO_WAY.hand_overs {
                continue;
            }
            let job = self.walked_from;
            for input in index.inputs_of(job.saturating_sub(JOBS_AHEAD)) {
                if let Some(way) = self.due.get(job - 1 - input.maker()) {
                    prefetch_index(slice::from_ref(way), 0);
                }
            }
            let stop = self.stop_before(next, index.jobs[job].device, [job as u32, user]);
            index.owners_of(job).iter().for_each(|&owner| self.reach(owner, stop, job as u32));
            let hand_overs = self.stops[stop as usize].hand_overs;
            for input in index.inputs_of(job) {
                let place = job - 1 - input.maker();
                if place >= self.due.len() {
                    self.due.resize(place + 1, NO_WAY);
                }
                let hand_overs = hand_overs + input.hand_overs();
                if hand_overs < self.due[place].hand_overs {
                    self.due[place] = Way { hand_overs, user: job as u32, next: stop };
                }
            }
        }
    }

    /// That of `device` on the way that goes on at `next`.
    fn stop_before(&mut self, next: u32, device: u32, [job, user]: [u32; 2]) -> u32 {
        if device == NOBODY {
            return next;
        }
        let nearest = self.nearest[device as usize];
        let hand_overs = self.stops[next as usize].hand_overs + 1;
        // Each stop is one nearer than the one before, so the rest cannot be the device's.
        let mut at = next;
        for _ in nearest..hand_overs {
            match self.stops[at as usize] {
                stop if stop.device == device => return at,
                stop => at = stop.next,
            }
        }
        self.nearest[device as usize] = nearest.min(hand_overs);
        self.stops.push(Stop { device, hand_overs, next, job, user });
        self.stops.len() as u32 - 1
    }

    fn reach(&mut self, owner: u32, reader: u32, job: u32) {
        let Some(&known) = self.reached.get(owner as usize) else { return };
        let stops = self.stops.len();
        let stop = self.stop_before(reader, owner, [job, job]);
        let found = Reached { hand_overs: self.stops[stop as usize].hand_overs, jobs: 0, stop };
        let best = known.filter(|known| known.hand_overs <= found.hand_overs);
        if best.is_some() {
            self.stops.truncate(stops);
        }
        let jobs = known.map_or(0, |known| known.jobs) + 1;
        self.reached[owner as usize] = Some(Reached { jobs, ..best.unwrap_or(found) });
    }

    /// From the source to the holder of `model`.
    pub fn legs<'a>(
        &'a self,
        index: &'a JobIndex,
        source: Reached,
        model: ValueId,
    ) -> impl Iterator<Item = Leg> + 'a {
        let way = successors(Some(source.stop), |&at| Some(self.stops[at as usize].next));
        way.take_while(|&at| at != HOLDER).map(move |at| {
            let Stop { device, next, job, user, .. } = self.stops[at as usize];
            let (ends, job) = ([device, self.stops[next as usize].device], job as usize);
            if index.jobs[job].device != device {
                return Leg { ends, value: None, user: Some(job) };
            }
            if job as u64 == model.job().0 {
                return Leg { ends, value: Some(model), user: None };
            }
            let user = user as usize;
            let input = index.inputs_of(user).iter().find(|input| input.maker() == job);
            Leg { ends, value: input.map(|input| input.value()), user: Some(user) }
        })
    }
}

impl JobIndex {
    /// Lends out the walk back from `holder`'s model, as far as earlier requests have taken it.
    pub(super) fn with_ancestry<T>(
        &mut self,
        (last, holder): (JobId, u32),
        devices: usize,
        work: impl FnOnce(&Self, &mut Ancestry) -> T,
    ) -> T {
        let last = last.0 as usize;
        let is_it =
            |walk: &Ancestry| (walk.last, walk.stops[HOLDER as usize].device) == (last, holder);
        let known = self.walks.iter().position(is_it).map(|position| self.walks.remove(position));
        let mut ancestry = known.unwrap_or_else(|| Ancestry::new(last, holder, devices));
        let result = work(self, &mut ancestry);
        self.walks.insert(0, ancestry);
        self.walks.truncate(WALKS_MAX);
        result
    }

    /// Whether `value` was made from what `ancestor` gave. It gives up, with no, after `budget` jobs.
    pub(super) fn descends(&self, value: ValueId, ancestor: usize, budget: usize) -> bool {
        let mut due = BTreeSet::from([value.job().0 as usize]);
        due.retain(|job| (ancestor..self.jobs.len()).contains(job));
        for _ in 0..budget {
            let Some(job) = due.pop_last() else { break };
            if job == ancestor || due.contains(&ancestor) {
                return true;
            }
            let makers = self.inputs_of(job).iter().map(|input| input.maker());
            due.extend(makers.filter(|&maker| maker >= ancestor));
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Devices 0, 1 and 2 train in turn, each on the model of the one before. Device 3 trains alone, and
    /// device 2 at last merges with the first model of device 0.
    fn relay() -> JobIndex {
        let mut index = JobIndex::default();
        let jobs: [(u32, u32, &[u64]); 6] = [
            (NOBODY, NOBODY, &[]),
            (0, 0, &[0]),
            (1, 1, &[1]),
            (3, 3, &[0]),
            (2, 2, &[2]),
            (2, NOBODY, &[4, 1]),
        ];
        for (device, owner, inputs) in jobs {
            index.add(device, owner, inputs.iter().map(|&job| JobId(job).output(0)));
        }
        index
    }

    fn hand_overs(ancestry: &Ancestry) -> Vec<Option<u32>> {
        ancestry.reached.iter().map(|way| way.map(|way| way.hand_overs)).collect()
    }

    #[test]
    fn two_walks_in_turns_each_go_on_where_they_stopped() {
        let mut index = relay();
        let mut step = |model| {
            index.with_ancestry(model, 4, |index, ancestry| {
                ancestry.walk(index, 1);
                (ancestry.progress() == 1.0).then(|| hand_overs(ancestry))
            })
        };
        for turn in 1..=7 {
            let merged = vec![Some(1), Some(1), Some(0), None];
            assert_eq!(step((JobId(5), 2)), (turn >= 6).then_some(merged));
            let relayed = vec![Some(2), Some(1), Some(0), None];
            assert_eq!(step((JobId(4), 2)), (turn >= 5).then_some(relayed));
        }
    }

    #[test]
    fn one_model_has_a_walk_for_each_holder() {
        let mut index = relay();
        for (holder, expected) in [(1, [1, 0]), (3, [2, 1])] {
            let found = index.with_ancestry((JobId(2), holder), 4, |index, ancestry| {
                ancestry.walk(index, usize::MAX);
                hand_overs(ancestry)
            });
            assert_eq!(found[..2], expected.map(Some));
        }
    }
}
