//! Whose data has reached a model, and by which way.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use device_api::DeviceId;
use jobs::{JobId, ValueId};
use schemars::JsonSchema;
use serde::Serialize;

use super::encounters::MESSAGES_SEARCHED_MAX;
use super::job_index::{EVERYBODY, JobIndex, NOBODY};
use super::{Page, RunView, nanos, seconds};
use crate::{Moment, StoreError};

/// How long one request reads the lineage before it reports how far it is.
const READING_TIME: Duration = Duration::from_millis(60);
/// A chain is cut after this many hand-overs, since each takes a search through the messages.
const CHAIN_MAX: usize = 24;

/// The devices whose training samples lie behind a model.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Influence {
    /// How much of the lineage has been read. Below 1 the rest is empty: ask again.
    pub progress: f64,
    /// How many devices' data has reached the model.
    pub total: u32,
    /// How many of them are 0, 1, 2… hand-overs away.
    pub by_hand_overs: Vec<u32>,
    /// A page of them, the nearest first.
    pub sources: Vec<Source>,
    /// From the source that was asked for, or else the farthest, to the device: by the fewest
    /// hand-overs, and then the latest. Null if that source's data has not arrived. A chain of
    /// more than 24 is cut short.
    pub chain: Option<Vec<HandOver>>,
    /// How many hand-overs are missing from the chain's end.
    pub chain_rest: u32,
}

/// A device whose data has reached the model.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Source {
    /// Its label.
    pub device: String,
    /// The fewest times that something made from its data was handed on to get here.
    pub hand_overs: u32,
    /// How many of the jobs behind the model read its samples.
    pub jobs: u32,
}

/// One step of a chain.
#[derive(Debug, Serialize, JsonSchema)]
pub struct HandOver {
    /// Who gave.
    pub sender: String,
    /// Who took.
    pub receiver: String,
    /// The encounter that carried it; null outside encounters, or where no message is found.
    pub encounter: Option<u32>,
    /// When it arrived or, where no message is found, when it was used.
    pub sim_seconds: f64,
}

/// The jobs behind a model, each with its shortest way there.
struct Ancestry {
    /// For each job, the one that uses it next on that way.
    users: Vec<u32>,
    /// For each device, its nearest and then latest job.
    reached: Vec<Option<Reached>>,
}

#[derive(Clone, Copy)]
struct Reached {
    hand_overs: u32,
    job: u32,
    jobs: u32,
}

/// A hand-over between devices' numbers: from, to, the encounter, the time.
type Hop = (u32, u32, Option<u32>, i64);

impl RunView {
    /// Walks back from the model that `device` had at `moment`.
    pub fn influence(
        &mut self,
        index: &mut JobIndex,
        (device, moment): (DeviceId, Moment),
        source: Option<DeviceId>,
        page: Page,
    ) -> Result<Influence, StoreError> {
        if self.run.is_dry() {
            let problem = "was a dry run, and has no lineage; run its scenario without --dry-run";
            return Err(StoreError::BadRequest(format!("run {} {problem}", self.run.id)));
        }
        self.run.check_history()?;
        let state = self.store.state(&self.run, device, moment)?;
        let (known, last) = (index.jobs.len(), state.model.job());
        let started = Instant::now();
        let is_read = index.reach(self, last, started + READING_TIME)?;
        // After much reading, the walk is left to the next request, so that each is quick.
        if !is_read || (index.jobs.len() > known && started.elapsed() > READING_TIME) {
            let progress = (index.jobs.len() as f64 / (last.0 + 1) as f64).min(0.99);
            return Ok(Influence { progress, ..Influence::default() });
        }
        let ancestry = Ancestry::of(index, last, device.0, self.run.devices as usize);
        let reached = (0u32..).zip(&ancestry.reached);
        let mut all: Vec<_> = reached.filter_map(|(owner, how)| Some((owner, (*how)?))).collect();
        all.sort_by_key(|&(_, how)| (how.hand_overs, Reverse(how.jobs)));
        let mut by_hand_overs =
            vec![0; all.last().map_or(0, |(_, how)| how.hand_overs as usize + 1)];
        all.iter().for_each(|(_, how)| by_hand_overs[how.hand_overs as usize] += 1);

        let source = source.or(all.last().map(|&(farthest, _)| DeviceId(farthest)));
        let start = source.and_then(|DeviceId(source)| {
            Some((source, (*ancestry.reached.get(source as usize)?)?.job))
        });
        let end = (device.0, state.model, nanos(state.since_sim_seconds));
        let steps = start.map(|start| self.chain(index, &ancestry, start, end)).transpose()?;
        let hand_overs = start.and_then(|(source, _)| ancestry.reached[source as usize]);
        let shown = steps.as_ref().map_or(0, Vec::len) as u32;
        let (total, listed) = (all.len() as u32, page.of(all));
        let in_chain = steps.iter().flatten().flat_map(|step| [step.0, step.1]);
        let labels = self.labels(listed.iter().map(|&(owner, _)| owner).chain(in_chain))?;
        let source = |(owner, Reached { hand_overs, jobs, .. })| Source {
            device: labels.of(owner),
            hand_overs,
            jobs,
        };
        let hand_over = |(from, to, encounter, time_ns): Hop| HandOver {
            sender: labels.of(from),
            receiver: labels.of(to),
            encounter,
            sim_seconds: seconds(time_ns),
        };
        Ok(Influence {
            progress: 1.0,
            total,
            by_hand_overs,
            sources: listed.into_iter().map(source).collect(),
            chain_rest: hand_overs.map_or(0, |reached| reached.hand_overs.saturating_sub(shown)),
            chain: steps.map(|steps| steps.into_iter().map(hand_over).collect()),
        })
    }

