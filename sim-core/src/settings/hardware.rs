//! What work costs a device, and what the device has to spend.

use std::path::PathBuf;

use device_api::Time;
use device_api::engine::Work;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A simulated device's processor, radio and battery. The speed of the real machine never counts.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Hardware {
    /// What each training step costs, whatever its size. The stages and micro-batches of a pipeline
    /// share it.
    #[schemars(range(min = 0, max = 1e9))]
    pub seconds_per_step: Option<f64>,
    /// Charges for every floating-point operation too, so that batch size, scoring and averaging
    /// count. Without it they are free.
    #[schemars(range(min = 1))]
    pub flops_per_second: Option<f64>,
    /// Divides both costs: 0.25 is four times slower. A distribution or a file gives each device its own.
    pub speed: Option<Speed>,
    /// Intervals in which a device is slower.
    pub slowdowns: Option<Slowdowns>,
    /// The bandwidth that all of a device's outgoing messages share; unlimited if left out.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub uplink_bits_per_second: Option<f64>,
    /// The same for its incoming messages.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub downlink_bits_per_second: Option<f64>,
    /// What the tensors that go into one job and come out of it may take. A larger job ends the run.
    #[schemars(range(min = 1))]
    pub memory_bytes: Option<u64>,
    /// The power that it draws while it computes.
    #[schemars(range(min = 0, max = 1e12))]
    pub compute_watts: Option<f64>,
    /// The energy that sending takes.
    #[schemars(range(min = 0, max = 1e12))]
    pub send_joules_per_byte: Option<f64>,
    /// The energy that receiving takes.
    #[schemars(range(min = 0, max = 1e12))]
    pub receive_joules_per_byte: Option<f64>,
    /// A device that has used this much energy is gone for good.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub battery_joules: Option<f64>,
}

/// How many times faster than the stated costs a device works.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Speed {
    /// The same for all.
    Same(#[schemars(range(min = 1e-9, max = 1e9))] f64),
    /// One for each device.
    Each(Speeds),
}

/// Where each device's speed comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Speeds {
    /// Drawn evenly between two speeds.
    Uniform {
        /// The lowest.
        #[schemars(range(min = 1e-9, max = 1e9))]
        min: f64,
        /// The highest.
        #[schemars(range(min = 1e-9, max = 1e9))]
        max: f64,
    },
    /// Drawn so that its logarithm is normal, with a median speed of 1.
    Lognormal {
        /// The standard deviation of the natural logarithm.
        #[schemars(range(min = 0, max = 5))]
        sigma: f64,
    },
    /// Read from a table.
    File {
        /// A table with the columns `device` and `speed`.
        #[schemars(extend("format" = "path"))]
        path: PathBuf,
    },
}

/// Time is cut into intervals, and each device is slow in some of them, independently.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Slowdowns {
    /// The length of an interval.
    #[schemars(range(min = 1e-6, max = 1e9))]
    pub seconds: f64,
    /// The chance that a device is slow in an interval.
    #[schemars(range(min = 0, max = 1))]
    pub probability: f64,
    /// How many times slower it then is.
    #[schemars(range(min = 1, max = 1e9))]
    pub factor: f64,
}

/// Puts devices together on hosts, whose uplink and downlink they share. Messages within a host are free.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hosts {
    /// The devices on each host, in the order of their numbers.
    #[schemars(range(min = 1))]
    pub devices_per_host: u32,
    /// How many of a host's devices can compute at once; by default all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 1024))]
    pub cores: Option<u32>,
    /// Whether the first server is on the first host, the second on the second, and so on. By
    /// default each has a host of its own.
    #[serde(default)]
    pub with_servers: bool,
}

impl Hardware {
    /// These settings, and those of `base` where there are none.
    pub fn over(&self, base: &Self) -> Self {
        macro_rules! either {
            ($($key:ident),*) => { Self { $($key: self.$key.as_ref().or(base.$key.as_ref()).cloned()),* } };
        }
        either!(
            seconds_per_step,
            flops_per_second,
            speed,
            slowdowns,
            uplink_bits_per_second,
            downlink_bits_per_second,
            memory_bytes,
            compute_watts,
            send_joules_per_byte,
            receive_joules_per_byte,
            battery_joules
        )
    }

    /// Whether anything takes energy.
    pub fn uses_energy(&self) -> bool {
        self.compute_watts.or(self.send_joules_per_byte).or(self.receive_joules_per_byte).is_some()
    }

    /// At a speed of 1.
    pub(crate) fn time_for(&self, work: Work) -> Time {
        let step_seconds = self.seconds_per_step.unwrap_or(0.0);
        let steps = match work.spared {
            0 => Time::from_seconds(step_seconds) * work.steps,
            _ => Time::from_seconds(step_seconds * work.whole_steps()),
        };
        let flops = self.flops_per_second.map_or(0.0, |speed| work.flops as f64 / speed);
        steps + Time::from_seconds(flops)
    }
}
