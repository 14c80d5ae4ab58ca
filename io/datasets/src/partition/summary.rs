//! What each device holds, for people and for scripts.

use std::fmt;

use models::data::{Dataset, Partition};
use serde::Serialize;

const LISTED_DEVICES_MAX: usize = 10_000;
const LISTED_COUNTS_MAX: usize = 2_000_000;
const PRINTED_DEVICES_MAX: usize = 20;
/// With more labels than this, a device's commonest ones are printed in place of a column each.
const LABEL_COLUMNS_MAX: usize = 12;
const COMMONEST_LABELS: usize = 5;

/// The sizes and label counts of a partition.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PartitionSummary {
    /// The number of devices.
    pub devices: usize,
    /// Training samples over all devices; one that is given twice counts twice.
    pub samples: usize,
    /// Held-out samples over all devices.
    pub held_out: usize,
    /// Samples set aside for pretraining.
    pub pretrain: usize,
    /// The smallest share.
    pub samples_min: usize,
    /// The median share; the upper one if the devices are even in number.
    pub samples_median: usize,
    /// The largest share.
    pub samples_max: usize,
    /// The labels' names; none in regression.
    pub labels: Vec<String>,
    /// Training samples of each label over all devices.
    pub label_counts: Vec<usize>,
    /// The first 10,000 devices; fewer where there are more than 200 labels.
    pub shares: Vec<DeviceSummary>,
}

/// What one device holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DeviceSummary {
    /// The device's label.
    pub device: String,
    /// Its training samples.
    pub samples: usize,
    /// Its held-out samples.
    pub held_out: usize,
    /// Its training samples of each label.
    pub label_counts: Vec<usize>,
    /// The labels that it wants a model for, as positions in the list of labels; none if all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub goal_labels: Vec<u32>,
}

impl PartitionSummary {
    /// Counts what the devices hold. `label_of` gives a device's label.
    pub fn new(
        dataset: &Dataset,
        partition: &Partition,
        label_of: &dyn Fn(usize) -> String,
    ) -> Self {
        let labels = dataset.goal.labels().to_vec();
        let count_labels = |rows: &[u32]| {
            let mut counts = vec![0; labels.len()];
            if let Some(label_of_row) = dataset.train.labels().filter(|_| !labels.is_empty()) {
                rows.iter().for_each(|&row| counts[label_of_row[row as usize] as usize] += 1);
            }
            counts
        };
        let devices = partition.train.devices();
        let mut sizes: Vec<_> =
            (0..devices).map(|device| partition.train.of(device).len()).collect();
        sizes.sort_unstable();
        let size_at = |rank: usize| sizes.get(rank).copied().unwrap_or(0);
        let listed = devices.min(LISTED_DEVICES_MAX).min(LISTED_COUNTS_MAX / labels.len().max(1));
        let shares = (0..listed).map(|device| DeviceSummary {
            device: label_of(device),
            samples: partition.train.of(device).len(),
            held_out: partition.held_out.of(device).len(),
            label_counts: count_labels(partition.train.of(device)),
            goal_labels: partition.goal_labels.of(device).to_vec(),
        });
        Self {
            devices,
            samples: partition.train.all().len(),
            held_out: partition.held_out.all().len(),
            pretrain: partition.pretrain.len(),
            samples_min: size_at(0),
            samples_median: size_at(devices / 2),
            samples_max: size_at(devices.saturating_sub(1)),
            label_counts: count_labels(partition.train.all()),
            shares: shares.collect(),
            labels,
        }
    }

    fn heading(&self) -> Vec<String> {
        let mut cells = vec!["device".to_owned(), "samples".to_owned()];
        cells.extend((self.held_out > 0).then(|| "held out".to_owned()));
        match self.labels.len() {
            ..=LABEL_COLUMNS_MAX => cells.extend(self.labels.iter().map(|name| printable(name))),
            _ => cells.extend(["labels".to_owned(), "commonest".to_owned()]),
        }
        let has_goals = self.shares.iter().any(|share| !share.goal_labels.is_empty());
        cells.extend(has_goals.then(|| "goal".to_owned()));
        cells
    }

    fn row(&self, share: &DeviceSummary) -> Vec<String> {
        let name = |label: usize| printable(&self.labels[label]);
        let mut cells = vec![printable(&share.device), share.samples.to_string()];
        cells.extend((self.held_out > 0).then(|| share.held_out.to_string()));
        let counts = share.label_counts.iter().copied();
        if self.labels.len() <= LABEL_COLUMNS_MAX {
            cells.extend(
                counts.map(|count| if count == 0 { "·".into() } else { count.to_string() }),
            );
        } else {
            let mut held: Vec<_> = counts.enumerate().filter(|&(_, count)| count > 0).collect();
            held.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
            cells.push(held.len().to_string());
            let named = held.iter().map(|&(label, count)| format!("{}: {count}", name(label)));
            cells.push(named.take(COMMONEST_LABELS).collect::<Vec<_>>().join(", "));
        }
        cells.extend(match share.goal_labels.as_slice() {
            [] => None,
            many if many.len() > LABEL_COLUMNS_MAX => Some(format!("{} labels", many.len())),
            few => {
                Some(few.iter().map(|&label| name(label as usize)).collect::<Vec<_>>().join(", "))
            }
        });
        cells
    }
}

/// A name from a user's file must not move the terminal's cursor or stretch the table.
fn printable(name: &str) -> String {
    name.chars().filter(|c| !c.is_control()).take(24).collect()
}

impl fmt::Display for PartitionSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} samples on {} devices", self.samples, self.devices)?;
        match (self.samples_min, self.samples_median, self.samples_max) {
            (min, _, max) if min == max => write!(f, ", {min} each")?,
            (min, median, max) => write!(f, ", from {min} to {max} each (median {median})")?,
        }
        if self.held_out > 0 {
            write!(f, "; {} more held out", self.held_out)?;
        }
        if self.pretrain > 0 {
            write!(f, "; {} more for pretraining", self.pretrain)?;
        }
        if self.devices == 0 {
            return Ok(());
        }

        let printed =
            if self.devices > PRINTED_DEVICES_MAX { PRINTED_DEVICES_MAX / 2 } else { self.devices };
        let mut rows = vec![self.heading()];
        rows.extend(self.shares.iter().take(printed).map(|share| self.row(share)));
        if printed < self.devices {
            rows.push(vec![format!("{} more", self.devices - printed)]);
        }
        rows.push(self.row(&DeviceSummary {
            device: "all".into(),
            samples: self.samples,
            held_out: self.held_out,
            label_counts: self.label_counts.clone(),
            goal_labels: Vec::new(),
        }));

        let width_of = |column: usize| {
            let cells = rows.iter().filter_map(|row| row.get(column));
            cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
        };
        for row in &rows {
            let mut line = format!("{:1$}", row[0], width_of(0));
            for (column, cell) in row.iter().enumerate().skip(1) {
                line += &format!("  {cell:>0$}", width_of(column));
            }
            write!(f, "\n{}", line.trim_end())?;
        }
        Ok(())
    }
}
