//! `swarm-sim sweep`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use clap::{ArgMatches, FromArgMatches};
use experiments::comparison::{Compared, Group, split_by_inputs};
use experiments::destination;
use experiments::loading::Source;
use experiments::running::Runner;
use experiments::shell::store_flag;
use experiments::sweep::{
    Action, Point, PointOutcome, Shard, Sweep, SweepWatcher, absolute_paths, assign_shards,
};
use experiments::{BackendName, Error, Registry};
use run_store::Store;
use serde_json::{Value, json};

use super::arguments::NewRun;
use super::comparing::ComparisonOptions;
use super::dashboard::Alongside;
use super::job_stores;
use super::output::{self, Output};
use super::sweep_progress::{OnlyNotes, SweepProgress};
use crate::flags::GridFlags;
use crate::interrupts::{self, is_interrupted};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    pub run: NewRun,
    #[command(flatten)]
    grid: GridFlags,
    /// Compute nothing: give every time, message and byte, but no model or score
    #[arg(long)]
    dry_run: bool,
    /// Run every point anew, even one that an earlier sweep began or finished
    #[arg(long)]
    afresh: bool,
    /// Run only the K-th of N shards of the points, with K from 0; `merge` joins their stores
    #[arg(long, value_name = "K/N", conflicts_with = "files")]
    shard: Option<Shard>,
    /// Leave out the points at these places in the whole sweep, which another store has finished
    #[arg(long, value_name = "FIRST-LAST", requires = "shard", hide = true, value_parser = parse_range)]
    skip: Vec<(usize, usize)>,
    /// Compute nothing: compare the points that have finished, and name the others
    #[arg(long, conflicts_with_all = ["afresh", "parallel", "shard"])]
    compare_only: bool,
    /// How many points share the pool at a time; by default up to 4, and 1 on a GPU. No result depends on it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=256))]
    parallel: Option<u32>,
    #[command(flatten)]
    dashboard: Alongside,
    #[command(flatten)]
    comparison: ComparisonOptions,
}

pub(super) fn sweep(
    registry: &Registry,
    arguments: &Arguments,
    output: Output,
) -> Result<(), Error> {
    let (database, (source, points)) = (&arguments.run.database, arguments.plan(registry)?);
    let runner = arguments.run.compute.runner()?;
    let _claim = job_stores::share_with_later_jobs(&database.db, &arguments.identity());
    if arguments.compare_only {
        Store::open(&database.db)?;
    } else if points.is_empty() {
        // Whoever merges the shards' stores expects this one too.
        destination::check_folder(&database.db)?;
        Store::create(&database.db)?;
    }
    arguments.dashboard.during(registry, &database.db, || {
        let progress = SweepProgress::new(&points);
        let runner = (!arguments.compare_only).then_some(&runner);
        let outcomes =
            arguments.sweep(registry, &source, &points, runner, arguments.afresh, &progress);
        drop(progress);
        conclude(arguments, &points, &outcomes, output)
    })
}

impl Arguments {
    /// Checks every point and reads its inputs, which also downloads them. Gives the points, and
    /// whether each has finished, which without `reads_store` none has.
    pub fn survey(
        &self,
        registry: &Registry,
        reads_store: bool,
    ) -> Result<(Vec<Point>, Vec<bool>), Error> {
        let (source, points) = self.plan(registry)?;
        self.run.checkpoints.options().check()?;
        let notes = OnlyNotes(SweepProgress::new(&points));
        let outcomes = self.sweep(registry, &source, &points, None, !reads_store, &notes);
        drop(notes);
        let has_finished = |outcome: PointOutcome| match outcome.action {
            Action::NotStarted => outcome.result.map(|()| false),
            _ => Ok(outcome.finished_run().is_some()),
        };
        let finished = outcomes.into_iter().map(has_finished).collect::<Result<_, _>>()?;
        Ok((points, finished))
    }

    /// What stays the same when the sweep is started again, with more seeds, values or variants.
    pub fn identity(&self) -> String {
        let shard = self.shard.map(|shard| [shard.index, shard.count]);
        json!([self.run.file.scenario.to_string_lossy(), self.run.file.replacements, shard])
            .to_string()
    }

    pub fn of(given: &ArgMatches) -> Self {
        Self::from_arg_matches(given).expect("these are a sweep's arguments")
    }

    pub fn backend(&self) -> BackendName {
        self.run.compute.backend.options().asked_for()
    }

    /// The points that are this process's to run.
    fn plan(&self, registry: &Registry) -> Result<(Source<'_>, Vec<Point>), Error> {
        self.comparison.check(&[&self.run.file.scenario, &self.run.database.db])?;
        let source = self.run.file.source()?;
        let points = self.grid.options().points(registry, &source)?;
        if self.comparison.has_files() {
            let files = named_files(registry, &source, &points)?;
            self.comparison.check(&Vec::from_iter(files.iter().map(PathBuf::as_path)))?;
        }
        let Some(Shard { index, count }) = self.shard else { return Ok((source, points)) };
        let mut is_own: Vec<_> =
            assign_shards(&points, count).iter().map(|&shard| shard == index).collect();
        for &(first, last) in &self.skip {
            is_own.iter_mut().take(last.saturating_add(1)).skip(first).for_each(|it| *it = false);
        }
        let own = points.into_iter().zip(is_own).filter(|pair| pair.1).map(|pair| pair.0);
        Ok((source, own.collect()))
    }

