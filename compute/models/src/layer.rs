//! A model as its user wrote it: named layers, each of which is some of the graph's nodes.

use std::ops::Range;

/// A layer of a [`Network`](crate::Network). Shapes are those of one sample, row-major.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// Its name in PyTorch, such as `2` or `4.body.0`.
    pub name: String,
    /// Its `kind` in a scenario, such as `max_pool`.
    pub label: String,
    /// The shape that it takes.
    pub input: Vec<usize>,
    /// The shape that it gives.
    pub output: Vec<usize>,
    /// All its tensors, and those of the layers within it.
    pub weights: Range<usize>,
    /// Floating-point operations for one sample.
    pub flops: u64,
    /// Its nodes in the network's graph, at least one. The last gives its output.
    pub nodes: Range<usize>,
    /// The layers within it.
    pub inner: Vec<Layer>,
}