    fn chain(
        &mut self,
        index: &JobIndex,
        ancestry: &Ancestry,
        (source, first_job): (u32, u32),
        (holder, model, since_ns): (u32, ValueId, i64),
    ) -> Result<Vec<Hop>, StoreError> {
        let mut job = first_job as usize;
        let mut at = index.jobs[job].device;
        let mut steps = Vec::new();
        if at != source && at != NOBODY {
            // The samples themselves were handed over.
            steps.push((source, at, None, index.times_ns[job]));
        }
        while job as u64 != model.job().0 {
            if steps.len() >= CHAIN_MAX {
                return Ok(steps);
            }
            let user = ancestry.users[job] as usize;
            let mut inputs = index.inputs_of(user).iter().map(|&input| ValueId(input.into()));
            let value = inputs.find(|input| input.job().0 == job as u64).expect("it is an input");
            let next = index.jobs[user].device;
            steps.extend(self.carriers(value, [at, next], index.times_ns[user])?);
            (job, at) = (user, next);
        }
        steps.extend(self.carriers(model, [at, holder], since_ns)?);
        Ok(steps)
    }

    /// The messages that brought a value from its maker to its user, through any who passed it on.
    fn carriers(
        &mut self,
        value: ValueId,
        [maker, mut user]: [u32; 2],
        mut used_ns: i64,
    ) -> Result<Vec<Hop>, StoreError> {
        let mut steps = Vec::new();
        if maker == user || maker == NOBODY || user == NOBODY {
            return Ok(steps);
        }
        let mut until = self.messages_until(used_ns)?;
        while user != maker {
            let sql = "SELECT message, sender, encounter, sent_ns, ended_ns FROM messages \
                WHERE run = ?1 AND message >= ?2 AND message < ?3 AND receiver = ?4 AND delivered \
                AND ended_ns <= ?5 AND ?6 IN (SELECT value FROM json_each(carried)) \
                ORDER BY message DESC LIMIT 1";
            let numbers =
                [until - MESSAGES_SEARCHED_MAX, until, user.into(), used_ns, value.0 as i64];
            let Some((message, sender, encounter, sent_ns, ended_ns)) =
                self.rows(sql, &numbers, &[])?.pop()
            else {
                steps.push((maker, user, None, used_ns));
                break;
            };
            steps.push((sender, user, encounter, ended_ns));
            (until, user, used_ns) = (message, sender, sent_ns);
        }
        steps.reverse();
        Ok(steps)
    }
}

impl Ancestry {
    /// A job comes after its inputs, so one pass from the last job down settles every distance.
    fn of(index: &JobIndex, last: JobId, holder: u32, devices: usize) -> Self {
        let last = last.0 as usize;
        // A distance is one more than the hand-overs to the holder, and 0 for no ancestor.
        let (mut distances, mut users) = (vec![0u32; last + 1], vec![0u32; last + 1]);
        let mut reached = vec![None::<Reached>; devices];
        let mut pooled = None;
        let crossing = |from: u32, to: u32| u32::from(from != to && from != NOBODY);
        distances[last] = 1 + crossing(index.jobs[last].device, holder);
        for job in (0..=last).rev() {
            let (distance, facts) = (distances[job], index.jobs[job]);
            if distance == 0 {
                continue;
            }
            let slot = match facts.owner {
                EVERYBODY => Some(&mut pooled),
                owner => reached.get_mut(owner as usize),
            };
            if let Some(slot) = slot {
                let hand_overs = distance - 1 + crossing(facts.owner, facts.device);
                Reached { hand_overs, job: job as u32, jobs: 1 }.add_to(slot);
            }
            for &input in index.inputs_of(job) {
                let input = ValueId(input.into()).job().0 as usize;
                if input >= job {
                    continue;
                }
                let farther = distance + crossing(index.jobs[input].device, facts.device);
                if distances[input] == 0 || farther < distances[input] {
                    (distances[input], users[input]) = (farther, job as u32);
                }
            }
        }
        if let Some(pooled) = pooled {
            reached.iter_mut().for_each(|slot| pooled.add_to(slot));
        }
        Self { users, reached }
    }
}

impl Reached {
    fn add_to(self, slot: &mut Option<Self>) {
        *slot = Some(slot.map_or(self, |known| Self {
            jobs: known.jobs + self.jobs,
            ..if self.hand_overs < known.hand_overs { self } else { known }
        }));
    }
}
