//! Attacks on data. Each altered sample has a copy at the end of the training split, and from the attack's start
//! on jobs take that. So it follows the sample to whoever trains on it, in any algorithm.

use std::collections::BTreeMap;

use device_api::Time;
use device_api::engine::Catalog;
use jobs::{Op, SampleSet, Split};

/// Which rows stand in for which.
#[derive(Clone, Debug, Default)]
pub struct Poison {
    /// For each altered row, its copy, and when that takes its place.
    pub copies: BTreeMap<u32, (u32, Time)>,
    /// The devices that hold any.
    pub owners: std::collections::BTreeSet<u32>,
}

impl Poison {
    pub(crate) fn apply(&self, op: &mut Op, now: Time, catalog: &dyn Catalog) {
        let Some(samples) = op.samples_mut() else { return };
        let may_have_any = match &*samples {
            SampleSet::Share(device) => self.owners.contains(device),
            other => matches!(other, SampleSet::Pooled | SampleSet::Rows(Split::Train, _)),
        };
        let rows = if may_have_any { catalog.rows(samples).1 } else { return };
        let copy = |row: &u32| self.copies.get(row).filter(|it| it.1 <= now).map(|it| it.0);
        if rows.iter().any(|row| copy(row).is_some()) {
            *samples = SampleSet::Rows(
                Split::Train,
                rows.iter().map(|row| copy(row).unwrap_or(*row)).collect(),
            );
        }
    }
}
