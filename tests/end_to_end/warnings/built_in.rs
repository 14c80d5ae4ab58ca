//! Each kind of warning, from the built-in algorithms.

use serde_json::{Value, json};

use super::{assert_says, kinds};
use crate::test_dir::TestDir;

#[test]
fn a_ring_that_lost_a_device_is_short_and_says_who_waits() {
    let dir = TestDir::case("short-run");
    let run = dir.run("");
    assert_eq!(kinds(&run), ["short"]);
    let rounds = format!("after {} of 100 rounds", run["rounds"]);
    assert_says(&run, "short", &[&rounds, "gone", "waits for"]);
    assert_eq!(dir.run("--dry-run")["warnings"], run["warnings"]);
}

#[test]
fn a_run_that_ends_no_round_is_short_and_has_learnt_nothing() {
    let run = TestDir::case("flaky-all-reduce").run("");
    assert_says(&run, "short", &["after 0 of 10 rounds", "given up", "waits for 2"]);
    assert_says(&run, "no_learning", &["ever changed"]);
}

#[test]
fn a_run_that_stop_ends_is_not_short() {
    let run = TestDir::case("short-run").run("--set churn=null --set stop.seconds=1");
    assert!(run["rounds"].as_u64() < Some(100));
    assert_eq!(run["warnings"], json!([]));
}

#[test]
fn a_deadline_that_all_miss_is_named() {
    let dir = TestDir::case("all-miss-the-deadline");
    let run = dir.run("");
    assert_eq!(kinds(&run), ["no_learning"]);
    assert_says(&run, "no_learning", &["no round had a reply", "deadline_seconds"]);
    assert_eq!(dir.run("--set algorithm.deadline_seconds=1000")["warnings"], json!([]));
}

#[test]
fn training_that_moves_no_weight_is_no_learning() {
    // The line y = x + 1 goes through the only sample of each device, so every gradient is zero.
    for algorithm in ["local", "gossip", "fedavg"] {
        let dir = TestDir::by_hand(&["0,1,0,1"]).with("algorithm", json!({ "kind": algorithm }));
        dir.write("train.csv", "owner,x,y\n0,1,2\n1,2,3\n");
        dir.write_line("zero.safetensors", 1.0, 1.0);
        assert_says(&dir.run(""), "no_learning", &["left the weights as they were"]);
    }
}

#[test]
fn losing_most_messages_is_told_with_the_cause_and_losing_half_is_not() {
    // A model of two weights takes 2 s.
    let run = |encounters| TestDir::by_hand(encounters).with("network.bits_per_second", 32).run("");
    assert_eq!(run(&["0,1,0,3", "0,1,10,1"])["warnings"], json!([]));
    let lossy = run(&["0,1,0,3", "0,1,10,1", "0,1,20,1"]);
    assert_eq!(kinds(&lossy), ["messages_lost"]);
    assert_says(&lossy, "messages_lost", &["4 of 6 messages", "4 on a link that closed"]);
}

#[test]
fn a_model_that_is_nan_has_no_accuracy() {
    let run = TestDir::of_four().with("training.learning_rate", 1e30).run("");
    assert_eq!(run["metrics"], json!({ "accuracy": null, "loss": null, "macro_f1": null }));
    assert_says(&run, "diverged", &[run["non_finite"].as_str().unwrap()]);
}

#[test]
fn a_score_that_overflows_on_finite_weights_is_divergence() {
    // An error near 10²⁵ has a square beyond 32 bits.
    let dir = TestDir::by_hand(&["0,1,0,1"]);
    dir.write("test.csv", "owner,x,y\n0,1e25,1\n");
    let run = dir.run("");
    assert_eq!((&run["non_finite"], &run["metrics"]["mse"]), (&Value::Null, &Value::Null));
    assert_says(&run, "diverged", &["every weight is finite"]);
}

#[cfg(unix)]
#[test]
fn a_resumed_run_has_the_warnings_from_before_its_break() {
    let dir = TestDir::lengthy().with("training.learning_rate", 1e30);
    let dir = dir.with("network.loss_probability", 0.5);
    let dir = dir.with("recording.checkpoint_every_steps", 500);
    dir.kill_after(4);
    let resumed = dir.json("resume 1");
    assert_eq!(kinds(&resumed), ["diverged", "messages_lost"]);
    assert_eq!(resumed["warnings"], dir.run("")["warnings"]);
}

#[cfg(unix)]
#[test]
fn workers_give_the_warnings_that_threads_do() {
    let diverging = TestDir::of_four().with("training.learning_rate", 1e30);
    let own_starts =
        TestDir::of_four().with("algorithm", json!({ "kind": "pso", "variant": "gradient" }));
    let worker = crate::remote::Worker::start(&diverging, "");
    for dir in [&diverging, &own_starts] {
        let remote = dir.run(&format!("--threads 0 --workers {}", worker.address));
        assert_eq!(remote["warnings"], dir.run("")["warnings"]);
    }
}

#[test]
fn a_group_that_its_server_would_misread_is_refused() {
    let with_group = |kind: &str, own: Value| {
        let groups = json!({ "odd": { "devices": ["ann"], "algorithm": own } });
        TestDir::of_four()
            .with("algorithm", json!({ "kind": kind, "rounds": 2 }))
            .with("groups", groups)
    };
    // With a buffer a device replies with a change, which this server would take for a model.
    let cases = [
        ("fedavg", json!({ "kind": "fedavg", "rounds": 2, "buffer_updates": 2 }), "buffer_updates"),
        ("fedavg", json!({ "kind": "local", "rounds": 2, "period_seconds": 1 }), "kind"),
    ];
    for (kind, own, key) in cases {
        let key = format!("groups.odd.algorithm.{key}");
        with_group(kind, own).assert_refused("run scenario.json", &[&key]);
    }
    let proximal = with_group("fedavg", json!({ "kind": "fedavg", "rounds": 2, "mu": 0.1 }));
    assert_eq!(proximal.run("")["warnings"], json!([]));
}
