//! One shortest path in a large graph, found from both ends so that little of the graph is visited.

use encounter_traces::Graph;
use foldhash::HashMap;

/// The devices around one end.
struct Ball {
    distances: HashMap<u32, usize>,
    /// By distance.
    levels: Vec<Vec<u32>>,
    /// What it costs to add a level.
    outer_links: usize,
}

impl Ball {
    fn around(graph: &Graph, end: u32) -> Self {
        let distances = [(end, 0)].into_iter().collect();
        Self { distances, levels: vec![vec![end]], outer_links: graph.degree(end) }
    }

    fn outermost(&self) -> &[u32] {
        &self.levels[self.levels.len() - 1]
    }

    fn grow(&mut self, graph: &Graph) {
        let (distance, mut level) = (self.levels.len(), Vec::new());
        for far in self.levels[distance - 1].iter().flat_map(|&near| graph.neighbours(near)) {
            self.distances.entry(far).or_insert_with(|| {
                level.push(far);
                distance
            });
        }
        self.outer_links = level.iter().map(|&device| graph.degree(device)).sum();
        self.levels.push(level);
    }
}

/// The devices after `from`, up to `to`, to which there must be a path. Each is the one with the
/// least `tie_break` of those that would do, so a path's rest is the path from there.
pub(super) fn shortest_path(
    graph: &Graph,
    from: u32,
    to: u32,
    tie_break: impl Fn(u32) -> u64,
) -> Vec<u32> {
    let (mut start, mut goal) = (Ball::around(graph, from), Ball::around(graph, to));
    let mut have_met = from == to;
    while !have_met {
        let (cheaper, other) = match start.outer_links <= goal.outer_links {
            true => (&mut start, &goal),
            false => (&mut goal, &start),
        };
        cheaper.grow(graph);
        assert!(!cheaper.outermost().is_empty(), "there is no path from {from} to {to}");
        have_met = cheaper.outermost().iter().any(|it| other.distances.contains_key(it));
    }
    let length = start.levels.len() + goal.levels.len() - 2;
    // From the middle back to the start, each device on a shortest path learns its distance.
    let mut left = goal.distances;
    for (distance, level) in start.levels.iter().enumerate().rev().skip(1) {
        for &device in level {
            let nearer = length - distance - 1;
            if graph.neighbours(device).any(|next| left.get(&next) == Some(&nearer)) {
                left.insert(device, nearer + 1);
            }
        }
    }
    let hop = |device: &mut u32, nearer: usize| {
        // The shorter list, since a device in the middle may be a hub that no search has paid for.
        let ways: Vec<u32> = match goal.levels.get(nearer) {
            Some(level) if level.len() < graph.degree(*device) => {
                level.iter().copied().filter(|&next| graph.linked(*device, next)).collect()
            }
            _ => graph.neighbours(*device).filter(|next| left.get(next) == Some(&nearer)).collect(),
        };
        *device = ways.into_iter().min_by_key(|&next| (tie_break(next), next))?;
        Some(*device)
    };
    (0..length).rev().scan(from, hop).collect()
}
