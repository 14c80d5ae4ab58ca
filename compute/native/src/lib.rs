//! The native backend, and the arithmetic that all backends share.
//!
//! A [`ModelSpec`](models::ModelSpec) from a scenario becomes a [`Network`](models::Network) once the data's shape is known. A
//! [`Workload`] joins it to the [`data`](models::data), and fixes every draw and formula that backends must agree
//! on. The [`NativeBackend`] computes a workload's jobs with the same bits on every processor.
//!
//! ```
//! use std::sync::Arc;
//!
//! use jobs::{Backend, Floats, Metric, Op, SampleSet, Split, Task};
//! use models::data::{Dataset, Features, Goal, Samples, Targets};
//! use native::{Loss, NativeBackend, Workload};
//! use models::{ModelSpec, Network};
//!
//! let samples = Samples {
//!     count: 2,
//!     features: Features::Floats(vec![1.0, 2.0]),
//!     targets: Targets::Values(vec![3.0, 7.0]),
//! };
//! let (train, validation, test) = (samples.clone(), samples.clone(), samples);
//! let dataset = Arc::new(Dataset { shape: vec![1], goal: Goal::Values(1), train, validation, test });
//!
//! let network = Network::new(&ModelSpec::Linear {}, &dataset.shape, 1)?;
//! let workload = Workload::new(network, dataset, Arc::default(), Loss::Mse, &[], 1)?;
//! let backend = NativeBackend::new(Arc::new(workload))?;
//!
//! // 2x + 1 is right for the first sample, and 2 too low for the second.
//! let model = Floats::from(&[2.0, 1.0][..]);
//! let op = Op::Score { samples: SampleSet::Whole(Split::Test), metrics: vec![Metric::Mse].into() };
//! let outputs = backend.run(Task { job: None, op, inputs: vec![model.into()].into() })?;
//! assert_eq!(outputs[0].to_host()?[0], 2.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backend;
mod kernels;
pub mod workload;

pub use backend::NativeBackend;
pub use kernels::Instructions;
pub use workload::{Function, Functions, Loss, Workload};

/// This crate's part of a run's fingerprint.
#[doc(hidden)]
pub const SOURCE_HASH: &str = env!("SOURCE_HASH");
