//! The engine's side of contexts and handles. A device never needs it, and it may change at any time.
//!
//! It is here and not in the engine's crate since the handles' operators call it with no context.

mod catalog;
mod learner;
pub(crate) mod ledger;
pub(crate) mod payload;
mod simulator;

pub use catalog::Catalog;
pub use learner::Learner;
pub use ledger::{Ledger, Work};
pub use payload::Payload;
pub use simulator::*;

pub use crate::compression::Codec;
pub use crate::message_path::{unpack_arrived, unpack_lost};
