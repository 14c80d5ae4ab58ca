//! The scenario's `groups`, `server` and `churn` sections.

use std::path::PathBuf;

use device_api::{Compression, Training};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sim_core::{Attack, Hardware, Label};

/// Devices that differ from the rest. Choose them by one of `devices`, `count` and `fraction`.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GroupSettings {
    /// Their labels.
    pub devices: Option<Vec<Label>>,
    /// This many, drawn from the devices that no group lists.
    pub count: Option<u32>,
    /// This share of all devices, drawn likewise.
    #[schemars(range(min = 0, max = 1))]
    pub fraction: Option<f64>,
    /// The keys in which their hardware differs from the scenario's.
    pub hardware: Option<Hardware>,
    /// Their churn, in place of the scenario's.
    pub churn: Option<Churn>,
    /// The keys in which their training differs from the scenario's. Another `optimizer` inherits
    /// neither the learning rate nor the other settings of the scenario's.
    #[schemars(with = "Option<Training>")]
    pub training: Option<Map<String, Value>>,
    /// How the messages that they send are compressed, in place of the scenario's way.
    pub compression: Option<Compression>,
    /// Their algorithm with all its settings, in place of the scenario's.
    pub algorithm: Option<Map<String, Value>>,
    /// Makes them attackers, whom the run's metrics leave out.
    pub attack: Option<Attack>,
}

/// The server, where the algorithm has one.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSettings {
    /// The trace's device that is the server. Its encounters are then the server's only links.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<Label>,
    /// The keys in which every server's hardware differs from the scenario's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hardware: Option<Hardware>,
}

/// When devices are on. One that is off has no links, and its events wait.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum Churn {
    /// Each device is on and off in turn, for exponentially distributed times.
    Drawn {
        /// The mean time on.
        #[schemars(range(min = 1e-3, max = 9e9))]
        on_seconds: f64,
        /// The mean time off. Without it, a device that leaves is gone for good.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schemars(range(min = 1e-3, max = 9e9))]
        off_seconds: Option<f64>,
    },
    /// Each device is on when a table says so. One that the table leaves out is always on.
    Listed {
        /// A table with the columns `device`, `start`, and `end` or `duration`, in seconds.
        #[schemars(extend("format" = "path"))]
        path: PathBuf,
    },
}
