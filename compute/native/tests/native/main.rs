//! Tests of the crate's public face.

mod allocations;
mod batches;
mod fixture;
mod gradients;
mod metrics;
mod networks;
mod optimizers;
mod reference;
mod same_bits;
mod state_dicts;
mod vector_ops;
