//! `swarm-sim kubernetes drive`, which leads to one finished run however often it is started.

use std::time::Instant;

use run_store::{Run, Status, Store};

use crate::cli::arguments::{Database, ScenarioFile};
use crate::cli::output::Output;
use crate::cli::progress::Progress;
use crate::cli::summary::conclude;
use crate::running::{CheckpointOptions, ComputeOptions, Ended, Runner, check_inputs};
use crate::{App, BackendName, Error, Experiment};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    #[command(flatten)]
    file: ScenarioFile,
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    compute: ComputeOptions,
    #[command(flatten)]
    checkpoints: CheckpointOptions,
}

pub(super) fn drive(app: &App, arguments: &Arguments, output: Output) -> Result<(), Error> {
    let (started, database) = (Instant::now(), &arguments.database);
    let runner = Runner::new(&arguments.compute)?;
    let experiment = arguments.file.load(app)?;
    crate::cli::check_store(&database.db, &experiment)?;
    let mut store = Store::create(&database.db)?;
    let mut progress = Progress::new(&experiment);
    let ended = match earlier_run(&mut store, &experiment, arguments.compute.backend.backend)? {
        None => {
            drop(store);
            runner.start(
                &experiment,
                &database.db,
                &arguments.checkpoints,
                started,
                &mut progress,
            )?
        }
        Some(run) if run.status == Status::Finished => Ended::untouched(run, Ok(())),
        // Not bad input, which a Job never tries again: the pod before this one may be on its way out.
        Some(run) if run.status == Status::Running => {
            return Err(Error::Failed(format!(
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
