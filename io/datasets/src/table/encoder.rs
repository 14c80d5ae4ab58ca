//! Turns rows into samples: fills what is missing, scales numbers, and one-hot encodes categories.

use models::data::{Features, Samples, Targets};

use super::cells::Cells;
use super::columns::Content;
use super::timeline::Timeline;
use crate::scaling::Scale;
use crate::settings::{Missing, TableData};

enum Feature {
    Number {
        fill: f64,
        scale: Scale,
    },
    /// Each code's place among the sorted categories.
    Category {
        places: Vec<u32>,
    },
}

/// A table, and what was learned from its training rows.
pub(super) struct SampleEncoder<'a> {
    cells: &'a Cells,
    timeline: &'a Timeline,
    features: Vec<Feature>,
    target_scales: Vec<Scale>,
}

impl<'a> SampleEncoder<'a> {
    pub fn fit(cells: &'a Cells, timeline: &'a Timeline, train: &[u32], data: &TableData) -> Self {
        let (slots, rows) = (&cells.roles.features, timeline.rows_under(train));
        let fill = if data.missing == Missing::Zero { 0.0 } else { f64::NAN };
        let scales = Scale::fit(rows.iter().map(|&row| cells.features(row)), slots.len(), fill);
        let features = slots.iter().zip(scales).zip(&cells.names).map(|((slot, scale), names)| {
            match slot.content {
                Content::Names => Feature::Category { places: names.sorted().1 },
                _ => Feature::Number {
                    fill: if fill.is_nan() { scale.mean } else { fill },
                    scale: if data.standardize { scale } else { Scale::NONE },
                },
            }
        });
        let targets = train.iter().map(|&sample| cells.targets(timeline.target_row(sample)));
        let target_scales = match data.standardize_target {
            true => Scale::fit(targets, cells.roles.targets.len(), f64::NAN),
            false => vec![Scale::NONE; cells.roles.targets.len()],
        };
        Self { cells, timeline, features: features.collect(), target_scales }
    }

    /// The number of features that one row gives.
    pub fn width(cells: &Cells) -> usize {
        let slots = cells.roles.features.iter().zip(&cells.names);
        slots
            .map(|(slot, names)| if slot.content == Content::Names { names.count() } else { 1 })
            .sum()
    }

    /// The samples at these places of the timeline. `labels` has one for each place, if any.
    pub fn samples(&self, places: &[u32], labels: Option<&[u32]>) -> Samples {
        let rows = places.iter().flat_map(|&place| self.timeline.window(place));
        let mut features = Vec::with_capacity(rows.clone().count() * Self::width(self.cells));
        rows.for_each(|&row| self.append_features(row, &mut features));
        let target_rows = places.iter().map(|&place| self.timeline.target_row(place));
        let targets = match labels {
            Some(labels) => {
                Targets::Labels(places.iter().map(|&place| labels[place as usize]).collect())
            }
            None => Targets::Values(target_rows.flat_map(|row| self.targets(row)).collect()),
        };
        Samples { count: places.len(), features: Features::Floats(features), targets }
    }

    /// The mean squared change from a sample's last row to its target, where both are known.
    pub fn no_change_mse(&self, places: &[u32]) -> Option<f64> {
        let changes = places.iter().flat_map(|&place| {
            let (now, ahead) = (self.timeline.row(place), self.timeline.target_row(place));
            self.targets(now)
                .zip(self.targets(ahead))
                .map(|(now, ahead)| f64::from(ahead) - f64::from(now))
        });
        let known = changes.filter(|change| !change.is_nan());
        let (sum, count) =
            known.fold((0.0, 0.0), |(sum, count), change| (sum + change * change, count + 1.0));
        (count > 0.0).then(|| sum / count)
    }

    fn targets(&self, row: u32) -> impl Iterator<Item = f32> {
        self.cells
            .targets(row)
            .iter()
            .zip(&self.target_scales)
            .map(|(&value, scale)| scale.apply(value))
    }

    /// A missing category is all zeros.
    fn append_features(&self, row: u32, out: &mut Vec<f32>) {
        for (feature, &value) in self.features.iter().zip(self.cells.features(row)) {
            match feature {
                Feature::Number { fill, scale } => {
                    out.push(scale.apply(if value.is_nan() { *fill } else { value }))
                }
                Feature::Category { places } => {
                    let start = out.len();
                    out.resize(start + places.len(), 0.0);
                    if !value.is_nan() {
                        out[start + places[value as usize] as usize] = 1.0;
                    }
                }
            }
        }
    }
}
