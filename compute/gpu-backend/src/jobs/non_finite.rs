//! How the earliest job with a non-finite result is noted with 32-bit atomics.
//!
//! Each block of 2³¹ job ids has a word. A job raises it to its distance from the block's end, so
//! the earliest job wins and zero means none.

use jobs::{JobError, JobId};

use crate::device::Commands;

const BLOCK_JOBS: u64 = 1 << 31;

/// The block that each word in use stands for.
#[derive(Debug, Default)]
pub(super) struct NonFiniteFlags(Vec<u64>);

impl NonFiniteFlags {
    /// The word that `job` raises, and to what. With no job, that changes nothing.
    pub fn of(&mut self, job: Option<JobId>) -> Result<[u32; 2], JobError> {
        let Some(JobId(id)) = job else { return Ok([0, 0]) };
        let block = id / BLOCK_JOBS;
        let word = self.0.iter().position(|&known| known == block).unwrap_or(self.0.len());
        if word == Commands::NON_FINITE_WORDS {
            return Err(JobError(format!(
                "job {id} is more than a GPU run can count; split the run"
            )));
        }
        if word == self.0.len() {
            self.0.push(block);
        }
        Ok([word as u32, (BLOCK_JOBS - id % BLOCK_JOBS) as u32])
    }

    /// The earliest job that has raised one of `words`.
    pub fn first(&self, words: &[u32]) -> Option<JobId> {
        let raised = self.0.iter().zip(words).filter(|(_, word)| **word > 0);
        raised
            .map(|(block, &word)| JobId(block * BLOCK_JOBS + (BLOCK_JOBS - u64::from(word))))
            .min()
    }
}
