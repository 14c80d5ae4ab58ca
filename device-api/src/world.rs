//! What a device can know of its hardware and its place in the world.

use serde::Serialize;

use crate::{Context, Device, DeviceId, Scalar, Time, WarningKind};

/// Whether a device takes part just now. Without churn and batteries, all are always on.
/// There will be no fourth case, so a `match` may name all three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    /// It runs its hooks, and has its links.
    On,
    /// It has no links, and its events wait.
    Off {
        /// When it returns. This is an oracle, like [`Encounter::end`](crate::Encounter::end).
        until: Time,
    },
    /// It has left for good, or its battery is empty.
    Gone,
}

impl Presence {
    /// The word for it in the store.
    pub fn name(self) -> &'static str {
        match self {
            Self::On => "on",
            Self::Off { .. } => "off",
            Self::Gone => "gone",
        }
    }
}

/// What a device's hardware can do, and has left.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Resources {
    /// What its times for work are divided by: `hardware.speed`, or its draw from that.
    pub speed: f64,
    /// What the tensors of one job may take, if that is limited.
    pub memory_bytes: Option<u64>,
    /// What is left in its battery as the hook starts, if it has one.
    pub battery_joules: Option<f64>,
}

impl Resources {
    #[doc(hidden)]
    pub fn new(speed: f64, memory_bytes: Option<u64>, battery_joules: Option<f64>) -> Self {
        Self { speed, memory_bytes, battery_joules }
    }
}

/// Hardware, churn, and a device's own measurements.
impl<D: Device> Context<'_, D> {
    /// This device's speed, memory and battery.
    pub fn resources(&self) -> Resources {
        self.simulator.resources()
    }

    /// The number of the host that a device is on. Devices on one host always reach each other, at
    /// no cost. Without the scenario's `hosts`, each has its own.
    #[track_caller]
    pub fn host_of(&self, device: DeviceId) -> u32 {
        self.assert_exists(device);
        self.simulator.host_of(device)
    }

    /// Whether a device is on as the hook starts.
    #[track_caller]
    pub fn presence(&self, device: DeviceId) -> Presence {
        self.assert_exists(device);
        self.simulator.presence(device)
    }

    /// Whether any device has churn or a battery. If not, there is nobody to watch.
    pub fn devices_can_leave(&self) -> bool {
        self.simulator.devices_can_leave()
    }

    /// Has [`Device::on_presence`] called whenever `device`, which may be this one, leaves or
    /// returns from now on. If it is gone already, that is called at once.
    ///
    /// Watching does not keep a run going: to wait for a return, set a timer for it.
    #[track_caller]
    pub fn watch(&mut self, device: DeviceId) {
        self.assert_exists(device);
        self.simulator.watch(device);
    }

    /// Records a number of this device's own under `name`, for `export --logs`.
    pub fn log(&mut self, name: &str, value: f64) {
        self.simulator.log(name, value);
    }

    /// As [`Context::log`], without waiting for the number. A dry run leaves it out.
    pub fn log_scalar(&mut self, name: &str, value: &Scalar) {
        self.simulator.log_scalar(name, value.0.id());
    }

    /// Counts an update that is applied although its model has since had so many others. A run in
    /// which a device calls this reports these numbers as its staleness, in place of the engine's.
    pub fn note_staleness(&mut self, updates: u64) {
        self.simulator.note_staleness(updates);
    }

    /// Adds to the run's warnings, which follow its result wherever that is shown. Messages of
    /// one kind are joined, after the engine's own. The first eight distinct ones count.
    pub fn warn(&mut self, kind: WarningKind, message: &str) {
        self.simulator.warn(kind, message);
    }

    #[track_caller]
    fn assert_exists(&self, device: DeviceId) {
        let all = self.devices() + self.servers().len();
        assert!(device.index() < all, "there is no device number {}: there are {all}", device.0);
    }
}
