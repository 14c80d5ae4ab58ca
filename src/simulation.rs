//! Runs a scenario from Rust, with no command line, file or store.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use device_api::Device;
use encounter_traces::Trace;
use experiments::experiment::InputCache;
use experiments::loading::{Choice, Source, section_of};
use experiments::{BackendName, BackendOptions, Collector, Error, Experiment, Results, TestRun};
use models::data::Targets;
use pools::ThreadPool;
use serde::Serialize;
use serde_json::json;
use settings_file::Document;

use crate::App;

/// A scenario that is built in code. Nothing is checked until it is [run](Simulation::run) or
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
    file: Option<PathBuf>,
    replacements: Vec<String>,
    own_device: Option<fn(App) -> App>,
    encounters: Vec<(String, String, f64, f64)>,
    samples: Option<(Vec<Vec<f32>>, Targets)>,
    threads: Option<usize>,
    backend: BackendName,
    /// The first setting that was no JSON.
    problem: Option<Error>,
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
            file: None,
            replacements: Vec::new(),
            own_device: None,
            encounters: Vec::new(),
            samples: None,
            threads: None,
            backend: BackendName::Auto,
            problem: None,
        }
    }

    /// Starts from a scenario's file instead.
    pub fn from_file(scenario: impl Into<PathBuf>) -> Self {
        Self { file: Some(scenario.into()), ..Self::new() }
    }

    /// Knows this program's devices, modules and functions by their names.
    pub fn app(self, app: App) -> Self {
        Self { app, ..self }
    }

    /// Replaces any key of the scenario, as `--set` does.
    pub fn set(mut self, key_path: &str, value: impl Serialize) -> Self {
        // JSON turns NaN and infinity into null, which would remove the key. A true null is shorter.
        let is_number = || postcard::to_stdvec(&value).is_ok_and(|bytes| bytes.len() > 1);
        let problem = match serde_json::to_string(&value) {
            Ok(text) if text == "null" && is_number() => "give a finite number".to_owned(),
            Ok(text) => {
                self.replacements.push(format!("{key_path}={text}"));
                return self;
            }
            Err(error) => format!("{error}; give it as JSON"),
        };
        self.problem.get_or_insert(Error::bad_input(format!("{key_path}: {problem}")));
        self
    }

    /// Makes every device a `D`. The settings pass through JSON, as a scenario's do.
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

    /// Threads for the arithmetic; by default one for each core. No result depends on it.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// What does the arithmetic.
    pub fn backend(self, backend: BackendName) -> Self {
        Self { backend, ..self }
    }

    /// Runs it to its end.
    ///
    /// # Errors
    /// A setting or an input is bad, or a hook panicked.
    pub fn run(self) -> Result<Results, Error> {
        let (experiment, mut pool) = self.prepare()?;
        let mut collector = Collector::default();
        let outcome = experiment.simulate(&mut pool, &mut collector)?;
        Ok(collector.results(&experiment, outcome))
    }

    /// Makes the devices and runs their `on_start`, and leaves the rest for a test to step through.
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
    pub fn start(self) -> Result<TestRun, Error> {
        let (experiment, pool) = self.prepare()?;
        TestRun::start(experiment, pool)
    }

    fn prepare(self) -> Result<(Experiment, ThreadPool), Error> {
        self.problem.map_or(Ok(()), Err)?;
        let threads = match self.threads {
            None => std::thread::available_parallelism().ok(),
            Some(0) => return Err(Error::bad_input("threads: give at least 1")),
            Some(threads) => NonZeroUsize::new(threads),
        };
        let mut cache = InputCache::default();
        let mut replaced = Vec::new();
        if !self.encounters.is_empty() {
            cache.own_trace = Some(Trace::of_rows(&self.encounters)?);
            replaced.extend(["trace", "topology"]);
        }
        replaced.extend(self.samples.is_some().then_some("data"));
        cache.own_samples = self.samples;
        let mut sections = self.replacements.iter().map(|text| section_of(text));
        if let Some(section) = sections.find(|section| replaced.contains(section)) {
            let problem = "cannot go with encounters or samples that are given in code; remove one of the two";
            return Err(Error::bad_input(format!("{section}: {problem}")));
        }

        let defaults = json!({ "data": { "dataset": "digits" }, "model": { "kind": "linear" } });
        let document = match &self.file {
            Some(path) => Document::read(path)?,
            None => Document::from_value(defaults, "the simulation"),
        };
        let path = self.file.as_deref().unwrap_or(Path::new(""));
        let app = self.own_device.into_iter().fold(self.app, |app, register| register(app));
        let source = Source::of(document, path, &self.replacements, "setting")?;
        let experiment = source.prepare(&app.0, &Choice::default(), &mut cache)?;
        let options = BackendOptions { backend: self.backend, ..BackendOptions::default() };
        let backend = experiment.backend(&options)?.backend;
        Ok((experiment, Experiment::thread_pool(backend, threads.unwrap_or(NonZeroUsize::MIN))?))
    }
}
