//! Whom a device can reach, and what it sends them.

use std::any::Any;
use std::rc::Rc;

use serde::Serialize;

use crate::engine::{Beacon, Payload};
use crate::{Context, Device, DeviceId, Time};

/// Neighbours and messages.
impl<D: Device> Context<'_, D> {
    /// The devices linked to this one as the hook starts, in ascending order.
    pub fn neighbours(&self) -> Vec<DeviceId> {
        self.simulator.neighbours()
    }

    /// How many neighbours there are, at less cost than listing them.
    pub fn neighbour_count(&self) -> usize {
        self.simulator.neighbour_count()
    }

    /// One of the neighbours, drawn uniformly; `None` if there is none.
    pub fn random_neighbour(&mut self) -> Option<DeviceId> {
        let degree = self.simulator.degree();
        let mut random = (degree > 0).then(|| self.random())?;
        // Most are on, as a rule, and listing them all would cost as much as there are.
        let mut drawn = (0..16).map(|_| self.simulator.neighbour(random.below(degree)));
        drawn.find(|&peer| self.link_end(peer).is_some()).or_else(|| {
            let neighbours = self.neighbours();
            (!neighbours.is_empty()).then(|| neighbours[random.below(neighbours.len())])
        })
    }

    /// When the encounters now open with `peer` will all have closed, or one of the two leaves:
    /// [`Time::NEVER`] if it stays open, and `None` if there is no link. This is an oracle, like
    /// [`crate::Encounter::end`].
    pub fn link_end(&self, peer: DeviceId) -> Option<Time> {
        self.simulator.link_end(peer)
    }

    /// Sends `message` once the work before this call is done. If the link is gone by then, or
    /// closes before it arrives, it comes back through [`Device::on_message_lost`].
    ///
    /// # Panics
    /// If `to` is this device, or no device.
    #[track_caller]
    pub fn send(&mut self, to: DeviceId, message: D::Message) {
        self.check_and_send(to, message, false);
    }

    /// As [`Context::send`], but like TCP: a lost message is sent again, at its full cost, and one
    /// without a link waits for its two devices to be on and, on a trace, to meet. The reliable
    /// messages from one device to another arrive in order.
    ///
    /// It comes back through [`Device::on_message_lost`] only if the receiver is gone, if it has no
    /// link to wait for, or after a thousand tries.
    #[track_caller]
    pub fn send_reliably(&mut self, to: DeviceId, message: D::Message) {
        self.check_and_send(to, message, true);
    }

    #[track_caller]
    fn check_and_send(&mut self, to: DeviceId, message: D::Message, is_reliable: bool) {
        assert!(to != self.id(), "a device cannot send to itself; set a timer instead");
        let exists = to.index() < self.devices() + self.servers().len();
        assert!(exists, "cannot send to device number {}: there are {}", to.0, self.devices());
        self.simulator.send(to, Box::new(message), is_reliable);
    }

    /// How long `content` would take to cross an idle link of the `network`, compressed if the scenario says so.
    #[track_caller]
    pub fn transfer_time(&self, content: &impl Serialize) -> Time {
        self.simulator.transfer_time(content, None)
    }

    /// The same from one device to another, at the rate and latency of their open encounter if it has its own.
    #[track_caller]
    pub fn transfer_time_between(
        &self,
        from: DeviceId,
        to: DeviceId,
        content: &impl Serialize,
    ) -> Time {
        let exist = from.max(to).index() < self.devices() + self.servers().len();
        assert!(
            exist,
            "there is no device number {}: there are {}",
            from.max(to).0,
            self.devices()
        );
        self.simulator.transfer_time(content, Some([from, to]))
    }

    /// Sets this device's beacon: a small value that neighbours can read without a message, from
    /// the moment the hook's work ends.
    ///
    /// # Panics
    /// If it holds a tensor, a scalar or samples, which must be sent and paid for.
    #[track_caller]
    pub fn advertise(&mut self, beacon: impl Any + Serialize) {
        let free = !Payload::of(&beacon).has_handles;
        assert!(free, "a beacon cannot hold tensors, scalars or samples; send them in a message");
        let json = serde_json::to_string(&beacon).expect("the beacon cannot be written as JSON");
        self.simulator.advertise(Beacon { value: Rc::new(beacon), json });
    }

    /// A neighbour's beacon; `None` if it advertises nothing or is not linked to this device.
    ///
    /// # Panics
    /// If the beacon is not a `T`, although the neighbour runs this algorithm.
    #[track_caller]
    pub fn beacon<T: Any>(&self, peer: DeviceId) -> Option<Rc<T>> {
        self.link_end(peer)?;
        let Ok(beacon) = self.simulator.beacon(peer)?.downcast() else {
            let wanted = std::any::type_name::<T>();
            assert!(self.simulator.is_foreign(peer), "the neighbour's beacon is not a {wanted}");
            return None;
        };
        Some(beacon)
    }
}
