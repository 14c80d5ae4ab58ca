//! A sweep that is started again.
#![cfg(unix)]

use serde_json::{Value, json};

use super::{each, two_variants};
use crate::process::wait_until;
use crate::test_dir::TestDir;

fn actions(dir: &TestDir, flags: &str) -> Value {
    dir.save();
    each(&dir.json(&format!("sweep scenario.json {flags}"))["points"], "/action")
}

#[test]
fn only_what_is_new_or_changed_runs() {
    let mut dir = two_variants();
    assert_eq!(actions(&dir, ""), json!(["started", "started"]));
    assert_eq!(actions(&dir, "--dry-run"), json!(["started", "started"]));
    assert_eq!(
        actions(&dir, "--seeds 2 --backend native"),
        json!(["skipped", "skipped", "started", "started"])
    );
    dir.scenario["variants"]["together"] = json!({ "algorithm.merge": "age" });
    assert_eq!(actions(&dir, "--set name=renamed"), json!(["skipped", "started"]));
    dir.json("delete 1");
    assert_eq!(actions(&dir, ""), json!(["started", "skipped"]));
    assert_eq!(actions(&dir, "--variant alone --afresh"), json!(["started"]));
    dir.write("trace.csv", "device_a,device_b,start,duration\na,b,0,5\n");
    assert_eq!(actions(&dir, "--variant alone"), json!(["started"]));
}

fn ring() -> TestDir {
    let dir = TestDir::of_four().on_graph("ring", 3);
    dir.with("recording", json!({ "checkpoint_every_steps": 300 }))
}

/// Sweeps over these numbers of rounds, and sends Ctrl-C once the second run has recorded a round.
fn interrupted(dir: &TestDir, rounds: &str) -> (i32, Value) {
    let mut sweep =
        dir.start(&format!("sweep scenario.json --vary algorithm.rounds={rounds} --parallel 1"));
    let is_under_way = |run: Value| run["run"] == "2" && run["rounds"].as_u64() > Some(0);
    wait_until("the second run is under way", || is_under_way(dir.latest()) || sweep.has_ended());
    sweep.signal("INT");
    let printed = sweep.wait();
    (printed.status, serde_json::from_str(&printed.stdout).unwrap())
}

#[test]
fn a_broken_point_is_resumed_to_the_same_digest_even_if_the_file_was_edited() {
    // On a fast machine, a short run ends before the signal comes.
    let broken = (0..8).map(|attempt| (ring(), 500 << (2 * attempt))).find(|(dir, rounds)| {
        interrupted(dir, &format!("1,{rounds}")).1["points"][1]["run"]["status"] == "interrupted"
    });
    let (dir, rounds) = broken.unwrap();
    let dir = dir.with("recording", json!({ "checkpoint_every_steps": 1 }));
    dir.write("scenario.json", format!("// A new comment.\n{}", dir.scenario));
    let resumed = dir.json(&format!("sweep scenario.json --vary algorithm.rounds=1,{rounds}"));
    assert_eq!(each(&resumed["points"], "/action"), json!(["skipped", "resumed"]));
    let whole = ring().run(&format!("--set algorithm.rounds={rounds}"));
    assert_eq!(resumed["points"][1]["run"]["digest"], whole["digest"]);
}

#[test]
fn an_interrupt_starts_no_further_point() {
    let dir = ring();
    let (status, swept) = interrupted(&dir, "1,100000000,2");
    assert_eq!(
        (status, each(&swept["points"], "/action")),
        (130, json!(["started", "started", "not_started"]))
    );
    let labels = each(&dir.json("report 1-3")["rows"], "/label");
    assert_eq!(labels, json!(["rounds=1", "rounds=100000000 (interrupted)"]));
}
