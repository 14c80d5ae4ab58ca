//! Those who only read.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use pollster::block_on;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection};

use super::{contents, endless, start_endless_run};
use crate::process::wait_until;
use crate::released::first_release;
use crate::test_dir::{Printed, TestDir};

const NOBODY: u32 = 65534;

fn chmod(dir: &TestDir, words: &str) {
    let script = format!("chmod {words}");
    Printed::of(Command::new("sh").args(["-c", &script]).current_dir(dir.path("")))
        .assert_ends(0, &[]);
}

/// Reads run 1 as one who may not write the store, first in a folder that all may write.
#[track_caller]
fn assert_read_without_a_trace(dir: &TestDir, device: &str, status: &str) {
    let outputs = TestDir::new(&[]);
    fs::copy(env!("CARGO_BIN_EXE_swarm-sim"), outputs.path("swarm-sim")).unwrap();
    chmod(&outputs, "a+rwx .");
    chmod(dir, "-R a+rX .");
    chmod(dir, "a-w swarm-sim.db*");
    let at_rest = || (status != "running").then(|| contents(&dir.path("")));
    let (names, bytes) = (dir.files(), at_rest());
    let (store, state) = (dir.path("swarm-sim.db"), format!("state 1 --device {device} --db"));
    let commands = ["runs --db", &state, "export 1 --metrics m.csv --db", "merge"];
    for folder_mode in ["a+w .", "a-w ."] {
        chmod(dir, folder_mode);
        for words in &commands {
            let mut command = Command::new("sh");
            command.args(["-c", &format!("./swarm-sim {words} \"$0\"")]).arg(&store);
            command.current_dir(outputs.path(""));
            // Permissions do not bind root.
            if fs::metadata(&store).unwrap().uid() == 0 {
                command.uid(NOBODY).gid(NOBODY);
            }
            let printed = Printed::of(&mut command);
            assert_eq!(printed.status, 0, "{words}: {}", printed.stderr);
            assert!(
                !words.starts_with("runs") || printed.stdout.contains(status),
                "{}",
                printed.stdout
            );
        }
    }
    assert_eq!(dir.files(), names);
    assert!(at_rest() == bytes);
    chmod(dir, "-R u+w .");
}

#[test]
fn a_store_at_rest_is_one_file_that_anyone_can_read() {
    let dir = TestDir::of_four().with_a_run();
    assert_eq!(
        dir.files(),
        ["scenario.json", "swarm-sim.db", "swarm-sim.db.checkpoints", "trace.csv"]
    );
    assert_eq!(dir.query("PRAGMA journal_mode"), "delete");
    assert_read_without_a_trace(&dir, "ann", "finished");
}

#[test]
fn so_is_a_store_of_the_first_release() {
    assert_read_without_a_trace(&first_release(), "ann", "finished");
}

#[test]
fn a_living_run_can_be_read_and_so_can_a_killed_one_with_or_without_its_index() {
    let dir = endless();
    let mut child = start_endless_run(&dir);
    assert_read_without_a_trace(&dir, "1", "running");
    child.kill().unwrap();
    child.wait().unwrap();
    assert_read_without_a_trace(&dir, "1", "interrupted");
    fs::remove_file(dir.path("swarm-sim.db-shm")).unwrap();
    assert_read_without_a_trace(&dir, "1", "interrupted");
}

#[test]
fn a_writer_says_that_it_waits_for_an_open_query_and_lets_others_read_meanwhile() {
    let dir = TestDir::of_four().with_a_run();
    let file = SqliteConnectOptions::new().filename(dir.path("swarm-sim.db"));
    let mut reader = block_on(file.connect()).unwrap();
    block_on(sqlx::raw_sql("BEGIN; SELECT * FROM runs").execute(&mut reader)).unwrap();
    let mut run = dir.start("run scenario.json");
    wait_until("it says so", || run.stderr().contains("waiting for another program's query"));
    assert_eq!(dir.latest()["run"], "1");
    block_on(reader.close()).unwrap();
    assert_eq!(run.result()["run"], "2");
}
