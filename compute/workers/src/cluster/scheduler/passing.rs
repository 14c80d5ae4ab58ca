//! Has workers pass large values to each other, so that these do not go through the run's process.
//!
//! A worker that cannot deliver a value sends it to the run, which relays it.

use std::sync::Arc;

use jobs::ValueId;

use super::{LARGE_BYTES_MIN, Scheduler, WorkerId};
use crate::exchange::Command;

/// A value on its way between two workers.
pub(super) struct Pass {
    pub from: WorkerId,
    pub to: WorkerId,
}

impl Scheduler {
    /// False if the value is better relayed.
    pub(super) fn pass(&mut self, id: ValueId, to: WorkerId) -> bool {
        let slot = &self.values[&id];
        // It could overtake the command that dropped it there before.
        let is_fit = slot.bytes >= LARGE_BYTES_MIN && !slot.is_revived;
        let Some(peer) = self.workers[to].peer.as_ref().filter(|_| is_fit) else { return false };
        // The run's loopback is not that of a worker elsewhere.
        let may_reach = |&holder: &WorkerId| {
            let own = self.workers[holder].peer.as_ref();
            own.is_some_and(|own| {
                own.address.ip().is_loopback() || !peer.address.ip().is_loopback()
            })
        };
        let holders = slot.holders.iter().copied().filter(may_reach);
        let Some(from) = self.liveliest(holders) else { return false };
        let command = Command::Pass(id, Arc::clone(peer));
        self.workers[from].commands.push(command);
        self.slot(id).passes.push(Pass { from, to });
        true
    }

    pub(super) fn handle_received(&mut self, worker: WorkerId, id: ValueId) {
        let Some(slot) = self.values.get_mut(&id) else { return self.discard(id, worker) };
        self.bytes_between_workers += slot.bytes;
        // A pass that was given up may arrive all the same.
        if slot.passes.extract_if(.., |pass| pass.to == worker).count() == 0 {
            slot.stale_holders.push(worker);
        } else if !slot.holders.contains(&worker) {
            slot.holders.push(worker);
        }
    }
}
