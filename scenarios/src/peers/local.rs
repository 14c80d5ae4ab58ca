//! The lower control: every device trains alone, at the moments when another algorithm would talk.
//!
//! ```text
//! a: θ ← train(θ, own)        b: θ ← train(θ, own)        (no messages)
//! ```

use device_api::{Context, Device, Encounter, Model, Outline, Plan};
use diagnostic::Diagnostic;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Pace;

/// Each device trains on its own data at every encounter or period, and sends nothing.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// How many times it trains at each of them.
    #[schemars(range(min = 1, max = 100_000))]
    pub max_rounds: u32,
    /// When it acts.
    #[serde(flatten)]
    pub pace: Pace,
}

impl Default for Settings {
    fn default() -> Self {
        Self { max_rounds: 1, pace: Pace::default() }
    }
}

/// A device that learns alone.
#[derive(Serialize)]
pub struct Local {
    model: Model,
}

impl Local {
    fn train(&mut self, cx: &mut Context<Self>) {
        for _ in 0..cx.settings().max_rounds {
            self.model = cx.train(&self.model);
        }
    }
}

impl Device for Local {
    type Settings = Settings;
    type Message = ();

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        settings.pace.plan(outline)
    }

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model() }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        cx.settings().pace.start(cx);
    }

    fn on_encounter(&mut self, cx: &mut Context<Self>, _: &Encounter) {
        if !cx.settings().pace.is_periodic() {
            self.train(cx);
        }
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, tag: u64) {
        if cx.settings().pace.tick(cx, tag) {
            self.train(cx);
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}
