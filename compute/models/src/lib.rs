//! From a scenario's `model` section to a graph of primitives, and to places in one flat vector.

mod backward;
pub mod data;
mod graph;
mod graph_file;
mod layer;
mod layout;
mod network;
mod outline;
mod outputs;
mod presets;
mod primitive;
mod resolve;
mod spec;
mod state_dict;

pub use backward::{Backward, Flow, Link};
pub use graph::{Graph, Node, ValueId};
pub use graph_file::{ModelFile, TorchModule};
pub use layer::Layer;
pub use layout::{Frozen, Initialization, Layout, Tensor};
pub use network::Network;
pub use outputs::Outputs;
pub use primitive::{Cell, Dropout, Map, Normalization, Primitive, Recurrent, Statistics, Window};
pub use spec::{
    Activation, AttentionSpec, ConvolutionSpec, DenseSpec, LayerSpec, LoraSpec, ModelSpec,
    PoolSpec, RecurrentSpec, ResnetNormalization, Sides, TorchDevice, TransformerSpec,
};

/// The product of a shape, saturating so that absurd shapes are refused rather than wrapped.
fn elements(shape: &[usize]) -> usize {
    shape.iter().fold(1, |product, &size| product.saturating_mul(size))
}

/// This crate's part of a run's fingerprint.
#[doc(hidden)]
pub const SOURCE_HASH: &str = env!("SOURCE_HASH");
