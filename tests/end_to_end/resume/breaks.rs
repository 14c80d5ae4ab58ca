//! However a run breaks off, it is finished as if it never had.

use std::process::Command;

use serde_json::json;

use crate::process::Unbroken;
use crate::test_dir::{Printed, TestDir};

#[test]
fn after_ctrl_c() {
    let dir = TestDir::lengthy();
    let mut run = dir.start_frozen("run scenario.json", 1);
    run.signal("INT");
    run.signal("CONT");
    assert_eq!(run.wait().status, 130);
    dir.json("resume latest");
    Unbroken::lengthy().assert_same(&dir);
    assert!(dir.call("resume 1").stdout.contains("has finished already"));
}

#[test]
fn after_a_kill_only_the_jobs_since_the_last_checkpoint_are_computed_again() {
    let dir = TestDir::lengthy();
    dir.kill_after(4);
    let count = |query| dir.query(query).parse::<u64>().unwrap();
    let saved = count("SELECT max(jobs) FROM checkpoints");
    let earlier = count("SELECT ifnull(sum(jobs), 0) FROM workers");
    let worker = crate::remote::Worker::start(&dir, "");
    dir.json(&format!("resume 1 --threads 0 --workers {}", worker.address));
    Unbroken::lengthy().assert_same(&dir);
    let [all, computed, scorings] = [
        "SELECT sum(jobs) FROM lineage",
        "SELECT sum(jobs) FROM workers",
        "SELECT count(*) FROM scores WHERE metric = 'accuracy'",
    ]
    .map(count);
    assert!(
        (all - saved..=all - saved + scorings).contains(&(computed - earlier)),
        "{all} {saved} {computed}"
    );
    assert!(saved > scorings, "or starting anew would pass too");
}

#[test]
fn when_the_rows_of_the_last_encounters_were_still_waiting() {
    let dir = TestDir::lengthy();
    dir.kill_after(3);
    let stored: usize = dir.query("SELECT count(*) FROM encounters").parse().unwrap();
    assert!(stored > 20, "{stored}");
    dir.query(
        "DELETE FROM encounters WHERE encounter IN \
            (SELECT encounter FROM encounters ORDER BY end_ns DESC, encounter DESC LIMIT 20)",
    );
    dir.json("resume 1");
    Unbroken::lengthy().assert_same(&dir);
}

#[test]
fn until_then_a_devices_last_encounter_may_have_work_left() {
    let dir = TestDir::of_four();
    dir.run("");
    dir.query("UPDATE runs SET status = 'interrupted'");
    let last = dir.query(
        "SELECT max(encounter) FROM encounters WHERE end_ns = (SELECT max(end_ns) FROM encounters)",
    );
    let remedy = ["had done with encounter", "--at or --time"];
    dir.assert_refused(&format!("state 1 --device bob --after {last}"), &remedy);
}

#[test]
fn when_devices_branch_on_computed_values() {
    let dir = || {
        let algorithm =
            json!({ "kind": "oppcl", "strategy": "momentum", "decay": true, "max_rounds": 1 });
        let partition = json!({ "kind": "labels", "labels_per_device": 2, "goal_labels": 5 });
        TestDir::lengthy()
            .with("algorithm", algorithm)
            .with("partition", partition)
            .with("network.bits_per_second", 1e7)
            .with("recording.checkpoint_every_steps", 100)
    };
    let broken = dir();
    broken.kill_after(3);
    assert_ne!(broken.query("SELECT count(*) FROM reads"), "0");
    broken.json("resume 1");
    Unbroken::of(dir()).assert_same(&broken);
}

#[test]
fn after_writes_have_failed_as_on_a_full_disk() {
    let talkative = || {
        let dir =
            TestDir::lengthy().with("model.hidden", json!([4])).with("trace.encounters", 5000);
        let dir = dir.with("training.epochs", 1).with("evaluation.every_encounters", 500);
        dir.with("recording.checkpoint_every_steps", 10_000)
    };
    // In blocks of 512 bytes: too little for one checkpoint, and then for half of the database.
    for (blocks, dir, unbroken, cause) in [
        (800, TestDir::lengthy(), Unbroken::lengthy(), ".values"),
        (1200, talkative(), &Unbroken::of(talkative()), "run store"),
    ] {
        let mut command = Command::new("sh");
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" run scenario.json");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_swarm-sim")]).current_dir(dir.path(""));
        Printed::of(&mut command).assert_ends(1, &["resume 1", cause]);
        assert_eq!(dir.latest()["status"], "interrupted");
        dir.json("resume 1");
        unbroken.assert_same(&dir);
    }
}

#[test]
fn from_before_checkpoints_that_are_damaged_or_missing() {
    let dir = TestDir::lengthy();
    dir.kill_after(5);
    let files = dir.checkpoints();
    for (number, file) in files.iter().enumerate().skip(1) {
        let mut bytes = std::fs::read(file).unwrap();
        match number % 3 {
            0 => bytes.truncate(1000),
            1 => bytes[5000] ^= 1,
            _ => bytes.clear(),
        }
        std::fs::write(file, bytes).unwrap();
    }
    std::fs::remove_file(&files[2]).unwrap();
    let printed = dir.call("resume 1");
    assert!(printed.stderr.matches("going on from before it").count() >= 3, "{}", printed.stderr);
    Unbroken::lengthy().assert_same(&dir);
}

#[test]
fn from_the_start_without_any_checkpoint() {
    let dir = TestDir::lengthy();
    dir.kill_after(3);
    std::fs::remove_dir_all(dir.path("swarm-sim.db.checkpoints")).unwrap();
    dir.json("resume 1");
    Unbroken::lengthy().assert_same(&dir);
}
