//! Shortest paths over the static topology. Nothing is worked out until a device asks.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use device_api::DeviceId;
use encounter_traces::Graph;
use foldhash::HashMap;
use keyed_random::Random;

use super::event_queue::mix;
use super::shortest_path::shortest_path;
use crate::Contacts;

const UNREACHED: u32 = u32::MAX;

/// Up to so many devices, a table of all routes takes 4 MB. Beyond, only those in use are found.
const TABLED_MAX: usize = 1024;

pub(super) struct Routes<'a> {
    contacts: &'a Contacts,
    has_server: bool,
    seed: u64,
    graph: OnceCell<Option<Graph>>,
    components: OnceCell<Vec<Rc<[DeviceId]>>>,
    /// By destination, every device's next hop.
    hops: RefCell<HashMap<DeviceId, Vec<u32>>>,
    /// In a large graph, the next hop by device and destination.
    hops_in_use: RefCell<HashMap<[u32; 2], u32>>,
}

impl<'a> Routes<'a> {
    pub fn new(contacts: &'a Contacts, has_server: bool, seed: u64) -> Self {
        let (graph, components, hops, hops_in_use) = Default::default();
        Self { contacts, has_server, seed, graph, components, hops, hops_in_use }
    }

    pub fn component(&self, device: DeviceId) -> Rc<[DeviceId]> {
        let Some(graph) = self.graph_with(device) else { return Rc::new([device]) };
        let components = self.components.get_or_init(|| {
            let mut hops = vec![UNREACHED; graph.devices()];
            let mut components = vec![Rc::default(); graph.devices()];
            for start in 0..graph.devices() {
                if hops[start] == UNREACHED {
                    let mut members = search(graph, start as u32, &mut hops, |_| {});
                    members.sort_unstable();
                    let members: Rc<[_]> = members.into_iter().map(DeviceId).collect();
                    members.iter().for_each(|it| components[it.index()] = Rc::clone(&members));
                }
            }
            components
        });
        Rc::clone(&components[device.index()])
    }

    pub fn next_hop(&self, from: DeviceId, to: DeviceId) -> Option<DeviceId> {
        let graph = self.graph_with(from.max(to)).filter(|_| from != to)?;
        if graph.linked(from.0, to.0) {
            return Some(to);
        }
        if graph.devices() > TABLED_MAX {
            let has_path = Rc::ptr_eq(&self.component(from), &self.component(to));
            return has_path.then(|| DeviceId(self.find_hop(graph, from.0, to.0)));
        }
        let mut all = self.hops.borrow_mut();
        let hops = all.entry(to).or_insert_with(|| {
            let mut hops = vec![UNREACHED; graph.devices()];
            // Of equally short paths, none always goes through the devices with low numbers.
            let mut random = Random::shared(self.seed, "routes").substream(to.0.into());
            search(graph, to.0, &mut hops, |level| random.shuffle(level));
            hops
        });
        Some(DeviceId(hops[from.index()])).filter(|hop| hop.0 != UNREACHED)
    }

    /// For two devices of one component that are not linked.
    fn find_hop(&self, graph: &Graph, from: u32, to: u32) -> u32 {
        if graph.degree(from) == 1 {
            return graph.neighbour(from, 0);
        }
        // All the leaves of a hub share one search.
        let to = if graph.degree(to) == 1 { graph.neighbour(to, 0) } else { to };
        let mut hops = self.hops_in_use.borrow_mut();
        if !hops.contains_key(&[from, to]) {
            let tie_break = |hop: u32| mix(mix(self.seed, to.into()), hop.into());
            let mut device = from;
            for next in shortest_path(graph, from, to, tie_break) {
                hops.insert([std::mem::replace(&mut device, next), to], next);
            }
        }
        hops[&[from, to]]
    }

