//! What an algorithm is written against: the [`Device`] trait and its [`Context`].
//!
//! This is gossip learning, whole:
//!
//! ```
//! use device_api::{Context, Device, DeviceId, Encounter, Model};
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
//! ```
//!
//! Hooks run on one thread in simulated-time order and do no arithmetic. `cx.train` charges
//! simulated time, adds a job to a graph and at once returns a handle to the future result.

mod aggregation;
mod compression;
mod context;
mod device;
#[doc(hidden)]
pub mod engine;
mod model_outline;
mod part;
mod plan;
mod privacy;
mod samples;
mod tensor;
mod time;
mod training;
mod warning;
mod world;

pub use aggregation::{Aggregation, Rule};
pub use compression::{Compression, Direction, Uncompressed};
pub use context::Context;
pub use device::{Device, DeviceId, Encounter};
pub use jobs::{Metric, Optimizer};
pub use keyed_random::Random;
pub use model_outline::{LayerOutline, ModelOutline, TensorOutline};
pub use part::{ForwardPass, Gradients, Part};
pub use plan::*;
pub use privacy::{Noise, Privacy, Protection};
pub use samples::Samples;
pub use tensor::{Keys, Model, Scalar, Tensor, Weight};
pub use time::Time;
pub use training::{
    Augmentation, Balanced, BatchGrowth, BatchSize, ClassWeights, FullBatch, KeptState, Loss,
    OptimizerName, Schedule, Stepper, TrainOptions, Training,
};
pub use warning::{Warning, WarningKind};
pub use world::{Presence, Resources};

/// This crate's part of a run's fingerprint.
#[doc(hidden)]
pub const SOURCE_HASH: &str = env!("SOURCE_HASH");
