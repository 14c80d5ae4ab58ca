//! Divides the training samples among devices.
//!
//! Nothing here redraws until a condition holds, so the work is bounded by the number of samples
//! and devices whatever the settings.

mod by_label;
mod dirichlet;
mod even;
mod id_file;
mod owners;
mod partitioner;
mod settings;
mod summary;
mod urn;

use std::collections::BTreeMap;
use std::path::PathBuf;

use diagnostic::Diagnostic;
use keyed_random::Random;
use models::data::{Partition, Shares};

use self::partitioner::Partitioner;
use self::settings::SharedKeys;
pub use self::settings::*;
pub use self::summary::{DeviceSummary, PartitionSummary};
use crate::error::check_fraction;
use crate::limits::DEVICES_MAX;
use crate::{DataError, LoadedData};

/// Who holds which samples, and what the user should know about it.
#[derive(Clone, Debug)]
pub struct Divided {
    /// Rows of the training split; [`LoadedData::sample_ids`] turns them into sample ids.
    pub partition: Partition,
    /// The file of sample ids, if one was read.
    pub file: Option<PathBuf>,
    /// Where the result falls short of what was asked.
    pub warnings: Vec<String>,
    /// As [`LoadedData::questions`].
    pub questions: Vec<Diagnostic>,
    /// Whether it depends on the seed.
    pub is_drawn: bool,
}

impl PartitionSettings {
    /// The partition's own seed, if it has one.
    pub fn seed(&self) -> Option<u64> {
        self.shared().seed
    }

    fn draws_shares(&self) -> bool {
        match self {
            Self::Blocks(_) => false,
            Self::Column(_) | Self::File(_) => self.shared().samples_per_device.is_some(),
            _ => true,
        }
    }

    /// Sets `pretrain_fraction` of the training samples aside, and divides the rest among `devices`.
    ///
    /// `label_of` gives a device's label, for the kinds that name devices. `seed` is used as it is:
    /// the caller chooses between [`Self::seed`] and the scenario's.
    pub fn divide(
        &self,
        data: &LoadedData,
        devices: usize,
        label_of: &dyn Fn(usize) -> String,
        pretrain_fraction: f64,
        seed: u64,
    ) -> Result<Divided, DataError> {
        let shared = self.shared();
        check_fraction("pretrain.fraction", pretrain_fraction)?;
        check_fraction("partition.held_out_fraction", shared.held_out_fraction)?;
        if shared.samples_per_device == Some(0) {
            return Err(DataError::setting("partition.samples_per_device", "must be at least 1"));
        }
        if devices > DEVICES_MAX {
            let problem = format!("{devices} devices are over the limit of {DEVICES_MAX}");
            return Err(DataError::setting("partition", problem));
        }

        let (pretrain, pool) = set_aside(data.dataset.train.count, pretrain_fraction, seed);
        let mut divided = Divided {
            partition: Partition { pretrain, ..Partition::default() },
            file: if let Self::File(kind) = self { Some(kind.path.clone()) } else { None },
            warnings: Vec::new(),
            questions: Vec::new(),
            is_drawn: self.draws_shares() || shared.held_out_fraction + pretrain_fraction > 0.0,
        };
        if devices == 0 {
            return Ok(divided);
        }
        if pool.is_empty() {
            return Err(DataError::setting("partition", "there are no training samples to divide"));
        }

        let mut partitioner = Partitioner {
            data,
            label_of,
            pool,
            devices,
            shared,
            random: Random::shared(seed, "partition"),
            warnings: Vec::new(),
            questions: Vec::new(),
        };
        let partition = &mut divided.partition;
        let shares = match self {
            Self::Iid(_) => partitioner.iid()?,
            Self::Blocks(_) => partitioner.blocks()?,
            Self::Shards(kind) => partitioner.shards(kind)?,
            Self::Labels(kind) => partitioner.labels(kind, seed, &mut partition.goal_labels)?,
            Self::Dirichlet(kind) => partitioner.dirichlet(kind)?,
            Self::Quantity(kind) => partitioner.quantity(kind)?,
            Self::Column(kind) => partitioner.by_column(kind)?,
            Self::File(kind) => partitioner.by_file(kind)?,
        };
        (partition.train, partition.held_out) = hold_out(&shares, shared, data, seed);

        (divided.warnings, divided.questions) = (partitioner.warnings, partitioner.questions);
        let lacking = |shares: &Shares| (0..devices).filter(|&d| shares.of(d).is_empty()).count();
        if let empty @ 1.. = lacking(&partition.train) {
            divided.warnings.push(format!("{empty} of {devices} devices have no training samples"));
        }
        if shared.held_out_fraction > 0.0
            && let empty @ 1.. = lacking(&partition.held_out)
        {
            divided.warnings.push(format!("{empty} of {devices} devices have no held-out samples"));
        }
        Ok(divided)
    }
}

