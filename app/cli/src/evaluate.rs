//! `swarm-sim evaluate`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use device_api::Time;
use experiments::questions::{Rescored, Rescoring, RescoringOptions};
use experiments::rebuild::Rebuilder;
use experiments::scenario::Scored;
use experiments::{Error, Registry, destination};
use figures::Table;
use run_store::{Means, Moment, ScoreName};
use serde_json::json;

use super::arguments::{RebuildFlags, RecordedRun, parse_seconds};
use super::flags::choice;
use super::output::{self, Output};
use super::status_line::StatusLine;
use super::units::{count, score, scores};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("moments").args(["at", "after", "time", "round", "curve"])))]
pub(super) struct Arguments {
    #[command(flatten)]
    run: RecordedRun,
    /// The splits to score on; by default the run's own
    #[arg(long, value_name = "SPLIT,…", value_delimiter = ',', value_parser = choice::<Scored>())]
    on: Vec<Scored>,
    /// Only these metrics: built-in ones, your program's, or FILE.py:NAME
    #[arg(long = "metric", value_name = "NAME,…", value_delimiter = ',')]
    metrics: Vec<String>,
    /// Also give the accuracy and the loss on each label's samples
    #[arg(long)]
    by_class: bool,
    /// Also score the devices' own models, beside a server's
    #[arg(long)]
    device_models: bool,
    /// Score all devices on all samples, where the run drew some
    #[arg(long)]
    in_full: bool,
    /// Just before each of these encounters opens; without any moment, at the end
    #[arg(long, value_name = "INDEX,…", value_delimiter = ',')]
    at: Vec<u64>,
    /// Once each of these has closed, and the work that it caused has ended
    #[arg(long, value_name = "INDEX,…", value_delimiter = ',')]
    after: Vec<u64>,
    /// At each of these simulated times
    #[arg(long, value_name = "SECONDS,…", value_delimiter = ',', value_parser = parse_seconds)]
    time: Vec<Time>,
    /// As so many rounds are over
    #[arg(long, value_name = "ROUNDS,…", value_delimiter = ',')]
    round: Vec<u64>,
    /// At each of the run's own evaluations
    #[arg(long)]
    curve: bool,
    /// Save every score as CSV, each device's too
    #[arg(long, short, value_name = "FILE.csv")]
    output: Option<PathBuf>,
    #[command(flatten)]
    rebuild: RebuildFlags,
}

pub(super) fn evaluate(
    registry: &Registry,
    arguments: &Arguments,
    output: Output,
) -> Result<(), Error> {
    let (mut store, run) = arguments.run.open()?;
    destination::check_against_runs(&arguments.output, &mut store, [&run])?;
    destination::check(&arguments.output, arguments.rebuild.files())?;
    let &Arguments { by_class, device_models, in_full, curve, .. } = arguments;
    let moments = (arguments.at.iter().copied().map(Moment::At))
        .chain(arguments.after.iter().copied().map(Moment::After))
        .chain(arguments.time.iter().copied().map(Moment::Time))
        .chain(arguments.round.iter().copied().map(Moment::Round))
        .collect();
    let (on, metrics) = (arguments.on.clone(), arguments.metrics.clone());
    let options =
        RescoringOptions { on, metrics, by_class, device_models, in_full, moments, curve };
    let line = RefCell::new(StatusLine::new());
    let progress = |done: usize, all: usize| {
        if line.borrow().is_due() {
            line.borrow_mut().show(
                done as f64 / all.max(1) as f64,
                &[format!("{} jobs redone", count(done as u64))],
            );
        }
        true
    };
    let rescoring =
        Rebuilder { progress: &progress, ..arguments.rebuild.rebuilder(registry, &run) }
            .rescore(&mut store, &options)?;
    drop(line);
    let mut text = describe(&rescoring);
    if let Some(path) = &arguments.output {
        text += &format!("Saved {} rows as {}", count(rescoring.save(path)?), path.display());
    }
    // As a run's result has them, the last moment's means are at the top.
    let last = rescoring.evaluations.last().cloned().unwrap_or_default();
    let mut result = json!({ "metrics": last.metrics });
    for part in [json!(last.breakdown), json!(rescoring)] {
        part.as_object().into_iter().flatten().for_each(|(key, value)| result[key] = value.clone());
    }
    output.result(&result, || text)
}

fn describe(Rescoring { run, first_split, evaluations, jobs_redone, .. }: &Rescoring) -> String {
    let heading = format!(
        "Run {run}, scored on {first_split} ({} jobs redone)\n",
        count(*jobs_redone as u64)
    );
    let moment = |it: &Rescored| {
        Vec::from_iter(it.moment.iter().map(|(key, value)| format!("{key} {value}"))).join(", ")
    };
    let [only] = &evaluations[..] else {
        let names = evaluations.first().into_iter().flat_map(|it| it.breakdown.all_metrics.keys());
        let names =
            Vec::from_iter(names.filter(|name| ScoreName::of(name).class.is_none()).cloned());
        let row = |it: &Rescored| {
            [moment(it)]
                .into_iter()
                .chain(names.iter().map(|name| score(it.breakdown.all_metrics[name])))
                .collect()
        };
        let rows = evaluations.iter().map(row).collect();
        return heading
            + &Table { header: [vec![String::new()], names.clone()].concat(), rows }.text();
    };
    let of_devices = only.metrics.keys().filter_map(|name| only.scores.get(name));
    let unscored = of_devices
        .map(|all| all.values().filter(|it| !it.is_some_and(f64::is_finite)).count())
        .max();
    let aside = unscored
        .filter(|&it| it > 0)
        .map(|it| format!(" (without {it} device(s) whose score is not finite)"));
    let mut facts = vec![
        ("moment", moment(only)),
        ("scores", scores(&only.metrics).join(", ") + &aside.unwrap_or_default()),
    ];
    facts.extend(super::summary::further_scores(&only.breakdown, first_split));
    let mut classes = BTreeMap::<_, Means>::new();
    for (name, &mean) in &only.breakdown.all_metrics {
        if let ScoreName { split, is_of_devices, class: Some(class), metric, .. } =
            ScoreName::of(name)
        {
            classes
                .entry((split, is_of_devices, class))
                .or_default()
                .insert(metric.to_owned(), mean);
        }
    }
    facts.extend(classes.into_iter().map(|((split, is_of_devices, class), means)| {
        let (split, whose) =
            (split.unwrap_or(first_split), if is_of_devices { ", devices" } else { "" });
        ("class", format!("{class} on {split}{whose}: {}", scores(&means).join(", ")))
    }));
    heading + &output::facts(facts)
}
