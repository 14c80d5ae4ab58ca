//! The backward pass of a graph: which values have a gradient, and who writes it or adds to it.
//!
//! A backend goes through its nodes in reverse, and brings only each one's own derivative.

use crate::ValueId;

/// What the backward pass depends on, of a node or of several that a backend has fused.
#[derive(Clone, Copy, Debug)]
pub struct Link<'a> {
    /// What it takes.
    pub inputs: &'a [ValueId],
    /// Whether any tensor of its own is trained.
    pub trains: bool,
    /// Whether its output is its input in another shape, so that the two have one gradient.
    pub is_view: bool,
}

/// What a node does with its part of an input's gradient.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// Nothing: no trained tensor lies behind the input, or the node is a view of it.
    None,
    /// It is the first on the way back to have a part, and overwrites the gradient.
    Write,
    /// It adds to what later nodes have written.
    Add,
}

/// Where gradients flow.
#[derive(Clone, Debug)]
pub struct Backward {
    has_gradient: Vec<bool>,
    flows: Vec<Vec<Flow>>,
}

impl Backward {
    /// For a graph of these nodes, from the gradient of the last one's output.
    pub fn derive(links: &[Link], wants_input: bool) -> Self {
        let (mut has_gradient, mut viewed) = (vec![wants_input], vec![0]);
        for link in links {
            has_gradient.push(link.trains || link.inputs.iter().any(|&it| has_gradient[it]));
            viewed.push(if link.is_view { viewed[link.inputs[0]] } else { viewed.len() });
        }
        let mut is_written = vec![false; viewed.len()];
        let mut flow = |link: &Link, input: ValueId| match has_gradient[input] && !link.is_view {
            false => Flow::None,
            true if std::mem::replace(&mut is_written[viewed[input]], true) => Flow::Add,
            true => Flow::Write,
        };
        let mut flows: Vec<Vec<Flow>> = (links.iter().rev())
            .map(|link| link.inputs.iter().map(|&input| flow(link, input)).collect())
            .collect();
        flows.reverse();
        Self { has_gradient, flows }
    }

    /// If not, its node is passed over.
    pub fn has_gradient(&self, value: ValueId) -> bool {
        self.has_gradient[value]
    }

    /// One for each input of the node at this position, to be carried out in order.
    pub fn flows(&self, node: usize) -> &[Flow] {
        &self.flows[node]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn branches_add_up_through_views_and_stop_before_the_first_trained_node() {
        let link = |inputs, trains, is_view| Link { inputs, trains, is_view };
        // Frozen, trained, a view of that, trained, and the sum of the last with the second.
        let links = [
            link(&[0][..], false, false),
            link(&[1], true, false),
            link(&[2], false, true),
            link(&[3], true, false),
            link(&[4, 2], false, false),
        ];
        let (none, write) = (Flow::None, Flow::Write);
        let backward = Backward::derive(&links, false);
        assert_eq!(backward.has_gradient, [false, false, true, true, true, true]);
        assert_eq!(backward.flows, [&[none][..], &[none], &[none], &[Flow::Add], &[write, write]]);
        assert_eq!(Backward::derive(&links, true).flows[..2], [[write], [write]]);
    }
}
