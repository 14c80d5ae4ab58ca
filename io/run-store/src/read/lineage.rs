//! A run's jobs and checkpoints, for rebuilding one of its values.

use std::io;

use jobs::{Floats, Job, JobId, ValueId};
use pollster::block_on;
use sim_core::{Lineage, Origin, RunError};

use crate::checkpoints::{CheckpointStorage, Reader};
use crate::{CheckpointsUrl, Run, RunId, Store, StoreError, packed_jobs};

/// The lineage behind one value, with the two checkpoints around it.
///
/// A checkpoint that turns out to be missing or damaged is set aside for the one before it. With
/// none left, every value can still be rebuilt from the start.
pub struct StoredLineage<'a> {
    store: &'a mut Store,
    run: RunId,
    /// `None` if it cannot be reached, and then there are no checkpoints.
    storage: Option<CheckpointStorage>,
    /// Those from before the value, oldest first, that have not been tried.
    earlier: Vec<u32>,
    /// The last usable one from before the value, which holds all that is needed.
    before: Option<(u32, Reader)>,
    /// The first one after it, which may hold the value itself or a close ancestor.
    after: Option<(u32, Reader)>,
    unpacked: Vec<(Job, Origin)>,
    set_aside: Vec<String>,
}

impl Store {
    /// What is needed to rebuild `value`, and any other that was made between the same two checkpoints.
    pub fn lineage(&mut self, run: &Run, value: ValueId) -> Result<StoredLineage<'_>, StoreError> {
        packed_jobs::check_format(run)?;
        let checkpoints = self.stored_checkpoints(run.id)?;
        let count = checkpoints.partition_point(|kept| kept.jobs <= value.job().0);
        let mut numbers = checkpoints.iter().map(|kept| kept.number);
        let storage = self
            .storage(run)?
            .map_err(|error| format!("the checkpoints of run {}: {error}", run.id));
        let mut lineage = StoredLineage {
            store: self,
            run: run.id,
            earlier: numbers.by_ref().take(count).collect(),
            before: None,
            after: None,
            unpacked: Vec::new(),
            set_aside: storage.as_ref().err().into_iter().cloned().collect(),
            storage: storage.ok(),
        };
        lineage.after = numbers.next().and_then(|number| lineage.open(number));
        lineage.fall_back();
        Ok(lineage)
    }

    /// Where the run's checkpoints are. The inner error says why they cannot be reached.
    pub(crate) fn storage(
        &mut self,
        run: &Run,
    ) -> Result<io::Result<CheckpointStorage>, StoreError> {
        let query = sqlx::query_scalar("SELECT checkpoints_url FROM keeping WHERE run = ?");
        let url: Option<String> = block_on(query.bind(run.id.0).fetch_one(self.sql()))?;
        let url = url.map(|url| url.parse::<CheckpointsUrl>().map_err(io::Error::other));
        Ok(url.transpose().and_then(|url| CheckpointStorage::new(&run.folder, url.as_ref())))
    }

    /// The hook that asked for a job.
    pub fn origin(&mut self, run: RunId, job: JobId) -> Result<Origin, StoreError> {
        let jobs = self.jobs_around(run, job)?;
        Ok(jobs[(job.0 - jobs[0].0.id.0) as usize].1)
    }

    /// The consecutive jobs of the row that holds `job`.
    pub(crate) fn jobs_around(
        &mut self,
        run: RunId,
        job: JobId,
    ) -> Result<Vec<(Job, Origin)>, StoreError> {
        let query = "SELECT packed FROM lineage WHERE run = ? AND first_job <= ? ORDER BY first_job DESC LIMIT 1";
        let query = sqlx::query_scalar(query).bind(run.0).bind(job.0 as i64);
        let packed: Option<Vec<u8>> = block_on(query.fetch_optional(self.sql()))?;
        let jobs = packed.and_then(|packed| packed_jobs::unpack(&packed));
        jobs.filter(|jobs| find(jobs, job).is_some()).ok_or_else(|| {
            StoreError::Failed(format!(
                "the lineage of run {run} is damaged at job {}; run its scenario again",
                job.0
            ))
        })
    }
}

fn find(jobs: &[(Job, Origin)], id: JobId) -> Option<&Job> {
    let place = id.0.checked_sub(jobs.first()?.0.id.0)?;
    jobs.get(place as usize).map(|(job, _)| job)
}

impl StoredLineage<'_> {
    /// What was wrong with each checkpoint that has been set aside. If this has grown when a load
    /// fails, a new recipe will do without that checkpoint.
    pub fn set_aside(&self) -> &[String] {
        &self.set_aside
    }

    fn open(&mut self, number: u32) -> Option<(u32, Reader)> {
        let storage = self.storage.as_ref()?;
        let opened = Reader::open(storage, number);
        Some((
            number,
            opened
                .map_err(|error| self.set_aside.push(storage.describe_error(number, error)))
                .ok()?,
        ))
    }

    fn fall_back(&mut self) {
        while self.before.is_none()
            && let Some(number) = self.earlier.pop()
        {
            self.before = self.open(number);
        }
    }
}

impl Lineage for StoredLineage<'_> {
    fn job(&mut self, id: JobId) -> Result<Job, RunError> {
        if find(&self.unpacked, id).is_none() {
            self.unpacked = self.store.jobs_around(self.run, id)?;
        }
        Ok(find(&self.unpacked, id).expect("the row holds the job").clone())
    }

    fn is_saved(&self, id: ValueId) -> bool {
        self.before.iter().chain(&self.after).any(|(_, file)| file.holds(id))
    }

    fn load(&mut self, id: ValueId) -> Result<Floats, RunError> {
        let holds = |slot: &&mut Option<(u32, Reader)>| {
            slot.as_ref().is_some_and(|(_, file)| file.holds(id))
        };
        let slot = [&mut self.before, &mut self.after]
            .into_iter()
            .find(holds)
            .expect("the value is saved");
        let (number, file) = slot.as_mut().expect("the slot holds a file");
        let problem = match file.read(id) {
            Ok(floats) => return Ok(floats),
            Err(error) => {
                self.storage.as_ref().expect("a file was opened").describe_error(*number, error)
            }
        };
        *slot = None;
        self.set_aside.push(problem.clone());
        self.fall_back();
        Err(RunError::Store(problem))
    }
}
