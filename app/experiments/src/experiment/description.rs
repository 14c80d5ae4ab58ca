//! What `check` tells of an experiment.

use datasets::PartitionSummary;
use device_api::DeviceId;
use jobs::Split;
use run_store::Input;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::{ChosenBackend, Error, Experiment};

#[derive(Serialize)]
pub struct Description<'a> {
    name: &'a str,
    backend: String,
    hardware: String,
    devices: usize,
    encounters: usize,
    rounds: Option<u64>,
    /// The size of each that has a name.
    #[serde(serialize_with = "as_map")]
    pub groups: Vec<(&'a str, u64)>,
    weights: usize,
    /// The size of each split.
    #[serde(serialize_with = "as_map")]
    pub samples: [(&'a str, u64); 3],
    pub partition: PartitionSummary,
    inputs: &'a [Input],
    warnings: &'a [String],
    pub scenario: Value,
}

fn as_map<S: Serializer>(sizes: &[(&str, u64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(sizes.iter().copied())
}

impl Experiment {
    pub fn description(&self, chosen: &ChosenBackend) -> Result<Description<'_>, Error> {
        let (contacts, workload) = (self.contacts(), &self.loaded_inputs.workload);
        let dataset = workload.dataset();
        let label_of = |device: usize| contacts.label(DeviceId(device as u32));
        let groups = self.fleet.groups.iter().zip(self.group_sizes());
        let splits =
            [("train", Split::Train), ("validation", Split::Validation), ("test", Split::Test)];
        Ok(Description {
            name: self.name(),
            backend: chosen.backend.name().to_owned(),
            hardware: chosen.backend.hardware(),
            devices: contacts.devices(),
            encounters: contacts.encounters().len(),
            rounds: self.plan.rounds,
            groups: groups
                .filter_map(|(group, size)| Some((group.name.as_deref()?, size.into())))
                .collect(),
            weights: workload.network().len(),
            samples: splits
                .map(|(name, split)| (name, self.loaded_inputs.samples_in(split) as u64)),
            partition: PartitionSummary::new(dataset, workload.partition(), &label_of),
            inputs: &self.loaded_inputs.inputs,
            warnings: &self.loaded_inputs.warnings,
            scenario: self.resolved()?,
        })
    }
}
