//! Timers that are due and wait for their device, so that cancelling one needs no search of its queue.

use std::collections::hash_map::Entry;

use crate::HookCall;
use device_api::DeviceId;
use foldhash::HashMap;

#[derive(Default)]
pub(super) struct QueuedTimers(HashMap<(DeviceId, u64), Counts>);

#[derive(Default)]
struct Counts {
    queued: u32,
    /// These are the first of them.
    cancelled: u32,
}

impl QueuedTimers {
    /// For each event that joins the device's queue.
    pub fn enter(&mut self, device: DeviceId, event: &HookCall) {
        if let HookCall::Timer(tag) = *event {
            self.0.entry((device, tag)).or_default().queued += 1;
        }
    }

    pub fn cancel(&mut self, device: DeviceId, tag: u64) {
        self.0.entry((device, tag)).and_modify(|counts| counts.cancelled = counts.queued);
    }

    /// For each event that leaves the queue, in order. Says whether it still counts.
    pub fn leave(&mut self, device: DeviceId, event: &HookCall) -> bool {
        let HookCall::Timer(tag) = *event else { return true };
        let Entry::Occupied(mut entry) = self.0.entry((device, tag)) else { return true };
        let Counts { queued, cancelled } = *entry.get();
        *entry.get_mut() = Counts { queued: queued - 1, cancelled: cancelled.saturating_sub(1) };
        if queued == 1 {
            entry.remove();
        }
        cancelled == 0
    }

    /// Whether it is a timer, and all in the queue with its tag are cancelled.
    pub fn is_void(&self, device: DeviceId, event: &HookCall) -> bool {
        let HookCall::Timer(tag) = *event else { return false };
        self.0.get(&(device, tag)).is_some_and(|counts| counts.cancelled == counts.queued)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cancelling_spares_other_tags_and_timers_that_come_later() {
        let (mut timers, device) = (QueuedTimers::default(), DeviceId(0));
        let queue = [7, 8, 7, 7].map(HookCall::Timer);
        queue[..3].iter().for_each(|event| timers.enter(device, event));
        timers.cancel(device, 7);
        assert!(timers.is_void(device, &queue[0]) && !timers.is_void(device, &queue[1]));
        timers.enter(device, &queue[3]);
        assert_eq!(queue.map(|event| timers.leave(device, &event)), [false, true, false, true]);
        assert!(timers.0.is_empty());
    }
}
