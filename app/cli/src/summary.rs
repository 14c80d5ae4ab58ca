//! What is printed when a run has stopped.

use std::path::Path;

use device_api::{DeviceId, Time};
use experiments::running::{Ended, Profile};
use experiments::shell::store_flag;
use experiments::{Error, Experiment};
use run_store::{Breakdown, Means, Run, Status};

use super::output::{self, Output, shell_word};
use super::units::{bytes, count, scores, warning_kinds};

#[derive(serde::Serialize)]
struct Printed<'a> {
    #[serde(flatten)]
    run: &'a Run,
    #[serde(skip_serializing_if = "Option::is_none")]
    profile: Option<&'a Profile>,
}

pub(super) fn conclude(
    ended: Ended,
    experiment: &Experiment,
    store: &Path,
    is_profiled: bool,
    output: Output,
) -> Result<(), Error> {
    let run = &ended.run;
    run.warnings.iter().for_each(|warning| output::warn(&warning.message));
    if output.json || run.error.is_none() {
        let profile = ended.profile.as_ref().filter(|_| is_profiled);
        output.result(&Printed { run, profile }, || {
            let wall_time = profile.map(super::wall_time::describe).unwrap_or_default();
            summary(run, experiment) + &wall_time + &next_steps(run, experiment, store)
        })?;
    }
    ended.result
}

pub(super) fn note_variants(experiment: &Experiment) {
    let names: Vec<_> = experiment.scenario.variants.keys().map(String::as_str).collect();
    if !names.is_empty() {
        output::note(&format!(
            "this is the scenario without its variants ({}); `{} sweep` runs those",
            names.join(", "),
            output::program()
        ));
    }
}

/// As in `a server`, if there is any.
pub(super) fn servers(experiment: &Experiment) -> Option<String> {
    counted_servers(experiment.plan.servers())
}

fn counted_servers(servers: usize) -> Option<String> {
    match servers {
        0 => None,
        1 => Some("a server".to_owned()),
        servers => Some(format!("{servers} servers")),
    }
}

fn summary(run: &Run, experiment: &Experiment) -> String {
    let facts = facts(run, experiment.plan.servers(), experiment.plan.rounds);
    let status = if run.is_short() { "ended short" } else { run.status.name() };
    format!("Run {} {status} after {:.1} s\n{}", run.id, run.wall_seconds, output::facts(facts))
}

/// What a run's summary says, each fact with its name.
pub fn facts(
    run: &Run,
    servers: usize,
    planned_rounds: Option<u64>,
) -> Vec<(&'static str, String)> {
    let mut world = vec![format!("{} devices", count(run.devices))];
    world.extend(counted_servers(servers));
    world.extend((run.encounters > 0).then(|| match run.encounter_index {
        opened if opened < run.encounters => {
            format!("{} of {} encounters", count(opened), count(run.encounters))
        }
        _ => format!("{} encounters", count(run.encounters)),
    }));
    world.extend(run.rounds.map(|rounds| match planned_rounds {
        Some(planned) if rounds < planned => {
            format!("{} of {} rounds", count(rounds), count(planned))
        }
        _ => format!("{} rounds", count(rounds)),
    }));
    world.push(Time::from_seconds(run.sim_seconds).to_string());
    let (delivered, lost) = (count(run.messages.delivered), count(run.messages.lost));
    let mut facts = vec![
        ("simulated", world.join(", ")),
        ("messages", format!("{delivered} delivered, {lost} lost, {} sent", bytes(run.bytes_sent))),
        ("training", format!("{} steps", count(run.train_steps))),
    ];
    facts.extend(run.parent.map(|parent| ("what-if of", format!("run {parent}"))));
    facts.extend(super::usage::facts(run));
    facts.extend(run.stopped_by.as_ref().map(|key| ("stopped", format!("on reaching stop.{key}"))));
    if run.encounters_missed > 0 {
        let times = count(run.encounters_missed);
        let fact = format!(
            "{times} times, a device was busy, or it or its peer off, for a whole encounter"
        );
        facts.push(("missed", fact));
    }
    if !run.counters.is_empty() {
        let counters: Vec<_> =
            run.counters.iter().map(|(name, total)| format!("{name} {}", count(*total))).collect();
        facts.push(("backend", counters.join(", ")));
    }
    if !run.metrics.is_empty() {
        let is_of_server = servers > 0 && !run.scoring.is_of_devices;
        let whose = if is_of_server { "server" } else { "mean" };
        let diverged = run.devices_diverged.filter(|&count| count > 0 && !is_of_server);
        let aside = diverged
            .map(|count| format!(" (without {count} diverged device(s))"))
            .unwrap_or_default();
        facts.push((whose, scores(&run.metrics).join(", ") + &aside));
        facts.push(("scored on", run.scored_on.to_string()));
        facts.extend(further_scores(&run.breakdown, &run.scored_on.split));
    }
    facts.extend(super::protection::facts(run));
    facts.extend((!run.warnings.is_empty()).then(|| ("warnings", warning_kinds(run))));
    let scope = if run.is_dry() { " (of the events alone)" } else { "" };
    facts.extend(run.digest.as_ref().map(|digest| ("digest", format!("{digest}{scope}"))));
    facts
}

/// All but the means on the `first` split, and those by class.
pub(super) fn further_scores(breakdown: &Breakdown, first: &str) -> Vec<(&'static str, String)> {
    let Breakdown { splits, groups, device_models, .. } = breakdown;
    let line = |(name, means): (&String, &Means)| format!("{name}: {}", scores(means).join(", "));
    let splits = splits.iter().filter(|(name, _)| *name != first).map(|it| ("also on", line(it)));
    let devices =
        (!device_models.is_empty()).then(|| ("devices", scores(device_models).join(", ")));
    splits.chain(devices).chain(groups.iter().map(|it| ("group", line(it)))).collect()
}

fn next_steps(run: &Run, experiment: &Experiment, store: &Path) -> String {
    let device =
        experiment.evaluation_plan.scored_devices().first().copied().unwrap_or(DeviceId(0));
    let device = shell_word(&experiment.label(device));
    let moment = match (run.status, run.rounds, run.encounters) {
        _ if !experiment.scenario.recording.history => String::new(),
        (Status::Finished, Some(rounds), _) => format!(" --round {}", rounds / 2),
        (Status::Finished, None, encounters @ 1..) => format!(" --at {}", encounters / 2),
        _ => String::new(),
    };
    let (program, id, store) = (output::program(), run.id, store_flag(store));
    if run.status != Status::Finished {
        return format!("Next:\n  {program} resume {id}{store}");
    }
    if run.is_dry() {
        return format!("Next:\n  {program} export {id} --usage usage.csv{store}");
    }
    format!(
        "Next:\n  {program} state {id} --device {device}{moment}{store}\n  \
         {program} export {id} --metrics metrics.csv{store}\n  \
         {program} export {id} --model model.safetensors --device {device}{store}"
    )
}