    fn sweep(
        &self,
        registry: &Registry,
        source: &Source,
        points: &[Point],
        runner: Option<&Runner>,
        is_afresh: bool,
        watcher: &dyn SweepWatcher,
    ) -> Vec<PointOutcome> {
        let sweep = Sweep {
            registry,
            source,
            points,
            runner,
            backend: self.backend(),
            store: &self.run.database.db,
            checkpoints: &self.run.checkpoints.options(),
            is_afresh,
            is_dry: self.dry_run,
            precondition: &|experiment| {
                self.comparison.report.options().check_against(&self.comparison.files, experiment)
            },
            watcher,
            cancel: &interrupts::cancel(),
        };
        sweep.run(self.parallel.filter(|_| runner.is_some()).map(|points| points as usize))
    }
}

fn parse_range(text: &str) -> Result<(usize, usize), std::num::ParseIntError> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Ok((first.parse()?, last.parse()?))
}

/// The files that any point's settings name. A point that fails leaves no run to list its inputs.
fn named_files(
    registry: &Registry,
    source: &Source,
    points: &[Point],
) -> Result<BTreeSet<PathBuf>, Error> {
    let (mut cells, mut files) = (BTreeSet::new(), BTreeSet::new());
    for point in points.iter().filter(|point| cells.insert(point.cell)) {
        let mut settings = json!(source.settings(registry, &point.choice)?);
        files.extend(absolute_paths(&mut settings).into_iter().map(|path| PathBuf::from(&*path)));
    }
    Ok(files)
}

fn conclude(
    arguments: &Arguments,
    points: &[Point],
    outcomes: &[PointOutcome],
    output: Output,
) -> Result<(), Error> {
    let errors = outcomes.iter().filter_map(|outcome| outcome.result.as_ref().err());
    let failures: Vec<_> = errors.filter(|error| **error != Error::Interrupted).collect();
    if !outcomes.is_empty()
        && !arguments.compare_only
        && outcomes.iter().all(|outcome| outcome.run.is_none())
    {
        return Err(failures.first().map_or(Error::Interrupted, |&error| error.clone()));
    }
    let groups = groups(points, outcomes);
    let compared = if groups.is_empty() || is_interrupted() {
        Compared::default()
    } else {
        let mut store = Store::open(&arguments.run.database.db)?;
        let groups = split_by_inputs(&mut store, groups)?;
        arguments.comparison.report.options().compare(
            &mut store,
            groups,
            &arguments.comparison.files,
        )?
    };
    let mut result = json!(compared);
    result["points"] =
        points.iter().zip(outcomes).map(|(point, outcome)| describe(point, outcome)).collect();
    output.result(&result, || {
        format!("{}\n\n{}{}", tally(outcomes), compared.text, next_step(arguments, outcomes))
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
        Err(Error::failed(format!(
            "{} of {} points {verb}, and are not in the table; {remedy}. The first: {first}",
            failures.len(),
            points.len()
        )))
    })
}

/// The finished runs of each cell.
fn groups(points: &[Point], outcomes: &[PointOutcome]) -> Vec<Group> {
    let mut cells = BTreeMap::new();
    for (point, outcome) in points.iter().zip(outcomes) {
        if let Some(run) = outcome.finished_run() {
            let label = point.label.clone().unwrap_or_else(|| run.name.clone());
            let group = cells.entry(point.cell).or_insert(Group { label, runs: Vec::new() });
            group.runs.push(run.clone());
        }
    }
    cells.into_values().collect()
}

fn describe(point: &Point, outcome: &PointOutcome) -> Value {
    json!({
        "label": point.label,
        "variant": point.choice.variant,
        "set": point.choice.varied,
        "seed": point.seed,
        "action": outcome.action,
        "error": outcome.result.as_ref().err().map(Error::to_string),
        "run": outcome.run,
    })
}

fn tally(outcomes: &[PointOutcome]) -> String {
    let finished: Vec<_> =
        outcomes.iter().filter(|outcome| outcome.finished_run().is_some()).collect();
    let mut parts = vec![format!("{} of {} points finished", finished.len(), outcomes.len())];
    for (action, words) in [(Action::Skipped, "skipped as done"), (Action::Resumed, "resumed")] {
        let count = finished.iter().filter(|outcome| outcome.action == action).count();
        parts.extend((count > 0).then(|| format!("{count} {words}")));
    }
    let runs = finished.iter().filter_map(|outcome| outcome.finished_run());
    let warned = runs.filter(|run| !run.warnings.is_empty()).count();
    parts.extend((warned > 0).then(|| format!("{warned} with warnings")));
    parts.join(", ")
}

fn next_step(arguments: &Arguments, outcomes: &[PointOutcome]) -> String {
    let ids = outcomes.iter().filter_map(|outcome| Some(outcome.finished_run()?.id.0 as usize));
    let ids = clusters::slurm::ranges(&Vec::from_iter(BTreeSet::from_iter(ids))).join(" ");
    if ids.is_empty() || arguments.comparison.has_files() {
        return String::new();
    }
    let (program, store) = (output::program(), store_flag(&arguments.run.database.db));
    format!("Next:\n  {program} report {ids} --output report.html{store}")
}
