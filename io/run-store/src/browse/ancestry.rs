//! The shortest way from each device's samples to a model.

use std::collections::BTreeSet;
use std::iter::successors;

use jobs::{JobId, ValueId};

use super::job_index::{JobIndex, NOBODY};

/// The first of the stops, where all ways end.
const HOLDER: u32 = 0;

/// The jobs behind a model. A way that comes back to a device does not count its detour, or a model
/// that is lent out for training would carry its own past further off each time.
pub(super) struct Ancestry {
    /// For each job, the one that uses it next on its way.
    users: Vec<u32>,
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
}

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
    /// A job comes after its inputs, so one pass from the last job down settles every way.
    pub fn of(index: &JobIndex, last: JobId, holder: u32, devices: usize) -> Self {
        let last = last.0 as usize;
        let mut own = Self {
            users: vec![0; last + 1],
            stops: vec![Stop { device: holder, hand_overs: 0, next: HOLDER, job: 0 }],
            nearest: vec![u32::MAX; devices],
            reached: vec![None; devices],
        };
        own.nearest[holder as usize] = 0;
        // Until a job's turn: one more than its fewest hand-overs so far, and 0 for no ancestor. From then
        // on: its stop. There are millions of jobs, so one list serves both.
        let mut marks = vec![0u32; last + 1];
        marks[last] = 1;
        for job in (0..=last).rev() {
            if marks[job] == 0 {
                continue;
            }
            let device = index.jobs[job].device;
            let next = if job == last { HOLDER } else { marks[own.users[job] as usize] };
            let stop = own.stop_before(next, device, job);
            marks[job] = stop;
            index.owners_of(job).iter().for_each(|&owner| own.reach(owner, stop, job));
            let hand_overs = own.stops[stop as usize].hand_overs;
            for &input in index.inputs_of(job) {
                let input = ValueId(input.into()).job().0 as usize;
                if input >= job {
                    continue;
                }
                let mark = 1 + hand_overs + u32::from(index.jobs[input].device != device);
                if marks[input] == 0 || mark < marks[input] {
                    (marks[input], own.users[input]) = (mark, job as u32);
                }
            }
        }
        own
    }

    /// That of `device` on the way that goes on at `next`.
    fn stop_before(&mut self, next: u32, device: u32, job: usize) -> u32 {
        if device == NOBODY {
            return next;
        }
        let (nearest, mut at) = (self.nearest[device as usize], next);
        while self.stops[at as usize].hand_overs >= nearest {
            match self.stops[at as usize] {
                stop if stop.device == device => return at,
                _ if at == HOLDER => break,
                stop => at = stop.next,
            }
        }
        let hand_overs = self.stops[next as usize].hand_overs + 1;
        self.nearest[device as usize] = nearest.min(hand_overs);
        self.stops.push(Stop { device, hand_overs, next, job: job as u32 });
        self.stops.len() as u32 - 1
    }

    fn reach(&mut self, owner: u32, reader: u32, job: usize) {
        let Some(&known) = self.reached.get(owner as usize) else { return };
        let stops = self.stops.len();
        let stop = self.stop_before(reader, owner, job);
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
            let Stop { device, next, job, .. } = self.stops[at as usize];
            let (ends, job) = ([device, self.stops[next as usize].device], job as usize);
            if index.jobs[job].device != device {
                return Leg { ends, value: None, user: Some(job) };
            }
            if job as u64 == model.job().0 {
                return Leg { ends, value: Some(model), user: None };
            }
            let user = self.users[job] as usize;
            let mut inputs = index.inputs_of(user).iter().map(|&input| ValueId(input.into()));
            Leg { ends, value: inputs.find(|input| input.job().0 == job as u64), user: Some(user) }
        })
    }
}

impl JobIndex {
    /// Whether `value` was made from what `ancestor` gave. It gives up, with no, after `budget` jobs.
    pub(super) fn descends(&self, value: ValueId, ancestor: usize, budget: usize) -> bool {
        let mut due = BTreeSet::from([value.job().0 as usize]);
        due.retain(|job| (ancestor..self.jobs.len()).contains(job));
        for _ in 0..budget {
            let Some(job) = due.pop_last() else { break };
            if job == ancestor || due.contains(&ancestor) {
                return true;
            }
            let inputs =
                self.inputs_of(job).iter().map(|&input| ValueId(input.into()).job().0 as usize);
            due.extend(inputs.filter(|input| (ancestor..job).contains(input)));
        }
        false
    }
}
