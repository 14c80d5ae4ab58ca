//! A [`ClusterPool`], which runs jobs on gRPC [`Worker`]s.

mod cluster;
mod exchange;
mod executor;
mod identity;
mod server;
mod wire;

pub use cluster::{ClusterOptions, ClusterPool, ConnectError, Tls, Work};
pub use server::{BackendFactory, DRAIN_TIME_MAX, OpenBackend, Prepared, Worker, WorkerOptions};
pub use wire::{PROTOCOL, Token, proto};
