//! The scenario's `evaluation` section.

use device_api::Time;
use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sim_core::Cadence;

/// When and on what the models are scored.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EvaluationSettings {
    /// At time zero, and every so many simulated seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1e-9, max = 9e9))]
    pub every_seconds: Option<f64>,
    /// At the start, and every so many rounds.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub every_rounds: Option<u64>,
    /// Just before each encounter whose index is a multiple of this.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub every_encounters: Option<u32>,
    /// At the end alone, which is also what happens without any of the three keys above.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only_at_end: Option<bool>,
    /// Scores only this many devices, drawn once. A server's model is scored on the goals or the
    /// held-out samples of so many.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub devices: Option<u32>,
    /// Scores on only this many samples, drawn once.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub samples: Option<u32>,
    /// Scores on at most this many samples of each label, drawn once.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub samples_per_label: Option<u32>,
    /// The samples to score on. A device with goal labels gets those of its goal labels.
    pub on: Scored,
}

/// The samples that models are scored on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scored {
    /// The test split.
    #[default]
    Test,
    /// The validation split, for tuning.
    Validation,
    /// The samples that each device holds out. A server's model is scored on each device's.
    HeldOut,
}

impl EvaluationSettings {
    pub fn cadence(&self) -> Result<Cadence, Diagnostic> {
        let choices = [
            (
                "every_seconds",
                self.every_seconds.map(|seconds| Cadence::Time(Time::from_seconds(seconds))),
            ),
            ("every_rounds", self.every_rounds.map(Cadence::Rounds)),
            ("every_encounters", self.every_encounters.map(Cadence::Encounters)),
            ("only_at_end", (self.only_at_end == Some(true)).then_some(Cadence::AtEnd)),
        ];
        let mut chosen = choices.into_iter().filter_map(|(key, cadence)| Some((key, cadence?)));
        match (chosen.next(), chosen.next()) {
            (Some((one, _)), Some((other, _))) => Err(diagnostic!(
                "evaluation.{one}" => "cannot go with {other}";
                "remove one of them (--set evaluation.{other}=null does)"
            )),
            (Some((_, cadence)), None) => Ok(cadence),
            (None, _) if self.only_at_end == Some(false) => Err(diagnostic!(
                "evaluation.only_at_end" => "false does not say when else";
                "add every_seconds, every_rounds or every_encounters"
            )),
            (None, _) => Ok(Cadence::AtEnd),
        }
    }
}
