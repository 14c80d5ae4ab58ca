//! Arguments that several commands take.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::ArgMatches;
use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::parser::ValueSource;
use device_api::Time;
use diagnostic::{Diagnostic, diagnostic};
use experiments::comparison::{Group, gather};
use experiments::loading::Source;
use experiments::rebuild::Rebuilder;
use experiments::running::{THREADS_MAX, default_threads};
use experiments::shell::DEFAULT_STORE;
use experiments::{Error, Experiment, Registry};
use run_store::{Moment, Run, RunId, Store};

use crate::flags::{BackendFlags, CheckpointFlags, ComputeFlags};

#[derive(clap::Args)]
pub(super) struct ScenarioFile {
    /// The scenario's JSON file, or the name of a bundled one
    #[arg(value_parser = PathBufValueParser::new().try_map(super::bundled::locate))]
    pub scenario: PathBuf,
    /// Replace a setting with JSON or plain text; an object replaces a whole section, null removes it
    #[arg(long = "set", value_name = "KEY.PATH=VALUE")]
    pub replacements: Vec<String>,
}

impl ScenarioFile {
    /// Also tells the user what was recognised, and what was fixed.
    pub fn load(&self, registry: &Registry) -> Result<Experiment, Error> {
        let experiment = registry.load(&self.scenario, &self.replacements)?;
        experiment.log_inputs();
        Ok(experiment)
    }

    pub fn source(&self) -> Result<Source<'_>, Error> {
        Source::read(&self.scenario, &self.replacements)
    }
}

#[derive(clap::Args)]
pub(super) struct NewRun {
    #[command(flatten)]
    pub file: ScenarioFile,
    #[command(flatten)]
    pub database: Database,
    #[command(flatten)]
    pub compute: ComputeFlags,
    #[command(flatten)]
    pub checkpoints: CheckpointFlags,
}

#[derive(clap::Args)]
pub(super) struct UnrecordedRun {
    #[command(flatten)]
    pub file: ScenarioFile,
    #[command(flatten)]
    pub threads: Threads,
    #[command(flatten)]
    pub backend: BackendFlags,
}

#[derive(clap::Args)]
pub(super) struct Database {
    /// The run store. A job of Slurm has one of its own, swarm-sim-JOB.db
    #[arg(long, value_name = "FILE", default_value = DEFAULT_STORE)]
    pub db: PathBuf,
}

/// The runs that a command names, if it takes a store and none is named.
pub(super) fn runs_without_store(given: &ArgMatches) -> Option<Vec<String>> {
    let has = |id: &str| given.ids().any(|other| other == id);
    (has("db") && given.value_source("db") == Some(ValueSource::DefaultValue)).then(|| {
        let names = ["run", "runs"].into_iter().filter(|id| has(id));
        let names = names.flat_map(|id| given.get_raw(id).unwrap_or_default());
        names.map(|name| name.to_string_lossy().into_owned()).collect()
    })
}

#[derive(clap::Args)]
pub(super) struct RecordedRun {
    /// The run's id, or `latest`
    run: String,
    #[command(flatten)]
    pub database: Database,
}

impl RecordedRun {
    pub fn open(&self) -> Result<(Store, Run), Error> {
        let mut store = Store::open(&self.database.db)?;
        let run = store.run(&self.run)?;
        Ok((store, run))
    }
}

#[derive(clap::Args)]
pub(super) struct RecordedRuns {
    /// Runs by id, as a range such as 1-12, or `latest`
    #[arg(required = true, value_name = "RUN", value_delimiter = ',')]
    runs: Vec<String>,
    #[command(flatten)]
    pub database: Database,
}

impl RecordedRuns {
    pub fn open(&self) -> Result<(Store, Vec<Run>), Error> {
        let mut store = Store::open(&self.database.db)?;
        let runs = runs_named(&mut store, self.runs.iter().map(String::as_str))?;
        Ok((store, runs))
    }

    /// Those that differ only by seed make one group.
    pub fn gather(&self) -> Result<(Store, Vec<Group>), Error> {
        let (mut store, runs) = self.open()?;
        let (groups, notes) = gather(&mut store, runs)?;
        notes.iter().for_each(|note| super::output::note(note));
        Ok((store, groups))
    }

    /// Whether they are named as several, however many the store has of them.
    pub fn are_several(&self) -> bool {
        self.runs.len() > 1 || self.runs[0].contains('-')
    }
}

