//! The `partition` section of a scenario.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Column;

/// How the training samples are divided among the devices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum PartitionSettings {
    /// Samples are divided at random, as evenly as possible.
    Iid(IidPartition),
    /// Samples are sorted by label and cut into shards, and each device gets a few at random.
    Shards(ShardsPartition),
    /// Each device holds a few labels, drawn at random.
    Labels(LabelsPartition),
    /// The devices' mixes of labels follow a Dirichlet distribution.
    Dirichlet(DirichletPartition),
    /// Devices differ in how many samples they hold, but not in their mix of labels.
    Quantity(QuantityPartition),
    /// Each device holds consecutive samples: in the file's order, or in time if the split is.
    Blocks(BlocksPartition),
    /// A column of the table says whose each row is.
    Column(ColumnPartition),
    /// A file lists each device's sample ids.
    File(FilePartition),
}

/// The settings that every kind of partition has.
#[derive(Clone, Copy, Debug)]
pub(super) struct SharedKeys {
    pub samples_per_device: Option<usize>,
    pub with_replacement: bool,
    pub held_out_fraction: f64,
    pub seed: Option<u64>,
}

// Serde cannot both flatten a struct of shared keys and refuse unknown ones.
macro_rules! partition_kinds {
    ($($(#[$about:meta])* $kind:ident => $name:ident { $($fields:tt)* })*) => {
        $(
            $(#[$about])*
            #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
            #[serde(deny_unknown_fields)]
            pub struct $name {
                $($fields)*
                /// How many samples each device holds, the held-out ones included: the mean for
                /// `quantity`, and the most for `column` and `file`. By default all are used.
                #[serde(default, skip_serializing_if = "Option::is_none")]
                #[schemars(range(min = 1))]
                pub samples_per_device: Option<usize>,
                /// Lets a sample be given more than once, so that a small data set serves any
                /// number of devices.
                #[serde(default)]
                pub with_replacement: bool,
                /// The share of each device's samples that it keeps to score models on, and never
                /// trains on.
                #[serde(default)]
                #[schemars(range(min = 0), extend("exclusiveMaximum" = 1))]
                pub held_out_fraction: f64,
                /// Decides who holds and holds out which samples, those for `pretrain`, and which
                /// devices are scored. By default, the scenario's seed.
                #[serde(default, skip_serializing_if = "Option::is_none")]
                pub seed: Option<u64>,
            }
        )*

        impl PartitionSettings {
            pub(super) fn shared(&self) -> SharedKeys {
                match self {
                    $(Self::$kind(kind) => SharedKeys {
                        samples_per_device: kind.samples_per_device,
                        with_replacement: kind.with_replacement,
                        held_out_fraction: kind.held_out_fraction,
                        seed: kind.seed,
                    },)*
                }
            }
        }
    };
}

partition_kinds! {
    /// Settings of the `iid` partition.
    #[derive(Default)]
    Iid => IidPartition {}

    /// Settings of the `shards` partition.
    Shards => ShardsPartition {
        /// How many shards each device gets.
        #[serde(default = "two")]
        #[schemars(range(min = 1))]
        pub shards_per_device: usize,
    }

    /// Settings of the `labels` partition.
    Labels => LabelsPartition {
        /// How many labels each device holds.
        #[serde(default = "two")]
        #[schemars(range(min = 1))]
        pub labels_per_device: usize,
        /// How many labels each device wants a model for: those it holds, and others drawn at
        /// random. It is scored on these alone. By default every device wants every label.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schemars(range(min = 1))]
        pub goal_labels: Option<usize>,
    }

    /// Settings of the `dirichlet` partition.
    Dirichlet => DirichletPartition {
        /// The concentration: 0.1 is very skewed, and 100 is close to `iid`.
        #[schemars(extend("exclusiveMinimum" = 0))]
        pub alpha: f64,
        /// Devices that draw fewer samples are topped up from the others, while those have
        /// more than this to give.
        #[serde(default = "one")]
        pub min_samples_per_device: usize,
    }

    /// Settings of the `quantity` partition.
    Quantity => QuantityPartition {
        /// The concentration of the Dirichlet distribution of sizes: at 0.1 a few devices hold
        /// nearly everything, and at 100 all hold about the same.
        #[schemars(extend("exclusiveMinimum" = 0))]
        pub alpha: f64,
        /// Devices that draw fewer samples are topped up from the others, while those have
        /// more than this to give.
        #[serde(default = "one")]
        pub min_samples_per_device: usize,
    }

    /// Settings of the `blocks` partition.
    Blocks => BlocksPartition {}

    /// Settings of the `column` partition.
    Column => ColumnPartition {
        /// The column that names each row's owner.
        pub column: Column,
        /// How owners are matched to devices. By default they are matched by label if every owner
        /// is a device, and in order if none is or if they are as many as the devices.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub assign: Option<Assignment>,
    }

    /// Settings of the `file` partition.
    File => FilePartition {
        /// A table with the columns `device` and `sample`, or JSON that gives each device's list.
        /// A sample's id is its position in the training file, from 0, not counting a header.
        #[schemars(extend("format" = "path"))]
        pub path: PathBuf,
        /// How the file's devices are matched to the scenario's. By default they are matched by
        /// label if every one is known, and in order if none is or if they are as many.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub assign: Option<Assignment>,
    }
}

/// How the owners that a column or a file names are matched to devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Assignment {
    /// Each owner is the device with the same label. Other owners' samples are left out.
    ByLabel,
    /// The owners, sorted, go to the devices in turn.
    InOrder,
}

fn one() -> usize {
    1
}

fn two() -> usize {
    2
}

impl Default for PartitionSettings {
    fn default() -> Self {
        Self::Iid(IidPartition::default())
    }
}
