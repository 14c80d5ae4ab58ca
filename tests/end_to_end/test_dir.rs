//! A folder with a small scenario in it, and ways to run it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use pools::ThreadPool;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::{Value, json};
use sim_core::{Outcome, Record, RunError};
use swarm_sim::App;
use swarm_sim::internal::{BackendOptions, Experiment};

use crate::assertions::{assert_close, assert_contains};

pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

pub struct TestDir {
    folder: tempfile::TempDir,
    pub scenario: Value,
}

/// What a command printed.
pub struct Printed {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Printed {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Printed {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    /// Asserts this exit status, and all of `words` on standard error.
    #[track_caller]
    pub fn assert_ends(self, status: i32, words: &[&str]) -> Self {
        assert_eq!(self.status, status, "{}", self.stderr);
        assert_contains(&self.stderr, words);
        self
    }

    /// What a successful command printed.
    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.assert_ends(0, &[]).stdout).unwrap()
    }
}

impl TestDir {
    pub fn of_scenario(scenario: Value) -> Self {
        let dir = Self { folder: tempfile::tempdir().unwrap(), scenario };
        dir.save();
        dir
    }

    /// A scenario of `tests/cases`.
    pub fn case(name: &str) -> Self {
        let text = fs::read(format!("{REPOSITORY}/tests/cases/{name}.json")).unwrap();
        Self::of_scenario(serde_json::from_slice(&text).unwrap())
    }

    /// Gossip over these encounters (`a,b,start,duration`), on a little synthetic data.
    pub fn new(encounters: &[&str]) -> Self {
        Self::of_rows(encounters)
    }

    pub fn of_rows(encounters: impl IntoIterator<Item: Display>) -> Self {
        let scenario = json!({
            "trace": { "path": "trace.csv" },
            "data": { "dataset": "synthetic", "samples": 150, "features": 6, "classes": 3 },
            "model": { "kind": "mlp", "hidden": [5] },
            "training": { "batch_size": 8 },
            "algorithm": { "kind": "gossip" },
        });
        Self::of_scenario(scenario).with_trace(encounters)
    }

    /// The same on a topology.
    pub fn on(kind: &str, devices: u32) -> Self {
        Self::new(&[]).on_graph(kind, devices)
    }

    /// Six encounters among four devices, with work and transfers that take time.
    pub fn of_four() -> Self {
        let encounters = [
            "ann,bob,0,10",
            "bob,cy,5,10",
            "cy,dee,20,10",
            "ann,dee,21,10",
            "ann,bob,40,10",
            "bob,cy,60,10",
        ];
        Self::new(&encounters)
            .with("hardware", json!({ "seconds_per_step": 0.5 }))
            .with("network", json!({ "bits_per_second": 10_000 }))
    }

    /// A line y = wx + b from w = b = 0, with one full-batch step at rate 0.1 for each training.
    /// Device 0 holds (1, 2); device 1 holds (2, 1), (3, 3) and (1, 0). The test sample is (1, 1).
    pub fn by_hand(encounters: &[&str]) -> Self {
        let dir = Self::new(encounters);
        dir.write("train.csv", "owner,x,y\n0,1,2\n1,2,1\n1,3,3\n1,1,0\n");
        dir.write("test.csv", "owner,x,y\n0,1,1\n");
        dir.write_line("zero.safetensors", 0.0, 0.0);
        let data = json!({ "dataset": "table", "path": "train.csv", "test_path": "test.csv",
            "target": "y", "features": ["x"], "task": "regression", "standardize": false });
        dir.with("data", data)
            .with("partition", json!({ "kind": "column", "column": "owner" }))
            .with("model", json!({ "kind": "linear" }))
            .with("initial_weights", json!({ "path": "zero.safetensors" }))
            .with("training", json!({ "batch_size": "full", "learning_rate": 0.1 }))
    }

