//! What a run needs in order to go on from a checkpoint.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use device_api::{DeviceId, Time};
use jobs::{Floats, JobId, ValueId};

use crate::RunError;

/// The values of one whole checkpoint.
pub trait Saved: Send {
    /// The number of jobs made before it. Every later job's inputs are made later, or are here.
    fn jobs(&self) -> u64;

    /// Reads one value.
    fn load(&mut self, id: ValueId) -> Result<Floats, RunError>;
}

/// Makes a run replay its hooks from time zero without any arithmetic, up to a checkpoint.
///
/// All [events](crate::SimEvent) are recorded again, so that they can be compared.
pub struct Resumption {
    /// The checkpoint's number.
    pub checkpoint: u32,
    /// Its values.
    pub saved: Box<dyn Saved>,
    /// Every [`SimEvent::Read`](crate::SimEvent::Read) before it, in order.
    pub reads: std::vec::IntoIter<f32>,
    /// The first job that is known to have made a NaN or an infinity.
    pub non_finite_job: Option<JobId>,
    /// The time of the first stored evaluation with a non-finite score.
    pub non_finite_score_time: Option<Time>,
    /// `Some` if the checkpoint is another run's. The new run then records all that came before it,
    /// and the checkpoint too.
    pub parent: Option<Box<dyn Parent>>,
}

/// Each device's score, by its name.
pub type StoredScores = BTreeMap<String, BTreeMap<DeviceId, f32>>;

/// What a run computed that did the same as a new one, up to a checkpoint.
pub trait Parent: Send {
    /// The scores of the evaluation with this number.
    fn scores(&mut self, evaluation: u32) -> Result<StoredScores, RunError>;

    /// The number that was logged as this entry.
    fn logged(&mut self, entry: u64) -> Result<f64, RunError>;
}

/// Hands each checkpoint, once it is stored, from a recorder to a pool that can lose values.
/// Clones share it.
#[derive(Clone, Default)]
pub struct LatestSaved(Arc<Mutex<Option<Box<dyn Saved>>>>);

impl LatestSaved {
    /// Offers a checkpoint, in place of one that was not taken. It must stay readable while it lives.
    pub fn offer(&self, saved: Box<dyn Saved>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(saved);
    }

    /// The newest checkpoint since the last call.
    pub fn take(&self) -> Option<Box<dyn Saved>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}
