//! Rounds in which every device exchanges something with all its neighbours, and waits for them.
//!
//! A neighbour j weighs wij = 1 / (1 + max(di, dj)), where d is the number of neighbours, and the device
//! itself the rest. One whose link closes is left out of the round, and its weight stays with the device.
//! One that is met again catches up, on what it is sent, while the others wait.

use std::collections::BTreeMap;

use device_api::{Context, Device, DeviceId, Model, Outline, Plan, Presence};
use diagnostic::{Diagnostic, diagnostic};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Rounds;
use crate::abridged::abridged;
use crate::pace::await_next_round;
use crate::waiting::{Waiting, WaitingRound};

/// What an algorithm does in each round.
#[allow(unused_variables)]
pub trait Mixing: Serialize + Sized + 'static {
    type Settings: Serialize + DeserializeOwned + 'static;
    type Content: Serialize + 'static;

    fn pace(settings: &Self::Settings) -> Rounds;

    fn check(outline: &Outline) -> Result<(), Diagnostic> {
        Ok(())
    }

    fn new(cx: &mut Context<LockStep<Self>>) -> Self;

    fn model(&self) -> &Model;

    /// Before anything of a round is sent.
    fn begin(&mut self, cx: &mut Context<LockStep<Self>>) {}

    fn content_for(&mut self, peer: DeviceId) -> Self::Content;

    /// For all that arrives, also what is late or early.
    fn note(&mut self, from: DeviceId, round: u64, content: &Self::Content) {}

    fn end(&mut self, cx: &mut Context<LockStep<Self>>, round: u64, heard: &[Heard<Self::Content>]);
}

/// A neighbour that takes part in a round.
pub struct Heard<'a, C> {
    pub peer: DeviceId,
    pub weight: f64,
    /// A later one, if this device is catching up.
    pub round: u64,
    pub content: &'a C,
}

/// Σ wij of the neighbours' tensors, and the rest of `own`.
pub(super) fn mix<'a>(others: impl Iterator<Item = (f64, &'a Model)>, own: &'a Model) -> Model {
    let mut terms = Vec::from_iter(others);
    terms.push((1.0 - terms.iter().map(|(weight, _)| weight).sum::<f64>(), own));
    Model::weighted_mean(terms)
}

/// What a device sends as one of its rounds begins.
#[derive(Serialize)]
pub struct Share<C> {
    content: C,
    degree: u32,
    /// It is framing, and costs no bits.
    #[serde(skip)]
    round: u64,
}

/// A device in lock step with its neighbours.
#[derive(Serialize)]
pub struct LockStep<M: Mixing> {
    #[serde(flatten)]
    mixing: M,
    /// The latest round that it has begun.
    round: u64,
    /// Its neighbours when that round began.
    #[serde(serialize_with = "abridged")]
    partners: Vec<DeviceId>,
    awaited: Waiting,
    /// By sender and round, since a neighbour can be ahead. The messages are recorded anyway.
    #[serde(skip)]
    received: BTreeMap<(DeviceId, u64), Share<M::Content>>,
    /// The latest round of which each device was sent a share.
    #[serde(skip)]
    sent: BTreeMap<DeviceId, u64>,
}

impl<M: Mixing> LockStep<M> {
    fn send_share(&mut self, cx: &mut Context<Self>, to: DeviceId, degree: usize) {
        self.sent.insert(to, self.round);
        let share = Share {
            content: self.mixing.content_for(to),
            degree: degree as u32,
            round: self.round,
        };
        cx.send_reliably(to, share);
    }
}

/// The first share of `peer`'s that is not older than `round`.
fn share_of<S>(received: &BTreeMap<(DeviceId, u64), S>, peer: DeviceId, round: u64) -> Option<&S> {
    received.range((peer, round)..=(peer, u64::MAX)).map(|(_, share)| share).next()
}

impl<M: Mixing> WaitingRound<Self> for LockStep<M> {
    fn awaited(&mut self) -> &mut Waiting {
        &mut self.awaited
    }

    fn begin_round(&mut self, cx: &mut Context<Self>) {
        self.round += 1;
        self.mixing.begin(cx);
        self.partners = cx.neighbours();
        let mut awaited = self.partners.clone();
        // Through a shared uplink, the last share is the likeliest to miss its link.
        cx.random().shuffle(&mut awaited);
        for &peer in &awaited {
            self.send_share(cx, peer, awaited.len());
        }
        awaited.retain(|&peer| share_of(&self.received, peer, self.round).is_none());
        self.wait_for(cx, &awaited);
    }

    fn end_round(&mut self, cx: &mut Context<Self>) {
        // First, so that the batches do not depend on whose share came last.
        cx.end_round();
        let heard = self.partners.iter().filter_map(|&peer| {
            let Share { content, degree, round } = share_of(&self.received, peer, self.round)?;
            let weight = 1.0 / f64::from(1 + (self.partners.len() as u32).max(*degree));
            Some(Heard { peer, weight, round: *round, content })
        });
        self.mixing.end(cx, self.round, &Vec::from_iter(heard));
        self.received.retain(|&(_, round), _| round > self.round);
        await_next_round(cx, M::pace(cx.settings()).period_seconds, self.round);
    }
}

impl<M: Mixing> Device for LockStep<M> {
    type Settings = M::Settings;
    type Message = Share<M::Content>;

    fn try_plan(settings: &M::Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        crate::refuse_compression_momentum(outline)?;
        M::check(outline)?;
        if outline.trace_end.is_some() && M::pace(settings).period_seconds.is_none() {
            return Err(diagnostic!(
                "algorithm.period_seconds" => "on a trace, lock step needs a clock";
                "say how often devices average with whoever is near, as in \"period_seconds\": 60"
            ));
        }
        M::pace(settings).plan(outline)
    }

    fn new(cx: &mut Context<Self>) -> Self {
        Self {
            mixing: M::new(cx),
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

    fn on_message(&mut self, cx: &mut Context<Self>, from: DeviceId, share: Self::Message) {
        let round = share.round;
        self.mixing.note(from, round, &share.content);
        // The two were not linked when this device began that round, and the sender is waiting.
        if round <= self.round && self.sent.get(&from).is_none_or(|&sent| sent < round) {
            self.send_share(cx, from, cx.neighbour_count());
        }
        if round >= self.round {
            self.received.insert((from, round), share);
            self.stop_waiting_for(cx, from);
        }
    }

    fn on_message_lost(&mut self, cx: &mut Context<Self>, to: DeviceId, _: Self::Message) {
        self.sent.remove(&to);
        self.stop_waiting_for(cx, to);
    }

    fn on_presence(&mut self, cx: &mut Context<Self>, device: DeviceId, presence: Presence) {
        if presence == Presence::Gone {
            self.stop_waiting_for(cx, device);
        }
    }

    fn model(&self) -> &Model {
        self.mixing.model()
    }
}
