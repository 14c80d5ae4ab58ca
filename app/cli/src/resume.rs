//! `swarm-sim resume`.

use std::time::Instant;

use experiments::{Error, Registry};
use run_store::Status;

use super::arguments::RecordedRun;
use super::dashboard::Alongside;
use super::output::{self, Output};
use super::progress::RunProgress;
use crate::flags::ComputeFlags;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    run: RecordedRun,
    /// Say where an input file of the run is now, as in data.path=FILE
    #[arg(long = "set", value_name = "KEY.PATH=FILE")]
    moved: Vec<String>,
    #[command(flatten)]
    compute: ComputeFlags,
    /// Say where the wall time went, and how many threads the scenario could keep busy
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    dashboard: Alongside,
}

pub(super) fn resume(
    registry: &Registry,
    arguments: &Arguments,
    output: Output,
) -> Result<(), Error> {
    let (started, path, runner) =
        (Instant::now(), &arguments.run.database.db, arguments.compute.runner()?);
    let (mut store, run) = arguments.run.open()?;
    if run.status == Status::Finished {
        return output.result(&run, || format!("Run {} has finished already", run.id));
    }
    let experiment =
        registry.load_run(&mut store, &run, &arguments.moved, &mut Default::default())?;
    output::tell(&format!("Run {} broke off at {:.0}%", run.id, run.progress * 100.0));
    arguments.dashboard.during(registry, path, || {
        let ended =
            runner.resume(&experiment, store, &run, started, &mut RunProgress::new(&experiment))?;
        super::summary::conclude(ended, &experiment, path, arguments.profile, output)
    })
}
