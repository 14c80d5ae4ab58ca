//! `run`, `check`, `runs`, `state` and `trace`, as a user types them.

use std::process::Command;

use serde_json::{Value, json};

use crate::assertions::assert_has;
use crate::test_dir::{Printed, TestDir, number};

#[test]
fn a_runs_result_is_what_runs_lists() {
    let dir = TestDir::of_four();
    assert_eq!(dir.json("runs"), json!([]));
    let result = dir.run("");
    // Each of 12 messages has 53 weights, and starts an epoch of 30 samples in batches of 8.
    let expected = json!({ "run": "1", "name": "scenario", "status": "finished", "backend": "native", "devices": 4,
        "encounters": 6, "messages": { "sent": 12, "delivered": 12, "lost": 0 }, "bytes_sent": 12 * 53 * 4,
        "train_steps": 48, "sim_seconds": 70.0 });
    assert_has(&result, expected);
    assert!(number(&result["wall_seconds"]) > 0.0 && number(&result["metrics"]["accuracy"]) > 0.5);
    assert_eq!(dir.json("runs"), json!([result]));
}

#[cfg(unix)]
#[test]
fn the_suggested_commands_work_whatever_a_device_is_called() {
    let dir = TestDir::new(&["\"$(touch x); it's\",~bob,0,10"]);
    let printed: Printed =
        dir.command("run scenario.json --db").arg("my runs.db").output().unwrap().into();
    let commands: Vec<_> =
        printed.stdout.lines().skip_while(|line| *line != "Next:").skip(1).collect();
    assert_eq!(commands.len(), 3, "{}", printed.stdout);
    for command in commands {
        Printed::of(Command::new("sh").args(["-c", command]).current_dir(dir.path("")))
            .assert_ends(0, &[]);
    }
    assert!(dir.path("model.safetensors").exists() && !dir.path("x").exists());
}

#[test]
fn check_shows_the_label_counts_and_writes_nothing() {
    let dir = TestDir::of_four();
    let report = dir.json("check scenario.json");
    assert_has(&report, json!({ "devices": 4, "weights": 53 }));
    assert_eq!(report["scenario"]["training"]["learning_rate"], 0.1);
    assert_eq!(report["scenario"]["algorithm"], json!({ "kind": "gossip", "merge": "mean" }));
    let text = dir.call("check scenario.json").stdout;
    assert!(
        text.contains("6 encounters")
            && text.lines().any(|line| line.trim_start().starts_with("dee")),
        "{text}"
    );
    assert_eq!(dir.files(), ["scenario.json", "trace.csv"]);
}

#[test]
fn a_state_is_addressed_by_index_time_or_encounter() {
    // Models arrive after 1 s, and a step takes 10 s. Device 1 trains from 1 to 11 and from 11 to 21.
    let dir = TestDir::by_hand(&["0,1,0,2", "1,2,5,20", "0,2,15,1"]);
    dir.run("--set hardware.seconds_per_step=10 --set network.latency_seconds=1");
    let steps =
        |moment: &str| dir.json(&format!("state 1 --device 1 {moment}"))["train_steps"].take();
    for (moment, expected) in [
        ("--at 0", 0),
        ("--at 1", 0),
        ("--at 2", 1),
        ("--at 3", 2),
        ("--after 0", 1),
        ("--after 1", 2),
        ("--after 2", 1),
        ("--time 10.999", 0),
        ("--time 11", 1),
        ("--time 1e6", 2),
        ("", 2),
    ] {
        assert_eq!(steps(moment), expected, "{moment}");
    }
    let state = dir.json("state latest --device 1 --after 0");
    assert_has(&state, json!({ "cause": 0, "since_sim_seconds": 11.0, "samples": 3 }));
    assert_eq!(state["state"], json!({ "model": format!("#{}", state["model"]) }));
    assert_eq!(state["score"], Value::Null);
    assert_eq!(dir.json("state latest --device 1")["score"]["sim_seconds"], 26.0);
}

#[test]
fn a_run_without_a_trace_is_addressed_by_round() {
    let dir = TestDir::by_hand(&[]).on_graph("star", 2);
    let dir = dir.with("algorithm", json!({ "kind": "fedavg", "rounds": 3 })).with_a_run();
    dir.assert_line("server --round 0", [0.0, 0.0]);
    dir.assert_line("server --round 1", [0.65, 0.3]);
    assert_eq!(dir.json("state 1 --device 0 --round 2")["train_steps"], 2);
    dir.assert_refused("state 1 --device 0 --round 4", &["0 to 3"]);
    dir.assert_refused("state 1 --device 0 --at 0", &["no encounters", "--round"]);
}

#[test]
fn asking_for_what_is_not_there_says_what_is() {
    let dir = TestDir::of_four();
    dir.assert_refused("state latest --device ann", &["swarm-sim.db", "no run store"]);
    dir.run("");
    dir.assert_refused("state 2 --device ann", &["no run \"2\"", "swarm-sim runs"]);
    dir.assert_refused("state 1 --device Bob", &["no device \"Bob\"", "such as \"bob\""]);
    dir.assert_refused("state 1 --device ann --at 7", &["0 to 6"]);
    dir.assert_refused("state 1 --device ann --after 6", &["0 to 5"]);
    dir.assert_refused("state 1 --device ann --round 1", &["counts no rounds"]);
    dir.assert_refused("state 1 --device ann --time -1", &["seconds from 0 on"]);
    dir.assert_refused("state 1 --device ann --at 1 --time 1", &["cannot be used with"]);
}

#[test]
fn paths_follow_the_scenario_and_those_of_set_the_working_folder() {
    let (home, away) = (TestDir::of_four(), TestDir::new(&["x,y,0,1"]));
    let check = format!("check {}", home.path("scenario.json").display());
    assert_eq!(away.json(&check)["devices"], 4);
    assert_eq!(away.json(&format!("{check} --set trace.path=trace.csv"))["devices"], 2);
}

#[test]
fn a_generated_file_and_the_same_generator_in_a_scenario_give_one_run() {
    let dir = TestDir::new(&[]);
    dir.json("trace generate random --devices 5 --encounters 40 --seed 3 --output trace.csv");
    assert_eq!(dir.json("trace stats trace.csv")["encounters"], 40);
    let generated = r#"--set trace={"generate":"random","devices":5,"encounters":40,"seed":3}"#;
    assert_eq!(dir.run("")["digest"], dir.run(generated)["digest"]);
}
