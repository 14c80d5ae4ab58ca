//! Messages for devices that are not neighbours, which those in between pass on.

use device_api::{Context, Device, DeviceId, Presence};
use serde::Serialize;

/// A message and its address, which is framing and costs no bits.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Routed<M> {
    #[serde(skip)]
    to: DeviceId,
    body: M,
}

impl<M> Routed<M> {
    /// For a device that the sender reaches itself.
    pub(super) fn new(to: DeviceId, body: M) -> Self {
        Self { to, body }
    }
    /// The message, if it is for this device; any other goes on its way.
    pub(super) fn open<D: Device<Message = Self>>(self, cx: &mut Context<D>) -> Option<M> {
        if self.to == cx.id() {
            return Some(self.body);
        }
        route(cx, self.to, self.body);
        None
    }

    /// For a message that did not reach `hop`: tries again by way of the server. It gives the
    /// message back if there is no such way, or nobody left to get it.
    pub(super) fn divert<D: Device<Message = Self>>(
        self,
        cx: &mut Context<D>,
        hop: DeviceId,
    ) -> Option<M> {
        let is_wanted = cx.presence(self.to) != Presence::Gone;
        match cx.server().filter(|&server| is_wanted && server != hop && server != cx.id()) {
            Some(server) => cx.send_reliably(server, self),
            None => return Some(self.body),
        }
        None
    }
}

/// Sends along a shortest path of the static topology or, without one, by way of the server.
pub(super) fn route<M, D: Device<Message = Routed<M>>>(cx: &mut Context<D>, to: DeviceId, body: M) {
    let hop = cx.next_hop(to).or(cx.server().filter(|_| !cx.is_server())).unwrap_or(to);
    cx.send_reliably(hop, Routed { to, body });
}
