//! Decentralized parallel SGD (Lian, Zhang, Zhang, Hsieh, Zhang and Liu, 2017).
//!
//! ```text
//! each round:  i ◄── θ and the number of neighbours d ──► every neighbour j
//! θi ← train(Σ wij θj, own), with wij = 1 / (1 + max(di, dj)) and wii the rest
//! ```
//!
//! A device waits for all its neighbours, so the network moves in lock step. The paper takes the
//! gradient before averaging, and notes that the order can be swapped, as it is here. A neighbour
//! whose link closes is left out of the round, and its weight stays with the device. One that is
//! met again catches up, on the models that it is sent, while the others wait.

use std::collections::BTreeMap;

use device_api::{Context, Device, DeviceId, Model, Outline, Plan, Presence};
use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Rounds;
use crate::abridged::abridged;
use crate::pace::await_next_round;
use crate::waiting::{Waiting, WaitingRound};

/// In lock step, each device averages its model with all its neighbours', and then trains.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// When it acts.
    #[serde(flatten)]
    pub pace: Rounds,
}

/// A device's model as one of its rounds begins.
#[derive(Serialize)]
pub struct Share {
    model: Model,
    degree: u32,
    /// It is framing, and costs no bits.
    #[serde(skip)]
    round: u64,
}

/// A device that averages with all its neighbours.
#[derive(Serialize)]
pub struct DPsgd {
    model: Model,
    /// The latest round that it has begun.
    round: u64,
    /// Its neighbours when that round began.
    #[serde(serialize_with = "abridged")]
    partners: Vec<DeviceId>,
    awaited: Waiting,
    /// By sender and round, since a neighbour can be ahead. The messages are recorded anyway.
    #[serde(skip)]
    received: BTreeMap<(DeviceId, u64), Share>,
    /// The latest round of which each device was sent a share.
    #[serde(skip)]
    sent: BTreeMap<DeviceId, u64>,
}

impl DPsgd {
    fn send_share(&mut self, cx: &mut Context<Self>, to: DeviceId, degree: usize) {
        self.sent.insert(to, self.round);
        let share = Share { model: self.model.clone(), degree: degree as u32, round: self.round };
        cx.send_reliably(to, share);
    }

    /// The first share of `peer`'s that is not older than this device's round.
    fn share_of(&self, peer: DeviceId) -> Option<&Share> {
        self.received.range((peer, self.round)..=(peer, u64::MAX)).map(|(_, share)| share).next()
    }
}

impl WaitingRound<Self> for DPsgd {
    fn awaited(&mut self) -> &mut Waiting {
        &mut self.awaited
    }

    fn begin_round(&mut self, cx: &mut Context<Self>) {
        self.round += 1;
        self.partners = cx.neighbours();
        let mut awaited = self.partners.clone();
        // Through a shared uplink, the last share is the likeliest to miss its link.
        cx.random().shuffle(&mut awaited);
        for &peer in &awaited {
            self.send_share(cx, peer, awaited.len());
        }
        awaited.retain(|&peer| self.share_of(peer).is_none());
        self.wait_for(cx, &awaited);
    }

    fn end_round(&mut self, cx: &mut Context<Self>) {
        // First, so that the batches do not depend on whose share came last.
        cx.end_round();
        let shares = self.partners.iter().filter_map(|&peer| self.share_of(peer));
        let degree = self.partners.len() as u32;
        let weight = |share: &Share| 1.0 / f64::from(1 + degree.max(share.degree));
        let mut terms: Vec<_> = shares.map(|share| (weight(share), &share.model)).collect();
        terms.push((1.0 - terms.iter().map(|(weight, _)| weight).sum::<f64>(), &self.model));
        self.model = cx.train(&Model::weighted_mean(terms));
        self.received.retain(|&(_, round), _| round > self.round);
        await_next_round(cx, cx.settings().pace.period_seconds, self.round);
    }
}

impl Device for DPsgd {
    type Settings = Settings;
    type Message = Share;

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        crate::refuse_compression_momentum(outline)?;
        if outline.trace_end.is_some() && settings.pace.period_seconds.is_none() {
            return Err(diagnostic!(
                "algorithm.period_seconds" => "on a trace, lock step needs a clock";
                "say how often devices average with whoever is near, as in \"period_seconds\": 60"
            ));
        }
        settings.pace.plan(outline)
    }

    fn new(cx: &mut Context<Self>) -> Self {
        Self {
            model: cx.initial_model(),
            round: 0,
            partners: Vec::new(),
            awaited: Waiting::default(),
            received: BTreeMap::new(),
            sent: BTreeMap::new(),
        }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        await_next_round(cx, None, 0);
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, tag: u64) {
        self.take_timer(cx, tag);
    }

    fn on_message(&mut self, cx: &mut Context<Self>, from: DeviceId, share: Share) {
        let round = share.round;
        // The two were not linked when this device began that round, and the sender is waiting.
        if round <= self.round && self.sent.get(&from).is_none_or(|&sent| sent < round) {
            self.send_share(cx, from, cx.neighbour_count());
        }
        if round >= self.round {
            self.received.insert((from, round), share);
            self.stop_waiting_for(cx, from);
        }
    }

    fn on_message_lost(&mut self, cx: &mut Context<Self>, to: DeviceId, _: Share) {
        self.sent.remove(&to);
        self.stop_waiting_for(cx, to);
    }

    fn on_presence(&mut self, cx: &mut Context<Self>, device: DeviceId, presence: Presence) {
        if presence == Presence::Gone {
            self.stop_waiting_for(cx, device);
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}
