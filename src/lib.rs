//! A deterministic discrete-event simulator for decentralized learning.
//!
//! Write a [`Device`], register it under a name, and your program is the whole `swarm-sim` command,
//! with `"algorithm": { "kind": "my-gossip" }` as one more choice in its scenarios:
//!
//! ```no_run
//! use swarm_sim::{App, Context, Device, DeviceId, Encounter, Model};
//!
//! #[derive(serde::Serialize)]
//! struct Gossip {
//!     model: Model,
//! }
//!
//! impl Device for Gossip {
//!     type Settings = ();
//!     type Message = Model;
//!
//!     fn new(cx: &mut Context<Self>) -> Self {
//!         Self { model: cx.initial_model() }
//!     }
//!
//!     fn on_encounter(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
//!         cx.send(encounter.peer, self.model.clone());
//!     }
//!
//!     fn on_message(&mut self, cx: &mut Context<Self>, _from: DeviceId, theirs: Model) {
//!         self.model = cx.train(&Model::mean([&self.model, &theirs]));
//!     }
//!
//!     fn model(&self) -> &Model {
//!         &self.model
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     App::new().device::<Gossip>("my-gossip").main()
//! }
//! ```
//!
//! | to | see |
//! |---|---|
//! | write an algorithm | [`Device`], [`Context`], [`Tensor`] |
//! | test one | [`TestRun`] |
//! | run a scenario from Rust | [`Simulation`], [`Results`] |
//! | record, resume or sweep it, and read what it recorded | [`Simulation::record`], [`Grid`], [`RecordedRun`] |
//! | score it again, leave things out, compare and bundle | [`RecordedRun::evaluate`], [`Simulation::what_if`], [`Report`] |
//!
//! What these pages show stays compatible from release to release. The crates named `swarm-sim-…`
//! are this one's insides, and do not. `burn` and `schemars` are exported so that your code uses the
//! versions that ours does; their items follow those projects' own releases.

mod app;
mod json_text;
mod recorded_run;
mod report;
mod simulation;
mod sweep;

pub use app::App;
#[cfg(feature = "flex")]
pub use burn_backends::{CustomModel, Initialization, Pass, burn};
pub use device_api::{
    Aggregation, Augmentation, Balanced, BatchGrowth, BatchSize, ClassWeights, Compression,
    Context, Device, DeviceId, Direction, Encounter, ForwardPass, FullBatch, Gradients, KeptState,
    Keys, LayerOutline, Loss, Metric, Model, ModelOutline, Noise, Optimizer, OptimizerName,
    Outline, Part, Plan, Presence, Privacy, Protection, Random, Resources, Rule, Samples, Scalar,
    Schedule, Server, Stepper, Tensor, TensorOutline, Time, TrainOptions, Training, Uncompressed,
    Warning, WarningKind, Weight,
};
pub use diagnostic::{Diagnostic, Place};
pub use experiments::bundle::{BundleOptions, Packed, ReproduceOptions, Reproduced, Reproduction};
pub use experiments::comparison::{Against, ReportOptions};
pub use experiments::questions::{
    Change, Contribution, ContributionOptions, Contributions, Difference, Method, Rescored,
    Rescoring, RescoringOptions, WhatIfOptions,
};
pub use experiments::running::{Progress, Workers};
pub use experiments::scenario::Scored;
pub use experiments::{
    BackendName, Better, Cancel, Error, Evaluation, Message, Predictions, Results, TestRun,
};
pub use recorded_run::RecordedRun;
pub use report::Report;
pub use run_store::{Breakdown, MetricRow, Moment};
pub use schemars;
pub use serde_json::{Value, json};
pub use sim_core::{Event, Hook, PrivacyReport, Sent, Timer};
pub use simulation::Simulation;
pub use sweep::{Grid, SweepPoint};

/// For the project's own tests. It may change at any time.
#[doc(hidden)]
pub mod internal {
    pub use experiments::{BackendOptions, ChosenBackend, Experiment};
}

#[cfg(doctest)]
#[doc = include_str!("../docs/testing.md")]
struct TestingPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
#[doc = include_str!("../docs/scores.md")]
#[doc = include_str!("../docs/what-if.md")]
struct LibraryPage;