    /// Replaces a section or, with a dot in `key`, one of its keys. Null removes it.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        let (section, key) = match key.split_once('.') {
            Some((section, key)) => (&mut self.scenario[section], key),
            None => (&mut self.scenario, key),
        };
        section[key] = value.into();
        section.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        self.save();
        self
    }

    pub fn without(self, key: &str) -> Self {
        self.with(key, Value::Null)
    }

    pub fn with_trace(self, encounters: impl IntoIterator<Item: Display>) -> Self {
        let rows = Vec::from_iter(encounters.into_iter().map(|row| row.to_string())).join("\n");
        self.write("trace.csv", format!("device_a,device_b,start,duration\n{rows}\n"));
        self.with("trace", json!({ "path": "trace.csv" }))
    }

    pub fn on_graph(self, kind: &str, devices: u32) -> Self {
        self.on_topology(json!({ "kind": kind, "devices": devices }))
    }

    pub fn on_topology(self, topology: Value) -> Self {
        self.without("trace").with("topology", topology)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write_line(&self, name: &str, weight: f32, bias: f32) {
        self.write_linear(name, &[weight], &[bias]);
    }

    /// A linear model with an output for each bias.
    pub fn write_linear(&self, name: &str, weights: &[f32], biases: &[f32]) {
        let shape = [biases.len(), weights.len() / biases.len()];
        self.write_tensors(name, &[("0.weight", &shape, weights), ("0.bias", &shape[..1], biases)]);
    }

    /// Each has its name, its shape and its numbers.
    pub fn write_tensors(&self, name: &str, tensors: &[(&str, &[usize], &[f32])]) {
        let bytes = |numbers: &[f32]| Vec::from_iter(numbers.iter().flat_map(|x| x.to_le_bytes()));
        let bytes = Vec::from_iter(tensors.iter().map(|tensor| bytes(tensor.2)));
        let views = tensors.iter().zip(&bytes).map(|(&(name, shape, _), bytes)| {
            (name, TensorView::new(Dtype::F32, shape.to_vec(), bytes).unwrap())
        });
        self.write(name, safetensors::serialize(views, None).unwrap());
    }

    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.folder.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The files of the checkpoints, oldest first.
    pub fn checkpoints(&self) -> Vec<PathBuf> {
        let entries =
            |folder| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let files = entries(self.path("swarm-sim.db.checkpoints")).flat_map(entries);
        let mut files: Vec<_> = files
            .filter(|file| file.extension().is_some_and(|ending| ending == "values"))
            .collect();
        files.sort_by_key(|file| (file.as_os_str().len(), file.clone()));
        files
    }

    /// Writes `scenario.json`, one key a line. Only a direct change to `scenario` needs this.
    pub fn save(&self) {
        self.write("scenario.json", format!("{:#}", self.scenario));
    }

    pub fn load(&self, app: &App) -> Experiment {
        self.save();
        app.load(&self.path("scenario.json"), &[]).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Runs the scenario in this process, with no store.
    pub fn simulate(&self, app: &App) -> Result<(Outcome, Vec<Record>), RunError> {
        on_threads(&self.load(app), 2)
    }

    /// The command with these words as its arguments, in the test folder's folder.
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_swarm-sim"));
        command.current_dir(self.folder.path()).args(words.split_whitespace());
        command.env("SWARM_SIM_OFFLINE", "1").env("SWARM_SIM_CACHE", self.path("cache"));
        // The tests may themselves run in a job or a pod.
        command.env_remove("SLURM_JOB_ID").env_remove("SLURM_ARRAY_TASK_ID");
        command.env("SWARM_SIM_ADAPTERS", "all");
        command
    }

    pub fn call(&self, words: &str) -> Printed {
        Printed::of(&mut self.command(words))
    }

    /// The JSON that a successful command prints.
    #[track_caller]
    pub fn json(&self, words: &str) -> Value {
        self.call(&format!("{words} --json")).json()
    }

    #[track_caller]
    pub fn run(&self, flags: &str) -> Value {
        self.save();
        self.json(&format!("run scenario.json {flags}"))
    }

    /// Records a run of the scenario as it stands.
    #[track_caller]
    pub fn with_a_run(self) -> Self {
        self.run("");
        self
    }

    /// Asserts exit status 2 with all of `words` in the error, and nothing on standard output.
    #[track_caller]
    pub fn assert_refused(&self, command: &str, words: &[&str]) {
        let printed = self.call(command);
        assert_eq!((printed.status, &*printed.stdout), (2, ""), "{command}: {}", printed.stderr);
        for word in words {
            assert!(printed.stderr.contains(word), "{command}: no {word:?} in {}", printed.stderr);
        }
    }

    /// The tensors of an exported model; `which` is the run, the device and the moment.
    #[track_caller]
    pub fn model(&self, which: &str) -> BTreeMap<String, Vec<f32>> {
        self.json(&format!("export {which} --model model.safetensors"));
        tensors(&self.path("model.safetensors"))
    }

    /// The w and b of an exported line y = wx + b.
    #[track_caller]
    pub fn line(&self, which: &str) -> [f32; 2] {
        let model = self.model(which);
        [model["0.weight"][0], model["0.bias"][0]]
    }

    /// Asserts that a device's line in the latest run is y = wx + b.
    #[track_caller]
    pub fn assert_line(&self, device_and_moment: &str, w_and_b: [f32; 2]) {
        assert_close(&self.line(&format!("latest --device {device_and_moment}")), &w_and_b);
    }
}

pub fn on_threads(
    experiment: &Experiment,
    threads: usize,
) -> Result<(Outcome, Vec<Record>), RunError> {
    let backend = experiment.backend(&BackendOptions::default()).unwrap().backend;
    let mut pool = ThreadPool::new(backend, NonZeroUsize::new(threads).unwrap()).unwrap();
    let mut records = Vec::new();
    Ok((experiment.simulate(&mut pool, &mut records)?, records))
}

pub fn tensors(path: &Path) -> BTreeMap<String, Vec<f32>> {
    let bytes = fs::read(path).unwrap();
    let file = SafeTensors::deserialize(&bytes).unwrap();
    let floats = |view: &TensorView| {
        view.data().as_chunks().0.iter().map(|&x| f32::from_le_bytes(x)).collect()
    };
    file.iter()
        .filter(|(_, view)| view.dtype() == Dtype::F32)
        .map(|(name, view)| (name.to_owned(), floats(&view)))
        .collect()
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}
