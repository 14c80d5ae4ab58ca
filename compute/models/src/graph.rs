//! What a model computes, in the one form that every backend runs.

use std::ops::Range;

use crate::{Backward, Link, Primitive};

/// 0 is a graph's input, and n the output of its n-th node. Every value has a row for each sample.
pub type ValueId = usize;

/// Nodes in an order in which they can run. Each leads to the last, which gives the output.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Graph {
    nodes: Vec<Node>,
}

/// One use of a primitive. Shapes are those of one sample, row-major.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// What it computes.
    pub primitive: Primitive,
    /// What it takes.
    pub inputs: Vec<ValueId>,
    /// The shape of the first of those.
    pub input: Vec<usize>,
    /// The shape that it gives.
    pub output: Vec<usize>,
    /// How to name it to a user, such as `model.layers[3] (convolution)`.
    pub place: String,
}

impl Graph {
    /// Its nodes, in order.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub(crate) fn push(&mut self, node: Node) -> ValueId {
        self.nodes.push(node);
        self.nodes.len()
    }

    /// These nodes alone. Of earlier values, they may take only the last.
    pub(crate) fn part(&self, nodes: Range<usize>) -> Self {
        let moved = |node: &Node| Node {
            inputs: node.inputs.iter().map(|input| input - nodes.start).collect(),
            ..node.clone()
        };
        Self { nodes: self.nodes[nodes.clone()].iter().map(moved).collect() }
    }

    /// The value of which this one is only another shape.
    pub(crate) fn viewed(&self, mut value: ValueId) -> ValueId {
        while value > 0 && self.nodes[value - 1].primitive == Primitive::Reshape {
            value = self.nodes[value - 1].inputs[0];
        }
        value
    }

    /// Whether several nodes use one tensor, whose gradient is then whole only after the last of them.
    pub fn has_ties(&self) -> bool {
        let mut places = Vec::from_iter(self.nodes.iter().flat_map(|it| it.primitive.parameters()));
        places.sort_by_key(|place| place.start);
        places.windows(2).any(|pair| pair[1].start < pair[0].end)
    }

    /// For each value, the nodes that take it, once for each time that they do.
    pub fn consumers(&self) -> Vec<Vec<&Node>> {
        let mut consumers = vec![Vec::new(); self.nodes.len() + 1];
        for node in &self.nodes {
            node.inputs.iter().for_each(|&input| consumers[input].push(node));
        }
        consumers
    }

    /// The way back to the tensors that are trained and, if it `wants_input`, to the input.
    pub fn backward(
        &self,
        is_trained: impl Fn(&Range<usize>) -> bool,
        wants_input: bool,
    ) -> Backward {
        let links = self.nodes.iter().map(|node| Link {
            inputs: &node.inputs,
            trains: node.primitive.parameters().into_iter().any(&is_trained),
            is_view: node.primitive == Primitive::Reshape,
        });
        Backward::derive(&Vec::from_iter(links), wants_input)
    }
}
