//! Algorithms with a server.

mod easgd;
mod fedavg;
pub mod line;
mod modes;
mod remedies;
mod workers;
