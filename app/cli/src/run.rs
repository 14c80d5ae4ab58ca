//! `swarm-sim run`.

use std::time::Instant;

use experiments::{Error, Registry};

use super::arguments::{Database, ScenarioFile};
use super::dashboard::Alongside;
use super::output::Output;
use super::progress::RunProgress;
use crate::flags::{CheckpointFlags, ComputeFlags};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    file: ScenarioFile,
    /// Compute nothing: give every time, message and byte, but no model or score
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    compute: ComputeFlags,
    #[command(flatten)]
    checkpoints: CheckpointFlags,
    /// Say where the wall time went, and how many threads the scenario could keep busy
    #[arg(long, conflicts_with = "dry_run")]
    profile: bool,
    #[command(flatten)]
    dashboard: Alongside,
}

pub(super) fn run(registry: &Registry, arguments: &Arguments, output: Output) -> Result<(), Error> {
    let (started, database) = (Instant::now(), &arguments.database);
    let runner = arguments.compute.runner()?;
    let experiment = arguments.file.load(registry)?;
    let experiment = if arguments.dry_run { experiment.dry()? } else { experiment };
    super::summary::note_variants(&experiment);
    arguments.dashboard.during(registry, &database.db, || {
        let ended = runner.start(
            &experiment,
            &database.db,
            &arguments.checkpoints.options(),
            started,
            &mut RunProgress::new(&experiment),
        )?;
        super::summary::conclude(ended, &experiment, database, arguments.profile, output)
    })
}
