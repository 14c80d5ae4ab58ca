//! How much memory the graph's values take, and which of them it can best do without.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use jobs::{Floats, Value, ValueId};

use super::{Graph, Slot};

/// A smaller value takes no more memory than a note of where it went.
const ELEMENTS_MIN: usize = 64;

impl Slot {
    pub(super) fn hold(&mut self, value: Value) {
        self.held_bytes = match &value {
            Value::Host(floats) if floats.len() >= ELEMENTS_MIN => size_of_val(&floats[..]) as u64,
            _ => 0,
        };
        (self.value, self.is_given_up) = (Some(value), false);
    }
}

impl Graph {
    /// The size of the values in main memory, tiny ones aside.
    pub fn held_bytes(&self) -> u64 {
        self.held_bytes
    }

    /// Held values of at least this size together, those first that are needed last.
    ///
    /// The event loop is thousands of encounters ahead, so the waiting orders tell which models
    /// are needed next.
    pub fn least_needed(&self, bytes: u64) -> Vec<ValueId> {
        let held = self.values.iter().filter(|(_, slot)| slot.held_bytes > 0);
        let mut next_uses: HashMap<_, _> = held.map(|(&id, _)| (id, usize::MAX)).collect();
        for (place, node) in self.backlog.orders.iter().enumerate().rev() {
            let Some(Some(node)) = node else { continue };
            for &input in &node.inputs {
                next_uses.entry(input).and_modify(|next_use| *next_use = place);
            }
        }
        let resting = self.resting.iter().filter(|(_, (_, bytes))| *bytes > 0);
        let next_uses = next_uses.into_iter().chain(resting.map(|(&id, _)| (id, usize::MAX)));
        let mut ranked: Vec<_> = next_uses.map(|(id, at)| (Reverse(at), id)).collect();
        ranked.sort_unstable();
        let mut chosen_bytes = 0;
        let is_wanted = |id: &ValueId| {
            let is_short = chosen_bytes < bytes;
            chosen_bytes +=
                self.resting.get(id).map_or_else(|| self.values[id].held_bytes, |it| it.1);
            is_short
        };
        ranked.into_iter().map(|(_, id)| id).take_while(is_wanted).collect()
    }

    /// Stops counting a held value, which stays usable until [`Graph::replace`] says where it went.
    pub fn give_up(&mut self, id: ValueId) -> Option<Arc<Floats>> {
        self.wake(id);
        self.change(id, |slot| {
            let is_held = std::mem::take(&mut slot.held_bytes) > 0;
            slot.is_given_up |= is_held;
            slot.value.as_ref().filter(|_| is_held)?.to_host().ok()
        })?
    }

    /// Keeps the same numbers in another place, if they are still needed.
    pub fn replace(&mut self, id: ValueId, value: Value) {
        self.wake(id);
        self.change(id, |slot| slot.hold(value));
    }
}
