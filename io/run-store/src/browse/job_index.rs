//! A run's job graph in memory, cut down to who used what.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Instant;

use jobs::{Job, JobId, SampleSet, Split, ValueId};
use sim_core::Origin;

use super::RunView;
use super::ancestry::Ancestry;
use crate::{StoreError, packed_jobs};

/// In place of a device: none.
pub(super) const NOBODY: u32 = u32::MAX;
/// An owner from here on is a position among the sets of several.
const SETS: u32 = 1 << 31;

/// A run's first so many jobs, at about 30 bytes each. Unpacking millions of jobs takes seconds,
/// so it is done once, in slices, and kept between requests.
#[derive(Default)]
pub struct JobIndex {
    /// Tells the run from one with the same id in a store that has been replaced.
    folder: PathBuf,
    pub(super) jobs: Vec<IndexedJob>,
    pub(super) times_ns: Vec<i64>,
    /// All jobs' inputs, end to end.
    inputs: Vec<Input>,
    /// Owners that are several devices.
    sets: Vec<Vec<u32>>,
    set_positions: HashMap<Vec<u32>, u32>,
    /// Who holds each row of the training split. It is read when a job first needs it.
    holders: Option<HashMap<u32, Vec<u32>>>,
    /// Whether samples have counted for the device that trained on them, for want of their holders.
    pub(super) has_guessed: bool,
    /// The most recently used comes first.
    pub(super) walks: Vec<Ancestry>,
}

#[derive(Clone, Copy)]
pub(super) struct IndexedJob {
    /// The device that asked for it.
    pub device: u32,
    /// Whose training samples it reads.
    owner: u32,
    inputs_end: u32,
}

/// A value that a job takes. It says whether another device made it, since looking that up in each walk
/// would wait for memory.
#[derive(Clone, Copy)]
pub(super) struct Input(u32);

impl Input {
    fn new(value: ValueId, is_handed_over: bool) -> Self {
        Self((value.0 as u32) << 1 | u32::from(is_handed_over))
    }

    pub fn value(self) -> ValueId {
        ValueId((self.0 >> 1).into())
    }

    pub fn maker(self) -> usize {
        self.value().job().0 as usize
    }

    /// 0 or 1.
    pub fn hand_overs(self) -> u32 {
        self.0 & 1
    }
}

impl JobIndex {
    /// Whether this is the index of the viewed run.
    pub fn is_of(&self, view: &RunView) -> bool {
        self.folder == view.run.folder
    }

    pub(super) fn inputs_of(&self, job: usize) -> &[Input] {
        let start = job.checked_sub(1).map_or(0, |before| self.jobs[before].inputs_end);
        &self.inputs[start as usize..self.jobs[job].inputs_end as usize]
    }

    /// The devices whose training samples a job reads.
    pub(super) fn owners_of(&self, job: usize) -> &[u32] {
        match &self.jobs[job].owner {
            &NOBODY => &[],
            &set if set >= SETS => &self.sets[(set - SETS) as usize],
            device => std::slice::from_ref(device),
        }
    }

    /// Reads on towards `job` until `deadline`, and says whether it is there.
    pub(super) fn reach(
        &mut self,
        view: &mut RunView,
        job: JobId,
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        packed_jobs::check_format(&view.run)?;
        if !self.is_of(view) {
            *self = Self { folder: view.run.folder.clone(), ..Self::default() };
        }
        if job.0 >= u64::from(u32::MAX) / JobId::OUTPUTS_MAX / 2 {
            let problem = "has too many jobs before this moment to trace; ask for an earlier one";
            return Err(StoreError::BadRequest(format!("run {} {problem}", view.run.id)));
        }
        while self.jobs.len() as u64 <= job.0 {
            let jobs = view.store.jobs_around(view.run.id, JobId(self.jobs.len() as u64))?;
            jobs.iter().try_for_each(|(job, origin)| self.push(view, job, origin))?;
            if Instant::now() >= deadline {
                break;
            }
        }
        Ok(self.jobs.len() as u64 > job.0)
    }

    fn push(&mut self, view: &mut RunView, job: &Job, origin: &Origin) -> Result<(), StoreError> {
        let op = job.op.describe();
        let device = origin.device.map_or(NOBODY, |device| device.0);
        let owner = match op.learns_from {
            Some(SampleSet::Share(owner) | SampleSet::HeldOut(owner)) => *owner,
            Some(SampleSet::Pooled) => self.owner((0..view.run.devices as u32).collect()),
            Some(SampleSet::Rows(Split::Train, rows)) => {
                let owners = self.holders_of(view, rows, device)?;
                self.owner(owners)
            }
            _ => NOBODY,
        };
        // Which input a selector chose is not recorded, so all the others count.
        self.add(device, owner, job.inputs.iter().skip(op.selectors).copied());
        self.times_ns.push(origin.time.nanos() as i64);
        Ok(())
    }

    pub(super) fn add(&mut self, device: u32, owner: u32, inputs: impl Iterator<Item = ValueId>) {
        for value in inputs {
            if let Some(maker) = self.jobs.get(value.job().0 as usize) {
                self.inputs.push(Input::new(value, maker.device != device));
            }
        }
        self.jobs.push(IndexedJob { device, owner, inputs_end: self.inputs.len() as u32 });
    }

    fn owner(&mut self, devices: Vec<u32>) -> u32 {
        match devices[..] {
            [] => NOBODY,
            [device] => device,
            _ => *self.set_positions.entry(devices).or_insert_with_key(|devices| {
                self.sets.push(devices.clone());
                SETS + self.sets.len() as u32 - 1
            }),
        }
    }

    /// A row that `reader` holds itself counts for it alone, and so does one that nobody holds.
    fn holders_of(
        &mut self,
        view: &mut RunView,
        rows: &[u32],
        reader: u32,
    ) -> Result<Vec<u32>, StoreError> {
        if self.holders.is_none() {
            let holders = view.holders()?;
            self.has_guessed = holders.is_none();
            self.holders = Some(holders.unwrap_or_default());
        }
        let mut owners = Vec::new();
        for row in rows {
            match self.holders.as_ref().and_then(|holders| holders.get(row)) {
                Some(holders) if !holders.contains(&reader) => owners.extend(holders),
                _ => owners.push(reader),
            }
        }
        owners.sort_unstable();
        owners.dedup();
        Ok(owners)
    }
}

impl RunView {
    /// The devices that hold each row; `None` if the run has not recorded that.
    fn holders(&mut self) -> Result<Option<HashMap<u32, Vec<u32>>>, StoreError> {
        let mut holders = HashMap::<u32, Vec<u32>>::new();
        // There, each device holds its own columns of every row.
        if self.setting("$.algorithm.kind")? == "vertical" {
            return Ok(Some(holders));
        }
        if self.store.is_of_earlier_release() {
            return Ok(None);
        }
        let sql = "SELECT json_group_array(json_array(device, json(iif(sample_rows = 'null', samples, sample_rows)))) \
            FROM devices WHERE run = ?1 AND device < ?2 AND sample_rows NOTNULL";
        let shares: Vec<(u32, Vec<u32>)> = self.gathered(sql, &[self.run.devices as i64], &[])?;
        for (device, rows) in &shares {
            rows.iter().for_each(|&row| holders.entry(row).or_default().push(*device));
        }
        Ok((!shares.is_empty()).then_some(holders))
    }
}
