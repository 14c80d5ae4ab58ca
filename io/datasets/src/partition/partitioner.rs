//! What the kinds of partition share.

use diagnostic::Diagnostic;
use keyed_random::Random;
use models::data::Shares;

use super::settings::SharedKeys;
use crate::limits::{ASSIGNED_SAMPLE_BYTES, ASSIGNED_SAMPLES_MAX};
use crate::{DataError, LoadedData};

/// What every kind of partition works with.
pub(super) struct Partitioner<'a> {
    pub data: &'a LoadedData,
    pub label_of: &'a dyn Fn(usize) -> String,
    /// The rows to divide, ascending.
    pub pool: Vec<u32>,
    pub devices: usize,
    pub shared: SharedKeys,
    pub random: Random,
    pub warnings: Vec<String>,
    pub questions: Vec<Diagnostic>,
}

impl Partitioner<'_> {
    /// How many samples are assigned in all, if there are that many to give.
    pub fn total(&self) -> Result<usize, DataError> {
        const KEY: &str = "partition.samples_per_device";
        let (devices, available) = (self.devices, self.pool.len());
        let Some(each) = self.shared.samples_per_device else {
            return Ok(if self.shared.with_replacement {
                available.max(devices)
            } else {
                available
            });
        };
        let total = each.saturating_mul(devices);
        if total > available && !self.shared.with_replacement {
            let lower = match available / devices {
                0 => String::new(),
                most => format!("lower it to {most}, or "),
            };
            let problem = format!(
                "{devices} devices × {each} samples are more than the {available} that there are \
                 to train on; {lower}set partition.with_replacement to true"
            );
            return Err(DataError::setting(KEY, problem));
        }
        self.check_total(KEY, each)?;
        Ok(total)
    }

    pub fn check_total(&self, key: &'static str, each: usize) -> Result<(), DataError> {
        let (devices, total) = (self.devices, each.saturating_mul(self.devices));
        let problem = match memory_limit::check(total, ASSIGNED_SAMPLE_BYTES) {
            _ if total > ASSIGNED_SAMPLES_MAX => {
                format!("is over the limit of {ASSIGNED_SAMPLES_MAX}")
            }
            Err(shortage) => format!("need {shortage}"),
            Ok(()) => return Ok(()),
        };
        Err(DataError::setting(key, format!("{devices} devices × {each} {problem}; lower it")))
    }
}

/// The size of one of `parts` parts of `total`; the first ones take the remainder.
pub(super) fn even_part(total: usize, parts: usize, part: usize) -> usize {
    total / parts + usize::from(part < total % parts)
}

/// Collects `(device, row)` pairs into one ascending list for each device, by a counting sort.
pub(super) fn gather(devices: usize, pairs: Vec<(u32, u32)>) -> Shares {
    let mut bounds = vec![0; devices + 1];
    pairs.iter().for_each(|&(device, _)| bounds[device as usize] += 1);
    for device in 0..devices {
        bounds[device + 1] += bounds[device];
    }
    // Each list fills from its end, which leaves its bound at its start.
    let mut rows = vec![0; pairs.len()];
    for (device, row) in pairs {
        bounds[device as usize] -= 1;
        rows[bounds[device as usize]] = row;
    }
    let mut shares = Shares::default();
    for bounds in bounds.windows(2) {
        let own = &mut rows[bounds[0]..bounds[1]];
        own.sort_unstable();
        shares.push(own.iter().copied());
    }
    shares
}
