//! The sections of a scenario that describe the simulated world.

mod attack;
mod hardware;
mod label;
mod network;
mod stop;

pub use attack::{Attack, AttackKind};
pub use hardware::{Hardware, Hosts, Slowdowns, Speed, Speeds};
pub use label::Label;
pub use network::NetworkSettings;
pub use stop::{Stop, StoppedBy};