/// Each once, in the order in which they are first named.
pub(super) fn runs_named<'a>(
    store: &mut Store,
    names: impl IntoIterator<Item = &'a str>,
) -> Result<Vec<Run>, Error> {
    let (mut runs, mut seen) = (Vec::new(), BTreeSet::new());
    for name in names {
        runs.extend(named(store, name)?.into_iter().filter(|run| seen.insert(run.id)));
    }
    Ok(runs)
}

/// A range may have gaps, where runs were deleted.
fn named(store: &mut Store, name: &str) -> Result<Vec<Run>, Error> {
    let id = |text: &str| text.parse().ok().map(RunId);
    let Some((first, last)) =
        name.split_once('-').and_then(|(first, last)| id(first).zip(id(last)))
    else {
        return Ok(vec![store.run(name)?]);
    };
    let runs = store.runs_between(first, last)?;
    if runs.is_empty() {
        return Err(Error::bad_input(format!(
            "there is no run from {first} to {last}; `swarm-sim runs` lists the ids"
        )));
    }
    Ok(runs)
}

/// Without any of these, the moment is the run's end.
#[derive(clap::Args)]
#[group(id = "moment", multiple = false)]
pub(super) struct MomentFlags {
    /// Just before the encounter with this index opens; the number of encounters is the end
    #[arg(long, value_name = "INDEX", allow_negative_numbers = true)]
    at: Option<u64>,
    /// Once that encounter has closed, and the work that it caused has ended
    #[arg(long, value_name = "INDEX", allow_negative_numbers = true)]
    after: Option<u64>,
    /// At this simulated time, from the trace's first start
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, value_parser = parse_seconds)]
    time: Option<Time>,
    /// As this many rounds are over
    #[arg(long, value_name = "ROUNDS", allow_negative_numbers = true)]
    round: Option<u64>,
}

impl MomentFlags {
    pub fn moment(&self) -> Moment {
        let by_index = self.at.map(Moment::At).or(self.after.map(Moment::After));
        by_index
            .or(self.time.map(Moment::Time))
            .or(self.round.map(Moment::Round))
            .unwrap_or(Moment::End)
    }
}

/// How to redo a recorded run's jobs.
#[derive(clap::Args)]
pub(super) struct RebuildFlags {
    /// Say where an input file of the run is now, as in data.path=FILE
    #[arg(long = "set", value_name = "KEY.PATH=FILE")]
    moved: Vec<String>,
    /// Let PyTorch run the code of the run's module, if that is needed
    #[arg(long)]
    trust: bool,
    /// The GPU on which to redo the jobs of a GPU run
    #[arg(long = "adapter", value_name = "N,…", value_delimiter = ',')]
    adapters: Vec<usize>,
    #[command(flatten)]
    threads: Threads,
}

impl RebuildFlags {
    pub fn rebuilder<'a>(&'a self, registry: &'a Registry, run: &'a Run) -> Rebuilder<'a> {
        let Self { moved, trust, adapters, threads } = self;
        Rebuilder {
            moved,
            adapters,
            threads: threads.count(),
            is_trusted: *trust,
            ..Rebuilder::new(registry, run)
        }
    }

    /// The files that `--set` names.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.moved.iter().filter_map(|text| Some(Path::new(text.split_once('=')?.1)))
    }
}

#[derive(clap::Args)]
pub(super) struct Threads {
    /// Threads for the arithmetic; by default one for each core. No result depends on it
    #[arg(long, value_name = "N", value_parser = parse_threads)]
    threads: Option<NonZeroUsize>,
}

impl Threads {
    pub fn given(&self) -> Option<usize> {
        self.threads.map(NonZeroUsize::get)
    }

    pub fn count(&self) -> NonZeroUsize {
        self.threads.unwrap_or_else(default_threads)
    }
}

pub(super) fn parse_seconds(text: &str) -> Result<Time, Diagnostic> {
    let seconds = text.parse().ok().filter(|seconds: &f64| seconds.is_finite() && *seconds >= 0.0);
    seconds
        .map(Time::from_seconds)
        .ok_or_else(|| diagnostic!("give seconds from 0 on, as in 3600 or 12.5"))
}

fn parse_threads(text: &str) -> Result<NonZeroUsize, Diagnostic> {
    let threads =
        text.parse().ok().filter(|threads: &NonZeroUsize| threads.get() <= THREADS_MAX as usize);
    threads.ok_or_else(|| diagnostic!("give a whole number from 1 to {THREADS_MAX}"))
}
