//! Each device's latest predictions for every row, and their sum, for vertical learning with staleness.

use device_api::{Context, Device, DeviceId, Keys, Tensor};

/// Sums are kept for so many devices at a time, for so many of those sums, and so on. A new
/// prediction then takes a few jobs, and not one for each device.
const FAN_IN: usize = 16;

/// The devices' tables come first. A table is `None` while nothing is predicted.
pub(super) struct PredictionTables {
    levels: Vec<Vec<Option<Tensor>>>,
    elements: usize,
}

impl PredictionTables {
    pub fn new(devices: usize, elements: usize) -> Self {
        let above = |&tables: &usize| (tables > FAN_IN).then(|| tables.div_ceil(FAN_IN));
        let sizes = std::iter::successors(Some(devices), above);
        Self { levels: sizes.map(|tables| vec![None; tables]).collect(), elements }
    }

    pub fn put<D: Device>(
        &mut self,
        cx: &mut Context<D>,
        device: DeviceId,
        keys: &Keys,
        outputs: &Tensor,
    ) {
        let (mut place, mut outputs) = (device.index(), outputs.clone());
        for level in 0..self.levels.len() {
            if level > 0 {
                place /= FAN_IN;
                outputs = sum_at(self.below(level, place), keys).expect("one has just been put");
            }
            let table = self.levels[level][place].take().unwrap_or_else(|| cx.zeros(self.elements));
            self.levels[level][place] = Some(table.put(keys, &outputs));
        }
    }

    pub fn remove(&mut self, device: DeviceId) {
        let (mut place, all) = (device.index(), Keys::from_iter(std::iter::once(0..self.elements)));
        self.levels[0][place] = None;
        for level in 1..self.levels.len() {
            place /= FAN_IN;
            self.levels[level][place] = sum_at(self.below(level, place), &all);
        }
    }

    /// Over all devices.
    pub fn sum(&self, keys: &Keys) -> Option<Tensor> {
        sum_at(self.levels.last()?, keys)
    }

    /// The tables that one is the sum of.
    fn below(&self, level: usize, place: usize) -> &[Option<Tensor>] {
        let rest = &self.levels[level - 1][place * FAN_IN..];
        &rest[..rest.len().min(FAN_IN)]
    }
}

fn sum_at(tables: &[Option<Tensor>], keys: &Keys) -> Option<Tensor> {
    let terms: Vec<_> = tables.iter().flatten().map(|table| table.pick(keys)).collect();
    (!terms.is_empty()).then(|| Tensor::combine(terms.iter().map(|term| (1.0, term))))
}
