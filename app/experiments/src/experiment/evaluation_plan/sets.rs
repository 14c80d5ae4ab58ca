//! The distinct sets of samples that devices are scored on.

use std::collections::{BTreeMap, HashMap};

use device_api::DeviceId;
use device_api::engine::Learner;
use jobs::{Draw, SampleSet, Split};
use keyed_random::Random;
use native::Workload;
use sim_core::{ScoredSet, SetKind};

use super::LoadedInputs;
use crate::experiment::WorkloadCatalog;
use crate::scenario::{Scenario, Scored};

/// An audit takes at most so many members unless `evaluation.samples` says, and so many others for each.
const AUDITED_MAX: u32 = 5000;
const OTHERS_PER_MEMBER_MAX: usize = 10;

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
    /// `Some` if models are fine-tuned.
    learner: Option<Learner>,
    /// The test samples of each label, in the order in which an audit takes them.
    non_members: BTreeMap<u32, Vec<u32>>,
    pub all: Vec<ScoredSet>,
}

impl<'a> Sets<'a> {
    pub fn new(scenario: &'a Scenario, loaded_inputs: &'a LoadedInputs) -> Self {
        let (workload, seed) = (&*loaded_inputs.workload, loaded_inputs.data_seed);
        let (common, by_goal, by_class, non_members, all) = Default::default();
        let catalog = || Box::new(WorkloadCatalog::new(&loaded_inputs.workload));
        let learner = scenario
            .evaluation
            .fine_tune
            .map(|_| Learner::new(scenario.training.clone(), catalog(), false));
        let mut sets =
            Self { scenario, workload, seed, common, by_goal, by_class, learner, non_members, all };
        if scenario.evaluation.membership_audit {
            let mut rows = Vec::from_iter(0..workload.dataset().test.count as u32);
            Random::shared(seed, "audited test samples").shuffle(&mut rows);
            sets.non_members = sets.by_label(Split::Test, rows);
        }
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
        rows.into_iter().for_each(|row| {
            by_label.entry(labels.get(row as usize).copied().unwrap_or(0)).or_default().push(row)
        });
        by_label
    }

    /// A device or a server, with the position of its set; `None` if that would be empty.
    pub fn candidate(&mut self, scored: Scored, device: DeviceId) -> Option<(DeviceId, usize)> {
        let set = self.of(scored, device)?;
        Some((device, self.tuned(set, device)))
    }

    fn of(&mut self, scored: Scored, device: DeviceId) -> Option<usize> {
        let (partition, split) = (self.workload.partition(), split_of(scored));
        let own = match scored {
            Scored::HeldOut => partition.held_out.of(device.index()),
            Scored::Train if device.index() < partition.train.devices() => {
                partition.train.of(device.index())
            }
            Scored::Train => partition.train.all(),
            _ => return self.of_goal(split, partition.goal_labels.of(device.index())),
        };
        self.add(split, self.chosen(split, own.to_vec()), SetKind::Plain)
    }

    /// That of these devices' training samples as one set.
    pub fn pooled(&mut self, devices: impl Iterator<Item = usize>) -> Option<usize> {
        let shares = &self.workload.partition().train;
        let rows = devices.flat_map(|device| shares.of(device)).copied().collect();
        self.add(Split::Train, self.chosen(Split::Train, rows), SetKind::Plain)
    }

    /// That of these rows, which have a backdoor's trigger.
    pub fn triggered(&mut self, rows: Vec<u32>) -> Option<usize> {
        let rows = some_of(rows, self.scenario.evaluation.samples, self.seed, "scored samples");
        self.add(Split::Train, rows, SetKind::Triggered)
    }

    /// That of an audit of these devices' training samples. The others have the same shares of the labels, or it would
    /// only tell which labels the devices hold.
    pub fn members(&mut self, devices: impl Iterator<Item = usize>) -> Option<usize> {
        let (shares, most) = (
            &self.workload.partition().train,
            self.scenario.evaluation.samples.unwrap_or(AUDITED_MAX),
        );
        let rows = some_of(
            devices.flat_map(|device| shares.of(device)).copied().collect(),
            Some(most),
            self.seed,
            "audited samples",
        );
        let pair = |(label, own): (u32, Vec<u32>)| Some((own, self.non_members.get(&label)?));
        let pairs = Vec::from_iter(self.by_label(Split::Train, rows).into_iter().filter_map(pair));
        let each = pairs
            .iter()
            .map(|(own, others)| others.len() / own.len())
            .min()?
            .clamp(1, OTHERS_PER_MEMBER_MAX);
        let members =
            pairs.iter().flat_map(|(own, others)| own.iter().take(others.len())).copied().collect();
        let others = pairs
            .iter()
            .flat_map(|(own, others)| others.iter().take(each * own.len()))
            .copied()
            .collect();
        self.add(Split::Train, members, SetKind::Members(SampleSet::Rows(Split::Test, others)))
    }

    /// The same set for a model that is first fine-tuned on a device's samples, if any is.
    pub fn tuned(&mut self, set: usize, device: DeviceId) -> usize {
        let draw = Draw { device: device.0, counter: u64::MAX };
        let tuning = self.learner.as_ref().zip(self.scenario.evaluation.fine_tune);
        let tuning = tuning.and_then(|(learner, it)| {
            learner.tuning(SampleSet::Share(device.0), &it.options(), draw)
        });
        if tuning.is_none() {
            return set;
        }
        self.all.push(ScoredSet { tuning, ..self.all[set].clone() });
        self.all.len() - 1
    }

    fn of_goal(&mut self, split: Split, goal: &'a [u32]) -> Option<usize> {
        if let Some(&known) = self.by_goal.get(&(split, goal)) {
            return known;
        }
        let labels = self.workload.dataset().split(split).labels().filter(|_| !goal.is_empty());
        let is_wanted =
            |row: &u32| labels.is_none_or(|labels| goal.contains(&labels[*row as usize]));
        let position = self.add(
            split,
            self.common[&split].iter().copied().filter(is_wanted).collect(),
            SetKind::Plain,
        );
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
                .filter_map(|(label, rows)| Some((label, self.add(split, rows, SetKind::Class)?)))
                .collect::<Vec<_>>();
            classes.iter().for_each(|it| self.all[it.1].tuning = self.all[set].tuning.clone());
            self.by_class.insert(set, classes);
        }
        self.by_class[&set].clone()
    }

    fn add(&mut self, split: Split, rows: Vec<u32>, kind: SetKind) -> Option<usize> {
        let is_whole =
            split != Split::Train && rows.len() == self.workload.dataset().split(split).count;
        (!rows.is_empty()).then(|| {
            let samples = if is_whole {
                SampleSet::Whole(split)
            } else {
                SampleSet::Rows(split, rows.into())
            };
            self.all.push(ScoredSet { samples, kind, tuning: None });
            self.all.len() - 1
        })
    }
}
