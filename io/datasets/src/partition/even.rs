//! Partitions that give every device the same number of samples: iid, blocks and shards.

use models::data::{Shares, Targets};

use super::partitioner::{Partitioner, even_part, gather};
use super::settings::ShardsPartition;
use super::urn::Urn;
use crate::DataError;

impl Partitioner<'_> {
    pub(super) fn iid(&mut self) -> Result<Shares, DataError> {
        let (total, devices) = (self.total()?, self.devices);
        Ok(self.assign_at_random((0..devices).map(|device| even_part(total, devices, device))))
    }

    pub(super) fn assign_at_random(&mut self, sizes: impl Iterator<Item = usize>) -> Shares {
        let mut urn = Urn::new(self.pool.clone());
        let mut shares = Shares::default();
        for size in sizes {
            shares.push(urn.draw_many(size, self.shared.with_replacement, &mut self.random));
        }
        shares
    }

    /// Blocks are spread from the first sample to the last, with equal gaps or overlaps.
    pub(super) fn blocks(&mut self) -> Result<Shares, DataError> {
        let (total, devices, available) = (self.total()?, self.devices, self.pool.len());
        if total / devices > available {
            let problem =
                format!("a block cannot be longer than all {available} samples; lower it");
            return Err(DataError::setting("partition.samples_per_device", problem));
        }
        let slack = available as i64 - total as i64;
        let mut shares = Shares::default();
        let mut assigned = 0;
        for device in 0..devices {
            let size = even_part(total, devices, device);
            let shift = slack * device as i64 / (devices as i64 - 1).max(1);
            let start = (assigned as i64 + shift) as usize;
            shares.push(self.pool[start..start + size].iter().copied());
            assigned += size;
        }
        Ok(shares)
    }

    pub(super) fn shards(&mut self, kind: &ShardsPartition) -> Result<Shares, DataError> {
        self.refuse_tokens()?;
        let parts = kind.shards_per_device;
        if parts == 0 {
            return Err(DataError::setting("partition.shards_per_device", "must be at least 1"));
        }
        let (total, devices) = (self.total()?, self.devices);
        let mut sorted = self.pool.clone();
        self.random.shuffle(&mut sorted);
        if !self.shared.with_replacement {
            sorted.truncate(total);
        }
        match &self.data.dataset.train.targets {
            Targets::Labels(labels) => sorted.sort_by_key(|&row| labels[row as usize]),
            Targets::Values(values) => {
                let first_value =
                    |row: u32| values[row as usize * self.data.dataset.goal.outputs()];
                sorted.sort_by(|&a, &b| first_value(a).total_cmp(&first_value(b)));
            }
        }

        let mut shards = Vec::new();
        for device in 0..devices {
            let size = even_part(total, devices, device);
            shards.extend((0..parts.min(size)).map(|part| (device, even_part(size, parts, part))));
        }
        self.random.shuffle(&mut shards);
        let mut pairs = Vec::with_capacity(total);
        for (device, size) in shards {
            let start = match self.shared.with_replacement {
                true => self.random.below(sorted.len().div_ceil(size)) * size,
                false => pairs.len(),
            };
            pairs
                .extend((start..start + size).map(|at| (device as u32, sorted[at % sorted.len()])));
        }
        Ok(gather(devices, pairs))
    }
}
