//! Gossip learning (Ormándi, Hegedűs and Jelasity, 2013).
//!
//! ```text
//! a ── θa ──► b: θb ← train(merge(θb, θa), own)
//! a ◄── θb ── b   at an encounter, or in the modes pull and push_pull
//! ```
//!
//! The paper merges a received model with the one received before it. Here, as in later work on
//! gossip learning, it is merged with the device's current model.

use device_api::{Context, Device, DeviceId, Encounter, Model, Outline, Plan};
use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Pace;

/// Devices send each other their models; the receiver merges and trains.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// How a received model joins the device's own.
    pub merge: Merge,
    /// What a device does with one random neighbour each period; `push` by default. At an
    /// encounter both sides always send.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    /// When it acts.
    #[serde(flatten)]
    pub pace: Pace,
}

/// How two models become one.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Merge {
    /// Their mean.
    #[default]
    Mean,
    /// Their mean, weighted by the training steps behind each.
    Age,
    /// The received one.
    Replace,
}

/// Which way models go in a period.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// It sends its model.
    Push,
    /// It asks for the neighbour's.
    Pull,
    /// Both.
    PushPull,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// The sender's model.
    Model(Model),
    /// A request for the receiver's.
    Pull,
    /// Both.
    PushPull(Model),
}

#[derive(Serialize)]
pub struct Gossip {
    model: Model,
}

impl Gossip {
    fn learn_from(&mut self, cx: &mut Context<Self>, theirs: Model) {
        let ages = [self.model.age_steps() as f64, theirs.age_steps() as f64];
        let merged = match cx.settings().merge {
            Merge::Replace => theirs.filled_from(&self.model),
            Merge::Age if ages != [0.0, 0.0] => {
                Model::weighted_mean(ages.into_iter().zip([&self.model, &theirs]))
            }
            Merge::Mean | Merge::Age => Model::mean([&self.model, &theirs]),
        };
        self.model = cx.train(&merged);
    }
}

impl Device for Gossip {
    type Settings = Settings;
    type Message = Message;

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        crate::refuse_compression_momentum(outline)?;
        if matches!(settings.merge, Merge::Replace) {
            crate::unsuited::refuse_rules(outline, "the merge \"replace\" takes none")?;
        }
        let plan = settings.pace.plan(outline)?;
        if settings.mode.is_some() && !settings.pace.is_periodic() {
            return Err(diagnostic!(
                "algorithm.mode" => "at an encounter both sides send";
                "remove it, or set algorithm.period_seconds"
            ));
        }
        Ok(plan)
    }

    fn message_of_model(settings: &Settings) -> Option<fn(Model) -> Message> {
        matches!(settings.mode, None | Some(Mode::Push)).then_some(Message::Model)
    }

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model() }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        cx.settings().pace.start(cx);
    }

    fn on_encounter(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        if !cx.settings().pace.is_periodic() {
            cx.send(encounter.peer, Message::Model(self.model.clone()));
        }
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, tag: u64) {
        if cx.settings().pace.tick(cx, tag)
            && let Some(peer) = cx.random_neighbour()
        {
            let message = match cx.settings().mode.unwrap_or(Mode::Push) {
                Mode::Push => Message::Model(self.model.clone()),
                Mode::Pull => Message::Pull,
                Mode::PushPull => Message::PushPull(self.model.clone()),
            };
            cx.send(peer, message);
        }
    }

    fn on_message(&mut self, cx: &mut Context<Self>, from: DeviceId, message: Message) {
        if let Message::Pull | Message::PushPull(_) = message {
            cx.send(from, Message::Model(self.model.clone()));
        }
        if let Message::Model(theirs) | Message::PushPull(theirs) = message {
            self.learn_from(cx, theirs);
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}
