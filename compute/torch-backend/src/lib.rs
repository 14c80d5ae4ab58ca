//! Runs a module that could not be translated in PyTorch itself, in child processes of one thread each.
//!
//! A child only takes batches forward and back. Batches, built-in losses, optimizers and metrics are those of
//! every other backend. PyTorch's bits depend on its threads, so a digest holds for any number of children.

mod backend;
mod child;
mod learner;

pub use backend::TorchBackend;
pub use child::{Launch, Python};

/// This crate's part of a run's fingerprint.
#[doc(hidden)]
pub const SOURCE_HASH: &str = env!("SOURCE_HASH");
