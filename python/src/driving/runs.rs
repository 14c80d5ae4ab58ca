//! Runs, resumes, sweeps, checks and verifies.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use experiments::experiment::InputCache;
use experiments::loading::Choice;
use experiments::running::{Ended, Progress, Runner, Watcher, default_threads};
use experiments::sweep::{GridOptions, PointOutcome, Sweep, SweepWatcher};
use experiments::verification::Verification;
use experiments::{Error, Experiment};
use pyo3::prelude::*;
use run_store::{RunId, Store};
use serde_json::{Value, json};
use sim_core::{Record, Telemetry};

use super::call::{Call, callback};
use super::request::{Compute, Scenario};
use crate::errors::{Raised, exception};
use crate::json;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

type Json<'py> = PyResult<Bound<'py, PyAny>>;

/// Tells an `_observing.Observer` of one run.
struct Observed<'a> {
    observer: &'a Py<PyAny>,
    experiment: &'a Experiment,
    raised: &'a Raised,
    /// `Some` if the observer wants them.
    evaluations: Option<Box<dyn Fn(sim_core::Evaluation) -> experiments::Evaluation>>,
    last_told: Instant,
}

impl Watcher for Observed<'_> {
    fn begun(&mut self, run: RunId, _: &str, _: Option<u32>) -> Result<(), Error> {
        let name = self.experiment.name();
        callback(self.raised, |py| {
            self.observer.call_method1(py, "begun", (run.0, name)).map(drop)
        });
        Ok(())
    }

    fn see(&mut self, record: &Record) {
        let Record::Telemetry(Telemetry::Evaluation(evaluation)) = record else { return };
        let Some(labelled) = self.evaluations.as_ref().filter(|_| !self.raised.is_cancelled())
        else {
            return;
        };
        callback(self.raised, |py| {
            let fields = super::test_run::evaluation(py, &labelled((**evaluation).clone()))?;
            if self.observer.call_method1(py, "evaluated", (fields,))?.is_truthy(py)? {
                self.raised.cancel(None);
            }
            Ok(())
        });
    }

    fn advanced(&mut self, progress: Progress) {
        if self.last_told.elapsed() >= PROGRESS_INTERVAL {
            tell(self.observer, self.raised, progress.share);
            self.last_told = Instant::now();
        }
    }

    fn awaits_evaluations(&self) -> bool {
        self.evaluations.is_some()
    }
}

pub(super) fn tell(observer: &Py<PyAny>, raised: &Raised, share: f64) {
    callback(raised, |py| observer.call_method1(py, "advanced", (share,)).map(drop));
}

/// Loads an experiment and drives it, and gives its run's id. A run that its observer stops is no error.
fn record(
    observer: &Bound<PyAny>,
    call: &Call,
    compute: &Compute,
    load: impl Fn(&Call, &mut InputCache) -> Result<Experiment, Error> + Clone + Send + 'static,
    drive: impl FnOnce(&Runner, &Experiment, &mut Observed) -> Result<Ended, Error>,
) -> PyResult<i64> {
    let (py, wants_evaluations): (_, bool) =
        (observer.py(), observer.getattr("wants_evaluations")?.extract()?);
    let runner =
        compute.options().and_then(|it| Runner::new(&it, call.cancel())).map_err(exception)?;
    // An experiment cannot change threads, but its inputs, which may take an hour to download, can.
    let (first, mut cache) = (load.clone(), InputCache::default());
    let mut cache = call.aside(py, move |call| first(call, &mut cache).map(|_| cache), || ())?;
    let observer = observer.as_unbound();
    call.here(py, || {
        let experiment = &load(call, &mut cache)?;
        experiment.log_inputs();
        let (raised, last_told) = (&call.raised, Instant::now());
        let evaluations = wants_evaluations.then(|| Box::new(experiment.evaluations()) as _);
        let mut observed = Observed { observer, experiment, raised, evaluations, last_told };
        match drive(&runner, experiment, &mut observed)? {
            Ended { run, result: Ok(()) | Err(Error::Interrupted), .. } => Ok(run.id.0),
            Ended { result: Err(error), .. } => Err(error),
        }
    })
}

#[pyfunction]
pub fn run(
    scenario: Scenario,
    importer: Py<PyAny>,
    compute: Compute,
    store: PathBuf,
    is_dry: bool,
    observer: &Bound<PyAny>,
) -> PyResult<i64> {
    let (started, call) = (Instant::now(), Call::begin(Some(importer))?);
    let checkpoints = compute.checkpoints().map_err(exception)?;
    if let Some(bucket) = checkpoints.url.is_some().then(|| checkpoints.clone()) {
        // One that does not answer is tried for a minute.
        call.aside(observer.py(), move |_| bucket.check(), || ())?;
    }
    let load = move |call: &Call, cache: &mut InputCache| {
        let experiment =
            scenario.with_source(|it| it.prepare(&call.registry, &Choice::default(), cache))?;
        if is_dry { experiment.dry() } else { Ok(experiment) }
    };
    record(observer, &call, &compute, load, |runner, experiment, observed| {
        runner.start(experiment, &store, &checkpoints, started, observed)
    })
}

