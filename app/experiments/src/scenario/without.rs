//! The scenario's `without` section.

use std::collections::BTreeSet;

use device_api::DeviceId;
use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sim_core::{Contacts, Label, LeftOut};

/// What a run does without. Devices keep their numbers and samples, and encounters their indices.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Without {
    /// The labels of devices that are gone from the start, with their samples and encounters, and are not scored.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub devices: Vec<Label>,
    /// The labels of devices that have no training samples. They still relay, and are scored.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub data_of: Vec<Label>,
    /// The indices of encounters that do not take place.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub encounters: Vec<u32>,
}

impl Without {
    /// What takes no part, and the devices whose training samples nobody has.
    pub fn resolve(
        &self,
        contacts: &Contacts,
    ) -> Result<(LeftOut, BTreeSet<DeviceId>), Diagnostic> {
        let devices = find("devices", &self.devices, contacts)?;
        if devices.len() == contacts.devices() {
            return Err(
                diagnostic!("without.devices" => "this leaves no device"; "keep at least one"),
            );
        }
        let count = contacts.encounters().len();
        if let Some(index) = self.encounters.iter().find(|&&index| index as usize >= count) {
            return Err(match count {
                0 => {
                    diagnostic!("without.encounters" => "this scenario has no encounters"; "leave out devices or their data")
                }
                _ => {
                    diagnostic!("without.encounters" => "there is no encounter {index}"; "give indices from 0 to {}", count - 1)
                }
            });
        }
        let data_of = &find("data_of", &self.data_of, contacts)? | &devices;
        Ok((LeftOut { devices, encounters: self.encounters.iter().copied().collect() }, data_of))
    }
}

fn find(
    key: &str,
    labels: &[Label],
    contacts: &Contacts,
) -> Result<BTreeSet<DeviceId>, Diagnostic> {
    let device =
        |label: String| {
            contacts.device(&label).ok_or_else(|| diagnostic!(
            "without.{key}" => "there is no device {label:?}";
            "name one that is no server by its label, such as {:?}", contacts.label(DeviceId(0))
        ))
        };
    labels.iter().map(Label::to_string).map(device).collect()
}
