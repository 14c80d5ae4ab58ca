//! One model that passes from device to device, known in medicine as institutional incremental
//! learning (`by: data`) and its cyclic form (`by: epoch`).
//!
//! ```text
//! 0 ── θ ──► 1 ── θ ──► 2 ── …        each: θ ← train(θ, own)
//! ```
//!
//! A round is as much work as one training on all the data, and schedules count such passes, so
//! that both relays compare with `centralized`. The server is there to be scored: it is shown the
//! model after each round, at no cost in bits. A device that is off is waited for. One that is gone
//! is passed over, unless it has the model: then the relay ends.

use device_api::{Context, Device, DeviceId, Model, Outline, Plan, Presence, Server};
use device_api::{Time, TrainOptions};
use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::routing::{Routed, route};

/// One model goes from device to device, and each trains it on its own data.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// How many times each device does the scenario's training.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub rounds: u64,
    /// When the model moves on.
    pub by: By,
}

impl Default for Settings {
    fn default() -> Self {
        Self { rounds: 10, by: By::Epoch }
    }
}

/// When the model moves on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum By {
    /// After all of a device's epochs, so that it visits each once.
    Data,
    /// After every epoch.
    Epoch,
}

/// What a relay sends.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// The model, for the device whose turn it is.
    Baton {
        model: Model,
        /// How many turns of one epoch have been. It is framing, and costs no bits.
        #[serde(skip)]
        turn: u64,
    },
    /// What the server is shown.
    Report {
        #[serde(skip)]
        model: Model,
        /// How many rounds are over.
        #[serde(skip)]
        rounds: u64,
    },
}

/// A device of the relay, or the server.
#[derive(Serialize)]
pub struct Relay {
    model: Model,
    /// On the server: the rounds that it has ended.
    #[serde(skip)]
    rounds: u64,
    /// Settled at time zero, since a device that is off then starts late.
    #[serde(skip)]
    is_first: bool,
}

impl Relay {
    /// Gives the model to the first device after turn `last` that is not gone, or to the very first.
    fn pass(&mut self, cx: &mut Context<Self>, model: Model, last: Option<u64>) {
        let (devices, epochs) = (cx.devices() as u64, cx.training().epochs.unwrap_or(1));
        let each = cx.settings().rounds * u64::from(epochs);
        let owner = |turn: u64| match cx.settings().by {
            By::Data => DeviceId((turn / each) as u32),
            By::Epoch => DeviceId((turn % devices) as u32),
        };
        let turns = last.map_or(0, |last| last + 1)..devices.saturating_mul(each);
        let next = turns.clone().find(|&turn| cx.presence(owner(turn)) != Presence::Gone);
        let next = next.map(|turn| (turn, owner(turn)));

        let rounds_before = |turn: u64| turn / (devices * u64::from(epochs));
        let rounds = rounds_before(next.map_or(turns.end, |(turn, _)| turn));
        if rounds > rounds_before(last.unwrap_or(0)) {
            let report = Message::Report { model: model.clone(), rounds };
            self.hand(cx, cx.server().expect("the plan has a server"), report);
        }
        if let Some((turn, device)) = next {
            self.hand(cx, device, Message::Baton { model, turn });
        }
    }

    fn hand(&mut self, cx: &mut Context<Self>, to: DeviceId, message: Message) {
        if to == cx.id() { self.take(cx, message) } else { route(cx, to, message) }
    }

    fn take(&mut self, cx: &mut Context<Self>, message: Message) {
        match message {
            Message::Baton { model, turn } => {
                self.model = model;
                cx.set_timer(Time::ZERO, turn);
            }
            Message::Report { model, rounds } if rounds > self.rounds => {
                (self.rounds..rounds).for_each(|_| cx.end_round());
                (self.model, self.rounds) = (model, rounds);
            }
            Message::Report { .. } => {}
        }
    }
}

impl Device for Relay {
    type Settings = Settings;
    type Message = Routed<Message>;

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        super::refuse_direction(outline)?;
        crate::unsuited::refuse_rules(outline, "a relay hands on one model")?;
        crate::refuse_compression_momentum(outline)?;
        if outline.training.steps.is_some() {
            return Err(diagnostic!(
                "training.steps" => "a relay counts in epochs"; "set training.epochs"
            ));
        }
        Ok(Plan::default()
            .with_server(Server::WithoutData)
            .with_rounds(settings.rounds)
            .with_one_course())
    }

    fn new(cx: &mut Context<Self>) -> Self {
        let mut earlier = (0..cx.id().0).map(DeviceId);
        let is_first = earlier.all(|device| cx.presence(device) == Presence::Gone);
        Self { model: cx.initial_model(), rounds: 0, is_first }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        if self.is_first {
            self.pass(cx, self.model.clone(), None);
        }
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, turn: u64) {
        let (training, passes) = (cx.training(), (turn / cx.devices() as u64) as f64);
        let batch_size = training.batch_at(cx.samples().len(), passes).max(1) as u32;
        let options = TrainOptions::default().epochs(1).batch_size(batch_size);
        self.model = cx.train_with(&self.model, &options.learning_rate(training.rate_at(passes)));
        self.pass(cx, self.model.clone(), Some(turn));
    }

    fn on_message(&mut self, cx: &mut Context<Self>, _: DeviceId, message: Self::Message) {
        if let Some(message) = message.open(cx) {
            self.take(cx, message);
        }
    }

    fn on_message_lost(&mut self, cx: &mut Context<Self>, hop: DeviceId, message: Self::Message) {
        if let Some(Message::Baton { model, turn }) = message.divert(cx, hop) {
            self.pass(cx, model, Some(turn));
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}
