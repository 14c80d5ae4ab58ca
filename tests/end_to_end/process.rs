//! Commands that go on in the background, and the rows that they leave.
#![cfg(unix)]

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::test_dir::{Printed, TestDir};

/// It is killed when it is dropped.
pub struct Process {
    child: Child,
    stdout: PathBuf,
    stderr: PathBuf,
}

impl Process {
    pub fn start(dir: &TestDir, command: &mut Command) -> Self {
        static STARTED: AtomicUsize = AtomicUsize::new(0);

        let number = STARTED.fetch_add(1, Ordering::Relaxed);
        Self::logging_to(command, dir.path(&number.to_string()))
    }

    /// What it prints goes to `log` with the endings `.out` and `.err`.
    pub fn logging_to(command: &mut Command, log: PathBuf) -> Self {
        let [stdout, stderr] = ["out", "err"].map(|ending| log.with_added_extension(ending));
        command.stdout(File::create(&stdout).unwrap()).stderr(File::create(&stderr).unwrap());
        Self { child: command.stdin(Stdio::null()).spawn().unwrap(), stdout, stderr }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// As in `KILL`.
    pub fn signal(&mut self, name: &str) {
        if !self.has_ended() {
            let command = format!("kill -{name} {}", self.child.id());
            Command::new("sh").args(["-c", &command]).status().unwrap();
        }
    }

    pub fn kill(&mut self) {
        self.signal("KILL");
        self.wait();
    }

    #[track_caller]
    pub fn assert_alive(&mut self) {
        assert!(!self.has_ended(), "the process of {} has ended", self.stderr.display());
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn stdout(&self) -> String {
        fs::read_to_string(&self.stdout).unwrap()
    }

    pub fn stderr(&self) -> String {
        fs::read_to_string(&self.stderr).unwrap()
    }

    /// All that it has printed.
    pub fn log(&self) -> String {
        let bytes = [&self.stdout, &self.stderr].map(|file| fs::read(file).unwrap_or_default());
        String::from_utf8_lossy(&bytes.concat()).into_owned()
    }

    /// Waits for it; −1 stands for a signal.
    #[track_caller]
    pub fn exit_status(&mut self) -> i32 {
        wait_until("the process has ended", || self.has_ended());
        self.child.wait().unwrap().code().unwrap_or(-1)
    }

    #[track_caller]
    pub fn wait(&mut self) -> Printed {
        Printed { status: self.exit_status(), stdout: self.stdout(), stderr: self.stderr() }
    }

    /// The JSON that it prints, once it has succeeded.
    #[track_caller]
    pub fn result(&mut self) -> Value {
        self.wait().json()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!(
                "{}:\n{}",
                self.stderr.display(),
                lines[lines.len().saturating_sub(30)..].join("\n")
            );
        }
    }
}

/// The limit only keeps a broken product from hanging the tests.
#[track_caller]
pub fn wait_until(what: &str, mut is_met: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_met() {
        assert!(started.elapsed() < Duration::from_secs(300), "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl TestDir {
    /// Gossip that takes a second or so, with many checkpoints, lost messages and evaluations.
    pub fn lengthy() -> Self {
        Self::new(&[])
            .with("trace", json!({ "generate": "random", "devices": 12, "encounters": 600 }))
            .with("data", json!({ "dataset": "digits" }))
            // 39 kB, which is large enough for workers to overwrite in place.
            .with("model", json!({ "kind": "mlp", "hidden": [96, 32], "dropout": 0.1 }))
            .with("training", json!({ "batch_size": 10, "epochs": 2, "learning_rate": 0.05 }))
            .with("hardware", json!({ "seconds_per_step": 0.05 }))
            .with("network", json!({ "bits_per_second": 100_000, "latency_seconds": 0.02 }))
            .with("evaluation", json!({ "every_encounters": 40 }))
            .with("recording", json!({ "checkpoint_every_steps": 1500 }))
    }

    pub fn start(&self, words: &str) -> Process {
        Process::start(self, &mut self.command(&format!("{words} --json")))
    }

    /// The latest run as `runs` lists it, or null.
    pub fn latest(&self) -> Value {
        let runs: Value =
            serde_json::from_str(&self.call("runs --json").stdout).unwrap_or_default();
        runs.as_array().and_then(|runs| runs.last()).cloned().unwrap_or_default()
    }

    /// Starts a run, and freezes it once it has made this many checkpoints.
    pub fn start_frozen(&self, words: &str, checkpoints: usize) -> Process {
        let mut process = self.start(words);
        wait_until("there are checkpoints", || {
            self.checkpoints().len() >= checkpoints || process.has_ended()
        });
        process.signal("STOP");
        process.assert_alive();
        process
    }

    /// Kills a run once it has at least this many checkpoints, the last of which may lack its row.
    pub fn kill_after(&self, checkpoints: usize) {
        self.start_frozen("run scenario.json --threads 1", checkpoints).kill();
        assert_eq!(self.latest()["status"], "interrupted");
    }

    /// All that the store holds and that depends on the scenario alone.
    pub fn rows(&self) -> Vec<String> {
        let tables = "SELECT t.name, group_concat(c.name) FROM sqlite_schema AS t, pragma_table_info(t.name) AS c \
            WHERE t.type = 'table' AND t.name NOT LIKE '%sql%' AND t.name NOT IN ('inputs', 'keeping', 'workers', \
            'served', 'lineage', 'reads', 'home') AND c.name NOT IN ('wall_seconds', 'started_at', 'folder', 'counters') GROUP BY 1";
        let tables = self.query(tables);
        let query = |table: &str| {
            let (name, columns) = table.split_once('|').unwrap();
            let columns = columns.replace(',', "\",\"");
            format!("SELECT '{name}', \"{columns}\" FROM {name} ORDER BY \"{columns}\";")
        };
        // How these two are cut into rows depends on the clock.
        let cut = "SELECT sum(jobs) FROM lineage; \
            SELECT group_concat(hex(numbers), '' ORDER BY first_event) FROM reads";
        let queries = tables.lines().map(query).collect::<String>() + cut;
        self.query(&queries).lines().map(str::to_owned).collect()
    }
}

/// What an unbroken run on one thread gives.
pub struct Unbroken {
    pub digest: Value,
    rows: Vec<String>,
}

impl Unbroken {
    pub fn of(dir: TestDir) -> Self {
        Self { digest: dir.run("--threads 1")["digest"].clone(), rows: dir.rows() }
    }

    pub fn lengthy() -> &'static Self {
        static ONCE: std::sync::OnceLock<Unbroken> = std::sync::OnceLock::new();
        ONCE.get_or_init(|| Self::of(TestDir::lengthy()))
    }

    #[track_caller]
    pub fn assert_same(&self, dir: &TestDir) {
        let (run, rows) = (dir.latest(), dir.rows());
        assert_eq!((&run["status"], &run["digest"]), (&json!("finished"), &self.digest));
        assert_eq!(rows.iter().zip(&self.rows).find(|(found, unbroken)| found != unbroken), None);
        assert_eq!(rows.len(), self.rows.len());
    }
}
