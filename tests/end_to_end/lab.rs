//! A folder with a small scenario in it, and ways to run it.

use std::collections::BTreeMap;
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

pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

pub struct Lab {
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

impl Lab {
    /// Gossip over these encounters (`a,b,start,duration`), on a little synthetic data.
    pub fn new(encounters: &[&str]) -> Self {
        let scenario = json!({
            "trace": { "path": "trace.csv" },
            "data": { "dataset": "synthetic", "samples": 150, "features": 6, "classes": 3 },
            "model": { "kind": "mlp", "hidden": [5] },
            "training": { "batch_size": 8 },
            "algorithm": { "kind": "gossip" },
        });
        let lab = Self { folder: tempfile::tempdir().unwrap(), scenario };
        lab.write(
            "trace.csv",
            format!("device_a,device_b,start,duration\n{}\n", encounters.join("\n")),
        );
        lab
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
        let lab = Self::new(encounters);
        lab.write("train.csv", "owner,x,y\n0,1,2\n1,2,1\n1,3,3\n1,1,0\n");
        lab.write("test.csv", "owner,x,y\n0,1,1\n");
        lab.write_line("zero.safetensors", 0.0, 0.0);
        let data = json!({ "dataset": "table", "path": "train.csv", "test_path": "test.csv",
            "target": "y", "features": ["x"], "task": "regression", "standardize": false });
        lab.with("data", data)
            .with("partition", json!({ "kind": "column", "column": "owner" }))
            .with("model", json!({ "kind": "linear" }))
            .with("initial_weights", json!({ "path": "zero.safetensors" }))
            .with("training", json!({ "batch_size": "full", "learning_rate": 0.1 }))
    }

    /// Replaces a section or, with a dot in `key`, one of its keys. Null removes it.
    pub fn with(mut self, key: &str, value: Value) -> Self {
        let (section, key) = match key.split_once('.') {
            Some((section, key)) => (&mut self.scenario[section], key),
            None => (&mut self.scenario, key),
        };
        section[key] = value;
        section.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        self
    }

    pub fn on_topology(self, topology: Value) -> Self {
        self.with("trace", Value::Null).with("topology", topology)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn write_line(&self, name: &str, weight: f32, bias: f32) {
        let (weight, bias) = (weight.to_le_bytes(), bias.to_le_bytes());
        let view = |shape, bytes| TensorView::new(Dtype::F32, shape, bytes).unwrap();
        let tensors =
            [("0.weight", view(vec![1, 1], &weight[..])), ("0.bias", view(vec![1], &bias[..]))];
        self.write(name, safetensors::serialize(tensors, None).unwrap());
    }

    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.folder.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Writes `scenario.json`, one key a line.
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

    /// The command with these words as its arguments, in the lab's folder.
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
        self.command(words).output().unwrap().into()
    }

    /// The JSON that a successful command prints.
    #[track_caller]
    pub fn json(&self, words: &str) -> Value {
        let printed = self.call(&format!("{words} --json"));
        assert_eq!(printed.status, 0, "{words}: {}", printed.stderr);
        serde_json::from_str(&printed.stdout).unwrap()
    }

    #[track_caller]
    pub fn run(&self, flags: &str) -> Value {
        self.save();
        self.json(&format!("run scenario.json {flags}"))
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

    /// Asserts that a device's line in the latest run is y = wx + b.
    #[track_caller]
    pub fn assert_line(&self, device_and_moment: &str, [w, b]: [f32; 2]) {
        let model = self.model(&format!("latest --device {device_and_moment}"));
        let found = [model["0.weight"][0], model["0.bias"][0]];
        assert!(
            (found[0] - w).abs() < 1e-5 && (found[1] - b).abs() < 1e-5,
            "{found:?} is not {:?}",
            [w, b]
        );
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
