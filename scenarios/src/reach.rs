//! The devices that one can reach, now or later.

use std::collections::BTreeSet;

use device_api::{Context, Device, DeviceId, Presence, Time};

/// All devices, servers aside.
pub(crate) fn all_devices<D: Device>(cx: &Context<D>) -> impl Iterator<Item = DeviceId> + use<D> {
    (0..cx.devices() as u32).map(DeviceId)
}

/// The neighbours that are not servers, in ascending order.
pub(crate) fn reachable_devices<D: Device>(cx: &Context<D>) -> Vec<DeviceId> {
    let mut neighbours = cx.neighbours();
    neighbours.retain(|peer| peer.index() < cx.devices());
    neighbours
}

/// For a server with nobody to work with: sets a timer for when the first device that is off
/// returns, since churn alone does not keep a run going. Says whether it did.
///
/// A device that is on and yet out of reach shows that a trace carries the links. An encounter
/// will then wake the server, or nothing should.
pub(crate) fn await_a_return<D: Device>(cx: &mut Context<D>, tag: u64) -> bool {
    let mut first = Time::NEVER;
    for device in all_devices(cx) {
        match cx.presence(device) {
            Presence::Off { until } => first = first.min(until),
            Presence::On if cx.link_end(device).is_none() => return false,
            _ => {}
        }
    }
    cx.cancel_timers(tag);
    if first < Time::NEVER {
        cx.set_timer_at(first.max(cx.now()), tag);
    }
    first < Time::NEVER
}

/// So many of the neighbours, drawn afresh, or all if there are no more.
pub(crate) fn some_neighbours<D: Device>(cx: &mut Context<D>, count: usize) -> Vec<DeviceId> {
    // Listing them all would take a complete graph's square.
    if count.saturating_mul(4) < cx.neighbour_count() {
        let mut drawn = BTreeSet::new();
        while drawn.len() < count {
            drawn.extend(cx.random_neighbour());
        }
        return drawn.into_iter().collect();
    }
    let mut all = cx.neighbours();
    let count = count.min(all.len());
    cx.random().choose(&mut all, count).to_vec()
}
