//! The engine's side of contexts and handles. A device never needs it, and it may change at any time.
//!
//! It is here and not in the engine's crate since the handles' operators call it with no context,
//! and since only a generic method of the context can serialize a user's type.

mod accountant;
mod aggregator;
mod catalog;
pub(crate) mod content;
pub(crate) mod job_log;
mod learner;
pub(crate) mod payload;
mod private_training;
mod rules;
mod simulator;

pub use accountant::Accountant;
pub use aggregator::{Aggregator, Turn, Verdict};
pub use catalog::Catalog;
pub use content::{AnyMessage, Content, Reach, bare_model, replace_tensors, tensors_of};
pub use job_log::{JobLog, Work};
pub use learner::Learner;
pub use payload::Payload;
pub use rules::Points;
pub use simulator::{Beacon, Simulator};

pub use crate::aggregation::check_keys;
pub use crate::tensor::facts::{Facts, Role};
pub use crate::tensor::provenance::{Family, Provenance, Request, Source};
pub use crate::tensor::sparse::{OnFill, SparseMask};
