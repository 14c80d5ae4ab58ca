//! Runs batches of jobs on GPUs through wgpu, with its own kernels for every built-in layer.
//!
//! Jobs of one shape share each dispatch, their results stay on the GPU until someone reads them,
//! and no way of grouping jobs changes a bit. The crate is empty without its `wgpu` feature.
//!
//! ```no_run
//! # #[cfg(feature = "wgpu")] mod example {
//! use std::sync::Arc;
//!
//! use jobs::{Backend, Draw, Op, Task, Values};
//! use gpu_backend::{GpuBackend, GpuOptions};
//!
//! fn first_weight(workload: Arc<native::Workload>) -> Result<f32, Box<dyn std::error::Error>> {
//!     let gpu = GpuBackend::new(workload, GpuOptions::default())?;
//!     let run = |op, inputs| gpu.run(Task { job: None, op, inputs });
//!     let model = run(Op::Initialize(Draw::default()), Values::new())?;
//!     let halved = run(Op::Combine([0.5].into_iter().collect()), model)?;
//!     // Only this waits for the GPU.
//!     Ok(halved[0].to_host()?[0])
//! }
//! # }
//! ```
#![cfg(feature = "wgpu")]

mod adapter;
mod backend;
mod device;
mod error;
mod jobs;
mod kernels;
mod program;

pub use adapter::{AdapterInfo, AdapterKind, adapters, choose_adapters};
pub use backend::{GpuBackend, GpuOptions};
pub use error::GpuError;

/// This crate's part of a run's fingerprint.
#[doc(hidden)]
pub const SOURCE_HASH: &str = env!("SOURCE_HASH");
