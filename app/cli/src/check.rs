//! `swarm-sim check`.

use datasets::PartitionSummary;
use device_api::DeviceId;
use experiments::{Error, Registry};
use input_files::one_line;
use serde_json::json;
use sim_core::Fleet;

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
    arguments.file.check_variants(registry)?;
    super::summary::note_variants(&experiment);
    let chosen = experiment.backend(&arguments.backend.options())?;
    let (loaded_inputs, scenario) = (&experiment.loaded_inputs, experiment.resolved()?);
    let (contacts, dataset, network) = (
        &loaded_inputs.contacts,
        loaded_inputs.workload.dataset(),
        loaded_inputs.workload.network(),
    );
    let label_of = |device: usize| contacts.label(DeviceId(device as u32));
    let partition = PartitionSummary::new(dataset, loaded_inputs.workload.partition(), &label_of);
    let samples =
        [("train", &dataset.train), ("validation", &dataset.validation), ("test", &dataset.test)];
    let groups = group_sizes(&experiment.fleet);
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
        let model_bits =
            experiment.scenario.network.model_bits.unwrap_or(32 * network.len() as u64);
        let crossing = experiment.scenario.network.transfer_time(model_bits);
        let facts = output::facts(vec![
            ("world", world),
            (
                "data",
                format!(
                    "{} samples of shape {:?}, {} {goal}",
                    splits.join(", "),
                    dataset.shape,
                    dataset.goal.outputs()
                ),
            ),
            (
                "model",
                format!(
                    "{} weights, {}, which cross a link in {crossing}",
                    count(network.len() as u64),
                    bytes(model_bits / 8)
                ),
            ),
            ("algorithm", scenario["algorithm"].to_string()),
            ("backend", chosen.to_string()),
        ]);
        format!(
            "{} is ready to run\n{facts}\n{}\n\n{partition}",
            one_line(experiment.name()),
            network.to_string().trim_end()
        )
    })
}

fn group_sizes(fleet: &Fleet) -> Vec<(&str, u64)> {
    let mut sizes = vec![0; fleet.groups.len()];
    fleet.group_of.iter().for_each(|&group| sizes[usize::from(group)] += 1);
    fleet
        .groups
        .iter()
        .zip(sizes)
        .filter_map(|(group, size)| Some((group.name.as_deref()?, size)))
        .collect()
}
