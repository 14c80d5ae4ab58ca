//! Whose data has reached a model, and by which way.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use device_api::DeviceId;
use jobs::{JobId, ValueId};
use schemars::JsonSchema;
use serde::Serialize;

use super::ancestry::{Ancestry, Leg, Reached};
use super::encounters::MESSAGES_SEARCHED_MAX;
use super::job_index::JobIndex;
use super::{CursorUnit, Page, RunView, nanos, seconds};
use crate::{Moment, StoreError};

/// How long one request reads and walks the lineage before it reports how far it is.
const WORKING_TIME: Duration = Duration::from_millis(110);
/// It reads for only this much of that, since a list that grows is now and then copied whole.
const READING_TIME: Duration = Duration::from_millis(40);
/// The clock is read after so many jobs of a walk.
const JOBS_A_STRETCH: usize = 1 << 16;
/// The reading's part in the progress; the rest is the walk's.
const READING_SHARE: f64 = 0.9;
/// A chain is cut after this many hand-overs, since each takes a search through the messages.
const CHAIN_MAX: usize = 24;
/// So many of a receiver's next models, and so many jobs behind each, are searched for what it took.
const MODELS_SEARCHED_MAX: i64 = 32;
const JOBS_SEARCHED_MAX: usize = 1000;

/// The devices whose training samples lie behind a model.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Influence {
    /// How much of the lineage has been read and walked. Below 1 the rest is empty: ask again.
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
    /// Whether subsets of samples count for the device that trained on them, whoever held them. A run of
    /// 0.1.0 does not say who did.
    pub are_owners_guessed: bool,
}

/// A device whose data has reached the model.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Source {
    /// Its label.
    pub device: String,
    /// The fewest times that something made from its data went from one device that computes with it to the next.
    /// Detours do not count, nor do devices that only carry it.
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
    /// Whether the receiver only carried it on as it was. The next step is then part of the same hand-over.
    pub is_relayed: bool,
    /// Whether the receiver trained on the sender's samples themselves, which need not have come in a message.
    pub is_samples: bool,
    /// The encounter that carried it; null outside encounters, or where no message is found.
    pub encounter: Option<u32>,
    /// When it arrived or, where no message is found, when it was used.
    pub sim_seconds: f64,
    /// The first place of the run's cursor at which the receiver's own model has what this step brought;
    /// null if it only passed that on, or holds only a part of a model. An earlier chain may have brought the
    /// source's data before.
    pub held_from: Option<f64>,
}

