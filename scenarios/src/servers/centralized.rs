//! The upper control: one device, the server, holds everybody's data and trains on it.
//!
//! ```text
//! server: θ ← train(θ, all data), once a round        (no messages)
//! ```

use device_api::{Context, Device, Model, Outline, Plan, Server, Time};
use diagnostic::Diagnostic;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A server holds all devices' data and trains on it alone.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// How many times it trains.
    #[schemars(range(min = 1))]
    pub rounds: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { rounds: 10 }
    }
}

/// The server, or a device that has given it its data and does nothing.
#[derive(Serialize)]
pub struct Centralized {
    model: Model,
}

impl Device for Centralized {
    type Settings = Settings;
    type Message = ();

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        super::refuse_own_starts(outline)?;
        let plan = Plan::default().with_server(Server::WithAllData).with_rounds(settings.rounds);
        Ok(plan.with_group_keys(&[]))
    }

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model() }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        if cx.is_server() {
            cx.set_timer(Time::ZERO, 1);
        }
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, round: u64) {
        self.model = cx.train(&self.model);
        cx.end_round();
        if round < cx.settings().rounds {
            cx.set_timer(Time::ZERO, round + 1);
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}
