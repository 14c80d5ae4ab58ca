//! The event loop, the simulated world and the job graph.
//!
//! A [`Simulation`] replays encounters in time order on one thread. The jobs that its devices ask
//! for go to a [`Pool`], and all that happens goes to a [`Recorder`]:
//!
//! ```no_run
//! # fn run(simulation: sim_core::Simulation, pool: &mut dyn sim_core::Pool) -> Result<(), sim_core::RunError> {
//! let mut records: Vec<sim_core::Record> = Vec::new();
//! let outcome = simulation.run(pool, &mut records)?;
//! println!("{} after {} records", outcome.digest, records.len());
//! # Ok(()) }
//! ```
//!
//! This crate knows no SQL, network or tensor library.

mod algorithm;
mod contacts;
mod engine;
mod fleet;
mod graph;
mod load;
mod poison;
mod pool;
mod rebuild;
mod record;
mod report;
mod resumption;
mod scoring;
mod settings;
mod simulation;
mod transcript;

pub use algorithm::{Algorithm, AnyDevice, HookCall, algorithm};
pub use contacts::{Contacts, ServedTrace};
pub use encounter_traces::MapPosition;
pub use engine::{Parcel, Stepwise, describe_divergence};
pub use fleet::{Availability, Fleet, Group, LeftOut};
pub use graph::{Backlog, Claim, Dependencies, Dependent, Graph, Uses};
pub use load::{Activity, Effort, Load, WorkerLoad};
pub use poison::Poison;
pub use pool::{Delivery, Order, Pool, Report, Ticket, Wait};
pub use rebuild::{Lineage, Recipe, Wanted};
pub use record::{
    Checkpoint, DeviceState, EncounterRecord, Extent, MessageRecord, Origin, Position,
    PresenceRecord, Record, Recorder, SimEvent, Telemetry, Totals, WorkRecord,
};
pub use report::{
    LogEntry, PrivacyReport, RunReport, Seconds, Staleness, Usage, VerdictEntry, VerdictReport,
};
pub use resumption::{LatestSaved, Parent, Resumption, Saved, StoredScores};
pub use scoring::{
    Cadence, Evaluation, EvaluationPlan, Evaluator, OwnMetric, Request, ScoreColumn, ScoredSet,
    SetKind, Slot, Spread, View,
};
pub use settings::{
    Attack, AttackKind, Hardware, Hosts, Label, NetworkSettings, Slowdowns, Speed, Speeds, Stop,
    StoppedBy,
};
pub use simulation::{Outcome, Pacing, RunError, Simulation, Start};
pub use transcript::{Event, Hook, Sent, Timer};

/// This crate's part of a run's fingerprint.
#[doc(hidden)]
pub const SOURCE_HASH: &str = env!("SOURCE_HASH");
