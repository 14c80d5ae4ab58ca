//! Collecting one round's replies, at the server or at an edge aggregator.
//!
//! ```text
//! server ── θ, whom to ask ──► aggregator ── θ ──► its drawn devices
//! server ◄── their mean ────── aggregator ◄── θk ──
//! ```
//!
//! Over-selection and the deadline are those of Bonawitz et al. (2019). With aggregators, each
//! applies them to its own devices, and the server waits for all aggregators.

use std::collections::BTreeMap;

use device_api::{Context, DeviceId, Model, Time};
use serde::Serialize;

use super::{FedAvg, Message, Reply, Request, Ticket};
use crate::waiting::Waiting;

#[derive(Default, Serialize)]
pub(super) struct Collector {
    /// The rounds that ended before this one.
    #[serde(skip)]
    pub round: u64,
    pub awaited: Waiting,
    /// How many more replies end it.
    #[serde(skip)]
    missing: usize,
    /// By sender, since float addition is not associative. The messages are recorded anyway.
    #[serde(skip)]
    usable: BTreeMap<DeviceId, Reply>,
}

impl Collector {
    /// Asks those of `devices` that are within reach, to go on once `quota` have replied.
    pub fn ask(
        &mut self,
        cx: &mut Context<FedAvg>,
        request: &Request,
        devices: &[DeviceId],
        quota: usize,
    ) {
        self.ask_with(cx, request.ticket, devices, quota, |ticket| {
            Message::Request(Request { ticket, ..request.clone() })
        });
    }

    /// Likewise, with any message that has the ticket.
    pub fn ask_with(
        &mut self,
        cx: &mut Context<FedAvg>,
        ticket: Ticket,
        devices: &[DeviceId],
        quota: usize,
        message: impl Fn(Ticket) -> Message,
    ) {
        (self.round, self.missing) = (ticket.round, quota);
        let deadline = cx.settings().deadline_seconds.map(Time::from_seconds);
        for &device in devices {
            let Some(link_end) = cx.link_end(device) else { continue };
            let until = deadline.map_or(link_end, |deadline| cx.now() + deadline);
            self.awaited.begin_until(cx, device, until);
            cx.send(device, message(Ticket { until, ..ticket }));
        }
    }

    /// Has the aggregators ask these devices, each for its part of `quota`.
    pub fn delegate(
        &mut self,
        cx: &mut Context<FedAvg>,
        request: &Request,
        devices: &[DeviceId],
        quota: usize,
    ) {
        (self.round, self.missing) = (request.ticket.round, usize::MAX);
        let (edges, all): (Vec<_>, _) = (cx.servers().skip(1).collect(), cx.devices());
        let edge_of = |device: &DeviceId| edges[device.index() * edges.len() / all];
        // Each keeps the order of the draw: whoever is asked first tends to reply first.
        let mut devices = devices.to_vec();
        devices.sort_by_key(edge_of);
        for own in devices.chunk_by(|one, other| edge_of(one) == edge_of(other)) {
            let (edge, part) = (edge_of(&own[0]), (quota * own.len()).div_ceil(devices.len()));
            self.awaited.begin_until(cx, edge, Time::NEVER);
            cx.send(edge, Message::Delegation(request.clone(), own.to_vec(), part as u32));
        }
    }

    /// Takes a reply, or gives up on one. If that ends the round, gives those with samples behind them.
    pub fn settle(
        &mut self,
        cx: &mut Context<FedAvg>,
        from: DeviceId,
        reply: Option<Reply>,
    ) -> Option<BTreeMap<DeviceId, Reply>> {
        let is_late = reply.as_ref().is_some_and(|reply| reply.ticket.round != self.round);
        if is_late || !self.awaited.remove(cx, from) {
            return None;
        }
        if let Some(reply) = reply.filter(|reply| reply.samples > 0) {
            self.usable.insert(from, reply);
            self.missing -= 1;
        }
        if self.missing == 0 {
            self.awaited.clear(cx);
        }
        self.awaited.is_over().then(|| std::mem::take(&mut self.usable))
    }
}

/// The replies' mean, weighted by samples; `None` if there are none.
pub(super) fn mean_of(replies: &BTreeMap<DeviceId, Reply>) -> Option<Model> {
    let terms =
        replies.values().filter_map(|reply| Some((reply.samples as f64, reply.result.as_ref()?)));
    (!replies.is_empty()).then(|| Model::weighted_mean(terms))
}

/// An aggregator between the server and some of the devices.
#[derive(Default, Serialize)]
pub(super) struct Edge {
    #[serde(flatten)]
    pub collector: Collector,
    #[serde(skip)]
    ticket: Option<Ticket>,
}

impl Edge {
    pub fn begin(
        &mut self,
        cx: &mut Context<FedAvg>,
        request: Request,
        devices: &[DeviceId],
        quota: usize,
    ) {
        self.ticket = Some(request.ticket);
        self.collector.ask(cx, &request, devices, quota);
        if self.collector.awaited.is_over() {
            self.forward(cx, &BTreeMap::new());
        }
    }

    pub fn settle(&mut self, cx: &mut Context<FedAvg>, from: DeviceId, reply: Option<Reply>) {
        if let Some(replies) = self.collector.settle(cx, from, reply) {
            self.forward(cx, &replies);
        }
    }

    fn forward(&mut self, cx: &mut Context<FedAvg>, replies: &BTreeMap<DeviceId, Reply>) {
        let Some((server, ticket)) = cx.server().zip(self.ticket.take()) else { return };
        let samples = replies.values().map(|reply| reply.samples).sum();
        let merged = Reply { result: mean_of(replies), control: None, samples, ticket };
        cx.send(server, Message::Reply(merged));
    }
}
