//! The burn backends and users' modules, through the public API.

// The example is written against the re-exports of the `swarm-sim` package.
extern crate burn_backends as swarm_sim;

mod conformance;
#[path = "../../../../examples/custom_model/gated_cnn.rs"]
mod example;
#[cfg(feature = "wgpu")]
mod gpu;
mod modules;
mod refusals;
mod tensors;
mod toy;
