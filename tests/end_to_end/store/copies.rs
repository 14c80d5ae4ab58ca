//! A store that is copied, or reached by a link.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::{copy, endless, start_endless_run};
use crate::lab::Lab;
use crate::process::{Unbroken, wait_until};

fn copy_of(lab: &Lab, endings: &[&str]) -> Lab {
    let other = Lab::new(&[]);
    for name in endings.iter().map(|ending| format!("swarm-sim.db{ending}")) {
        copy(&lab.path(&name), &other.path(&name));
    }
    other
}

#[test]
fn a_copy_of_a_killed_run_is_resumed_from_its_checkpoints() {
    let lab = Lab::lengthy();
    lab.start_frozen("run scenario.json --threads 1", 3).kill();
    for endings in [&["", ".checkpoints", "-wal", "-shm"][..], &["", ".checkpoints", "-wal"]] {
        let other = copy_of(&lab, endings);
        assert_eq!(other.latest()["status"], "interrupted");
        assert!(other.query("SELECT count(*) FROM checkpoints").parse::<u32>().unwrap() >= 2);
        other.json("resume 1");
        assert_eq!(other.latest()["digest"], Unbroken::lengthy().digest);
    }
}

#[test]
fn the_file_alone_holds_a_killed_run_up_to_its_last_checkpoint() {
    // Checkpoints are far apart, so the kill finds no log being folded.
    let lab = endless().with("recording", json!({ "checkpoint_every_steps": 20_000 }));
    let mut run = lab.start("run scenario.json --threads 1");
    wait_until("the run is past a checkpoint", || {
        lab.latest()["train_steps"].as_u64() > Some(30_000)
    });
    run.kill();
    let (other, count) = (copy_of(&lab, &["", ".checkpoints"]), "SELECT count(*) FROM checkpoints");
    let before = other.files();
    assert_eq!(other.latest()["status"], "interrupted");
    assert_eq!(other.files(), before);
    assert!(other.latest()["train_steps"].as_u64() >= Some(20_000));
    assert_eq!(other.query("PRAGMA integrity_check"), "ok");
    assert_ne!(other.query(count), "0");
}

#[test]
fn it_is_one_store_under_any_link() {
    let lab = endless();
    let mut child = start_endless_run(&lab);
    fs::create_dir(lab.path("other")).unwrap();
    symlink("../swarm-sim.db", lab.path("other/soft.db")).unwrap();
    symlink("..", lab.path("other/up")).unwrap();
    fs::hard_link(lab.path("swarm-sim.db"), lab.path("other/hard.db")).unwrap();
    for (name, id) in [("soft.db", "2"), ("hard.db", "3"), ("up/swarm-sim.db", "4")] {
        assert_eq!(lab.json(&format!("runs --db other/{name}"))[0]["status"], "running", "{name}");
        lab.assert_refused(&format!("delete 1 --db other/{name}"), &["still running"]);
        assert_eq!(lab.run(&format!("--set algorithm.rounds=1 --db other/{name}"))["run"], id);
        let printed = lab.call(&format!("export {id} --device server --model a.safetensors"));
        assert!(printed.status == 0 && !printed.stderr.contains("warning"), "{}", printed.stderr);
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(fs::read_dir(lab.path("other")).unwrap().count(), 3);
    assert_eq!(lab.query("PRAGMA integrity_check"), "ok");
}

#[test]
fn a_link_to_no_file_yet_makes_the_store_where_it_points() {
    let lab = Lab::of_four();
    symlink("swarm-sim.db", lab.path("link.db")).unwrap();
    lab.run("--db link.db");
    assert_eq!(lab.checkpoints().len(), 1);
}

#[test]
fn a_hard_link_that_has_lost_its_store_is_not_written() {
    let lab = Lab::of_four();
    lab.run("--db first/a.db");
    fs::hard_link(lab.path("first/a.db"), lab.path("link.db")).unwrap();
    fs::rename(lab.path("first"), lab.path("second")).unwrap();
    lab.assert_refused("run scenario.json --db link.db", &["hard link", ".checkpoints"]);
    assert_eq!(lab.run("--db second/a.db")["run"], "2");
    assert_eq!(lab.run("--db link.db")["run"], "3");
}

#[test]
fn a_run_whose_store_is_moved_stops_and_goes_on_in_the_new_place() {
    let lab = Lab::lengthy();
    let mut run = lab.start_frozen("run scenario.json --threads 1", 2);
    fs::create_dir(lab.path("moved")).unwrap();
    for name in lab.files().iter().filter(|name| name.starts_with("swarm-sim.db")) {
        fs::rename(lab.path(name), lab.path("moved").join(name)).unwrap();
    }
    run.signal("CONT");
    run.wait().assert_ends(1, &["moved or removed"]);
    assert_eq!(lab.json("resume 1 --db moved/swarm-sim.db")["digest"], Unbroken::lengthy().digest);
}
