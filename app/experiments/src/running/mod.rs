//! Drives a run from its start, or from where it broke off, to its last row.

mod options;
mod pools;
mod profile;
mod progress;
mod recorded;
mod workers;

use std::path::Path;
use std::time::Instant;

pub use options::{CheckpointOptions, ComputeOptions, THREADS_MAX, default_threads};
pub use pools::Runner;
pub(crate) use pools::spill_for;
pub use profile::Profile;
pub use progress::{Progress, Tally};
pub use recorded::scenario_as_run;
pub(crate) use recorded::{check_inputs, check_same_code, recorded_document};
use run_store::{Ending, NewRun, Run, RunId, RunWriter, Status, Store};
use sim_core::{
    LatestSaved, Outcome, Pool, Record, Recorder, Resumption, RunError, Simulation, Telemetry,
};

use self::pools::RunPool;
pub use self::workers::{Workers, parse_worker};
use crate::destination::check_store;
use crate::results::{Collector, Results};
use crate::shell::store_flag;
use crate::{Cancel, Error, Experiment};

/// Follows one run.
pub trait Watcher {
    /// The run is in the store, and is about to start or go on from `checkpoint`. `on` is as in
    /// `native (AVX2)`.
    fn begun(&mut self, _run: RunId, _on: &str, _checkpoint: Option<u32>) -> Result<(), Error> {
        Ok(())
    }

    /// Sees each record on its way to the store.
    fn see(&mut self, _record: &Record) {}

    fn advanced(&mut self, _progress: Progress) {}

    /// See [`Recorder::awaits_evaluations`].
    fn awaits_evaluations(&self) -> bool {
        false
    }
}

impl<F: FnMut(Progress)> Watcher for F {
    fn advanced(&mut self, progress: Progress) {
        self(progress)
    }
}

/// A run that is in the store, and has stopped for whatever reason.
pub struct Ended {
    pub run: Run,
    pub result: Result<(), Error>,
    /// If this process has finished it.
    pub profile: Option<Profile>,
}

impl Ended {
    /// A run that this process has not driven.
    pub fn untouched(run: Run, result: Result<(), Error>) -> Self {
        Self { run, result, profile: None }
    }
}

/// The run of which a new one is a what-if.
pub(crate) struct Fork<'a> {
    pub parent: &'a Run,
    /// Where the two part, if that is after a checkpoint, which `latest` then holds too.
    pub resumption: Option<Resumption>,
    pub latest: LatestSaved,
}

/// Keeps nothing.
struct Discard;

impl Recorder for Discard {
    fn record(&mut self, _: Record) -> Result<(), RunError> {
        Ok(())
    }
}

impl Runner {
    /// The pool for a run that has no store.
    pub fn pool(&self, experiment: &Experiment) -> Result<Box<dyn Pool>, Error> {
        Ok(self.open(experiment, None, LatestSaved::default(), None)?.pool)
    }

    /// Runs it with no store, and keeps its results in memory.
    pub fn run(
        &self,
        experiment: &Experiment,
        watcher: &mut dyn Watcher,
    ) -> Result<Results, Error> {
        let (mut pool, mut collector) = (self.pool(experiment)?, Collector::default());
        let cancel = &self.cancel;
        cancel.arm();
        let mut watched =
            Watched { experiment, run: None, recorder: &mut collector, watcher, cancel };
        let outcome = experiment.simulate(&mut *pool, &mut watched)?;
        Ok(collector.results(experiment, outcome))
    }

    /// Runs it for its outcome alone, on what gives the bits of the run `like`.
    pub(crate) fn try_out(
        &self,
        experiment: &Experiment,
        like: &Run,
        store: &Path,
        watcher: &mut dyn Watcher,
    ) -> Result<Outcome, Error> {
        let mut pool = self.open(experiment, Some(like), LatestSaved::default(), Some(store))?.pool;
        let cancel = &self.cancel;
        cancel.arm();
        Ok(experiment.simulate(
            &mut *pool,
            &mut Watched { experiment, run: None, recorder: &mut Discard, watcher, cancel },
        )?)
    }

