//! Elastic averaging SGD, asynchronous (Zhang, Choromanska and LeCun, 2015).
//!
//! ```text
//! device: θi ← train(θi, own)
//! device ── θi ──► server: d = α(θi − θ̄); θ̄ ← θ̄ + d
//! device ◄── d ──          θi ← θi − d, and it trains again
//! ```
//!
//! The paper's τ is the length of the scenario's training: `training.steps`. With momentum,
//! this is its EAMSGD. The paper's loop takes the first step after an exchange with
//! a gradient from before it; here the exchange comes between two steps.

use device_api::{Context, Device, DeviceId, Model, Outline, Plan, Server, Tensor};
use diagnostic::Diagnostic;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Each device trains a model of its own, which a spring ties to the server's.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// The number of rounds. A round is as many exchanges as there are devices, whoever makes them.
    #[schemars(range(min = 1))]
    pub rounds: u64,
    /// α, the share of their distance by which an exchange moves both models; by default 0.9 over
    /// the number of devices.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
    pub alpha: Option<f64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { rounds: 100, alpha: None }
    }
}

/// The two halves of an exchange.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// A device's model.
    Model(Model),
    /// The elastic difference d.
    Difference(Tensor),
}

/// A device, or the server with the centre model.
#[derive(Serialize)]
pub struct Easgd {
    model: Model,
    exchanges: u64,
}

impl Easgd {
    fn train_and_send(&mut self, cx: &mut Context<Self>, server: DeviceId) {
        self.model = cx.train(&self.model);
        cx.send_reliably(server, Message::Model(self.model.clone()));
    }

    fn is_finished(&self, cx: &Context<Self>) -> bool {
        self.exchanges / cx.devices() as u64 == cx.settings().rounds
    }

    fn exchange(&mut self, cx: &mut Context<Self>, device: DeviceId, theirs: &Model) {
        let alpha = cx.settings().alpha.unwrap_or(0.9 / cx.devices() as f64) as f32;
        let theirs = theirs.filled_from(&self.model);
        let difference = Tensor::combine([(alpha, &theirs), (-alpha, &self.model)]);
        // A rule or the server's noise decides where the spring pulls the centre to.
        let pull = if cx.means_are_plain() {
            theirs
        } else {
            Model::weighted_mean([(0.0, &self.model), (1.0, &theirs)])
        };
        self.model = Model::combine([(1.0 - alpha, &self.model), (alpha, &pull)]);
        self.exchanges += 1;
        if self.exchanges.is_multiple_of(cx.devices() as u64) {
            cx.end_round();
        }
        if !self.is_finished(cx) {
            cx.send_reliably(device, Message::Difference(difference));
        }
    }
}

impl Device for Easgd {
    type Settings = Settings;
    type Message = Message;

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        crate::refuse_compression_momentum(outline)?;
        let plan = Plan::default().with_server(Server::WithoutData).with_rounds(settings.rounds);
        Ok(plan.with_group_keys(&["training"]))
    }

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model(), exchanges: 0 }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        // Without samples, a device would only hold the centre back.
        if let Some(server) = cx.server().filter(|_| !cx.samples().is_empty()) {
            self.train_and_send(cx, server);
        }
    }

    fn on_message(&mut self, cx: &mut Context<Self>, from: DeviceId, message: Message) {
        match message {
            Message::Model(_) if self.is_finished(cx) => {}
            Message::Model(theirs) => self.exchange(cx, from, &theirs),
            Message::Difference(difference) => {
                self.model = &self.model - &difference;
                self.exchanges += 1;
                self.train_and_send(cx, from);
            }
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}
