//! Where a run's simulated time, bytes and energy went.

use device_api::{DeviceId, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What one device has spent in a whole run. The rest of the run's time, it waited.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Usage {
    /// The device.
    pub device: DeviceId,
    /// The name of its group.
    pub group: Option<String>,
    /// Its speed.
    pub speed: f64,
    /// Its training steps.
    pub train_steps: u64,
    /// The time that it computed.
    pub computing: Time,
    /// The time that it was on, did not compute, and had a message whose last bit had not left.
    pub sending: Time,
    /// The time that it was off or gone, and did not compute.
    pub off: Time,
    /// The size of the messages that it sent, lost ones in full.
    pub bytes_sent: u64,
    /// The size of those that reached it.
    pub bytes_received: u64,
    /// The energy that all this took.
    pub joules: f64,
}

/// A number that a device has logged.
#[derive(Clone, Debug, PartialEq)]
pub struct LogEntry {
    /// Its place in the order of logging, among those of all devices.
    pub entry: u64,
    /// The device.
    pub device: DeviceId,
    /// When.
    pub time: Time,
    /// What the device calls it.
    pub name: String,
    /// The number.
    pub value: f64,
}

/// The report on a whole run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunReport {
    /// How the mean device spent the run.
    pub device_seconds: Seconds,
    /// How the mean server did, if there is one.
    pub server_seconds: Option<Seconds>,
    /// The energy of all devices and servers, if anything takes energy.
    pub energy_joules: Option<f64>,
    /// Training steps of all devices in a simulated second, if the run took any time.
    pub steps_per_second: Option<f64>,
    /// The same for bytes sent.
    pub bytes_per_second: Option<f64>,
    /// How many updates of a model an update had not seen, if there were any.
    pub staleness: Option<Staleness>,
    /// The root mean square of the Euclidean distances from the devices' final models to their
    /// mean. In a large run, evenly spaced devices stand for all. `None` in a dry run, or if it is
    /// not finite.
    pub distance: Option<f64>,
    /// The devices that were gone by the end.
    pub devices_gone: u64,
    /// What was spent of the devices' privacy, if the scenario protects it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub privacy: Option<PrivacyReport>,
    /// Whom an aggregation rule turned down, once the run is stored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdicts: Option<VerdictReport>,
}

/// What a run's differential privacy comes to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PrivacyReport {
    /// That of the worst honest device, by the Rényi accountant; `None` if nothing bounds it.
    pub epsilon: Option<f64>,
    /// The δ of that.
    pub delta: f64,
    /// As it was given, or as it followed from `privacy.epsilon`.
    pub noise_multiplier: f64,
    /// The devices that `privacy.budget` held back.
    pub devices_stopped: u64,
    /// What ε does not cover.
    pub unprotected: Vec<String>,
}

/// The share that a rule gave one received tensor.
#[derive(Clone, Debug, PartialEq)]
pub struct VerdictEntry {
    /// Its place among those of all devices.
    pub entry: u64,
    /// The device that applied the rule.
    pub device: DeviceId,
    /// When.
    pub time: Time,
    /// The number of state changes before it.
    pub changes: u64,
    /// The device that sent the tensor.
    pub sender: DeviceId,
    /// Whether that one was attacking by then.
    pub is_attacker: bool,
    /// 0 if it was turned down.
    pub share: f32,
}

/// How well the honest devices' and the servers' rule told attackers apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VerdictReport {
    /// The received tensors that it judged.
    pub judged: u64,
    /// Those that got no share.
    pub turned_down: u64,
    /// The part of those that came from attackers.
    pub precision: Option<f64>,
    /// The part of the attackers' that it turned down.
    pub recall: Option<f64>,
    /// The attackers' part of the shares that it gave.
    pub attackers_share: Option<f64>,
}

/// Simulated seconds, which add up to the run's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Seconds {
    /// The time that it computed.
    pub computing: f64,
    /// The time that it only sent.
    pub sending: f64,
    /// All else.
    pub waiting: f64,
    /// The time that it was off or gone.
    pub off: f64,
}

/// Staleness over a run, in updates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Staleness {
    /// The mean.
    pub mean: f64,
    /// The greatest.
    pub max: u64,
}
