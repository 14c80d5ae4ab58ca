//! What the engine and the backends exchange. A device never needs this crate.
//!
//! A job is a pure function: an [`Op`] applied to values that earlier jobs made. Every value is a
//! flat vector of `f32`; a scalar has one element.

mod aggregation;
mod backend;
mod compressor;
mod element_wise;
mod op;
mod panics;
mod train;
mod value;

pub use aggregation::{Ranking, Weighing};
pub use backend::{Backend, Batching, JobError, Task, Values};
pub use compressor::Compressor;
pub use element_wise::{Binary, Unary};
pub use keyed_random::Draw;
pub use op::{Description, Metric, Op, Passage, SampleSet, Split};
pub use panics::{catch_panic, catch_panic_apart};
pub use train::{
    Clipping, Observation, Optimizer, OptimizerState, Phase, Step, Terms, Train, Tuned,
};
pub use value::{Floats, Resident, Value};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// A job's place in the order in which the event loop made them, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct JobId(pub u64);

/// One output of one job: four times the job's id, plus the output's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ValueId(pub u64);

impl JobId {
    /// The most outputs that one job may have.
    pub const OUTPUTS_MAX: u64 = 4;

    /// Names this job's output at `position`.
    pub fn output(self, position: usize) -> ValueId {
        ValueId(self.0 * Self::OUTPUTS_MAX + position as u64)
    }
}

impl ValueId {
    /// The job that makes this value.
    pub fn job(self) -> JobId {
        JobId(self.0 / JobId::OUTPUTS_MAX)
    }
}

/// A node of the job graph, and a step of the lineage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// The job's id.
    pub id: JobId,
    /// What it computes.
    pub op: Op,
    /// What it computes on, in the order that `op` states.
    pub inputs: SmallVec<[ValueId; 2]>,
    /// Roughly how many floating-point operations it takes.
    pub flops: u64,
}

/// This crate's part of a run's fingerprint.
#[doc(hidden)]
pub const SOURCE_HASH: &str = env!("SOURCE_HASH");
