//! Checkpoints: their format, where they lie, and which are kept.

mod bucket;
mod file;
mod retry;
mod storage;
mod thinning;

pub use bucket::CheckpointsUrl;
pub(crate) use file::{Reader, Writer, copy};
pub(crate) use storage::CheckpointStorage;
pub(crate) use thinning::{StoredCheckpoint, Thinning};

use std::io;
use std::sync::Arc;

use jobs::{Floats, ValueId};
use sim_core::{RunError, Saved};

/// A checkpoint that is not thinned out while this lives. It is opened when it is first read.
pub(crate) struct Pinned {
    storage: CheckpointStorage,
    number: u32,
    jobs: u64,
    reader: Option<Reader>,
    _pin: Arc<()>,
}

impl Pinned {
    pub fn new(storage: &CheckpointStorage, kept: &StoredCheckpoint) -> Self {
        let StoredCheckpoint { number, jobs, .. } = *kept;
        Self { storage: storage.clone(), number, jobs, reader: None, _pin: Arc::clone(&kept.pins) }
    }

    fn read(&mut self, id: ValueId) -> io::Result<Floats> {
        let reader = match &mut self.reader {
            Some(reader) => reader,
            None => self.reader.insert(Reader::open(&self.storage, self.number)?),
        };
        reader.read(id)
    }
}

impl Saved for Pinned {
    fn jobs(&self) -> u64 {
        self.jobs
    }

    fn load(&mut self, id: ValueId) -> Result<Floats, RunError> {
        self.read(id)
            .map_err(|error| RunError::Store(self.storage.describe_error(self.number, error)))
    }
}
