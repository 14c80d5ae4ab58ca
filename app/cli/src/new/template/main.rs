//! Gossip with a setting: two devices that meet swap models, and each mixes the two and trains.
//!
//! ```text
//! cargo run -- run scenario.json
//! ```

use serde::{Deserialize, Serialize};
use swarm_sim::{App, Context, Device, DeviceId, Encounter, Model};

#[cfg(test)]
mod tests;

/// The scenario's `algorithm` section. A key that is not here is an error.
#[derive(Serialize, Deserialize)]
struct Settings {
    /// The share of a received model in the mix.
    trust: f32,
}

/// One device. Its fields are recorded whenever they change.
#[derive(Serialize)]
struct Mine {
    model: Model,
    models_received: u32,
}

impl Device for Mine {
    type Settings = Settings;
    /// Any `Serialize` type will do. Its content decides how long it takes to send.
    type Message = Model;

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model(), models_received: 0 }
    }

    /// Runs on both devices. A message that the encounter is too short for is lost.
    fn on_encounter(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        cx.send(encounter.peer, self.model.clone());
    }

    /// A `Model` is a handle: these calls return at once, and other threads do the arithmetic.
    fn on_message(&mut self, cx: &mut Context<Self>, _from: DeviceId, theirs: Model) {
        let trust = cx.settings().trust;
        let mixed = Model::combine([(1.0 - trust, &self.model), (trust, &theirs)]);
        self.model = cx.train(&mixed);
        self.models_received += 1;
    }

    /// What is scored and exported as this device's.
    fn model(&self) -> &Model {
        &self.model
    }
}

/// This program is the whole `swarm-sim` command, with one more algorithm.
fn main() -> std::process::ExitCode {
    App::new().device::<Mine>("mine").main()
}
