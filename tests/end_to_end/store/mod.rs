//! The store as other programs and other processes see it.

mod copies;
mod machines;
mod merging;
mod readers;
mod state_parts;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use pollster::block_on;
use serde_json::{Value, json};
use sqlx::sqlite::{SqliteConnectOptions, SqliteRow};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Row};

use crate::test_dir::{Printed, TestDir};

/// Copies a file, or a folder with all that is in it.
pub fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::copy(from, to).unwrap();
        return;
    }
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        copy(&entry.path(), &to.join(entry.file_name()));
    }
}

/// The bytes of every file within a folder, by its path from there.
pub fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut all = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, name) = (entry.path(), entry.file_name().into_string().unwrap());
        if path.is_dir() {
            all.extend(
                contents(&path).into_iter().map(|(it, bytes)| (format!("{name}/{it}"), bytes)),
            );
        } else {
            all.insert(name, fs::read(path).unwrap());
        }
    }
    all
}

impl TestDir {
    /// Runs statements on the test folder's store. Each row is a line, with `|` between its cells.
    #[track_caller]
    pub fn query(&self, statements: &str) -> String {
        let file = SqliteConnectOptions::new().filename(self.path("swarm-sim.db"));
        let mut store = block_on(file.create_if_missing(true).connect()).unwrap();
        let rows = block_on(sqlx::raw_sql(AssertSqlSafe(statements)).fetch_all(&mut store));
        block_on(store.close()).unwrap();
        let line = |row: &SqliteRow| {
            let cell = |at| row.get_unchecked::<Option<Vec<u8>>, _>(at).unwrap_or_default();
            let cells: Vec<_> = (0..row.len()).map(cell).collect();
            String::from_utf8_lossy(&cells.join(&b'|')).into_owned()
        };
        let rows = rows.unwrap_or_else(|error| panic!("{statements}: {error}"));
        rows.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the sqlite3 program, in version 3.34"]
fn the_sqlite3_of_rocky_linux_9_reads_every_table_and_view() {
    let dir = state_parts::diarists(40);
    let names = dir.query("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')");
    let counts = names.lines().map(|name| format!("SELECT count(*) FROM {name}"));
    for query in counts.chain(["SELECT state FROM states ORDER BY change".to_owned()]) {
        let mut sqlite3 =
            Command::new(crate::prerequisites::servers().join("../sqlite/bin/sqlite3"));
        let printed = Printed::of(sqlite3.arg(dir.path("swarm-sim.db")).arg(&query));
        assert_eq!(printed.stdout.trim_end(), dir.query(&query), "{query}: {}", printed.stderr);
    }
}

#[test]
fn sql_finds_what_the_run_did() {
    // Eight bytes take 2 s: the second encounter is too short.
    let dir = TestDir::by_hand(&["0,1,0,10", "1,0,20,1"]);
    dir.run("--set network.bits_per_second=32 --set hardware.seconds_per_step=1");
    for (query, expected) in [
        (
            "SELECT status, version, json_extract(scenario, '$.training.loss') FROM runs",
            concat!("finished|", env!("CARGO_PKG_VERSION"), "|mse"),
        ),
        ("SELECT label, group_concat(sample) FROM device_samples GROUP BY device", "0|0\n1|1,2,3"),
        (
            "SELECT encounter, start_ns / 1e9, end_ns / 1e9 FROM encounters",
            "0|0.0|10.0\n1|20.0|21.0",
        ),
        (
            "SELECT encounter, kind, bits, ended_ns / 1e9, delivered FROM messages WHERE sender = 0",
            "0|model|64|2.0|1\n1|model|64|21.0|0",
        ),
        (
            "SELECT encounter_index, time_ns / 1e9, train_steps FROM states WHERE device = 1",
            "0|0.0|0\n1|3.0|1",
        ),
        (
            "SELECT count(*) FROM messages, states WHERE device = sender AND carried = json_array(model)",
            "4",
        ),
        ("SELECT device, round(score, 4) FROM scores WHERE metric = 'mse'", "0|0.04\n1|0.0"),
        ("SELECT sum(jobs) FROM lineage", "5"),
        // As sha256sum gives it.
        (
            "SELECT bytes, sha256 FROM inputs WHERE path LIKE '%test.csv'",
            "16|dbd97d989ed3231a9e9c928484ee1aa41445353eabcd6990cb6b3ee14181e53c",
        ),
        ("PRAGMA integrity_check", "ok"),
    ] {
        assert_eq!(dir.query(query), expected, "{query}");
    }
}

#[test]
fn a_second_run_leaves_the_first_as_it_was() {
    let dir = TestDir::of_four();
    let first = dir.run("");
    let model = dir.model("1 --device ann");
    assert_eq!(dir.run("--set seed=2")["run"], "2");
    assert_eq!((&dir.json("runs")[0], dir.model("1 --device ann")), (&first, model.clone()));
    // Nor does a new store in the place of one that was moved away.
    fs::rename(dir.path("swarm-sim.db"), dir.path("moved.db")).unwrap();
    dir.run("--set seed=3");
    fs::rename(dir.path("moved.db"), dir.path("swarm-sim.db")).unwrap();
    assert_eq!(dir.model("1 --device ann"), model);
}

#[test]
fn runs_that_start_together_share_a_new_store() {
    let dir = TestDir::of_four();
    let start =
        || dir.command("run scenario.json").stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
    for child in [(); 6].map(|()| start().unwrap()) {
        Printed::from(child.wait_with_output().unwrap()).assert_ends(0, &[]);
    }
    let runs = dir.json("runs");
    let digests =
        Vec::from_iter(runs.as_array().unwrap().iter().map(|run| run["digest"].as_str().unwrap()));
    assert_eq!(digests, [digests[0]; 6]);
}

#[test]
fn a_file_that_is_no_store_is_left_alone() {
    let dir = TestDir::of_four();
    let trace = fs::read(dir.path("trace.csv")).unwrap();
    dir.assert_refused("run scenario.json --db trace.csv", &["trace.csv", "an input"]);
    dir.write("notes.txt", "mine");
    dir.assert_refused("run scenario.json --db notes.txt", &["notes.txt", "not a swarm-sim store"]);
    assert_eq!(fs::read(dir.path("notes.txt")).unwrap(), b"mine");
    assert_eq!(fs::read(dir.path("trace.csv")).unwrap(), trace);
    dir.query("CREATE TABLE theirs (x)");
    dir.assert_refused("run scenario.json", &["not a swarm-sim store"]);
    assert_eq!(dir.query("SELECT name FROM sqlite_schema"), "theirs");
}

#[test]
fn a_lineage_in_a_later_format_is_refused() {
    let dir = TestDir::of_four().with_a_run();
    dir.query("UPDATE runs SET lineage_format = 999");
    dir.assert_refused(
        "export 1 --device ann --at 2 --model a.safetensors",
        &["format 999", "upgrade"],
    );
}

#[test]
fn a_finished_run_keeps_what_its_devices_read() {
    // Each of the two devices reads one number.
    let dir = state_parts::diarists(1);
    let numbers = dir.query("SELECT sum(length(numbers)) / 4 FROM reads");
    assert_eq!((&*dir.query("SELECT status FROM runs"), &*numbers), ("finished", "2"));
}

#[test]
fn a_store_of_a_later_version_is_refused() {
    let dir = TestDir::of_four().with_a_run();
    let later = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time) \
        VALUES (999, 'later', 1, x'00', 0); PRAGMA user_version = 999";
    dir.query(later);
    dir.assert_refused("runs", &["newer swarm-sim", "upgrade"]);
}

/// Starts a run that would take hours, and waits until it has recorded a round.
fn start_endless_run(dir: &TestDir) -> Child {
    let mut command = dir.command("run scenario.json --json --threads 1");
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    for _ in 0..3000 {
        let runs: Value = serde_json::from_str(&dir.call("runs --json").stdout).unwrap_or_default();
        if runs[0]["rounds"].as_u64() > Some(1) {
            break;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    child
}

fn endless() -> TestDir {
    let dir = TestDir::by_hand(&[]).on_graph("star", 2);
    dir.with("algorithm", json!({ "kind": "fedavg", "rounds": 1e8 }))
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_a_run_as_interrupted_and_keeps_what_it_recorded() {
    let dir = endless();
    let child = start_endless_run(&dir);
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let printed = Printed::from(child.wait_with_output().unwrap());
    assert_eq!(printed.status, 130, "{}", printed.stderr);
    assert_eq!(serde_json::from_str::<Value>(&printed.stdout).unwrap()["status"], "interrupted");
    dir.assert_line("server --round 1", [0.65, 0.3]);
}

#[test]
fn a_killed_run_is_listed_as_interrupted() {
    let dir = endless();
    let mut child = start_endless_run(&dir);
    let while_alive = dir.call("runs").stdout;
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(while_alive.contains("running"), "{while_alive}");
    assert_eq!(dir.json("runs")[0]["status"], "interrupted");
    dir.assert_refused("state 1 --device 0 --time 5", &["recorded only up to"]);
    dir.assert_line("server --round 1", [0.65, 0.3]);
}
