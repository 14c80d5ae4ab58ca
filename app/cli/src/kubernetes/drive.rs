//! `swarm-sim kubernetes drive`, which leads to one finished run however often it is started.

use std::time::Instant;

use experiments::running::{Ended, check_inputs};
use experiments::{BackendName, Error, Experiment, Registry};
use run_store::{Run, Status, Store};

use crate::arguments::{Database, ScenarioFile};
use crate::flags::{CheckpointFlags, ComputeFlags};
use crate::output::Output;
use crate::progress::RunProgress;
use crate::summary::conclude;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    #[command(flatten)]
    file: ScenarioFile,
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    compute: ComputeFlags,
    #[command(flatten)]
    checkpoints: CheckpointFlags,
}

pub(super) fn drive(
    registry: &Registry,
    arguments: &Arguments,
    output: Output,
) -> Result<(), Error> {
    let (started, database) = (Instant::now(), &arguments.database);
    let runner = arguments.compute.runner()?;
    let experiment = arguments.file.load(registry)?;
    experiments::destination::check_store(&database.db, &experiment)?;
    let mut store = Store::create(&database.db)?;
    let mut progress = RunProgress::new(&experiment);
    let ended = match earlier_run(&mut store, &experiment, arguments.compute.backend.backend)? {
        None => {
            drop(store);
            runner.start(
                &experiment,
                &database.db,
                &arguments.checkpoints.options(),
                started,
                &mut progress,
            )?
        }
        Some(run) if run.status == Status::Finished => Ended::untouched(run, Ok(())),
        // Not bad input, which a Job never tries again: the pod before this one may be on its way out.
        Some(run) if run.status == Status::Running => {
            return Err(Error::failed(format!(
                "run {} is still running in another process",
                run.id
            )));
        }
        Some(run) => runner.resume(&experiment, store, &run, started, &mut progress)?,
    };
    conclude(ended, &experiment, database, false, output)
}

/// The newest run that would end just as a new one.
fn earlier_run(
    store: &mut Store,
    experiment: &Experiment,
    backend: BackendName,
) -> Result<Option<Run>, Error> {
    let scenario = experiment.resolved()?;
    for run in store.runs()?.into_iter().rev() {
        let has_backend = match backend {
            // The pod has no GPU for `auto` to find.
            BackendName::Auto => ["native", "flex"].contains(&&*run.backend),
            named => BackendName::named(&run.backend) == Some(named),
        };
        let provenance = store.provenance(&run)?;
        if has_backend
            && run.fingerprint == experiment.code.fingerprint(&run.backend)?
            && provenance.scenario == scenario
            && check_inputs(&experiment.loaded_inputs.inputs, &provenance.inputs).is_ok()
        {
            return Ok(Some(run));
        }
    }
    Ok(None)
}