    /// `started` is what the run's wall time counts from. After an `Err` it may not be in the store.
    pub fn start(
        &self,
        experiment: &Experiment,
        store: &Path,
        checkpoints: &CheckpointOptions,
        started: Instant,
        watcher: &mut dyn Watcher,
    ) -> Result<Ended, Error> {
        self.start_from(None, experiment, store, checkpoints, started, watcher)
    }

    pub(crate) fn start_from(
        &self,
        fork: Option<Fork>,
        experiment: &Experiment,
        store: &Path,
        checkpoints: &CheckpointOptions,
        started: Instant,
        watcher: &mut dyn Watcher,
    ) -> Result<Ended, Error> {
        checkpoints.check()?;
        let (parent, resumption, latest) =
            fork.map(|it| (Some(it.parent), it.resumption, it.latest)).unwrap_or_default();
        let (loaded_inputs, (scored_on, scoring)) =
            (&experiment.loaded_inputs, experiment.scored_on());
        check_store(store, experiment)?;
        let run_pool = self.open(experiment, parent, latest.clone(), Some(store))?;
        let run = NewRun {
            name: experiment.name(),
            version: env!("CARGO_PKG_VERSION"),
            fingerprint: &experiment.code.fingerprint(&run_pool.backend)?,
            scenario: &experiment.resolved()?,
            layout: &serde_json::json!(loaded_inputs.workload.network().layout()),
            backend: &run_pool.backend,
            hardware: &run_pool.hardware,
            inputs: &loaded_inputs.inputs,
            labels: loaded_inputs.labels(),
            scored_on,
            scoring,
            parent,
            devices: loaded_inputs.contacts.devices(),
            device_rows: Box::new(experiment.device_rows()),
            positions: loaded_inputs.contacts.positions().collect(),
            extent: experiment.extent(),
            has_history: experiment.scenario.recording.history,
            started,
            checkpoints_url: checkpoints.url.as_ref(),
            checkpoint_budget_bytes: checkpoints.budget_bytes,
            latest,
        };
        let writer = Store::create(store)?.begin(run)?;
        self.drive(experiment, run_pool, (writer, resumption), store, started, watcher)
    }

    /// Leads to one finished run of `experiment` in the store, however often it is called.
    pub fn start_or_resume(
        &self,
        experiment: &Experiment,
        path: &Path,
        checkpoints: &CheckpointOptions,
        started: Instant,
        watcher: &mut dyn Watcher,
    ) -> Result<Ended, Error> {
        check_store(path, experiment)?;
        let mut store = Store::create(path)?;
        match recorded::equal_run(&mut store, experiment, self.options.backend.backend)? {
            None => {
                drop(store);
                self.start(experiment, path, checkpoints, started, watcher)
            }
            Some(run) if run.status == Status::Finished => Ok(Ended::untouched(run, Ok(()))),
            // Not bad input, which a Job never tries again: the pod before this one may be ending.
            Some(run) if run.status == Status::Running => {
                Err(Error::failed(format!("run {} is still running in another process", run.id)))
            }
            Some(run) => self.resume(experiment, store, &run, started, watcher),
        }
    }

    /// Finishes `run`, whose scenario `experiment` must be.
    pub fn resume(
        &self,
        experiment: &Experiment,
        mut store: Store,
        run: &Run,
        started: Instant,
        watcher: &mut dyn Watcher,
    ) -> Result<Ended, Error> {
        recorded::check_resumable(run, &mut store, experiment)?;
        let (latest, path) = (LatestSaved::default(), store.path().to_owned());
        let run_pool = self.open(experiment, Some(run), latest.clone(), Some(&path))?;
        let reopened = store.reopen(run, experiment.extent(), started, latest)?;
        for problem in &reopened.set_aside {
            tracing::warn!("{problem}; going on from before it");
        }
        let recording = (reopened.writer, reopened.resumption);
        self.drive(experiment, run_pool, recording, &path, started, watcher)
    }

