//! `swarm-sim check`.

use experiments::loading::Choice;
use experiments::{Error, Registry};
use input_files::one_line;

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
    let report = experiment.description(&chosen)?;
    let (loaded_inputs, scenario) = (&experiment.loaded_inputs, &report.scenario);
    let (contacts, workload) = (&loaded_inputs.contacts, &loaded_inputs.workload);
    let (dataset, network) = (workload.dataset(), workload.network());
    output.result(&report, || {
        let mut world = format!("{} devices", count(contacts.devices() as u64));
        world.extend(super::summary::servers(&experiment).map(|servers| format!(" and {servers}")));
        if let Some(end) = contacts.trace_end() {
            world +=
                &format!(", {} encounters in {end}", count(contacts.encounters().len() as u64));
        }
        world.extend(
            report.groups.iter().map(|(name, size)| format!(", {} in group {name}", count(*size))),
        );
        let splits = report.samples.iter().filter(|(_, samples)| *samples > 0);
        let splits: Vec<_> =
            splits.map(|(name, samples)| format!("{} {name}", count(*samples))).collect();
        let goal = dataset.goal.noun();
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
        format!("{name} is ready to run\n{facts}\n{}\n\n{}", layers.trim_end(), report.partition)
    })
}
