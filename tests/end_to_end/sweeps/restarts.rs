//! A sweep that is started again.
#![cfg(unix)]

use serde_json::{Value, json};

use super::{each, two_variants};
use crate::lab::Lab;
use crate::process::wait_until;

fn actions(lab: &Lab, flags: &str) -> Value {
    lab.save();
    each(&lab.json(&format!("sweep scenario.json {flags}"))["points"], "/action")
}

#[test]
fn only_what_is_new_or_changed_runs() {
    let mut lab = two_variants();
    assert_eq!(actions(&lab, ""), json!(["started", "started"]));
    assert_eq!(actions(&lab, "--dry-run"), json!(["started", "started"]));
    assert_eq!(
        actions(&lab, "--seeds 2 --backend native"),
        json!(["skipped", "skipped", "started", "started"])
    );
    lab.scenario["variants"]["together"] = json!({ "algorithm.merge": "age" });
    assert_eq!(actions(&lab, "--set name=renamed"), json!(["skipped", "started"]));
    lab.json("delete 1");
    assert_eq!(actions(&lab, ""), json!(["started", "skipped"]));
    assert_eq!(actions(&lab, "--variant alone --afresh"), json!(["started"]));
    lab.write("trace.csv", "device_a,device_b,start,duration\na,b,0,5\n");
    assert_eq!(actions(&lab, "--variant alone"), json!(["started"]));
}

fn ring() -> Lab {
    let lab = Lab::of_four().on_graph("ring", 3);
    lab.with("recording", json!({ "checkpoint_every_steps": 300 }))
}

/// Sweeps over these numbers of rounds, and sends Ctrl-C once the second run has recorded a round.
fn interrupted(lab: &Lab, rounds: &str) -> (i32, Value) {
    let mut sweep =
        lab.start(&format!("sweep scenario.json --vary algorithm.rounds={rounds} --parallel 1"));
    let is_under_way = |run: Value| run["run"] == "2" && run["rounds"].as_u64() > Some(0);
    wait_until("the second run is under way", || is_under_way(lab.latest()) || sweep.has_ended());
    sweep.signal("INT");
    let printed = sweep.wait();
    (printed.status, serde_json::from_str(&printed.stdout).unwrap())
}

#[test]
fn a_broken_point_is_resumed_to_the_same_digest_even_if_the_file_was_edited() {
    // On a fast machine, a short run ends before the signal comes.
    let broken = (0..8).map(|attempt| (ring(), 500 << (2 * attempt))).find(|(lab, rounds)| {
        interrupted(lab, &format!("1,{rounds}")).1["points"][1]["run"]["status"] == "interrupted"
    });
    let (lab, rounds) = broken.unwrap();
    let lab = lab.with("recording", json!({ "checkpoint_every_steps": 1 }));
    lab.write("scenario.json", format!("// A new comment.\n{}", lab.scenario));
    let resumed = lab.json(&format!("sweep scenario.json --vary algorithm.rounds=1,{rounds}"));
    assert_eq!(each(&resumed["points"], "/action"), json!(["skipped", "resumed"]));
    let whole = ring().run(&format!("--set algorithm.rounds={rounds}"));
    assert_eq!(resumed["points"][1]["run"]["digest"], whole["digest"]);
}

#[test]
fn an_interrupt_starts_no_further_point() {
    let lab = ring();
    let (status, swept) = interrupted(&lab, "1,100000000,2");
    assert_eq!(
        (status, each(&swept["points"], "/action")),
        (130, json!(["started", "started", "not_started"]))
    );
    let labels = each(&lab.json("report 1-3")["rows"], "/label");
    assert_eq!(labels, json!(["rounds=1", "rounds=100000000 (interrupted)"]));
}
