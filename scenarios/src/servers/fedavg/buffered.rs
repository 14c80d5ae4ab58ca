//! Buffered asynchrony: FedBuff (Nguyen et al., 2022).
//!
//! ```text
//! server ── θ ──► a device drawn whenever another is done: Δk = train(θ, own) − θ
//! server ◄── Δk ──
//! with each full buffer: θ ← θ + Σ nk Δk / √(1 + sk) / Σ nk, where θ has had sk rounds since
//! ```
//!
//! The paper's mean is a plain one. This one is weighted by samples, so that a buffer without
//! staleness is a round of FedAvg. A device whose link closes makes room for another, and its
//! update counts when it comes.

use std::collections::{BTreeMap, BTreeSet};

use device_api::{Context, DeviceId, Model, Tensor};
use serde::Serialize;

use super::optimizer::Moments;
use super::{FedAvg, Message, Reply, Request, ServerOptimizer};
use crate::reach::{all_devices, await_a_return};
use crate::waiting::Waiting;

/// After this many requests or waits for each place with no reply, the server stops, so that the run ends.
const UNANSWERED_MAX: usize = 1000;

#[derive(Default, Serialize)]
pub(super) struct Buffered {
    rounds_ended: u64,
    /// The devices that fill the places.
    pub awaited: Waiting,
    #[serde(flatten)]
    moments: Moments,
    /// All that owe an update, within reach or not.
    #[serde(skip)]
    engaged: BTreeSet<DeviceId>,
    /// With `once_per_encounter`, those that were asked since their last encounter opened.
    #[serde(skip)]
    asked: BTreeSet<DeviceId>,
    /// Those that can be asked, as far as the server has heard. A place falls vacant at each reply,
    /// and listing all devices for it would cost too much.
    #[serde(skip)]
    free: indexset::BTreeSet<DeviceId>,
    #[serde(skip)]
    buffer: Vec<Reply>,
    #[serde(skip)]
    unanswered: usize,
    #[serde(skip)]
    is_watching: bool,
}

impl Buffered {
    /// Fills the vacant places.
    pub fn invite(&mut self, cx: &mut Context<FedAvg>, model: &Model) {
        if !std::mem::replace(&mut self.is_watching, true) {
            for device in all_devices(cx) {
                cx.watch(device);
                self.review(cx, device);
            }
        }
        let places = cx.settings().wanted_of(cx.devices());
        if self.rounds_ended == cx.settings().rounds || self.unanswered > UNANSWERED_MAX * places {
            return;
        }
        for device in self.draw(cx, places - self.awaited.len()) {
            let mut request = Request::new(model, None, self.rounds_ended);
            // After a loss, the next draw fills the place.
            request.ticket.resends_left = 0;
            cx.send(device, Message::Request(request));
            self.engaged.insert(device);
            self.free.remove(&device);
            self.asked.extend(cx.settings().once_per_encounter.then_some(device));
            self.awaited.begin(cx, device);
            self.unanswered += 1;
        }
        if self.awaited.is_over() && await_a_return(cx, 0) {
            self.unanswered += 1;
        }
    }

    fn is_free(&self, cx: &Context<FedAvg>, device: DeviceId) -> bool {
        !self.engaged.contains(&device)
            && !self.asked.contains(&device)
            && cx.beacon::<usize>(device).is_some_and(|samples| *samples > 0)
    }

    /// For a device that may have become free, or ceased to be.
    pub fn review(&mut self, cx: &Context<FedAvg>, device: DeviceId) {
        if self.is_free(cx, device) {
            self.free.insert(device);
        } else {
            self.free.remove(&device);
        }
    }

    pub fn meet(&mut self, cx: &Context<FedAvg>, device: DeviceId) {
        self.asked.remove(&device);
        self.review(cx, device);
    }

    /// For a request that will never arrive. Says whether an update was still owed.
    pub fn withdraw(&mut self, cx: &Context<FedAvg>, device: DeviceId) -> bool {
        let was_engaged = self.engaged.remove(&device);
        self.meet(cx, device);
        was_engaged
    }

    /// Up to `count` free devices.
    fn draw(&mut self, cx: &mut Context<FedAvg>, count: usize) -> Vec<DeviceId> {
        if count == 0 {
            return Vec::new();
        }
        // These can also find a device that a busy server has yet to hear of.
        for _ in 0..if count == 1 { 8 } else { 0 } {
            if let Some(device) = cx.random_neighbour().filter(|&it| self.is_free(cx, it)) {
                return vec![device];
            }
        }
        // The start of a Fisher-Yates shuffle, which notes only the places that it has changed.
        let (mut random, mut moved) = (cx.random(), BTreeMap::new());
        let (mut drawn, mut stale) = (Vec::new(), Vec::new());
        for place in 0..self.free.len() {
            let other = place + random.below(self.free.len() - place);
            let displaced = moved.remove(&place).unwrap_or(place);
            let chosen = if other == place {
                displaced
            } else {
                moved.insert(other, displaced).unwrap_or(other)
            };
            // The server may not have heard yet that this one has left.
            let device = self.free[chosen];
            if self.is_free(cx, device) { &mut drawn } else { &mut stale }.push(device);
            if drawn.len() == count {
                break;
            }
        }
        for device in stale {
            self.free.remove(&device);
        }
        drawn
    }

    pub fn settle(
        &mut self,
        cx: &mut Context<FedAvg>,
        model: &mut Model,
        from: DeviceId,
        reply: Option<Reply>,
    ) {
        self.awaited.remove(cx, from);
        if let Some(reply) = reply.filter(|_| self.rounds_ended < cx.settings().rounds) {
            self.engaged.remove(&from);
            self.unanswered = 0;
            self.buffer.push(reply);
        }
        self.review(cx, from);
        if Some(self.buffer.len() as u32) == cx.settings().buffer_updates {
            self.end_round(cx, model);
        }
        self.invite(cx, model);
    }

    fn end_round(&mut self, cx: &mut Context<FedAvg>, model: &mut Model) {
        let replies = std::mem::take(&mut self.buffer);
        let samples: f64 = replies.iter().map(|reply| reply.samples as f64).sum();
        let terms = Vec::from_iter(replies.iter().filter_map(|reply| {
            let staleness = self.rounds_ended - reply.ticket.round;
            cx.note_staleness(staleness);
            let weight = reply.samples as f64 / samples / (1.0 + staleness as f64).sqrt();
            Some((weight as f32, reply.result.as_ref()?))
        }));
        let change = if cx.means_are_plain() {
            Tensor::combine(terms)
        } else {
            let mean = Tensor::weighted_mean(
                terms.iter().map(|&(weight, change)| (f64::from(weight), change)),
            );
            &mean * terms.iter().map(|it| it.0).sum::<f32>()
        };
        let as_it_is = ServerOptimizer::Sgd { learning_rate: 1.0 };
        let optimizer = cx.settings().server_optimizer.unwrap_or(as_it_is);
        *model = self.moments.step(optimizer, model, &change);
        self.rounds_ended += 1;
        cx.end_round();
        if self.rounds_ended == cx.settings().rounds {
            self.awaited.clear(cx);
        }
    }
}
