//! Works out who is scored, on which samples, and by what.

use std::collections::BTreeMap;

use datasets::DataSettings;
use device_api::{DeviceId, Loss, Metric, Plan};
use diagnostic::{Diagnostic, diagnostic};
use jobs::{SampleSet, Split};
use keyed_random::Random;
use models::data::{Goal, Targets};
use native::Workload;
use run_store::ScoredOn;
use serde_json::json;
use sha2::{Digest, Sha256};
use sim_core::{Cadence, Contacts, EvaluationPlan};

use super::LoadedInputs;
use crate::scenario::{Scenario, Scored};

pub(super) fn prepare(
    scenario: &Scenario,
    cadence: Cadence,
    plan: Plan,
    loaded_inputs: &mut LoadedInputs,
) -> Result<EvaluationPlan, Diagnostic> {
    check_cadence(cadence, plan, &loaded_inputs.contacts)?;
    check_target(scenario, cadence, loaded_inputs)?;
    let (settings, devices) = (&scenario.evaluation, loaded_inputs.contacts.devices() as u32);
    let draws_samples = settings.samples.or(settings.samples_per_label).is_some();
    if loaded_inputs.data_seed != DataSettings::DEFAULT_SEED
        && !loaded_inputs.is_data_drawn
        && !draws_samples
    {
        return Err(diagnostic!(
            "data.seed" => "this data set comes with its splits, so nothing is drawn"; "remove it"
        ));
    }
    let server = plan.server.map(|_| DeviceId(devices));
    let has_own_sets = settings.on == Scored::HeldOut || goal_labels(loaded_inputs).is_some();
    let scored = match server {
        Some(_) if !has_own_sets && settings.devices.is_some() => {
            return Err(diagnostic!(
                "evaluation.devices" => "the server's model is scored, on the same samples for \
                 every device"; "remove it"
            ));
        }
        Some(server) if !has_own_sets => vec![server.0],
        _ => {
            let all = (0..devices).collect();
            some_of(all, settings.devices, scenario.partition_seed(), "scored devices")
        }
    };
    let mut sets = Sets::new(scenario, loaded_inputs)?;
    let candidate = |&device: &u32| Some((DeviceId(device), sets.of(device)?));
    let candidates: Vec<_> = scored.iter().filter_map(candidate).collect();
    let (sample_sets, metrics) = (sets.sets, metrics(scenario, loaded_inputs));
    if candidates.is_empty() {
        let problem = "none of the chosen devices has a sample to be scored on";
        return Err(diagnostic!("evaluation" => "{problem}"; "choose more devices or samples"));
    }
    if let left_out @ 1.. = scored.len() - candidates.len() {
        let warning = format!(
            "{left_out} device(s) have no samples to be scored on, and are left out of the metrics"
        );
        loaded_inputs.warnings.push(warning);
    }
    Ok(EvaluationPlan { cadence, metrics, server, candidates, sample_sets })
}

pub(super) fn scored_on(scenario: &Scenario, loaded_inputs: &LoadedInputs) -> ScoredOn {
    let settings = &scenario.evaluation;
    let split = match settings.on {
        Scored::Test => "test",
        Scored::Validation => "validation",
        Scored::HeldOut => "held_out",
    };
    ScoredOn {
        split: split.to_owned(),
        samples: settings.samples,
        samples_per_label: settings.samples_per_label,
        goal_labels: goal_labels(loaded_inputs).filter(|_| settings.on != Scored::HeldOut),
        content: Some(content(scenario, loaded_inputs)),
    }
}

