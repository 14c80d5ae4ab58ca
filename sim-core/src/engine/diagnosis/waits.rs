//! Infers who waits for whom from each device's last messages, whatever its algorithm.

use device_api::DeviceId;

use super::abridged;
use crate::engine::world::World;

/// Takes the same room for each device, however many peers it has. A server's many open requests
/// are found from the side of those that owe it an answer.
#[derive(Default)]
pub struct Exchanges(Vec<Exchange>);

#[derive(Clone, Copy, Default)]
struct Exchange {
    /// The receiver of its last message, until that one is heard from.
    unanswered: Option<DeviceId>,
    last_sender: Option<DeviceId>,
    /// The sender of the last message that never reached it, until that one is heard from.
    missed: Option<DeviceId>,
    /// Whether it has sent nothing since its last message arrived.
    is_silent_since: bool,
    /// Whether messages have gone both ways between it and a peer. On a ring or down a pipeline
    /// they have not, and a device waits for its predecessor rather than for an answer.
    is_two_way: bool,
}

impl Exchanges {
    /// With no devices it notes nothing.
    pub fn new(devices: usize) -> Self {
        Self(vec![Exchange::default(); devices])
    }

    pub fn note_sending(&mut self, from: DeviceId, to: DeviceId) {
        if let Some(sender) = self.0.get_mut(from.index()) {
            (sender.unanswered, sender.is_silent_since) = (Some(to), false);
        }
    }

    pub fn note_arrival(&mut self, from: DeviceId, to: DeviceId) {
        let Ok([sender, receiver]) = self.0.get_disjoint_mut([from.index(), to.index()]) else {
            return;
        };
        let is_awaited = receiver.unanswered.take_if(|peer| *peer == from).is_some();
        if is_awaited || sender.last_sender == Some(to) {
            (sender.is_two_way, receiver.is_two_way) = (true, true);
        }
        receiver.missed.take_if(|peer| *peer == from);
        (receiver.last_sender, receiver.is_silent_since) = (Some(from), true);
    }

    pub fn note_loss(&mut self, from: DeviceId, to: DeviceId) {
        if let Some(receiver) = self.0.get_mut(to.index()) {
            receiver.missed = Some(from);
        }
    }

    /// Pairs of a device and one that it waits for, in order.
    fn waits(&self) -> Vec<(DeviceId, DeviceId)> {
        let expects_answers = |device: &DeviceId| {
            let exchange = self.0[device.index()];
            exchange.is_two_way || exchange.last_sender.is_none()
        };
        let mut waits = Vec::new();
        for (device, exchange) in (0..).map(DeviceId).zip(&self.0) {
            // One that has only listened is on no ring.
            let predecessor = exchange.unanswered.and(exchange.last_sender);
            let expected = if expects_answers(&device) { exchange.unanswered } else { predecessor };
            waits.extend(exchange.missed.or(expected).map(|peer| (device, peer)));
            let left_unanswered = exchange.last_sender.filter(|_| exchange.is_silent_since);
            let askers = left_unanswered.into_iter().chain(exchange.missed);
            waits.extend(askers.filter(expects_answers).map(|asker| (asker, device)));
        }
        waits.sort_unstable();
        waits.dedup();
        waits
    }
}

impl World<'_> {
    /// `None` if nobody is left to wait.
    pub(super) fn who_waits(&self, ended: u64, planned: u64) -> Option<String> {
        let rounds = |device: DeviceId| self.statuses[device.index()].rounds;
        let mut waits = self.symptoms.exchanges.waits();
        waits.retain(|&(device, _)| !self.is_gone(device) && rounds(device) < planned);
        if waits.is_empty() {
            let leaders = self.leaders().map(|device| DeviceId(device as u32));
            let behind: Vec<_> = leaders.filter(|&device| rounds(device) == ended).collect();
            return (!behind.is_empty()).then(|| {
                format!("round {} was never ended by {}", ended + 1, self.names(&behind))
            });
        }
        // The likeliest causes first, since the list is cut short.
        waits.sort_by_key(|&(device, peer)| {
            (!self.is_gone(peer), !self.leaders().contains(&device.index()), rounds(device))
        });
        let described = waits.iter().map(|&(device, peer)| {
            let state = if self.is_gone(peer) { " (gone)" } else { "" };
            let [device, peer] = [device, peer].map(|each| self.contacts.label(each));
            format!("{device} waits for {peer}{state}")
        });
        Some(format!("to judge by their last messages, {}", abridged(described, waits.len())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each message is a sender, a receiver, and whether it arrives.
    fn waits(devices: usize, messages: &[(u32, u32, bool)]) -> Vec<(u32, u32)> {
        let mut exchanges = Exchanges::new(devices);
        for &(from, to, arrives) in messages {
            let (from, to) = (DeviceId(from), DeviceId(to));
            exchanges.note_sending(from, to);
            if arrives { exchanges.note_arrival(from, to) } else { exchanges.note_loss(from, to) }
        }
        exchanges.waits().iter().map(|(device, peer)| (device.0, peer.0)).collect()
    }

    #[test]
    fn on_a_ring_each_waits_for_its_predecessor() {
        let lap = [(0, 1, true), (1, 2, true), (2, 0, true)];
        let messages = [&lap[..], &[(0, 1, true), (1, 2, false)]].concat();
        assert_eq!(waits(3, &messages), [(0, 2), (1, 0), (2, 1)]);
    }

    #[test]
    fn a_server_waits_for_the_one_that_did_not_answer_and_the_others_for_the_server() {
        let messages = [(3, 0, true), (3, 1, true), (3, 2, true), (0, 3, true), (2, 3, true)];
        assert_eq!(waits(4, &messages), [(0, 3), (2, 3), (3, 1)]);
    }
}
