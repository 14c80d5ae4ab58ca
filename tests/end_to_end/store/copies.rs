//! A store that is copied, or reached by a link.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::{copy, endless, start_endless_run};
use crate::process::{Unbroken, wait_until};
use crate::test_dir::TestDir;

fn copy_of(dir: &TestDir, endings: &[&str]) -> TestDir {
    let other = TestDir::new(&[]);
    for name in endings.iter().map(|ending| format!("swarm-sim.db{ending}")) {
        copy(&dir.path(&name), &other.path(&name));
    }
    other
}

#[test]
fn a_copy_of_a_killed_run_is_resumed_from_its_checkpoints() {
    let dir = TestDir::lengthy();
    dir.start_frozen("run scenario.json --threads 1", 3).kill();
    for endings in [&["", ".checkpoints", "-wal", "-shm"][..], &["", ".checkpoints", "-wal"]] {
        let other = copy_of(&dir, endings);
        assert_eq!(other.latest()["status"], "interrupted");
        assert!(other.query("SELECT count(*) FROM checkpoints").parse::<u32>().unwrap() >= 2);
        other.json("resume 1");
        assert_eq!(other.latest()["digest"], Unbroken::lengthy().digest);
    }
}

#[test]
fn the_file_alone_holds_a_killed_run_up_to_its_last_checkpoint() {
    // Checkpoints are far apart, so the kill finds no log being folded.
    let dir = endless().with("recording", json!({ "checkpoint_every_steps": 20_000 }));
    let mut run = dir.start("run scenario.json --threads 1");
    let steps = || dir.latest()["train_steps"].as_u64();
    let count = "SELECT count(*) FROM checkpoints";
    // The event loop runs ahead, so its steps alone do not show that a checkpoint is stored.
    wait_until("a checkpoint is stored", || steps() > Some(20_000) && dir.query(count) != "0");
    let when_stored = steps();
    wait_until("later rows are stored", || steps() > when_stored);
    run.kill();
    let other = copy_of(&dir, &["", ".checkpoints"]);
    let before = other.files();
    assert_eq!(other.latest()["status"], "interrupted");
    assert_eq!(other.files(), before);
    let beyond = "SELECT count(*) FROM checkpoints, runs WHERE checkpoints.time_ns > runs.time_ns";
    assert_eq!(other.query(beyond), "0");
    assert_eq!(other.query("PRAGMA integrity_check"), "ok");
    assert_ne!(other.query(count), "0");
}

#[test]
fn it_is_one_store_under_any_link() {
    let dir = endless();
    let mut child = start_endless_run(&dir);
    fs::create_dir(dir.path("other")).unwrap();
    symlink("../swarm-sim.db", dir.path("other/soft.db")).unwrap();
    symlink("..", dir.path("other/up")).unwrap();
    fs::hard_link(dir.path("swarm-sim.db"), dir.path("other/hard.db")).unwrap();
    for (name, id) in [("soft.db", "2"), ("hard.db", "3"), ("up/swarm-sim.db", "4")] {
        assert_eq!(dir.json(&format!("runs --db other/{name}"))[0]["status"], "running", "{name}");
        dir.assert_refused(&format!("delete 1 --db other/{name}"), &["still running"]);
        assert_eq!(dir.run(&format!("--set algorithm.rounds=1 --db other/{name}"))["run"], id);
        let printed = dir.call(&format!("export {id} --device server --model a.safetensors"));
        assert!(printed.status == 0 && !printed.stderr.contains("warning"), "{}", printed.stderr);
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(fs::read_dir(dir.path("other")).unwrap().count(), 3);
    assert_eq!(dir.query("PRAGMA integrity_check"), "ok");
}

#[test]
fn a_link_to_no_file_yet_makes_the_store_where_it_points() {
    let dir = TestDir::of_four();
    symlink("swarm-sim.db", dir.path("link.db")).unwrap();
    dir.run("--db link.db");
    assert_eq!(dir.checkpoints().len(), 1);
}

#[test]
fn a_hard_link_that_has_lost_its_store_is_not_written() {
    let dir = TestDir::of_four();
    dir.run("--db first/a.db");
    fs::hard_link(dir.path("first/a.db"), dir.path("link.db")).unwrap();
    fs::rename(dir.path("first"), dir.path("second")).unwrap();
    dir.assert_refused("run scenario.json --db link.db", &["hard link", ".checkpoints"]);
    assert_eq!(dir.run("--db second/a.db")["run"], "2");
    assert_eq!(dir.run("--db link.db")["run"], "3");
}

#[test]
fn a_run_whose_store_is_moved_stops_and_goes_on_in_the_new_place() {
    let dir = TestDir::lengthy();
    let mut run = dir.start_frozen("run scenario.json --threads 1", 2);
    fs::create_dir(dir.path("moved")).unwrap();
    for name in dir.files().iter().filter(|name| name.starts_with("swarm-sim.db")) {
        fs::rename(dir.path(name), dir.path("moved").join(name)).unwrap();
    }
    run.signal("CONT");
    run.wait().assert_ends(1, &["moved or removed"]);
    assert_eq!(dir.json("resume 1 --db moved/swarm-sim.db")["digest"], Unbroken::lengthy().digest);
}
