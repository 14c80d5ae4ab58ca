//! What sets the devices of a run apart.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use device_api::{Aggregation, Compression, DeviceId, Privacy, Time, Training};

use crate::{Algorithm, Attack, Contacts, Hardware, Hosts, Poison};

/// All devices of a run, servers last, by what they are and do.
pub struct Fleet {
    /// The seed of slowdowns, churn, jitter and loss.
    pub seed: u64,
    /// The kinds of device.
    pub groups: Vec<Group>,
    /// Each device's position in `groups`.
    pub group_of: Vec<u16>,
    /// Each device's speed; empty if all are 1.
    pub speeds: Vec<f64>,
    /// How devices share hosts, if they do.
    pub hosts: Option<Hosts>,
    /// What takes no part.
    pub left_out: LeftOut,
    /// What stands in for their means, unless those are plain.
    pub aggregation: Option<Aggregation>,
    /// How they protect their samples. Its `noise_multiplier` is set.
    pub privacy: Option<Privacy>,
    /// What that does not cover, as far as the scenario shows.
    pub unprotected: Vec<String>,
    /// What attackers do to their samples, if anything.
    pub poison: Option<Arc<Poison>>,
}

/// The devices and encounters that a run does without. All keep their numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LeftOut {
    /// They are gone from the start, and their encounters are left out too.
    pub devices: BTreeSet<DeviceId>,
    /// Their indices.
    pub encounters: BTreeSet<u32>,
}

impl LeftOut {
    pub(crate) fn has_encounter(&self, index: u32, contacts: &Contacts) -> bool {
        let row = contacts.encounters()[index as usize];
        self.encounters.contains(&index)
            || [row.a, row.b].iter().any(|&it| self.devices.contains(&DeviceId(it)))
    }
}

/// Devices that are alike.
#[derive(Clone)]
pub struct Group {
    /// Its name in the scenario, if it has one.
    pub name: Option<String>,
    /// What they do.
    pub algorithm: Rc<dyn Algorithm>,
    /// How they train.
    pub training: Training,
    /// How the messages that they send are compressed.
    pub compression: Option<Compression>,
    /// What they run on. [`Fleet::speeds`] stands for its `speed`.
    pub hardware: Hardware,
    /// When they are on; always if `None`.
    pub availability: Option<Availability>,
    /// What they do wrong.
    pub attack: Option<Attack>,
}

/// When devices are on.
#[derive(Clone, Debug)]
pub enum Availability {
    /// For times drawn from exponential distributions.
    Drawn {
        /// The mean time on.
        on_seconds: f64,
        /// The mean time off; `None` if a device that leaves is gone.
        off_seconds: Option<f64>,
    },
    /// In these spans, which are in order and neither touch nor are empty. A device that is not
    /// listed is always on.
    Listed(Rc<BTreeMap<DeviceId, Vec<Range<Time>>>>),
}

impl Fleet {
    /// The group of a device.
    pub fn group(&self, device: DeviceId) -> &Group {
        &self.groups[usize::from(self.group_of[device.index()])]
    }

    /// Whether a device's group has no attack, now or later.
    pub fn is_honest(&self, device: DeviceId) -> bool {
        self.group(device).attack.is_none()
    }

    /// The speed of a device.
    pub fn speed(&self, device: DeviceId) -> f64 {
        self.speeds.get(device.index()).copied().unwrap_or(1.0)
    }

    pub(crate) fn hardware(&self, device: DeviceId) -> &Hardware {
        &self.group(device).hardware
    }

    /// `devices` does not count the servers.
    pub(crate) fn host_of(&self, device: DeviceId, devices: usize) -> u32 {
        let Some(Hosts { devices_per_host, with_servers, .. }) = self.hosts else {
            return device.0;
        };
        let hosts = (devices as u32).div_ceil(devices_per_host);
        match device.0.checked_sub(devices as u32) {
            None => device.0 / devices_per_host,
            Some(server) if with_servers => server % hosts,
            Some(server) => hosts + server,
        }
    }
}
