//! `swarm-sim check`.

use datasets::PartitionSummary;
use device_api::DeviceId;
use experiments::loading::Choice;
use experiments::{Error, Registry};
use input_files::one_line;
use serde_json::json;

use super::arguments::ScenarioFile;
use super::output::{self, Output};
use super::units::{bytes, count};
use crate::flags::BackendFlags;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    file: ScenarioFile,
    #[command(flatten)]
    backend: BackendFlags,
}

pub(super) fn check(
    registry: &Registry,
    arguments: &Arguments,
    output: Output,
) -> Result<(), Error> {
    let experiment = arguments.file.load(registry)?;
    // Otherwise only a sweep reads the variants. Replacements may be meant for the scenario alone.
    if arguments.file.replacements.is_empty() {
        let source = arguments.file.source()?;
        for name in source.variants()? {
            source.settings(registry, &Choice { variant: Some(name), varied: Vec::new() })?;
        }
    }
    super::summary::note_variants(&experiment);
    let chosen = experiment.backend(&arguments.backend.options())?;
    let (loaded_inputs, scenario) = (&experiment.loaded_inputs, experiment.resolved()?);
    let (contacts, workload) = (&loaded_inputs.contacts, &loaded_inputs.workload);
    let (dataset, network) = (workload.dataset(), workload.network());
    let label_of = |device: usize| contacts.label(DeviceId(device as u32));
    let partition = PartitionSummary::new(dataset, workload.partition(), &label_of);
    let samples =
        [("train", &dataset.train), ("validation", &dataset.validation), ("test", &dataset.test)];
    let groups = experiment.fleet.groups.iter().zip(experiment.group_sizes());
    let groups: Vec<_> = groups
        .filter_map(|(group, size)| Some((group.name.as_deref()?, u64::from(size))))
        .collect();
    let report = json!({
        "name": experiment.name(),
        "backend": chosen.backend.name(),
        "hardware": chosen.backend.hardware(),
        "devices": contacts.devices(),
        "encounters": contacts.encounters().len(),
        "rounds": experiment.plan.rounds,
        "groups": serde_json::Map::from_iter(groups.iter().map(|&(name, size)| (name.to_owned(), size.into()))),
        "weights": network.len(),
        "samples": serde_json::Map::from_iter(samples.map(|(name, split)| (name.to_owned(), split.count.into()))),
        "partition": partition,
        "inputs": loaded_inputs.inputs,
        "warnings": loaded_inputs.warnings,
        "scenario": scenario,
    });
    output.result(&report, || {
        let mut world = format!("{} devices", count(contacts.devices() as u64));
        world.extend(super::summary::servers(&experiment).map(|servers| format!(" and {servers}")));
        if let Some(end) = contacts.trace_end() {
            world +=
                &format!(", {} encounters in {end}", count(contacts.encounters().len() as u64));
        }
        world.extend(
            groups.iter().map(|&(name, size)| format!(", {} in group {name}", count(size))),
        );
        let splits = samples.iter().filter(|(_, split)| split.count > 0);
        let splits: Vec<_> =
            splits.map(|(name, split)| format!("{} {name}", count(split.count as u64))).collect();
        let goal = if loaded_inputs.has_labels() { "label(s)" } else { "number(s) to predict" };
        let link = experiment.scenario.network;
        let model_bits = link.model_bits.unwrap_or(32 * network.len() as u64);
        let (weights, size) = (count(network.len() as u64), bytes(model_bits / 8));
        let (splits, shape, outputs) = (splits.join(", "), &dataset.shape, dataset.goal.outputs());
        let crossing = link.transfer_time(model_bits);
        let facts = output::facts(vec![
            ("world", world),
            ("data", format!("{splits} samples of shape {shape:?}, {outputs} {goal}")),
            ("model", format!("{weights} weights, {size}, which cross a link in {crossing}")),
            ("algorithm", scenario["algorithm"].to_string()),
            ("backend", chosen.to_string()),
        ]);
        let (name, layers) = (one_line(experiment.name()), network.to_string());
        format!("{name} is ready to run\n{facts}\n{}\n\n{partition}", layers.trim_end())
    })
}