/// A hand-over between devices' numbers.
struct Hop {
    ends: [u32; 2],
    is_relayed: bool,
    is_samples: bool,
    encounter: Option<u32>,
    time_ns: i64,
    held_from: Option<f64>,
}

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
        let model = state.part.unwrap_or(state.model);
        let (last, started) = (model.job(), Instant::now());
        let unfinished = |progress| Ok(Influence { progress, ..Influence::default() });
        if !index.reach(self, last, started + READING_TIME)? {
            return unfinished(READING_SHARE * index.jobs.len() as f64 / (last.0 + 1) as f64);
        }
        index.with_ancestry((last, device.0), self.all_devices()? as usize, |index, ancestry| {
            while ancestry.progress() < 1.0 {
                ancestry.walk(index, JOBS_A_STRETCH);
                if ancestry.progress() < 1.0 && started.elapsed() >= WORKING_TIME {
                    return unfinished(READING_SHARE + (1.0 - READING_SHARE) * ancestry.progress());
                }
            }
            self.sources(index, ancestry, (model, nanos(state.since_sim_seconds)), source, page)
        })
    }

    /// Tells of a finished walk back from a model, which its device has had since some time.
    fn sources(
        &mut self,
        index: &JobIndex,
        ancestry: &Ancestry,
        (model, since_ns): (ValueId, i64),
        source: Option<DeviceId>,
        page: Page,
    ) -> Result<Influence, StoreError> {
        let reached = (0..self.run.devices as u32).zip(&ancestry.reached);
        let mut all: Vec<_> = reached.filter_map(|(owner, how)| Some((owner, (*how)?))).collect();
        all.sort_by_key(|&(_, how)| (how.hand_overs, Reverse(how.jobs)));
        let mut by_hand_overs =
            vec![0; all.last().map_or(0, |(_, how)| how.hand_overs as usize + 1)];
        all.iter().for_each(|(_, how)| by_hand_overs[how.hand_overs as usize] += 1);

        let way = match source {
            Some(DeviceId(source)) => all.iter().find(|(owner, _)| *owner == source),
            None => all.last(),
        };
        let way = way.map(|&(_, way)| way);
        let (mut hops, mut legs) = (Vec::new(), 0);
        for leg in way.into_iter().flat_map(|way| ancestry.legs(index, way, model)) {
            if hops.len() >= CHAIN_MAX {
                break;
            }
            hops.extend(self.hops(index, &leg, (model, since_ns))?);
            legs += 1;
        }
        let (total, listed) = (all.len() as u32, page.of(all));
        let in_chain = hops.iter().flat_map(|hop| hop.ends);
        let labels = self.labels(listed.iter().map(|&(owner, _)| owner).chain(in_chain))?;
        let source = |(owner, Reached { hand_overs, jobs, .. })| Source {
            device: labels.of(owner),
            hand_overs,
            jobs,
        };
        let hand_over = |hop: Hop| HandOver {
            sender: labels.of(hop.ends[0]),
            receiver: labels.of(hop.ends[1]),
            is_relayed: hop.is_relayed,
            is_samples: hop.is_samples,
            encounter: hop.encounter,
            sim_seconds: seconds(hop.time_ns),
            held_from: hop.held_from,
        };
        Ok(Influence {
            progress: 1.0,
            total,
            by_hand_overs,
            sources: listed.into_iter().map(source).collect(),
            chain: way.map(|_| hops.into_iter().map(hand_over).collect()),
            chain_rest: way.map_or(0, |way| way.hand_overs - legs),
            are_owners_guessed: index.has_guessed,
        })
    }

    /// The messages that made a leg, through any devices that passed its value on.
    fn hops(
        &mut self,
        index: &JobIndex,
        leg: &Leg,
        (model, since_ns): (ValueId, i64),
    ) -> Result<Vec<Hop>, StoreError> {
        let [maker, mut user] = leg.ends;
        let mut used_ns = leg.user.map_or(since_ns, |job| index.times_ns[job]);
        let taken_by = leg.user.unwrap_or(model.job().0 as usize);
        let mut held_from = self.first_holding(index, user, taken_by, used_ns)?;
        let (mut hops, mut until) = (Vec::new(), self.messages_until(used_ns)?);
        while user != maker {
            let sql = "SELECT message, sender, encounter, sent_ns, ended_ns FROM messages \
                WHERE run = ?1 AND message >= ?2 AND message < ?3 AND receiver = ?4 AND delivered \
                AND ended_ns <= ?5 AND ?6 IN (SELECT value FROM json_each(carried)) \
                ORDER BY message DESC LIMIT 1";
            let found = match leg.value {
                Some(ValueId(value)) => {
                    let from = until - MESSAGES_SEARCHED_MAX;
                    self.rows(sql, &[from, until, user.into(), used_ns, value as i64], &[])?.pop()
                }
                None => None,
            };
            let (message, sender, encounter, sent_ns, time_ns) =
                found.unwrap_or((0, maker, None, 0, used_ns));
            hops.push(Hop {
                ends: [sender, user],
                is_relayed: !hops.is_empty(),
                is_samples: leg.value.is_none(),
                encounter,
                time_ns,
                held_from: held_from.take(),
            });
            (until, user, used_ns) = (message, sender, sent_ns);
        }
        hops.reverse();
        Ok(hops)
    }

    /// The place of the cursor from which the device's model comes of `job`, which it ran or was sent.
    fn first_holding(
        &mut self,
        index: &JobIndex,
        device: u32,
        job: usize,
        from_ns: i64,
    ) -> Result<Option<f64>, StoreError> {
        let sql = "SELECT model, change, encounter_index, time_ns FROM states \
            WHERE run = ?1 AND device = ?2 AND time_ns >= ?3 AND model >= ?4 \
                AND block IN (SELECT block FROM blocks WHERE run = ?1 AND until_ns >= ?3) \
            ORDER BY block, change LIMIT ?5";
        let least = JobId(job as u64).output(0).0 as i64;
        let states: Vec<(u64, i64, i64, i64)> =
            self.rows(sql, &[device.into(), from_ns, least, MODELS_SEARCHED_MAX], &[])?;
        let holds =
            |state: &(u64, _, _, _)| index.descends(ValueId(state.0), job, JOBS_SEARCHED_MAX);
        let Some((_, change, encounter_index, time_ns)) = states.into_iter().find(holds) else {
            return Ok(None);
        };
        let cursor = self.cursor();
        Ok(Some(match cursor.unit {
            CursorUnit::At => encounter_index as f64,
            CursorUnit::Time => seconds(time_ns),
            CursorUnit::Round => {
                let sql = "SELECT round FROM rounds WHERE run = ?1 AND changes > ?2 ORDER BY round LIMIT 1";
                self.number(sql, &[change])?.map_or(cursor.end, |round| round as f64)
            }
        }))
    }
}
