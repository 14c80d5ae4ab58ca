//! Runs jobs on [burn]: every built-in layer, and modules that users write themselves.
//!
//! burn only computes outputs and gradients. Starting weights, batch order and dropout masks come
//! from the [`Workload`](native::Workload), and one job runs on one thread, so results do not
//! depend on the pool although burn's own generator is shared by the whole process.
//!
//! ```
//! use burn_backends::burn::{self, nn, prelude::*};
//! use burn_backends::{CustomModel, Modules, Pass};
//!
//! #[derive(Module, Debug)]
//! struct Logistic {
//!     output: nn::Linear,
//! }
//!
//! impl CustomModel for Logistic {
//!     type Settings = ();
//!
//!     fn build(_: &(), shape: &[usize], outputs: usize, device: &Device) -> Result<Self, String> {
//!         Ok(Self { output: nn::LinearConfig::new(shape.iter().product(), outputs).init(device) })
//!     }
//!
//!     fn forward(&self, samples: Tensor<2>, pass: &mut Pass) -> Tensor<2> {
//!         self.output.forward(pass.dropout(samples, 0.1))
//!     }
//! }
//!
//! let mut modules = Modules::default();
//! modules.add::<Logistic>("logistic");
//! let module = modules.fit("logistic", &serde_json::Value::Null, &[8, 8], 10)?;
//! assert_eq!(module.network().len(), 64 * 10 + 10);
//! # Ok::<(), diagnostic::Diagnostic>(())
//! ```
//!
//! A workload on that network then goes to [`BurnBackend::new`], with `Some(&module)`.

mod backend;
mod cpu;
mod custom;
#[cfg(feature = "wgpu")]
mod gpu;
mod layers;
mod learner;
mod panics;
mod pass;
mod passage;
mod recurrent;

pub use backend::{BurnBackend, BurnKind};
pub use burn;
pub use custom::{CustomModel, FittedModule, Modules};
pub use models::Initialization;
pub use pass::Pass;

/// This crate's part of a run's fingerprint.
#[doc(hidden)]
pub const SOURCE_HASH: &str = env!("SOURCE_HASH");
