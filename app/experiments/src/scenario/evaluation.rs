//! The scenario's `evaluation` section.

use device_api::{Time, TrainOptions};
use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sim_core::Cadence;

/// When and on what the models are scored.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EvaluationSettings {
    /// At time zero, and every so many simulated seconds.
    #[schemars(range(min = 1e-9, max = 9e9))]
    pub every_seconds: Option<f64>,
    /// At the start, and every so many rounds.
    #[schemars(range(min = 1))]
    pub every_rounds: Option<u64>,
    /// Just before each encounter whose index is a multiple of this.
    #[schemars(range(min = 1))]
    pub every_encounters: Option<u32>,
    /// At the end alone, which is also what happens without any of the three keys above.
    pub only_at_end: Option<bool>,
    /// Scores only this many devices, drawn once. A server's model is scored on the goals or the
    /// held-out samples of so many.
    #[schemars(range(min = 1))]
    pub devices: Option<u32>,
    /// Scores on only this many samples, drawn once.
    #[schemars(range(min = 1))]
    pub samples: Option<u32>,
    /// Scores on at most this many samples of each label, drawn once.
    #[schemars(range(min = 1))]
    pub samples_per_label: Option<u32>,
    /// The split to score on, or a list of them, whose first gives the run's `metrics`. By default it is `test`,
    /// and then `validation` if there is such a split. Of those two, a device with goal labels gets these labels' samples.
    pub on: Option<Splits>,
    /// Also gives the accuracy and the loss on each label's samples.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub by_class: bool,
    /// Where there is a server, also scores the devices' own models.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub device_models: bool,
    /// Where there is a server, whose models give the run's `metrics`: by default the server's, unless the devices have
    /// private layers or personal models.
    pub models: Option<Models>,
    /// Scores a copy of each model that has first been trained on the device's own samples.
    pub fine_tune: Option<FineTuning>,
    /// Also gives how well a low loss tells training samples from test samples.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub membership_audit: bool,
    /// Metrics of your own: each is a name that your program registers, or `FILE.py:NAME`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub metrics: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Splits {
    One(Scored),
    Several(#[schemars(length(min = 1))] Vec<Scored>),
}

/// Whose models are scored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Models {
    /// The server's.
    Server,
    /// Each device's own.
    Devices,
}

/// One training as the scenario's, but for these keys. It takes no simulated time, and changes no device.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FineTuning {
    /// Passes over the samples.
    #[schemars(range(min = 1, max = 100_000))]
    pub epochs: Option<u32>,
    /// Steps, in place of `epochs`.
    #[schemars(range(min = 1, max = 10_000_000))]
    pub steps: Option<u32>,
    /// The learning rate.
    #[schemars(range(min = 0, max = 1e30))]
    pub learning_rate: Option<f64>,
}

impl FineTuning {
    pub fn options(self) -> TrainOptions {
        let mut options = TrainOptions::default();
        options = self.epochs.into_iter().fold(options, TrainOptions::epochs);
        options = self.steps.into_iter().fold(options, TrainOptions::steps);
        self.learning_rate.into_iter().fold(options, TrainOptions::learning_rate)
    }
}

/// The samples that models are scored on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scored {
    /// The test split.
    Test,
    /// The validation split, for tuning.
    Validation,
    /// The samples that each device holds out. A server's model is scored on each device's.
    HeldOut,
    /// The samples that each device trains on. A server's model is scored on all of them as one set.
    Train,
}

impl Scored {
    /// Its name in a scenario and in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Test => "test",
            Self::Validation => "validation",
            Self::HeldOut => "held_out",
            Self::Train => "train",
        }
    }
}

impl EvaluationSettings {
    /// Empty until the default is filled in.
    pub fn splits(&self) -> &[Scored] {
        match &self.on {
            Some(Splits::One(split)) => std::slice::from_ref(split),
            Some(Splits::Several(splits)) => splits,
            None => &[],
        }
    }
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