    fn graph_with(&self, device: DeviceId) -> Option<&Graph> {
        let graph = self.graph.get_or_init(|| match self.contacts {
            // The hub of such a star is the server.
            Contacts::Topology(topology) if self.has_server && topology.is_star() => None,
            Contacts::Topology(topology) if self.contacts.links_last() => Some(topology.graph(0)),
            _ => None,
        });
        graph.as_ref().filter(|graph| device.index() < graph.devices())
    }
}

/// Notes each device's next hop towards `goal`, breadth first, and lists those that have one.
/// `arrange` orders the devices at one distance; of those, a further one goes by the first it can.
fn search(
    graph: &Graph,
    goal: u32,
    hops: &mut [u32],
    mut arrange: impl FnMut(&mut [u32]),
) -> Vec<u32> {
    let (mut reached, mut done, mut level_end) = (vec![goal], 0, 1);
    hops[goal as usize] = goal;
    // Stopping once all are reached spares a complete graph its square of edges.
    while done < reached.len() && reached.len() < hops.len() {
        if done == level_end {
            arrange(&mut reached[done..]);
            level_end = reached.len();
        }
        let near = reached[done];
        for far in graph.neighbours(near) {
            if hops[far as usize] == UNREACHED {
                hops[far as usize] = near;
                reached.push(far);
            }
        }
        done += 1;
    }
    reached
}

#[cfg(test)]
mod tests {
    use encounter_traces::TopologySettings;
    use serde_json::{Value, json};

    use super::*;

    fn contacts(topology: Value) -> Contacts {
        let settings: TopologySettings = serde_json::from_value(topology).unwrap();
        Contacts::Topology(settings.build(1).unwrap())
    }

    fn path(routes: &Routes, from: u32, to: u32) -> Vec<u32> {
        let next = |&device: &u32| Some(routes.next_hop(DeviceId(device), DeviceId(to))?.0);
        std::iter::successors(next(&from), next).collect()
    }

    #[test]
    fn a_large_graphs_routes_are_shortest_whatever_the_order_of_asking() {
        for topology in [
            json!({ "kind": "ring", "devices": 1100 }),
            json!({ "kind": "grid", "rows": 33, "columns": 34 }),
            json!({ "kind": "k_regular", "devices": 1100, "degree": 3 }),
            // It has leaves, and more than one component.
            json!({ "kind": "erdos_renyi", "devices": 1100, "probability": 0.002 }),
        ] {
            let contacts = contacts(topology);
            let (routes, mut random) =
                (Routes::new(&contacts, false, 1), Random::shared(1, "test"));
            let graph = routes.graph_with(DeviceId(0)).unwrap();
            for _ in 0..40 {
                let [from, to] = [(); 2].map(|()| random.below(1100) as u32);
                let mut hops = vec![UNREACHED; graph.devices()];
                search(graph, to, &mut hops, |_| {});
                let next =
                    |&at: &u32| Some(hops[at as usize]).filter(|&it| it != UNREACHED && at != to);
                let found = path(&routes, from, to);
                assert_eq!(found.len(), std::iter::successors(next(&from), next).count());
                let starts = std::iter::once(&from).chain(&found);
                assert!(starts.zip(&found).all(|(&one, &next)| graph.linked(one, next)));
                if let [second, rest @ ..] = &found[..] {
                    assert_eq!(path(&Routes::new(&contacts, false, 1), *second, to), rest);
                }
            }
        }
    }

    #[test]
    fn a_large_graph_keeps_only_the_hops_that_were_used() {
        // On the ring, 1,000 paths of two hops.
        for (kind, kept) in [("star", 0), ("ring", 2000)] {
            let contacts = contacts(json!({ "kind": kind, "devices": 2000 }));
            let routes = Routes::new(&contacts, false, 1);
            for from in (1..2000).step_by(2) {
                assert_eq!(path(&routes, from, (from + 2) % 2000).len(), 2);
            }
            assert_eq!((routes.hops.borrow().len(), routes.hops_in_use.borrow().len()), (0, kept));
        }
    }
}
