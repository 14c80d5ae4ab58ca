//! The distinct sets of samples that devices are scored on.

use std::collections::{BTreeMap, HashMap};

use device_api::DeviceId;
use jobs::{SampleSet, Split};
use keyed_random::Random;
use native::Workload;
use sim_core::ScoredSet;

use super::LoadedInputs;
use crate::scenario::{Scenario, Scored};

pub(super) fn split_of(scored: Scored) -> Split {
    match scored {
        Scored::Test => Split::Test,
        Scored::Validation => Split::Validation,
        Scored::HeldOut | Scored::Train => Split::Train,
    }
}

/// A seeded choice of `count` items, or all, in ascending order.
pub(super) fn some_of(
    mut items: Vec<u32>,
    count: Option<u32>,
    seed: u64,
    purpose: &str,
) -> Vec<u32> {
    if let Some(count) = count {
        Random::shared(seed, purpose).choose(&mut items, count as usize);
        items.truncate(count as usize);
        items.sort_unstable();
    }
    items
}

pub(super) struct Sets<'a> {
    scenario: &'a Scenario,
    workload: &'a Workload,
    seed: u64,
    /// The chosen rows of the test and of the validation split.
    common: HashMap<Split, Vec<u32>>,
    by_goal: HashMap<(Split, &'a [u32]), Option<usize>>,
    by_class: HashMap<usize, Vec<(u32, usize)>>,
    pub all: Vec<ScoredSet>,
}

impl<'a> Sets<'a> {
    pub fn new(scenario: &'a Scenario, loaded_inputs: &'a LoadedInputs) -> Self {
        let (workload, seed) = (&*loaded_inputs.workload, loaded_inputs.data_seed);
        let (common, by_goal, by_class, all) = Default::default();
        let mut sets = Self { scenario, workload, seed, common, by_goal, by_class, all };
        for split in [Split::Test, Split::Validation] {
            let rows =
                sets.chosen(split, (0..workload.dataset().split(split).count as u32).collect());
            sets.common.insert(split, rows);
        }
        sets
    }

    fn chosen(&self, split: Split, mut rows: Vec<u32>) -> Vec<u32> {
        let (settings, seed) = (&self.scenario.evaluation, self.seed);
        if let Some(most) = settings.samples_per_label {
            let drawn = |rows| some_of(rows, Some(most), seed, "scored samples of a label");
            rows = self.by_label(split, rows).into_values().flat_map(drawn).collect();
            rows.sort_unstable();
        }
        some_of(rows, settings.samples, seed, "scored samples")
    }

    fn by_label(
        &self,
        split: Split,
        rows: impl IntoIterator<Item = u32>,
    ) -> BTreeMap<u32, Vec<u32>> {
        let labels = self.workload.dataset().split(split).labels().unwrap_or_default();
        let mut by_label = BTreeMap::<_, Vec<_>>::new();
        rows.into_iter()
            .for_each(|row| by_label.entry(labels[row as usize]).or_default().push(row));
        by_label
    }

    /// The position of the set of a device or a server; `None` if that would be empty.
    pub fn of(&mut self, scored: Scored, device: DeviceId) -> Option<usize> {
        let (partition, split) = (self.workload.partition(), split_of(scored));
        let own = match scored {
            Scored::HeldOut => partition.held_out.of(device.index()),
            Scored::Train if device.index() < partition.train.devices() => {
                partition.train.of(device.index())
            }
            Scored::Train => partition.train.all(),
            _ => return self.of_goal(split, partition.goal_labels.of(device.index())),
        };
        self.add(split, self.chosen(split, own.to_vec()), false)
    }

    /// That of these devices' training samples as one set.
    pub fn pooled(&mut self, devices: impl Iterator<Item = usize>) -> Option<usize> {
        let shares = &self.workload.partition().train;
        let rows = devices.flat_map(|device| shares.of(device)).copied().collect();
        self.add(Split::Train, self.chosen(Split::Train, rows), false)
    }

    fn of_goal(&mut self, split: Split, goal: &'a [u32]) -> Option<usize> {
        if let Some(&known) = self.by_goal.get(&(split, goal)) {
            return known;
        }
        let labels = self.workload.dataset().split(split).labels().filter(|_| !goal.is_empty());
        let is_wanted =
            |row: &u32| labels.is_none_or(|labels| goal.contains(&labels[*row as usize]));
        let position =
            self.add(split, self.common[&split].iter().copied().filter(is_wanted).collect(), false);
        self.by_goal.insert((split, goal), position);
        position
    }

    /// Each label that occurs in a set, with the position of the set of its samples.
    pub fn by_class(&mut self, set: usize) -> Vec<(u32, usize)> {
        if !self.by_class.contains_key(&set) {
            let (split, rows) =
                self.workload.partition().rows(self.workload.dataset(), &self.all[set].samples);
            let classes = self.by_label(split, rows.iter()).into_iter();
            let classes = classes
                .filter_map(|(label, rows)| Some((label, self.add(split, rows, true)?)))
                .collect();
            self.by_class.insert(set, classes);
        }
        self.by_class[&set].clone()
    }

    fn add(&mut self, split: Split, rows: Vec<u32>, is_of_class: bool) -> Option<usize> {
        let is_whole =
            split != Split::Train && rows.len() == self.workload.dataset().split(split).count;
        (!rows.is_empty()).then(|| {
            let samples = if is_whole {
                SampleSet::Whole(split)
            } else {
                SampleSet::Rows(split, rows.into())
            };
            self.all.push(ScoredSet { samples, is_of_class });
            self.all.len() - 1
        })
    }
}
