//! From a scenario's `model` section to layers with shapes, and to places in one flat vector.

pub mod data;
mod layer;
mod layout;
mod network;
mod outline;
mod presets;
mod resolve;
mod spec;
mod state_dict;

pub use layer::{Dropout, Layer, LayerKind, Lstm, Normalization, Statistics, Window};
pub use layout::{Initialization, Layout, Tensor};
pub use network::Network;
pub use spec::{Activation, LayerSpec, ModelSpec, ResnetNormalization};

/// The product of a shape, saturating so that absurd shapes are refused rather than wrapped.
fn elements(shape: &[usize]) -> usize {
    shape.iter().fold(1, |product, &size| product.saturating_mul(size))
}

/// This crate's part of a run's fingerprint.
#[doc(hidden)]
pub const SOURCE_HASH: &str = env!("SOURCE_HASH");
