//! What a run's scores were measured on.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The samples behind a run's scores. Scores can be compared only where this is the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ScoredOn {
    /// `test`, `validation` or `held_out`.
    pub split: String,
    /// The most samples, if only some were drawn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub samples: Option<u32>,
    /// The most samples of each label, likewise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub samples_per_label: Option<u32>,
    /// The number of labels in each device's goal, if it was scored on those alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub goal_labels: Option<u32>,
    /// A hash that differs if the split holds other samples. Runs of store format 1 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
}

/// As in `test` or `validation, 500 samples, 2 goal labels`.
impl fmt::Display for ScoredOn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.split.replace("held_out", "held-out").replace('_', " "))?;
        let limits = [
            (self.samples, "sample", ""),
            (self.samples_per_label, "sample", " a label"),
            (self.goal_labels, "goal label", ""),
        ];
        for (count, noun, rest) in limits {
            if let Some(count) = count {
                write!(f, ", {count} {noun}{}{rest}", if count == 1 { "" } else { "s" })?;
            }
        }
        Ok(())
    }
}

/// What a run was scored on and by, beyond its first split and the built-in metrics.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scoring {
    /// The other splits.
    pub further: Vec<ScoredOn>,
    /// The user's metrics of which higher is better.
    pub maximized: Vec<String>,
    /// Whether its metrics are of the devices' own models, although it has a server.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_of_devices: bool,
}
