//! The driver: loads a scenario, and runs, records, resumes, sweeps, rebuilds, questions, compares and bundles it.
//!
//! It takes typed options and a [`Cancel`], and reports through [`running::Watcher`], [`sweep::SweepWatcher`]
//! and `tracing`. It parses no command line, prints nothing and installs no signal handler.
#![allow(missing_docs, reason = "what is public here is only for the faces in this workspace")]

pub mod backends;
pub mod bundle;
mod cancel;
mod code_fingerprint;
pub mod comparison;
pub mod destination;
mod error;
pub mod experiment;
pub mod export;
mod format_1;
pub mod loading;
mod own_metrics;
pub mod python_devices;
pub mod questions;
pub mod rebuild;
mod registry;
pub mod remote;
mod results;
pub mod running;
pub mod scenario;
pub mod shell;
pub mod sweep;
mod test_run;
pub mod verification;

pub use backends::{BackendName, BackendOptions, ChosenBackend};
pub use cancel::Cancel;
pub use error::Error;
pub use experiment::Experiment;
pub use own_metrics::{Better, Predictions};
pub use registry::Registry;
pub use results::{Evaluation, Message, Results};
pub use test_run::TestRun;
