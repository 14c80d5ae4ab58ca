//! The sections of a scenario that describe the simulated world.

mod hardware;
mod network;
mod stop;

pub use hardware::{Hardware, Hosts, Slowdowns, Speed, Speeds};
pub use network::NetworkSettings;
pub use stop::{Stop, StoppedBy};
