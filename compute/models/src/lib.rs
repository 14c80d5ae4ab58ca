//! From a scenario's `model` section to a graph of primitives, and to places in one flat vector.

mod backward;
pub mod data;
mod graph;
mod layer;
mod layout;
mod network;
mod outline;
mod presets;
mod primitive;
mod resolve;
mod spec;
mod state_dict;

pub use backward::{Backward, Flow, Link};
pub use graph::{Graph, Node, ValueId};
pub use layer::Layer;
pub use layout::{Initialization, Layout, Tensor};
pub use network::Network;
pub use primitive::{Dropout, Lstm, Normalization, Primitive, Statistics, Window};
pub use spec::{Activation, LayerSpec, ModelSpec, ResnetNormalization};

/// The product of a shape, saturating so that absurd shapes are refused rather than wrapped.
fn elements(shape: &[usize]) -> usize {
    shape.iter().fold(1, |product, &size| product.saturating_mul(size))
}

/// This crate's part of a run's fingerprint.
#[doc(hidden)]
pub const SOURCE_HASH: &str = env!("SOURCE_HASH");