/// Features are left out, since the same samples may be scaled or described in other ways. Held-out
/// samples move with each seed's partition, and count as the training samples that they come from.
fn content(scenario: &Scenario, loaded_inputs: &LoadedInputs) -> String {
    let split = match scenario.evaluation.on {
        Scored::Test => Split::Test,
        Scored::Validation => Split::Validation,
        Scored::HeldOut => Split::Train,
    };
    let source = json!([json!(scenario.data)["dataset"], loaded_inputs.data_seed]).to_string();
    let targets: &[u8] = match &loaded_inputs.workload.dataset().split(split).targets {
        Targets::Labels(labels) => bytemuck::cast_slice(labels),
        Targets::Values(values) => bytemuck::cast_slice(values),
    };
    let hash = Sha256::new().chain_update(source).chain_update(targets).finalize();
    hash[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The size of a device's goal, which is the same for all, unless they want every label.
fn goal_labels(loaded_inputs: &LoadedInputs) -> Option<u32> {
    let count = loaded_inputs.workload.partition().goal_labels.of(0).len();
    (1..loaded_inputs.labels().len()).contains(&count).then_some(count as u32)
}

fn check_cadence(cadence: Cadence, plan: Plan, contacts: &Contacts) -> Result<(), Diagnostic> {
    match (cadence, plan.rounds, contacts.trace_end()) {
        (Cadence::Rounds(_), None, _) => Err(diagnostic!(
            "evaluation.every_rounds" => "this algorithm counts no rounds here";
            "use every_seconds or every_encounters"
        )),
        (Cadence::Encounters(_), _, None) => Err(diagnostic!(
            "evaluation.every_encounters" => "a topology has no encounters";
            "use every_rounds or every_seconds"
        )),
        _ => Ok(()),
    }
}

fn check_target(
    scenario: &Scenario,
    cadence: Cadence,
    loaded_inputs: &LoadedInputs,
) -> Result<(), Diagnostic> {
    match scenario.stop.and_then(|stop| stop.score) {
        Some(_) if cadence == Cadence::AtEnd => Err(diagnostic!(
            "stop.score" => "is checked at evaluations, and there is none before the end";
            "set evaluation.every_rounds, every_seconds or every_encounters"
        )),
        Some(score) if score > 1.0 && metrics(scenario, loaded_inputs)[0] == Metric::Accuracy => {
            Err(diagnostic!(
                "stop.score" => "an accuracy is at most 1, so {score} is never reached";
                "write 97% as 0.97"
            ))
        }
        _ => Ok(()),
    }
}

/// The headline metric comes first.
fn metrics(scenario: &Scenario, loaded_inputs: &LoadedInputs) -> Vec<Metric> {
    use Metric::{Accuracy, MacroF1, Mae, Mse, Perplexity};
    let own: &[Metric] = match (&loaded_inputs.workload.dataset().goal, scenario.training.loss) {
        (Goal::Tokens { .. }, _) => &[Accuracy, Perplexity],
        (Goal::Classes(_), Some(Loss::Mse)) => &[Accuracy, MacroF1, Mse, Mae],
        (Goal::Classes(_), _) | (_, Some(Loss::BinaryCrossEntropy)) => &[Accuracy, MacroF1],
        (Goal::Values(_), _) => &[Mse, Mae],
    };
    [own, &[Metric::Loss]].concat()
}

/// A seeded choice of `count` items, or all, in ascending order.
fn some_of(mut items: Vec<u32>, count: Option<u32>, seed: u64, purpose: &str) -> Vec<u32> {
    if let Some(count) = count {
        Random::shared(seed, purpose).choose(&mut items, count as usize);
        items.truncate(count as usize);
        items.sort_unstable();
    }
    items
}

/// The distinct sets of samples that devices are scored on.
struct Sets<'a> {
    scenario: &'a Scenario,
    workload: &'a Workload,
    seed: u64,
    /// The split and its chosen rows, unless devices are scored on their own samples.
    common: Option<(Split, Vec<u32>)>,
    by_goal: BTreeMap<&'a [u32], Option<usize>>,
    sets: Vec<SampleSet>,
}

impl<'a> Sets<'a> {
    fn new(scenario: &'a Scenario, loaded_inputs: &'a LoadedInputs) -> Result<Self, Diagnostic> {
        let (workload, seed) = (&*loaded_inputs.workload, loaded_inputs.data_seed);
        let (split, remedy) = match scenario.evaluation.on {
            Scored::Test => (Some(Split::Test), "data.test_fraction"),
            Scored::Validation => (Some(Split::Validation), "data.validation_fraction"),
            Scored::HeldOut => (None, "partition.held_out_fraction"),
        };
        if scenario.evaluation.samples_per_label.is_some() && !loaded_inputs.has_labels() {
            return Err(diagnostic!(
                "evaluation.samples_per_label" => "a regression has no labels"; "use samples"
            ));
        }
        let held_out = workload.partition().held_out.all().len();
        let count = split.map_or(held_out, |split| workload.dataset().split(split).count);
        if count == 0 {
            return Err(diagnostic!(
                "evaluation.on" => "there are no such samples to score on"; "set or raise {remedy}"
            ));
        }
        let (common, by_goal, sets) = Default::default();
        let mut sets = Self { scenario, workload, seed, common, by_goal, sets };
        sets.common = split.map(|split| (split, sets.chosen(split, (0..count as u32).collect())));
        Ok(sets)
    }

    fn chosen(&self, split: Split, mut rows: Vec<u32>) -> Vec<u32> {
        let (settings, seed) = (&self.scenario.evaluation, self.seed);
        let labels = self.workload.dataset().split(split).labels();
        if let (Some(most), Some(labels)) = (settings.samples_per_label, labels) {
            let mut by_label = BTreeMap::<_, Vec<_>>::new();
            rows.iter()
                .for_each(|&row| by_label.entry(labels[row as usize]).or_default().push(row));
            let drawn = |rows| some_of(rows, Some(most), seed, "scored samples of a label");
            rows = by_label.into_values().flat_map(drawn).collect();
            rows.sort_unstable();
        }
        some_of(rows, settings.samples, seed, "scored samples")
    }

    /// The position of the device's set; `None` if that would be empty.
    fn of(&mut self, device: u32) -> Option<usize> {
        let partition = self.workload.partition();
        let Some((split, rows)) = &self.common else {
            let own = partition.held_out.of(device as usize);
            return self.add(Split::Train, self.chosen(Split::Train, own.to_vec()));
        };
        let goal = partition.goal_labels.of(device as usize);
        if let Some(&known) = self.by_goal.get(goal) {
            return known;
        }
        let labels = self.workload.dataset().split(*split).labels().filter(|_| !goal.is_empty());
        let is_wanted =
            |row: &u32| labels.is_none_or(|labels| goal.contains(&labels[*row as usize]));
        let position = self.add(*split, rows.iter().copied().filter(is_wanted).collect());
        self.by_goal.insert(goal, position);
        position
    }

    fn add(&mut self, split: Split, rows: Vec<u32>) -> Option<usize> {
        let is_whole =
            split != Split::Train && rows.len() == self.workload.dataset().split(split).count;
        (!rows.is_empty()).then(|| {
            self.sets.push(if is_whole {
                SampleSet::Whole(split)
            } else {
                SampleSet::Rows(split, rows.into())
            });
            self.sets.len() - 1
        })
    }
}
