//! The scenario file. Each section's type lives with the code that it sets up.

mod evaluation;
mod groups;
mod schema;
mod start;
mod without;

use std::collections::BTreeMap;

use datasets::{DataSettings, PartitionSettings};
use device_api::{Aggregation, Compression, Privacy, Training};
use encounter_traces::{TopologySettings, TraceSettings};
pub use evaluation::{EvaluationSettings, Models, Scored, Splits};
pub use groups::{Churn, GroupSettings, ServerSettings};
use models::ModelSpec;
pub use schema::{Registered, schema, training_of};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sim_core::{Attack, Hardware, Hosts, NetworkSettings, Stop};
pub use start::{InitialWeights, Pretrain, Scheme};
pub use without::Without;

/// One experiment: who meets whom, what they hold, and how they learn.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    /// What its runs are listed as; by default the file's name.
    pub name: Option<String>,
    /// Decides every random draw but those of `data`. `partition`, `trace` and `topology` can have seeds of their own.
    #[serde(default = "first_seed")]
    pub seed: u64,
    /// Decides the devices' groups, speeds, slowdowns and churn, and jitter, loss and ties; by default `seed`.
    pub world_seed: Option<u64>,
    /// Who meets whom, and when. Give this or `topology`.
    pub trace: Option<TraceSettings>,
    /// Links that stay open, in place of a `trace`.
    pub topology: Option<TopologySettings>,
    /// The samples to learn from and to be scored on.
    pub data: DataSettings,
    /// Which device holds which training samples.
    #[serde(default)]
    pub partition: PartitionSettings,
    /// What every device trains.
    pub model: ModelSpec,
    /// Where the initial weights come from; by default one random draw that all devices share.
    pub initial_weights: Option<InitialWeights>,
    /// Trains the shared initial model on samples that no device gets, before time zero.
    pub pretrain: Option<Pretrain>,
    /// How a device trains each time that its algorithm says so. Optimizers are PyTorch's.
    #[serde(default)]
    pub training: Training,
    /// What the devices do.
    pub algorithm: Map<String, Value>,
    /// Shrinks the tensors in messages, whatever the algorithm; by default they travel whole.
    pub compression: Option<Compression>,
    /// What stands in for the algorithm's means, to withstand attackers; by default they stay plain.
    pub aggregation: Option<Aggregation>,
    /// Clips and adds noise, whatever the algorithm, and tracks each device's ε.
    pub privacy: Option<Privacy>,
    /// What computing costs in simulated time and energy; by default nothing.
    #[serde(default)]
    pub hardware: Hardware,
    /// What sending costs in simulated time; by default nothing.
    #[serde(default)]
    pub network: NetworkSettings,
    /// When devices are on; by default always.
    pub churn: Option<Churn>,
    /// Puts several devices on each host; by default each has its own.
    pub hosts: Option<Hosts>,
    /// Named groups of devices with their own hardware, churn, training, compression, algorithm or attack.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub groups: BTreeMap<String, GroupSettings>,
    /// The server's own hardware, or its place in the trace.
    pub server: Option<ServerSettings>,
    /// Leaves out devices, their data or encounters, and changes nothing else.
    pub without: Option<Without>,
    /// Ends the run early, at the first of these that is reached.
    pub stop: Option<Stop>,
    /// When and on what the models are scored. The end of a run always is. Only `stop.score` makes a result depend on it.
    #[serde(default)]
    pub evaluation: EvaluationSettings,
    /// What is kept of a run. No result depends on it.
    #[serde(default)]
    pub recording: Recording,
    /// Named sets of replacements, each as `{ "KEY.PATH": value }`. `sweep` runs each of them, and
    /// `run` none.
    #[serde(default, skip_serializing)]
    #[schemars(with = "BTreeMap<String, Map<String, Value>>")]
    pub variants: Map<String, Value>,
}

fn first_seed() -> u64 {
    1
}

/// What is kept of a run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Recording {
    /// Whether every encounter, message and change of state is kept. Without it, a run keeps its scores, logs
    /// and usage, and each device's last state and model.
    pub history: bool,
    /// The most training steps between checkpoints: fewer make `export --at` quicker and take more disk. By
    /// default they are spaced to take about 1% of a run's time.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub checkpoint_every_steps: Option<u64>,
}

impl Default for Recording {
    fn default() -> Self {
        Self { history: true, checkpoint_every_steps: None }
    }
}

impl Scenario {
    /// Each group that has an attack, by its name.
    pub fn attacks(&self) -> impl Iterator<Item = (&String, &Attack)> {
        self.groups.iter().filter_map(|(name, group)| Some((name, group.attack.as_ref()?)))
    }

    /// The attack of the group of this number, where 0 is the rest of the devices.
    pub fn attack_of(&self, group: u16) -> Option<&Attack> {
        self.groups.values().nth(usize::from(group).checked_sub(1)?)?.attack.as_ref()
    }

    /// The user's functions that it names.
    pub fn functions(&self) -> impl Iterator<Item = &String> {
        let of_attacks = self.attacks().flat_map(|it| &it.1.function);
        self.aggregation.iter().flat_map(|it| &it.function).chain(of_attacks)
    }

    /// The seed of who holds what, so that it can stay put while training's varies.
    pub fn partition_seed(&self) -> u64 {
        self.partition.seed().unwrap_or(self.seed)
    }
}