impl Divided {
    /// The partition that gave each device the training and the held-out samples with these ids.
    pub fn as_recorded(
        data: &LoadedData,
        ids: &[[Vec<u32>; 2]],
        pretrain_fraction: f64,
        seed: u64,
    ) -> Result<Self, DataError> {
        let row_of: BTreeMap<u32, u32> = data.sample_ids.train.iter().copied().zip(0..).collect();
        let (pretrain, _) = set_aside(data.dataset.train.count, pretrain_fraction, seed);
        let mut partition = Partition { pretrain, ..Partition::default() };
        let rows = |ids: &[u32]| {
            let rows: Option<Vec<u32>> = ids.iter().map(|id| row_of.get(id).copied()).collect();
            rows.ok_or_else(|| {
                DataError::setting("data", "it lacks samples that the run trained on")
            })
        };
        let holds_out = ids.iter().any(|[_, held_out]| !held_out.is_empty());
        for [train, held_out] in ids {
            partition.train.push(rows(train)?);
            if holds_out {
                partition.held_out.push(rows(held_out)?);
            }
        }
        let (warnings, questions) = Default::default();
        Ok(Self { partition, file: None, warnings, questions, is_drawn: false })
    }
}

/// The rows for pretraining and the others, both ascending.
fn set_aside(rows: usize, fraction: f64, seed: u64) -> (Vec<u32>, Vec<u32>) {
    let mut pool: Vec<u32> = (0..rows as u32).collect();
    if fraction == 0.0 {
        return (Vec::new(), pool);
    }
    let count = crate::split::count_of(rows, fraction);
    Random::shared(seed, "pretraining samples").choose(&mut pool, count);
    let mut rest = pool.split_off(count);
    pool.sort_unstable();
    rest.sort_unstable();
    (pool, rest)
}

/// Splits each share into its training and its held-out rows, both ascending.
fn hold_out(shares: &Shares, shared: SharedKeys, data: &LoadedData, seed: u64) -> (Shares, Shares) {
    let fraction = shared.held_out_fraction;
    let mut random = Random::shared(seed, "held-out samples");
    // When samples repeat, a sample must be held out everywhere or nowhere: otherwise it would
    // reach the scored model through another device's training.
    let held_everywhere = (shared.with_replacement && fraction > 0.0).then(|| {
        (0..data.dataset.train.count).map(|_| random.unit() < fraction).collect::<Vec<_>>()
    });

    let (mut train, mut held_out) = (Shares::default(), Shares::default());
    let mut rows = Vec::new();
    for device in 0..shares.devices() {
        rows.clear();
        rows.extend_from_slice(shares.of(device));
        let mut kept = rows.len() - crate::split::count_of(rows.len(), fraction);
        if let Some(held) = &held_everywhere {
            rows.sort_unstable_by_key(|&row| held[row as usize]);
            kept = rows.partition_point(|&row| !held[row as usize]);
        } else if fraction > 0.0 {
            rows.sort_unstable();
            if !data.in_time_order {
                random.shuffle(&mut rows);
            }
        }
        let (trained, held) = rows.split_at_mut(kept);
        trained.sort_unstable();
        train.push(trained.iter().copied());
        if fraction > 0.0 {
            held.sort_unstable();
            held_out.push(held.iter().copied());
        }
    }
    (train, held_out)
}