#[pyfunction]
pub fn resume(
    id: i64,
    moved: Vec<String>,
    importer: Py<PyAny>,
    compute: Compute,
    store: PathBuf,
    observer: &Bound<PyAny>,
) -> PyResult<i64> {
    let (started, call) = (Instant::now(), Call::begin(Some(importer))?);
    let open = move || {
        let mut store = Store::open(&store)?;
        Ok::<_, Error>((store.run_by_id(RunId(id))?, store))
    };
    let open_first = open.clone();
    let load = move |call: &Call, cache: &mut InputCache| {
        let (run, mut store) = open_first()?;
        call.registry.load_run(&mut store, &run, &moved, cache)
    };
    record(observer, &call, &compute, load, |runner, experiment, observed| {
        let (run, store) = open()?;
        runner.resume(experiment, store, &run, started, observed)
    })
}

#[derive(FromPyObject)]
pub struct Grid {
    variants: Vec<String>,
    varied: Vec<String>,
    seeds: u32,
    parallel: Option<NonZeroUsize>,
    is_afresh: bool,
}

/// How far each point of a sweep has come.
#[derive(Default)]
struct Shares {
    points: usize,
    ended: usize,
    running: BTreeMap<usize, f64>,
}

#[derive(Clone, Default)]
struct SweepProgress(Arc<Mutex<Shares>>);

impl SweepProgress {
    fn with<T>(&self, code: impl FnOnce(&mut Shares) -> T) -> T {
        code(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn share(&self) -> f64 {
        self.with(|it| {
            (it.ended as f64 + it.running.values().sum::<f64>()) / it.points.max(1) as f64
        })
    }
}

impl SweepWatcher for SweepProgress {
    fn advanced(&self, progress: Progress) {
        self.with(|shares| shares.running.insert(progress.point, progress.share));
    }

    fn ended(&self, point: usize, _: &PointOutcome) {
        self.with(|shares| {
            shares.running.remove(&point);
            shares.ended += 1;
        });
    }
}

/// The label, seed, run and action of each point. If any has failed, the others still run.
#[pyfunction]
pub fn sweep<'py>(
    scenario: Scenario,
    importer: Py<PyAny>,
    compute: Compute,
    store: PathBuf,
    is_dry: bool,
    grid: Grid,
    observer: &Bound<'py, PyAny>,
) -> Json<'py> {
    let (call, progress) = (Call::begin(Some(importer))?, SweepProgress::default());
    let (Grid { variants, varied, seeds, parallel, is_afresh }, watcher) = (grid, progress.clone());
    let work = move |call: &Call| {
        let (options, cancel, registry) = (compute.options()?, &call.cancel(), &call.registry);
        let (runner, checkpoints) =
            (Runner::new(&options, cancel.clone())?, compute.checkpoints()?);
        scenario.with_source(|source| {
            let points = GridOptions { variants, varied, seeds }.points(registry, source)?;
            watcher.with(|shares| shares.points = points.len());
            let sweep = Sweep {
                registry,
                source,
                points: &points,
                runner: Some(&runner),
                backend: options.backend.asked_for(),
                store: &store,
                checkpoints: &checkpoints,
                is_afresh,
                is_dry,
                precondition: &|_| Ok(()),
                watcher: &watcher,
                cancel,
            };
            let outcomes = points.iter().zip(sweep.run(parallel.map(NonZeroUsize::get)));
            let rows = outcomes.map(|(point, PointOutcome { action, run, result })| {
                result?;
                let run = run.map(|run| run.id.0);
                Ok(json!({ "label": point.label, "seed": point.seed, "run": run, "action": action }))
            });
            rows.collect::<Result<Value, Error>>()
        })
    };
    let (py, observer) = (observer.py(), observer.as_unbound());
    json::to_python(py, &call.aside(py, work, || tell(observer, &call.raised, progress.share()))?)
}

#[pyfunction]
pub fn check(
    py: Python<'_>,
    scenario: Scenario,
    importer: Py<PyAny>,
    compute: Compute,
) -> Json<'_> {
    let work = move |call: &Call| {
        let experiment = scenario.with_source(|source| {
            source.prepare(&call.registry, &Choice::default(), &mut InputCache::default())
        })?;
        experiment.log_inputs();
        Ok(json!(experiment.description(&experiment.backend(&compute.options()?.backend)?)?))
    };
    json::to_python(py, &Call::begin(Some(importer))?.aside(py, work, || ())?)
}

/// That of the data set's samples, the steps of its targets, and the outputs for each.
#[pyfunction]
pub fn sample_shape(
    py: Python,
    scenario: Scenario,
) -> PyResult<(Vec<usize>, Option<usize>, usize)> {
    let work = move |_: &Call| scenario.with_source(|source| source.sample_shape());
    let (shape, outputs) = Call::begin(None)?.aside(py, work, || ())?;
    Ok((shape, outputs.steps, outputs.width))
}

#[pyfunction]
pub fn verify(
    py: Python<'_>,
    scenario: Scenario,
    importer: Py<PyAny>,
    compute: Compute,
) -> Json<'_> {
    let work = move |call: &Call| {
        let (options, registry, cancel) = (compute.options()?, &call.registry, &call.cancel());
        let threads = options.threads.and_then(NonZeroUsize::new).unwrap_or_else(default_threads);
        let backend = &options.backend;
        let verdict = scenario.with_source(|source| {
            Verification { registry, source, backend, threads, cancel }.run()
        })?;
        let (is_reproducible, text) = (!verdict.runs_differ(), cli::describe_verdict(&verdict));
        Ok(json!({ "is_reproducible": is_reproducible, "text": text, "details": verdict }))
    };
    json::to_python(py, &Call::begin(Some(importer))?.aside(py, work, || ())?)
}
