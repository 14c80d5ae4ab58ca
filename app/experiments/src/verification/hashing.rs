//! A backend that remembers a hash of what each job gave.

use std::hash::{DefaultHasher, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jobs::{Backend, Batching, JobError, JobId, Task, Values};

pub(super) struct HashingBackend {
    backend: Arc<dyn Backend>,
    by_job: Mutex<Vec<u64>>,
}

impl HashingBackend {
    pub fn new(backend: Arc<dyn Backend>) -> Self {
        Self { backend, by_job: Mutex::default() }
    }

    /// In the order of the jobs' ids.
    pub fn take(&self) -> Vec<u64> {
        std::mem::take(&mut self.lock())
    }

    fn lock(&self) -> MutexGuard<'_, Vec<u64>> {
        self.by_job.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, job: Option<JobId>, outputs: &Values) -> Result<(), JobError> {
        let Some(JobId(job)) = job else { return Ok(()) };
        let mut hasher = DefaultHasher::new();
        for output in outputs {
            hasher.write(bytemuck::cast_slice(&output.to_host()?));
        }
        let (mut by_job, job) = (self.lock(), job as usize);
        if by_job.len() <= job {
            by_job.resize(job + 1, 0);
        }
        by_job[job] = hasher.finish();
        Ok(())
    }
}

impl Backend for HashingBackend {
    fn name(&self) -> &'static str {
        self.backend.name()
    }

    fn hardware(&self) -> String {
        self.backend.hardware()
    }

    fn run(&self, task: Task) -> Result<Values, JobError> {
        let (job, outputs) = (task.job, self.backend.run(task)?);
        self.note(job, &outputs).map(|()| outputs)
    }

    fn first_non_finite(&self) -> Result<Option<JobId>, JobError> {
        self.backend.first_non_finite()
    }

    fn batching(&self) -> Option<Batching> {
        self.backend.batching()
    }

    fn run_batch(&self, lane: usize, tasks: Vec<Task>) -> Result<Vec<Values>, JobError> {
        let jobs: Vec<_> = tasks.iter().map(|task| task.job).collect();
        let all = self.backend.run_batch(lane, tasks)?;
        jobs.into_iter().zip(&all).try_for_each(|(job, outputs)| self.note(job, outputs))?;
        Ok(all)
    }
}
