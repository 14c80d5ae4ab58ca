//! Waiting for neighbours that may leave before they answer.

use std::collections::BTreeMap;

use device_api::{Context, Device, DeviceId, Time};
use serde::{Serialize, Serializer};

/// With a device's number, the tag of the timer at which its link closes.
const LINK_ENDS: u64 = 1 << 62;

/// The neighbours from which a message is due, each for as long as its link lasts.
///
/// A battery can run out sooner than the link's end had promised, so the owner must also stop
/// waiting for a device that `on_presence` says is gone.
#[derive(Default)]
pub(crate) struct Waiting(BTreeMap<DeviceId, Time>);

impl Waiting {
    /// Whose link a timer is for, if this type set it.
    pub fn peer_of(tag: u64) -> Option<DeviceId> {
        (tag & LINK_ENDS != 0).then_some(DeviceId(tag as u32))
    }

    /// Begins to wait for `peer`, if it is linked.
    pub fn begin<D: Device>(&mut self, cx: &mut Context<D>, peer: DeviceId) {
        if let Some(end) = cx.link_end(peer) {
            self.begin_until(cx, peer, end);
        }
    }

    /// Begins to wait for `peer` until `end`, whatever becomes of its link.
    pub fn begin_until<D: Device>(&mut self, cx: &mut Context<D>, peer: DeviceId, end: Time) {
        cx.watch(peer);
        if end < Time::NEVER {
            cx.set_timer_at(end.max(cx.now()), LINK_ENDS | u64::from(peer.0));
        }
        self.0.insert(peer, end);
    }

    /// Stops waiting for `peer`, and says whether it was awaited.
    pub fn remove<D: Device>(&mut self, cx: &mut Context<D>, peer: DeviceId) -> bool {
        let end = self.0.remove(&peer);
        if end.is_some_and(|end| end < Time::NEVER) {
            cx.cancel_timers(LINK_ENDS | u64::from(peer.0));
        }
        end.is_some()
    }

    /// Stops waiting for `peer`, and says whether that ends the wait.
    pub fn ends_with<D: Device>(&mut self, cx: &mut Context<D>, peer: DeviceId) -> bool {
        self.remove(cx, peer) && self.is_over()
    }

    /// Stops waiting for anyone.
    pub fn clear<D: Device>(&mut self, cx: &mut Context<D>) {
        while let Some(&peer) = self.0.keys().next() {
            self.remove(cx, peer);
        }
    }

    /// Whether the time for `peer` has run out. A timer that queued behind other work may be from
    /// an earlier wait.
    pub fn is_overdue<D: Device>(&self, cx: &Context<D>, peer: DeviceId) -> bool {
        self.0.get(&peer).is_some_and(|&end| end <= cx.now())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_over(&self) -> bool {
        self.0.is_empty()
    }
}

/// A round that begins at a timer, and ends when no neighbour is awaited any more.
pub(crate) trait WaitingRound<D: Device> {
    fn awaited(&mut self) -> &mut Waiting;
    fn begin_round(&mut self, cx: &mut Context<D>);
    fn end_round(&mut self, cx: &mut Context<D>);

    fn wait_for(&mut self, cx: &mut Context<D>, peers: &[DeviceId]) {
        peers.iter().for_each(|&peer| self.awaited().begin(cx, peer));
        if self.awaited().is_over() {
            self.end_round(cx);
        }
    }

    fn stop_waiting_for(&mut self, cx: &mut Context<D>, peer: DeviceId) {
        if self.awaited().ends_with(cx, peer) {
            self.end_round(cx);
        }
    }

    fn take_timer(&mut self, cx: &mut Context<D>, tag: u64) {
        match Waiting::peer_of(tag) {
            None => self.begin_round(cx),
            Some(peer) if self.awaited().is_overdue(cx, peer) => self.stop_waiting_for(cx, peer),
            Some(_) => {}
        }
    }
}

/// As their number: a server's state is recorded at each of perhaps a million replies.
impl Serialize for Waiting {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.len().serialize(serializer)
    }
}