    fn drive(
        &self,
        experiment: &Experiment,
        mut run_pool: RunPool,
        (mut writer, resumption): (RunWriter, Option<Resumption>),
        store: &Path,
        started: Instant,
        watcher: &mut dyn Watcher,
    ) -> Result<Ended, Error> {
        let (id, flag, cancel) = (writer.id(), store_flag(store), &self.cancel);
        cancel.arm();
        tracing::debug!(run = id.0, store = %store.display(), "the run is in the store");
        watcher.begun(
            id,
            &run_pool.description,
            resumption.as_ref().map(|each| each.checkpoint),
        )?;
        let mut watched =
            Watched { experiment, run: Some(id), recorder: &mut writer, watcher, cancel };
        let loaded = Instant::now();
        let outcome = Simulation { resumption, ..experiment.simulation() }
            .run(&mut *run_pool.pool, &mut watched);
        let (pacing, load) =
            (outcome.as_ref().ok().map(|outcome| outcome.pacing), run_pool.pool.load());
        let non_finite = run_pool.pool.first_non_finite();
        let warnings = outcome.as_ref().map(|outcome| outcome.warnings.clone()).unwrap_or_default();
        let result = outcome.and_then(|outcome| non_finite.clone().map(|_| outcome.digest));
        let ending = Ending {
            result: result.clone(),
            non_finite: non_finite.ok().flatten(),
            warnings,
            counters: run_pool.close(&load),
        };
        let explain = |error: RunError| match error {
            RunError::ReplayDiffers(how) => Error::bad_input(format!(
                "run {id} cannot be resumed: {how}. Resume it with the program that began it, or run its \
             scenario anew. A device must not depend on the clock, a hash map's order or its own random numbers"
            )),
            RunError::Store(cause) | RunError::NoWorkers(cause) => Error::failed(format!(
                "{cause}\nOnce that is fixed, `swarm-sim resume {id}{flag}` goes on from the last checkpoint."
            )),
            other => other.into(),
        };
        let label = |device| experiment.label(device);
        let (mut store, times) =
            writer.finish(ending, label).map_err(|error| explain(error.into()))?;
        let profile = pacing.map(|pacing| {
            let on_pool = pacing.waiting_on_pool_seconds + pacing.waiting_on_reads_seconds;
            Profile {
                loading_seconds: (loaded - started).as_secs_f64(),
                event_loop_seconds: (loaded.elapsed() - times.awaited).as_secs_f64() - on_pool,
                pacing,
                waiting_on_store_seconds: times.awaited.as_secs_f64(),
                store_seconds: times.writing.as_secs_f64(),
                threads: load.workers.iter().map(|worker| worker.threads).sum(),
                effort: load.effort,
            }
        });
        Ok(Ended { run: store.run_by_id(id)?, result: result.map(drop).map_err(explain), profile })
    }
}

/// Shows each record to a watcher on its way to a recorder, and ends a run that is cancelled.
struct Watched<'a> {
    experiment: &'a Experiment,
    run: Option<RunId>,
    recorder: &'a mut dyn Recorder,
    watcher: &'a mut dyn Watcher,
    cancel: &'a Cancel,
}

impl Recorder for Watched<'_> {
    fn record(&mut self, record: Record) -> Result<(), RunError> {
        self.watcher.see(&record);
        let Record::Telemetry(Telemetry::Progress { computed, .. }) = &record else {
            return self.recorder.record(record);
        };
        self.watcher.advanced(Progress::of(self.experiment, self.run, computed));
        self.recorder.record(record)?;
        // Only after a report of progress, so that the store knows how far its records reach.
        if self.cancel.is_cancelled() { Err(RunError::Interrupted) } else { Ok(()) }
    }

    fn awaits_evaluations(&self) -> bool {
        self.watcher.awaits_evaluations()
    }
}
