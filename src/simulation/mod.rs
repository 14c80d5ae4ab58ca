//! Builds a scenario in code, and hands it to the driver.

mod questions;

use std::path::{Path, PathBuf};
use std::time::Instant;

use device_api::Device;
use encounter_traces::Trace;
use experiments::experiment::InputCache;
use experiments::loading::{Choice, Source, section_of};
use experiments::running::{CheckpointOptions, ComputeOptions, Ended, Progress, Runner, Workers};
use experiments::sweep::{Point, PointOutcome, Sweep};
use experiments::{BackendName, Cancel, Error, Experiment, Results, TestRun};
use models::data::Targets;
use run_store::{Status, Store};
use serde::Serialize;
use serde_json::json;
use settings_file::Document;

use crate::json_text::json_text;
use crate::{App, Grid, RecordedRun, SweepPoint};

/// A scenario that is built in code. Nothing is checked until it is [run](Simulation::run),
/// [recorded](Simulation::record), [swept](Simulation::sweep), [resumed](Simulation::resume) or
/// [started](Simulation::start), and then just as a scenario's file is.
///
/// ```
/// use swarm_sim::{Metric, Simulation, json};
///
/// let results = Simulation::new()
///     .set("topology", json!({ "kind": "star", "devices": 10 }))
///     .set("algorithm", json!({ "kind": "fedavg", "rounds": 20, "fraction": 1.0 }))
///     .set("training.learning_rate", 0.5)
///     .run()?;
/// assert_eq!(results.messages_delivered, 2 * 10 * 20);
/// assert!(results.metric(Metric::Accuracy) > Some(0.8));
/// # Ok::<(), swarm_sim::Error>(())
/// ```
#[must_use]
pub struct Simulation {
    app: App,
    base: Base,
    replacements: Vec<String>,
    own_device: Option<fn(App) -> App>,
    encounters: Vec<(String, String, f64, f64)>,
    samples: Option<(Vec<Vec<f32>>, Targets)>,
    compute: ComputeOptions,
    cancel: Cancel,
    on_progress: Box<dyn Fn(Progress) + Send + Sync>,
    is_dry: bool,
    /// The first setting that was no JSON.
    problem: Option<Error>,
}

/// What the replacements are made in.
enum Base {
    Defaults,
    File(PathBuf),
    Run(Box<RecordedRun>),
}

/// The `algorithm.kind` of [`Simulation::device`].
const OWN_KIND: &str = "own";

impl Default for Simulation {
    fn default() -> Self {
        Self::new()
    }
}

impl Simulation {
    /// A linear model on the bundled digits, which still lacks an algorithm, and who meets whom.
    pub fn new() -> Self {
        Self {
            app: App::new(),
            base: Base::Defaults,
            replacements: Vec::new(),
            own_device: None,
            encounters: Vec::new(),
            samples: None,
            compute: ComputeOptions::default(),
            cancel: Cancel::new(),
            on_progress: Box::new(drop),
            is_dry: false,
            problem: None,
        }
    }

    /// Starts from a scenario's file instead.
    pub fn from_file(scenario: impl Into<PathBuf>) -> Self {
        Self { base: Base::File(scenario.into()), ..Self::new() }
    }

    /// Starts from the scenario of a recorded run, to [resume](Simulation::resume) it or to run it anew.
    pub fn from_run(run: &RecordedRun) -> Self {
        Self { app: run.app.clone(), base: Base::Run(Box::new(run.clone())), ..Self::new() }
    }

    /// Knows this program's devices, modules and functions by their names.
    pub fn app(self, app: App) -> Self {
        Self { app, ..self }
    }

    /// Replaces any key of the scenario, as `--set` does.
    pub fn set(mut self, key_path: &str, value: impl Serialize) -> Self {
        match json_text(key_path, value) {
            Ok(text) => self.replacements.push(format!("{key_path}={text}")),
            Err(problem) => _ = self.problem.get_or_insert(problem),
        }
        self
    }

    /// Makes every device a `D`. The settings pass through JSON, as a scenario's do, and its
    /// `algorithm.kind` is `own`.
    pub fn device<D: Device>(mut self, settings: D::Settings) -> Self {
        self.own_device = Some(|app| app.device::<D>(OWN_KIND));
        self.set("algorithm", settings).set("algorithm.kind", OWN_KIND)
    }

    /// Adds an encounter between the devices with these labels. Such encounters are the whole trace.
    pub fn encounter(
        mut self,
        one: impl ToString,
        other: impl ToString,
        start_seconds: f64,
        duration_seconds: f64,
    ) -> Self {
        self.encounters.push((one.to_string(), other.to_string(), start_seconds, duration_seconds));
        self
    }

