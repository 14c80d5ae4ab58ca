//! `swarm-sim kubernetes drive`, which leads to one finished run however often it is started.

use std::time::Instant;

use experiments::{Error, Registry};

use crate::arguments::NewRun;
use crate::output::Output;
use crate::progress::RunProgress;
use crate::summary::conclude;

pub(super) fn drive(registry: &Registry, run: &NewRun, output: Output) -> Result<(), Error> {
    let (started, store, runner) = (Instant::now(), &run.database.db, run.compute.runner()?);
    let experiment = run.file.load(registry)?;
    let (checkpoints, mut progress) = (run.checkpoints.options(), RunProgress::new(&experiment));
    let ended = runner.start_or_resume(&experiment, store, &checkpoints, started, &mut progress)?;
    drop(progress);
    conclude(ended, &experiment, store, false, output)
}
