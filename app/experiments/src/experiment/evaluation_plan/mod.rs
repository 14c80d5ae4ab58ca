//! Works out who is scored, on which samples, and by what.

mod checks;
mod membership;
mod sets;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) use checks::check;
pub(crate) use checks::refuse_stages;
use device_api::{DeviceId, Loss, Metric};
use diagnostic::{Diagnostic, diagnostic};
use models::data::{Goal, Targets};
use run_store::{ScoreName, ScoredOn};
use serde_json::json;
use sha2::{Digest, Sha256};
use sim_core::{Cadence, EvaluationPlan, OwnMetric, View};

use self::sets::{Sets, some_of, split_of};
use super::LoadedInputs;
use crate::Registry;
use crate::own_metrics::score_name;
use crate::scenario::{Models, Scenario, Scored, Splits};

/// A plan for the end alone. It also fills in `evaluation.on`.
pub(crate) fn prepare(
    registry: &Registry,
    scenario: &mut Scenario,
    has_server: bool,
    group_of: &[u16],
    loaded_inputs: &mut LoadedInputs,
) -> Result<EvaluationPlan, Diagnostic> {
    scenario.evaluation.on.get_or_insert(match loaded_inputs.workload.dataset().validation.count {
        0 => Splits::One(Scored::Test),
        _ => Splits::Several(vec![Scored::Test, Scored::Validation]),
    });
    checks::check_views(scenario, has_server, loaded_inputs)?;
    let (settings, devices) = (&scenario.evaluation, loaded_inputs.contacts.devices() as u32);
    let has_server = has_server && settings.models != Some(Models::Devices);
    let attacks = Vec::from_iter(
        [false].into_iter().chain(scenario.groups.values().map(|it| it.attack.is_some())),
    );
    let (attackers, honest): (Vec<_>, Vec<_>) =
        (0..devices).partition(|&device| attacks[usize::from(group_of[device as usize])]);
    let chosen =
        some_of(honest.clone(), settings.devices, scenario.partition_seed(), "scored devices");
    let mut chosen = Vec::from_iter(chosen.into_iter().map(DeviceId));
    chosen.retain(|device| !loaded_inputs.left_out.devices.contains(device));
    let (server, first) = (has_server.then_some(DeviceId(devices)), settings.splits()[0]);
    let (mut sets, mut views) = (Sets::new(scenario, loaded_inputs), Vec::new());
    let (mut unscored, mut further) = (0, Vec::new());
    for &split in settings.splits() {
        let has_own_sets = settings.fine_tune.is_some()
            || match split {
                Scored::HeldOut => true,
                Scored::Train => false,
                _ => goal_labels(loaded_inputs).is_some(),
            };
        for server in [server].into_iter().chain(settings.device_models.then_some(None)) {
            let scored =
                if server.is_some() && !has_own_sets { server.as_slice() } else { &chosen };
            let candidates = scored.iter().filter_map(|&device| sets.candidate(split, device));
            let candidates = Vec::from_iter(candidates);
            if views.is_empty() && candidates.is_empty() {
                let problem = "none of the chosen devices has a sample to be scored on";
                return Err(
                    diagnostic!("evaluation" => "{problem}"; "choose more devices or samples"),
                );
            }
            if views.is_empty() {
                unscored = scored.len() - candidates.len();
            }
            let name =
                ScoreName { is_of_devices: has_server && server.is_none(), ..ScoreName::default() };
            let name = name.on(split.name(), first.name());
            let mut by_class = BTreeMap::<_, Vec<_>>::new();
            for &(device, set) in candidates.iter().filter(|_| settings.by_class) {
                for (label, set) in sets.by_class(set) {
                    by_class.entry(label).or_default().push((device, set));
                }
            }
            if split == first {
                let view = |candidates: Vec<_>| {
                    (!candidates.is_empty()).then(|| View {
                        prefix: name.to_string(),
                        candidates,
                        server,
                        groups: Vec::new(),
                    })
                };
                // Only fine-tuning makes more than one model of a server's.
                let models = if settings.fine_tune.is_none() && server.is_some() {
                    server.as_slice()
                } else {
                    &chosen
                };
                let triggered = sets.triggered(loaded_inputs.poisoning.triggered.clone().collect());
                further.extend(triggered.and_then(|set| {
                    view(models.iter().map(|&it| (it, sets.tuned(set, it))).collect())
                }));
                let audited =
                    models.iter().filter(|_| settings.membership_audit).filter_map(|&it| {
                        let own = if Some(it) == server { &honest[..] } else { &[it.0] };
                        let set = sets.members(own.iter().map(|&it| it as usize))?;
                        Some((it, sets.tuned(set, it)))
                    });
                further.extend(view(audited.collect()));
            }
            for (group, number) in scenario.groups.keys().zip(1..).filter(|_| server.is_none()) {
                let own = attackers
                    .iter()
                    .filter(|&&it| group_of[it as usize] == number)
                    .map(|&it| DeviceId(it));
                let own = own
                    .filter(|it| !loaded_inputs.left_out.devices.contains(it))
                    .take(settings.devices.map_or(usize::MAX, |it| it as usize));
                let candidates =
                    Vec::from_iter(own.filter_map(|device| sets.candidate(split, device)));
                let prefix = ScoreName { group: Some(group), ..name }.to_string();
                further.extend((!candidates.is_empty()).then_some(View {
                    prefix,
                    candidates,
                    server,
                    groups: Vec::new(),
                }));
            }
            let is_pooled = server.is_some() && split == Scored::Train && !has_own_sets;
            let groups = match is_pooled {
                true => Vec::new(),
                false => groups(scenario, group_of, &candidates, devices, name),
            };
            views.extend((!candidates.is_empty()).then(|| View {
                prefix: name.to_string(),
                candidates,
                server,
                groups,
            }));
            for (group, number) in scenario.groups.keys().zip(1..).filter(|_| is_pooled) {
                let members = (0..devices as usize).filter(|&device| group_of[device] == number);
                views.extend(sets.pooled(members).map(|set| View {
                    prefix: ScoreName { group: Some(group), ..name }.to_string(),
                    candidates: vec![(DeviceId(devices), set)],
                    server,
                    groups: Vec::new(),
                }));
            }
            views.extend(by_class.into_iter().map(|(label, candidates)| {
                let class = Some(&*loaded_inputs.labels()[label as usize]);
                View {
                    prefix: ScoreName { class, ..name }.to_string(),
                    candidates,
                    server,
                    groups: Vec::new(),
                }
            }));
        }
    }
    views.append(&mut further);
    let (sets, metrics) = (sets.all, metrics(scenario, loaded_inputs));
    let own_metrics = own_metrics(registry, &settings.metrics, loaded_inputs)?;
    loaded_inputs.warnings.extend((unscored > 0).then(|| {
        format!(
            "{unscored} device(s) have no samples to be scored on, and are left out of the metrics"
        )
    }));
    let tuned_on =
        if settings.splits().contains(&Scored::Validation) { Scored::Validation } else { first };
    let stop_score = ScoreName::of(metrics[0].name()).on(tuned_on.name(), first.name()).to_string();
    let workload = Arc::clone(&loaded_inputs.workload);
    Ok(EvaluationPlan {
        cadence: Cadence::AtEnd,
        metrics,
        own_metrics,
        sets,
        views,
        stop_score,
        audit: Some(Arc::new(move |sets, outputs| membership::audit(&workload, sets, outputs))),
        tracks_epsilon: scenario.privacy.is_some(),
    })
}

