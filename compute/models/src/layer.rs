//! A model as its user wrote it: named layers, each of which is some of the graph's nodes.

use std::ops::Range;

use crate::{Graph, Layout};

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

impl Layer {
    /// A model is cut only between its layers, so those from a tensor's owner to its last user become one.
    pub(crate) fn with_ties_joined(listed: Vec<Self>, graph: &Graph) -> Vec<Self> {
        let mut layers: Vec<Self> = Vec::new();
        for layer in listed {
            let first_used = layer.used(graph, usize::MAX).start;
            let mut inner =
                layers.split_off(layers.partition_point(|it| it.weights.end <= first_used));
            inner.push(layer);
            let mut layer = Self::joined(&inner, "tied");
            layer.inner = if inner.len() == 1 { inner.remove(0).inner } else { inner };
            layers.push(layer);
        }
        layers
    }

    /// Makes layers of steps, which have no weights yet. A layer ends where one value alone goes on, and no
    /// later step uses a tensor that lies before the end of those used so far.
    pub(crate) fn cut_where_possible(
        steps: Vec<Self>,
        graph: &Graph,
        layout: &Layout,
    ) -> Vec<Self> {
        // For each step, the first value and the first weight that any later one uses.
        let (mut later, mut firsts) = (Vec::new(), [graph.nodes().len(), layout.len()]);
        for step in steps.iter().rev() {
            later.push(firsts);
            let inputs = graph.nodes()[step.nodes.clone()].iter().flat_map(|node| &node.inputs);
            firsts = [
                inputs.fold(firsts[0], |first, &it| first.min(it)),
                firsts[1].min(step.used(graph, layout.len()).start),
            ];
        }
        let ends = Vec::from_iter(layout.tensors().map(|(_, place)| place.end));
        let (mut layers, mut first, mut weights) = (Vec::new(), 0, 0..0);
        for (at, [first_value, first_weight]) in later.into_iter().rev().enumerate() {
            // Some rows of a tensor count as all of it.
            let end = if at + 1 == steps.len() {
                layout.len()
            } else {
                steps[at].used(graph, layout.len()).end
            };
            weights.end = weights.end.max(if end == 0 {
                0
            } else {
                ends[ends.partition_point(|&it| it < end)]
            });
            if first_value == steps[at].nodes.end && weights.end <= first_weight {
                layers.push(Self {
                    weights: weights.clone(),
                    ..Self::joined(&steps[first..=at], "block")
                });
                (first, weights.start) = (at + 1, weights.end);
            }
        }
        layers
    }

    /// From the first weight before `base` that its nodes use to the last; reversed if there is none.
    fn used(&self, graph: &Graph, base: usize) -> Range<usize> {
        let places =
            graph.nodes()[self.nodes.clone()].iter().flat_map(|node| node.primitive.tensors());
        let (start, end) = places
            .filter(|it| it.start < base)
            .fold((usize::MAX, 0), |(start, end), it| (start.min(it.start), end.max(it.end)));
        start..end
    }

    /// Without its inner layers.
    fn joined(layers: &[Self], label: &str) -> Self {
        let (first, last) = (&layers[0], &layers[layers.len() - 1]);
        let from = first.name.split(" to ").next().unwrap_or_default();
        Self {
            name: if from == last.name {
                last.name.clone()
            } else {
                format!("{from} to {}", last.name)
            },
            label: if layers.len() == 1 { &last.label } else { label }.to_owned(),
            input: first.input.clone(),
            output: last.output.clone(),
            weights: first.weights.start..last.weights.end,
            flops: layers.iter().fold(0, |sum, it| sum.saturating_add(it.flops)),
            nodes: first.nodes.start..last.nodes.end,
            inner: Vec::new(),
        }
    }
}
