//! What messages cost in simulated time, and how they are delayed or lost.

use device_api::Time;
use encounter_traces::Link;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How messages travel, on every link and in each direction.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Network")]
pub struct NetworkSettings {
    /// The bandwidth, where the trace gives an encounter none; unlimited if left out.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub bits_per_second: Option<f64>,
    /// The time from a message's last bit leaving to its arrival, where the trace gives an encounter none.
    #[schemars(range(min = 0, max = 1e9))]
    pub latency_seconds: f64,
    /// Adds to each message's latency a time drawn evenly from zero to this.
    #[schemars(range(min = 0, max = 1e9))]
    pub jitter_seconds: Option<f64>,
    /// The chance that a message is lost although its link lasts.
    #[schemars(range(min = 0, max = 1))]
    pub loss_probability: Option<f64>,
    /// What a whole model weighs in a message, so that a small one can stand in for a large one.
    /// Other tensors are scaled alike. By default it is 32 bits a weight.
    #[schemars(range(min = 1, max = 1e13))]
    pub model_bits: Option<u64>,
}

impl NetworkSettings {
    /// How long this many bits take to cross an idle link, without jitter.
    pub fn transfer_time(&self, bits: u64) -> Time {
        Self::transmission(bits, self.bits_per_second) + self.latency()
    }

    /// These settings, but for what is a link's own.
    pub(crate) fn on(self, link: Link) -> Self {
        Self {
            bits_per_second: link.bits_per_second[0].or(self.bits_per_second),
            latency_seconds: link.latency_seconds.unwrap_or(self.latency_seconds),
            ..self
        }
    }

    /// How long this many bits occupy something of this bandwidth.
    pub(crate) fn transmission(bits: u64, bits_per_second: Option<f64>) -> Time {
        Time::from_seconds(bits_per_second.map_or(0.0, |speed| bits as f64 / speed))
    }

    pub(crate) fn latency(&self) -> Time {
        Time::from_seconds(self.latency_seconds)
    }
}