/// A server that is scored by itself stands for every group.
fn groups(
    scenario: &Scenario,
    group_of: &[u16],
    candidates: &[(DeviceId, usize)],
    devices: u32,
    name: ScoreName,
) -> Vec<(String, Vec<usize>)> {
    let mut members = vec![Vec::new(); scenario.groups.len() + 1];
    for (position, (device, _)) in candidates.iter().enumerate() {
        match device.0 < devices {
            true => members[usize::from(group_of[device.index()])].push(position),
            false => members.fill(vec![position]),
        }
    }
    let named =
        scenario.groups.keys().zip(members.into_iter().skip(1)).filter(|it| !it.1.is_empty());
    named
        .map(|(group, members)| (ScoreName { group: Some(group), ..name }.to_string(), members))
        .collect()
}

fn own_metrics(
    registry: &Registry,
    listed: &[String],
    loaded_inputs: &LoadedInputs,
) -> Result<Vec<OwnMetric>, Diagnostic> {
    let mut metrics = Vec::<OwnMetric>::new();
    for (place, listed) in listed.iter().enumerate() {
        let key = format!("evaluation.metrics[{place}]");
        let name = score_name(listed).map_err(|fault| fault.at_key(&key))?;
        let Some(metric) = registry.metrics.get(listed) else {
            return Err(diagnostic!(
                "{key}" => "this program has no metric {listed:?}";
                "register it with App::metric, or name one in Python as FILE.py:NAME"
            ));
        };
        if metrics.iter().any(|other| other.name == name) {
            return Err(
                diagnostic!("{key}" => "two metrics are called {name}"; "remove or rename one"),
            );
        }
        metrics.push(metric.on(name, &loaded_inputs.workload));
    }
    Ok(metrics)
}

pub(crate) fn scored_on(
    scenario: &Scenario,
    split: Scored,
    loaded_inputs: &LoadedInputs,
) -> ScoredOn {
    let has_goals = matches!(split, Scored::Test | Scored::Validation);
    ScoredOn {
        split: split.name().to_owned(),
        samples: scenario.evaluation.samples,
        samples_per_label: scenario.evaluation.samples_per_label,
        goal_labels: goal_labels(loaded_inputs).filter(|_| has_goals),
        content: Some(content(scenario, split, loaded_inputs)),
    }
}

/// Features are left out, since the same samples may be scaled or described in other ways. Held-out
/// samples move with each seed's partition, and count as the training samples that they come from.
fn content(scenario: &Scenario, split: Scored, loaded_inputs: &LoadedInputs) -> String {
    let source = json!([json!(scenario.data)["dataset"], loaded_inputs.data_seed]).to_string();
    let targets: &[u8] = match &loaded_inputs.workload.dataset().split(split_of(split)).targets {
        Targets::Labels(labels) => {
            let each = loaded_inputs.workload.dataset().goal.targets();
            bytemuck::cast_slice(&labels[..each * loaded_inputs.samples_in(split_of(split))])
        }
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
