//! `swarm-sim run`.

use std::time::Instant;

use experiments::{Error, Registry};

use super::arguments::NewRun;
use super::dashboard::Alongside;
use super::output::Output;
use super::progress::RunProgress;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    run: NewRun,
    /// Compute nothing: give every time, message and byte, but no model or score
    #[arg(long)]
    dry_run: bool,
    /// Say where the wall time went, and how many threads the scenario could keep busy
    #[arg(long, conflicts_with = "dry_run")]
    profile: bool,
    #[command(flatten)]
    dashboard: Alongside,
}

pub(super) fn run(registry: &Registry, arguments: &Arguments, output: Output) -> Result<(), Error> {
    let NewRun { file, database, compute, checkpoints } = &arguments.run;
    let (started, store, runner) = (Instant::now(), &database.db, compute.runner()?);
    let experiment = file.load(registry)?;
    let experiment = if arguments.dry_run { experiment.dry()? } else { experiment };
    super::summary::note_variants(&experiment);
    arguments.dashboard.during(registry, store, || {
        let (checkpoints, mut progress) = (checkpoints.options(), RunProgress::new(&experiment));
        let ended = runner.start(&experiment, store, &checkpoints, started, &mut progress)?;
        drop(progress);
        super::summary::conclude(ended, &experiment, store, arguments.profile, output)
    })
}
