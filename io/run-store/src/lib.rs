//! Keeps runs in one SQLite file, with their checkpoints in a folder beside it.
//!
//! ```no_run
//! use run_store::{Moment, Store};
//!
//! let mut store = Store::open("swarm-sim.db".as_ref())?;
//! let run = store.run("latest")?;
//! let alice = store.device(&run, "alice")?;
//! println!("{}", store.state(&run, alice, Moment::At(412))?.state);
//! # Ok::<(), run_store::StoreError>(())
//! ```
//!
//! `docs/store.md` describes the tables.

pub mod browse;
mod checkpoints;
mod delete;
mod error;
mod folders;
#[cfg(test)]
mod job_bytes;
mod kept_inputs;
mod merge;
mod packed_jobs;
mod read;
mod schema;
mod score_name;
mod scored_on;
mod sharing;
mod store;
pub mod sweeps;
mod trials;
mod write;

pub use checkpoints::CheckpointsUrl;
pub use error::StoreError;
pub use merge::{MergeAction, Merged};
pub use read::*;
pub use score_name::{Breakdown, Means, ScoreName};
pub use scored_on::{ScoredOn, Scoring};
pub use store::{RunId, Store};
pub use trials::TrialScores;
pub use write::{DeviceRow, Ending, Input, NewRun, Reopened, RunWriter, WritingTimes};
