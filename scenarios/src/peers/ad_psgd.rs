//! Asynchronous decentralized parallel SGD (Lian, Zhang, Zhang and Liu, 2018).
//!
//! ```text
//! a: θa ← train(θa, own)
//! a ── θa ──► one random neighbour b: θb ← (θa + θb) / 2
//! a ◄── θb ──                         θa ← (θa + θb) / 2, and a goes on to its next step
//! ```
//!
//! There is no barrier. The paper averages atomically, beside the computation, and avoids deadlock
//! with a bipartite graph. Here a device does one thing at a time and locks nothing: each side
//! averages with the model that it has when the other's arrives, and two offers that cross are one
//! exchange. At an encounter both sides train and offer.

use device_api::{Context, Device, DeviceId, Encounter, Model, Outline, Plan, Presence};
use diagnostic::Diagnostic;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Rounds;
use crate::pace::await_next_round;
use crate::waiting::{Waiting, WaitingRound};

/// Each device trains, then averages with one neighbour, and waits for nobody else. On a trace it
/// does so at each encounter, unless it has a period.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// When it acts.
    #[serde(flatten)]
    pub pace: Rounds,
}

/// What the two sides of an average send.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// The sender's model, and a request for the receiver's.
    Offer(Model),
    /// The sender's model alone.
    Model(Model),
}

/// A device that averages with one neighbour at a time.
#[derive(Serialize)]
pub struct AdPsgd {
    model: Model,
    rounds_ended: u64,
    awaited: Waiting,
}

impl WaitingRound<Self> for AdPsgd {
    fn awaited(&mut self) -> &mut Waiting {
        &mut self.awaited
    }

    fn begin_round(&mut self, cx: &mut Context<Self>) {
        self.model = cx.train(&self.model);
        let Some(peer) = cx.random_neighbour() else { return self.end_round(cx) };
        cx.send_reliably(peer, Message::Offer(self.model.clone()));
        self.wait_for(cx, &[peer]);
    }

    fn end_round(&mut self, cx: &mut Context<Self>) {
        self.rounds_ended += 1;
        cx.end_round();
        await_next_round(cx, cx.settings().pace.period_seconds, self.rounds_ended);
    }
}

impl Device for AdPsgd {
    type Settings = Settings;
    type Message = Message;

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        crate::refuse_compression_momentum(outline)?;
        settings.pace.plan(outline)
    }

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model(), rounds_ended: 0, awaited: Waiting::default() }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        await_next_round(cx, None, 0);
    }

    fn on_encounter(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        if cx.planned_rounds().is_none() {
            self.model = cx.train(&self.model);
            cx.send(encounter.peer, Message::Model(self.model.clone()));
        }
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, tag: u64) {
        self.take_timer(cx, tag);
    }

    fn on_message(&mut self, cx: &mut Context<Self>, from: DeviceId, message: Message) {
        let was_awaited = self.awaited.ends_with(cx, from);
        if matches!(message, Message::Offer(_)) && !was_awaited {
            cx.send_reliably(from, Message::Model(self.model.clone()));
        }
        let (Message::Offer(theirs) | Message::Model(theirs)) = message;
        self.model = Model::mean([&self.model, &theirs]);
        if was_awaited {
            self.end_round(cx);
        }
    }

    fn on_message_lost(&mut self, cx: &mut Context<Self>, to: DeviceId, _: Message) {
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