    /// Makes these features and labels, which count from 0, the data. A fifth are drawn for the test.
    pub fn labelled_samples(self, samples: impl IntoIterator<Item = (Vec<f32>, u32)>) -> Self {
        let (rows, labels) = samples.into_iter().unzip();
        Self { samples: Some((rows, Targets::Labels(labels))), ..self }
    }

    /// As [`Simulation::labelled_samples`], with a number to predict.
    pub fn regression_samples(self, samples: impl IntoIterator<Item = (Vec<f32>, f32)>) -> Self {
        let (rows, numbers) = samples.into_iter().unzip();
        Self { samples: Some((rows, Targets::Values(numbers))), ..self }
    }

    /// Threads for the arithmetic; by default one for each core, and 0 for workers only. No result
    /// depends on it.
    pub fn threads(mut self, threads: usize) -> Self {
        self.compute.threads = Some(threads);
        self
    }

    /// What models may take on this machine, as with `--memory`; the rest waits on disk. No result
    /// depends on it.
    pub fn memory_bytes(mut self, bytes: u64) -> Self {
        self.compute.memory_bytes = Some(bytes);
        self
    }

    /// Computes nothing, as with `--dry-run`: it gives every time, message and byte, but no model or
    /// score.
    pub fn dry_run(self) -> Self {
        Self { is_dry: true, ..self }
    }

    /// Also computes on these workers. No result depends on them.
    pub fn workers(mut self, workers: Workers) -> Self {
        self.compute.workers = Some(workers);
        self
    }

    /// What does the arithmetic.
    pub fn backend(mut self, backend: BackendName) -> Self {
        self.compute.backend.backend = backend;
        self
    }

