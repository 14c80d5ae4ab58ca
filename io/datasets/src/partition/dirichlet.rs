//! Label skew and quantity skew.
//!
//! Drawing proportions from a Dirichlet distribution and then samples from those proportions is the
//! same, in distribution, as Pólya's urn: each draw either repeats an earlier one or is fresh. The
//! urn needs no proportions, so nothing underflows at a small alpha, and its cost does not grow
//! with devices × labels.

use keyed_random::Random;
use models::data::Shares;

use super::partitioner::{Partitioner, even_part, gather};
use super::settings::{DirichletPartition, QuantityPartition};
use crate::DataError;

/// One of the `earlier` draws to repeat, or `None` for a fresh draw.
/// `concentration` is the sum of the distribution's parameters.
fn repeat(earlier: &[u32], concentration: f64, random: &mut Random) -> Option<u32> {
    let place = random.unit() * (earlier.len() as f64 + concentration);
    // An overflowing concentration gives infinity or NaN here, and neither is below the length.
    (place < earlier.len() as f64).then(|| earlier[place as usize])
}

impl Partitioner<'_> {
    pub(super) fn dirichlet(&mut self, kind: &DirichletPartition) -> Result<Shares, DataError> {
        self.check_skew(kind.alpha, kind.min_samples_per_device)?;
        if self.shared.samples_per_device.is_some() || self.shared.with_replacement {
            if kind.min_samples_per_device > 1 {
                let problem =
                    "with samples_per_device or with_replacement all shares are equal; remove it";
                return Err(DataError::setting("partition.min_samples_per_device", problem));
            }
            return self.mix_for_each_device(kind.alpha);
        }
        let (mut rows, mut owners) = (Vec::new(), Vec::new());
        for mut urn in self.urns_by_label()? {
            let count = urn.left();
            owners.extend(self.skewed_owners(count, kind.alpha));
            rows.extend(urn.draw_many(count, false, &mut self.random));
        }
        self.top_up(&mut owners, kind.min_samples_per_device);
        Ok(gather(self.devices, owners.into_iter().zip(rows).collect()))
    }

    pub(super) fn quantity(&mut self, kind: &QuantityPartition) -> Result<Shares, DataError> {
        self.check_skew(kind.alpha, kind.min_samples_per_device)?;
        let mut owners = self.skewed_owners(self.total()?, kind.alpha);
        let sizes = self.top_up(&mut owners, kind.min_samples_per_device);
        Ok(self.assign_at_random(sizes.into_iter()))
    }

    fn check_skew(&mut self, alpha: f64, least: usize) -> Result<(), DataError> {
        if !(alpha > 0.0 && alpha.is_finite()) {
            return Err(DataError::setting(
                "partition.alpha",
                format!("must be above 0, not {alpha}"),
            ));
        }
        let possible = self.total()? / self.devices;
        if least > possible.max(1) {
            self.warnings.push(format!(
                "partition.min_samples_per_device is {least}, but the samples are enough for only \
                 {possible} a device"
            ));
        }
        Ok(())
    }

    /// A device for each of `count` samples, in proportions drawn from Dirichlet(alpha).
    fn skewed_owners(&mut self, count: usize, alpha: f64) -> Vec<u32> {
        let mut owners = Vec::with_capacity(count);
        for _ in 0..count {
            let repeated = repeat(&owners, alpha * self.devices as f64, &mut self.random);
            owners.push(repeated.unwrap_or_else(|| self.random.below(self.devices) as u32));
        }
        owners
    }

    /// Moves random samples to the devices that own fewer than `least`, and returns all sizes.
    fn top_up(&mut self, owners: &mut [u32], least: usize) -> Vec<usize> {
        let least = least.min((owners.len() / self.devices).max(1));
        let mut sizes = vec![0; self.devices];
        for &owner in owners.iter() {
            sizes[owner as usize] += 1;
        }
        let mut order: Vec<u32> = (0..owners.len() as u32).collect();
        self.random.shuffle(&mut order);
        let mut candidates = order.into_iter();
        for device in 0..self.devices {
            while sizes[device] < least {
                let spare = candidates.find(|&at| sizes[owners[at as usize] as usize] > least);
                let Some(at) = spare else { return sizes };
                sizes[owners[at as usize] as usize] -= 1;
                sizes[device] += 1;
                owners[at as usize] = device as u32;
            }
        }
        sizes
    }

    /// Shares of equal size. A device's mix is drawn from Dirichlet(alpha × labels × frequency),
    /// which is Dirichlet(alpha) for balanced data and tends to the data's own mix as alpha grows.
    fn mix_for_each_device(&mut self, alpha: f64) -> Result<Shares, DataError> {
        let (total, with_replacement) = (self.total()?, self.shared.with_replacement);
        let mut urns = self.urns_by_label()?;
        let concentration = alpha * urns.iter().filter(|urn| urn.left() > 0).count() as f64;
        let labels = self.row_labels()?;
        let mut label_pool: Vec<u32> = self.pool.iter().map(|&row| labels[row as usize]).collect();

        let (mut shares, mut mix, mut rows) = (Shares::default(), Vec::new(), Vec::new());
        for device in 0..self.devices {
            mix.clear();
            for _ in 0..even_part(total, self.devices, device) {
                let repeated = repeat(&mix, concentration, &mut self.random);
                let mut label =
                    repeated.unwrap_or_else(|| label_pool[self.random.below(label_pool.len())]);
                let spent = label;
                // Each pass discards an entry of `label_pool`, and `total` ensures that some label has rows left.
                while urns[label as usize].left() == 0 && !with_replacement {
                    let at = self.random.below(label_pool.len());
                    label = label_pool[at];
                    if urns[label as usize].left() == 0 {
                        label_pool.swap_remove(at);
                    }
                }
                if repeated.is_some() && label != spent {
                    // One label inherits the whole weight of the spent one, which keeps the skew.
                    mix.iter_mut()
                        .filter(|earlier| **earlier == spent)
                        .for_each(|earlier| *earlier = label);
                }
                mix.push(label);
                rows.push(urns[label as usize].draw(&mut self.random));
            }
            shares.push(rows.drain(..));
            if with_replacement {
                mix.iter().for_each(|&label| urns[label as usize].refill());
            }
        }
        Ok(shares)
    }
}
