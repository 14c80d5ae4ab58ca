//! `swarm-sim sweep`.

use std::collections::BTreeMap;

use run_store::Store;
use serde_json::{Value, json};

use super::arguments::{Database, ScenarioFile};
use super::comparing::{Compared, ComparisonOptions};
use super::dashboard::Alongside;
use super::output::{self, Output};
use super::sweep_progress::SweepProgress;
use crate::comparison::{Group, split_by_inputs};
use crate::loading::Source;
use crate::running::{CheckpointOptions, ComputeOptions, Runner, is_interrupted};
use crate::sweep::{Action, Fate, GridOptions, Point, Shard, Sweep, deal};
use crate::{App, BackendName, Error};

/// Each run holds its devices' models, and a few runs fill any pool.
const USUAL_LANES_MAX: usize = 4;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    file: ScenarioFile,
    #[command(flatten)]
    grid: GridOptions,
    /// Compute nothing: give every time, message and byte, but no model or score
    #[arg(long)]
    dry_run: bool,
    /// Run every point anew, even one that an earlier sweep began or finished
    #[arg(long)]
    afresh: bool,
    /// Run only the K-th of N shares of the points, with K from 0; `merge` joins their stores
    #[arg(long, value_name = "K/N", conflicts_with = "files")]
    shard: Option<Shard>,
    /// Compute nothing: compare the points that have finished, and name the others
    #[arg(long, conflicts_with_all = ["afresh", "parallel", "shard"])]
    compare_only: bool,
    /// How many points share the pool at a time; by default up to 4, and 1 on a GPU. No result depends on it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=256))]
    parallel: Option<u32>,
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    compute: ComputeOptions,
    #[command(flatten)]
    checkpoints: CheckpointOptions,
    #[command(flatten)]
    dashboard: Alongside,
    #[command(flatten)]
    comparison: ComparisonOptions,
}

pub(super) fn sweep(app: &App, arguments: &Arguments, output: Output) -> Result<(), Error> {
    let Arguments { file, database, comparison, .. } = arguments;
    comparison.check(&[&file.scenario, &database.db])?;
    let source = Source::read(&file.scenario, &file.replacements)?;
    let points = arguments.own_points(app, &source)?;
    let runner = Runner::new(&arguments.compute)?;
    if arguments.compare_only {
        Store::open(&database.db)?;
    } else if points.is_empty() {
        // Whoever merges the shards' stores expects this one too.
        Store::create(&database.db)?;
    }
    arguments.dashboard.during(app, &database.db, || {
        let progress = SweepProgress::new(&points);
        let sweep = Sweep {
            app,
            source: &source,
            points: &points,
            runner: (!arguments.compare_only).then_some(&runner),
            backend: arguments.compute.backend.asked_for(),
            store: &database.db,
            checkpoints: &arguments.checkpoints,
            is_afresh: arguments.afresh,
            is_dry: arguments.dry_run,
            precondition: &|experiment| comparison.check_against(experiment),
            audience: &progress,
        };
        let fates = sweep.run(arguments.lanes(&runner));
        drop(progress);
        conclude(arguments, &points, &fates, output)
    })
}

impl Arguments {
    fn own_points(&self, app: &App, source: &Source) -> Result<Vec<Point>, Error> {
        let points = self.grid.points(app, source)?;
        let Some(Shard { index, count }) = self.shard else { return Ok(points) };
        let dealt = deal(&points, count).into_iter().zip(points);
        Ok(dealt.filter_map(|(shard, point)| (shard == index).then_some(point)).collect())
    }

    fn lanes(&self, runner: &Runner) -> usize {
        let backend = &self.compute.backend;
        match (self.parallel, runner.threads()) {
            (Some(lanes), _) => lanes as usize,
            _ if backend.asked_for() == BackendName::Wgpu => 1,
            (None, 0) => USUAL_LANES_MAX,
            (None, threads) => threads.min(USUAL_LANES_MAX),
        }
    }
}

fn conclude(
    arguments: &Arguments,
    points: &[Point],
    fates: &[Fate],
    output: Output,
) -> Result<(), Error> {
    let errors = fates.iter().filter_map(|fate| fate.result.as_ref().err());
    let failures: Vec<_> = errors.filter(|error| **error != Error::Interrupted).collect();
    if !fates.is_empty() && !arguments.compare_only && fates.iter().all(|fate| fate.run.is_none()) {
        return Err(failures.first().map_or(Error::Interrupted, |&error| error.clone()));
    }
    let groups = groups(points, fates);
    let compared = if groups.is_empty() || is_interrupted() {
        Compared::default()
    } else {
        let mut store = Store::open(&arguments.database.db)?;
        let groups = split_by_inputs(&mut store, groups)?;
        arguments.comparison.compare(&mut store, groups)?
    };
    let mut result = json!(compared);
    result["points"] =
        points.iter().zip(fates).map(|(point, fate)| describe(point, fate)).collect();
    output.result(&result, || {
        format!("{}\n\n{}{}", tally(fates), compared.text, next_step(arguments, fates))
    })?;
    if is_interrupted() {
        let command =
            if arguments.afresh { "The same command without --afresh" } else { "The same command" };
        output::tell(&format!("{command} goes on from here."));
        return Err(Error::Interrupted);
    }
    let (verb, remedy) = if arguments.compare_only {
        ("have not finished", "starting the sweep again computes only those")
    } else {
        ("failed", "the same command tries them again")
    };
    failures.first().map_or(Ok(()), |first| {
        Err(Error::Failed(format!(
            "{} of {} points {verb}, and are not in the table; {remedy}. The first: {first}",
            failures.len(),
            points.len()
        )))
    })
}

/// The finished runs of each cell.
fn groups(points: &[Point], fates: &[Fate]) -> Vec<Group> {
    let mut cells = BTreeMap::new();
    for (point, fate) in points.iter().zip(fates) {
        if let Some(run) = fate.finished_run() {
            let label = point.label.clone().unwrap_or_else(|| run.name.clone());
            cells
                .entry(point.cell)
                .or_insert(Group { label, runs: Vec::new() })
                .runs
                .push(run.clone());
        }
    }
    cells.into_values().collect()
}

fn describe(point: &Point, fate: &Fate) -> Value {
    json!({
        "label": point.label,
        "variant": point.choice.variant,
        "set": point.choice.varied,
        "seed": point.seed,
        "action": fate.action,
        "error": fate.result.as_ref().err().map(Error::to_string),
        "run": fate.run,
    })
}

fn tally(fates: &[Fate]) -> String {
    let finished: Vec<_> = fates.iter().filter(|fate| fate.finished_run().is_some()).collect();
    let mut parts = vec![format!("{} of {} points finished", finished.len(), fates.len())];
    for (action, words) in [(Action::Skipped, "skipped as done"), (Action::Resumed, "resumed")] {
        let count = finished.iter().filter(|fate| fate.action == action).count();
        parts.extend((count > 0).then(|| format!("{count} {words}")));
    }
    let runs = finished.iter().filter_map(|fate| fate.finished_run());
    let doubted = runs.filter(|run| !run.warnings.is_empty()).count();
    parts.extend((doubted > 0).then(|| format!("{doubted} with warnings")));
    parts.join(", ")
}

fn next_step(arguments: &Arguments, fates: &[Fate]) -> String {
    let ids = super::report::ranges(
        fates.iter().filter_map(|fate| Some(fate.finished_run()?.id)).collect(),
    );
    if ids.is_empty() || arguments.comparison.has_files() {
        return String::new();
    }
    let (program, store) = (output::program(), arguments.database.flag());
    format!("Next:\n  {program} report {ids} --output report.html{store}")
}