    /// Lets `cancel` stop it, with [`Error::Interrupted`].
    pub fn cancel_with(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Calls `report` as it goes on. That holds up the run, and in a sweep comes from several threads.
    pub fn on_progress(self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { on_progress: Box::new(report), ..self }
    }

    /// Runs it to its end, and writes nothing.
    ///
    /// # Errors
    /// A setting or an input is bad, a hook panicked, no worker is left, or it was cancelled.
    pub fn run(mut self) -> Result<Results, Error> {
        self.runner()?.run(&self.experiment()?, &mut self.on_progress)
    }

    /// Runs it to its end in a store, which is made if need be, as `swarm-sim run` does.
    ///
    /// # Errors
    /// As for [`Simulation::run`], or the store cannot be written, or it has inputs that are given in code.
    pub fn record(mut self, store: impl AsRef<Path>) -> Result<RecordedRun, Error> {
        let (started, store, runner) = (Instant::now(), store.as_ref(), self.recording_runner()?);
        let (experiment, checkpoints) = (self.experiment()?, CheckpointOptions::default());
        experiment.log_inputs();
        let Ended { run, result, .. } =
            runner.start(&experiment, store, &checkpoints, started, &mut self.on_progress)?;
        result.and_then(|()| RecordedRun::new(self.app, store, run))
    }

    /// Finishes the run of [`Simulation::from_run`], as `swarm-sim resume` does. Here
    /// [`Simulation::set`] can only say where an input file has moved to.
    ///
    /// # Errors
    /// As for [`Simulation::record`], or the run's code or inputs have changed.
    pub fn resume(mut self) -> Result<RecordedRun, Error> {
        let (started, runner) = (Instant::now(), self.recording_runner()?);
        let Base::Run(earlier) = &self.base else {
            return Err(Error::bad_input("resume: name the run with Simulation::from_run"));
        };
        if self.is_dry && !earlier.run.is_dry() {
            return Err(Error::bad_input("resume: this run began as a real one; remove dry_run()"));
        }
        let mut store = Store::open(&earlier.store)?;
        let run = store.run_by_id(earlier.run.id)?;
        if run.status == Status::Finished {
            return RecordedRun::new(self.app, &earlier.store, run);
        }
        let experiment = self.app.0.load_run(
            &mut store,
            &run,
            &self.replacements,
            &mut InputCache::default(),
        )?;
        let Ended { run, result, .. } =
            runner.resume(&experiment, store, &run, started, &mut self.on_progress)?;
        result.and_then(|()| RecordedRun::new(self.app, &earlier.store, run))
    }

    /// Records every point of `grid`, as `swarm-sim sweep` does: a point that the store has is
    /// skipped, or resumed if it broke off.
    ///
    /// # Errors
    /// A point's settings are bad, or it was cancelled. A point that fails later has its own error.
    pub fn sweep(mut self, store: impl AsRef<Path>, grid: Grid) -> Result<Vec<SweepPoint>, Error> {
        let (store, runner) = (store.as_ref(), self.recording_runner()?);
        let (registry, source) = (&self.app.0, &self.source()?);
        let points = grid.options()?.points(registry, source)?;
        let sweep = Sweep {
            registry,
            source,
            points: &points,
            runner: Some(&runner),
            backend: self.compute.backend.asked_for(),
            store,
            checkpoints: &CheckpointOptions::default(),
            is_afresh: false,
            is_dry: self.is_dry,
            precondition: &|_| Ok(()),
            watcher: &self.on_progress,
            cancel: &self.cancel,
        };
        let outcomes = sweep.run(None);
        if outcomes.iter().any(|outcome| outcome.result == Err(Error::Interrupted)) {
            return Err(Error::Interrupted);
        }
        let conclude = |(Point { label, seed, .. }, PointOutcome { run, result, .. })| {
            let recorded =
                |()| RecordedRun::new(self.app.clone(), store, run.expect("it has finished"));
            SweepPoint { label, seed, run: result.and_then(recorded) }
        };
        Ok(points.into_iter().zip(outcomes).map(conclude).collect())
    }

    /// Makes the devices and runs their `on_start`, and leaves the rest for a test to step through.
    /// The test sets the pace, so no progress is reported and it cannot be cancelled.
    ///
    /// ```
    /// use swarm_sim::{Hook, Simulation};
    ///
    /// let mut run = Simulation::new()
    ///     .set("algorithm.kind", "gossip")
    ///     .set("network.latency_seconds", 2)
    ///     .encounter("ann", "bob", 0.0, 10.0)
    ///     .start()?;
    /// let opening = run.step();
    /// assert_eq!(opening[0].sent[0].receiver, "bob");
    /// let arrival = run.step();
    /// assert!(matches!(&arrival[0].hook, Hook::OnMessage { sender, .. } if sender == "ann"));
    /// assert_eq!(run.now().seconds(), 2.0);
    /// assert_ne!(run.model("ann"), run.model("bob"));
    /// # Ok::<(), swarm_sim::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Simulation::run`].
    pub fn start(mut self) -> Result<TestRun, Error> {
        let (runner, experiment) = (self.runner()?, self.experiment()?);
        let pool = runner.pool(&experiment)?;
        TestRun::start(experiment, pool)
    }

    /// Every way of running begins here.
    fn runner(&mut self) -> Result<Runner, Error> {
        self.problem.take().map_or(Ok(()), Err)?;
        if let Some(register) = self.own_device.take() {
            self.app = register(self.app.clone());
        }
        Runner::new(&self.compute, self.cancel.clone())
    }

    fn recording_runner(&mut self) -> Result<Runner, Error> {
        if !self.encounters.is_empty() || self.samples.is_some() {
            let problem = "a store cannot find encounters or samples again that are given in code; \
                write them to files, and set trace.path and data.path";
            return Err(Error::bad_input(problem));
        }
        self.runner()
    }

    fn source(&self) -> Result<Source<'_>, Error> {
        let of_value = |scenario| (Document::from_value(scenario, "the simulation"), Path::new(""));
        let (document, path) = match &self.base {
            Base::Defaults => {
                of_value(json!({ "data": { "dataset": "digits" }, "model": { "kind": "linear" } }))
            }
            Base::File(path) => (Document::read(path)?, &**path),
            Base::Run(run) => of_value(run.scenario()?),
        };
        Source::of(document, path, &self.replacements, "setting")
    }

    fn experiment(&mut self) -> Result<Experiment, Error> {
        let mut cache = InputCache::default();
        let mut replaced = Vec::new();
        if !self.encounters.is_empty() {
            cache.own_trace = Some(Trace::of_rows(&self.encounters)?);
            replaced.extend(["trace", "topology"]);
        }
        replaced.extend(self.samples.is_some().then_some("data"));
        cache.own_samples = self.samples.take();
        let mut sections = self.replacements.iter().map(|text| section_of(text));
        if let Some(section) = sections.find(|section| replaced.contains(section)) {
            let problem = "cannot go with encounters or samples that are given in code; remove one of the two";
            return Err(Error::bad_input(format!("{section}: {problem}")));
        }
        let experiment = self.source()?.prepare(&self.app.0, &Choice::default(), &mut cache)?;
        if self.is_dry { experiment.dry() } else { Ok(experiment) }
    }
}
