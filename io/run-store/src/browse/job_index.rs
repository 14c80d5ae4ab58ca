//! A run's job graph in memory, cut down to who used what.

use std::path::PathBuf;
use std::time::Instant;

use jobs::{Job, JobId, SampleSet, Split};
use sim_core::Origin;

use super::RunView;
use crate::{StoreError, packed_jobs};

/// In place of a device: none.
pub(super) const NOBODY: u32 = u32::MAX;
/// In place of a device: all of them.
pub(super) const EVERYBODY: u32 = u32::MAX - 1;

/// A run's first so many jobs, at about 30 bytes each. Unpacking millions of jobs takes seconds,
/// so it is done once, in slices, and kept between requests.
#[derive(Default)]
pub struct JobIndex {
    /// Tells the run from one with the same id in a store that has been replaced.
    folder: PathBuf,
    pub(super) jobs: Vec<IndexedJob>,
    pub(super) times_ns: Vec<i64>,
    /// The value ids of all jobs' inputs, end to end.
    inputs: Vec<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct IndexedJob {
    /// The device that asked for it.
    pub device: u32,
    /// The device whose training samples it reads.
    pub owner: u32,
    inputs_end: u32,
}

impl JobIndex {
    /// Whether this is the index of the viewed run.
    pub fn is_of(&self, view: &RunView) -> bool {
        self.folder == view.run.folder
    }

    pub(super) fn inputs_of(&self, job: usize) -> &[u32] {
        let start = job.checked_sub(1).map_or(0, |before| self.jobs[before].inputs_end);
        &self.inputs[start as usize..self.jobs[job].inputs_end as usize]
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
            jobs.iter().for_each(|(job, origin)| self.push(job, origin));
            if Instant::now() >= deadline {
                break;
            }
        }
        Ok(self.jobs.len() as u64 > job.0)
    }

    fn push(&mut self, job: &Job, origin: &Origin) {
        let op = job.op.describe();
        // Which input a selector chose is not recorded, so all the others count.
        self.inputs.extend(job.inputs.iter().skip(op.selectors).map(|input| input.0 as u32));
        let device = origin.device.map_or(NOBODY, |device| device.0);
        let owner = match op.learns_from {
            Some(SampleSet::Share(owner) | SampleSet::HeldOut(owner)) => *owner,
            Some(SampleSet::Pooled) => EVERYBODY,
            Some(SampleSet::Rows(Split::Train, rows)) if !rows.is_empty() => device,
            _ => NOBODY,
        };
        self.jobs.push(IndexedJob { device, owner, inputs_end: self.inputs.len() as u32 });
        self.times_ns.push(origin.time.nanos() as i64);
    }
}
