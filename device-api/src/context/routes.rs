//! Devices that are further away than a neighbour.

use std::rc::Rc;

use crate::{Context, Device, DeviceId};

/// The map of the static topology, as a cluster's members have it. Servers are not on it, nor are
/// encounters or a graph that is redrawn. It does not change when a device leaves.
impl<D: Device> Context<'_, D> {
    /// The devices that a path leads to, this one included, in ascending order.
    pub fn component(&self) -> Rc<[DeviceId]> {
        self.simulator.component()
    }

    /// The devices that this one is linked to whether they are on, off or gone, in ascending order.
    pub fn neighbours_on_map(&self) -> Vec<DeviceId> {
        if self.component().len() == 1 {
            return Vec::new();
        }
        let all = (0..self.simulator.degree()).map(|position| self.simulator.neighbour(position));
        all.filter(|peer| peer.index() < self.devices()).collect()
    }

    /// The neighbour that begins a shortest path to another device, if there is a path.
    pub fn next_hop(&self, to: DeviceId) -> Option<DeviceId> {
        self.simulator.next_hop(to)
    }
}
