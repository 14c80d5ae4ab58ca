//! How an engine drives devices. A device never needs this module.
//!
//! Both directions are object-safe, so that devices need not be Rust types of one kind.

mod catalog;
mod erased;
mod learner;
pub(crate) mod ledger;
mod panics;
pub(crate) mod payload;
mod simulator;

pub use catalog::Catalog;
pub use erased::{Algorithm, AnyDevice, HookCall, algorithm};
pub use learner::Learner;
pub use ledger::{Ledger, Work};
pub use panics::catch_panic;
pub use payload::Payload;
pub use simulator::*;

pub use crate::compression::Codec;
