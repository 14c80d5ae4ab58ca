//! OppCL's gates and its strategies with a memory.
//!
//! The model is two biases, since the only feature is 0, and the loss is the mean squared error
//! against a one-hot label. So a step at rate r moves them r of the way to the mean label.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::assertions::assert_close;
use crate::test_dir::{TestDir, number};

/// Device 0 holds label a, device 1 label b, and device 2 three of a and one of b. The rate is 1/2.
fn two_labels(encounters: &[&str], algorithm: Value) -> TestDir {
    let dir = TestDir::by_hand(encounters);
    dir.write("train.csv", "owner,x,y\n0,0,a\n1,0,b\n2,0,a\n2,0,a\n2,0,a\n2,0,b\n");
    dir.write("test.csv", "owner,x,y\n0,0,a\n0,0,b\n");
    dir.write_linear("zero.safetensors", &[0.0; 2], &[0.0; 2]);
    dir.with("data.task", "classification")
        .with("training", json!({ "batch_size": "full", "learning_rate": 0.5, "loss": "mse" }))
        .with("partition.assign", "by_label")
        .with("network.latency_seconds", 1)
        .with("algorithm", algorithm)
        .with("algorithm.kind", "oppcl")
}

#[track_caller]
fn assert_biases(dir: &TestDir, moment: &str, expected: [f32; 2]) {
    assert_close(&dir.model(&format!("latest --device 0 {moment}"))["0.bias"], &expected);
}

#[test]
fn momentum_replays_the_weighted_changes_in_every_round() {
    let algorithm = json!({ "strategy": "momentum", "decay": false, "max_rounds": 2 });
    // The second encounter has room for one round alone.
    let dir = two_labels(&["0,1,0,10", "0,2,20,3"], algorithm);
    assert_eq!(dir.run("")["messages"]["sent"], 8);
    // Δ = (0, 1/2). The rounds give (1/2, 1/4), and then (3/4, 3/8).
    assert_biases(&dir, "--at 1", [0.75, 0.375]);
    // Device 2 pulls towards (3/4, 1/4), so Δ = (0, −1/16), and its set replaces device 1's.
    assert_biases(&dir, "", [0.875, 0.15625]);
}

#[test]
fn momentum_favours_the_labels_that_a_device_lacks() {
    let algorithm = json!({ "strategy": "momentum", "decay": false, "apply_rate": 3 });
    let dir = two_labels(&["0,1,0,10", "0,2,20,10"], algorithm);
    dir.write("train.csv", "owner,x,y\n0,0,a\n1,0,b\n2,0,a\n");
    dir.run("");
    // g = 3 × (0, 1/2).
    assert_biases(&dir, "--at 1", [0.5, 0.75]);
    // Device 2's Δ = (1/4, −3/8) weighs exp(−7) against 1, and K = 2.
    let w = 0.000_911_882;
    let g = [0.25 * w, 0.5 - 0.375 * w].map(|sum| 3.0 * sum / (2.0 * (1.0 + w)));
    assert_biases(&dir, "", [(0.5 + g[0] + 1.0) / 2.0, (0.75 + g[1]) / 2.0]);
}

#[test]
fn the_decay_shrinks_replayed_and_own_steps_as_the_model_leaves_its_start() {
    let algorithm = json!({ "strategy": "momentum", "kappa": 2, "offset": 0 });
    let dir = two_labels(&["0,1,0,10", "0,1,20,10"], algorithm).with_a_run();
    // α = sigmoid(0) halves Δ = (0, 1/2), and the device's own step.
    assert_biases(&dir, "--at 1", [0.25, 0.1875]);
    // The distance is 5/16, and sigmoid(−5/8) = 0.348645. Each step keeps this much:
    let kept = 1.0 - 0.5 * 0.348_645;
    assert_biases(&dir, "", [1.0 - (1.0 - 0.25 * kept) * kept, (1.0 - 0.8125 * kept) * kept]);
}

#[test]
fn the_decay_stops_the_replay_of_old_changes_too() {
    let algorithm = json!({ "strategy": "momentum", "kappa": 100, "offset": 0.2 });
    let dir = two_labels(&["0,1,0,10", "0,2,20,10"], algorithm);
    dir.write("train.csv", "owner,x,y\n0,0,a\n1,0,b\n2,0,a\n");
    dir.run("");
    // α goes from sigmoid(20) to sigmoid(−36), while device 1's change is still remembered.
    assert_biases(&dir, "--at 1", [0.5, 0.25]);
    assert_biases(&dir, "", [0.5, 0.25]);
}

#[test]
fn momentum_learns_by_default() {
    let dir = TestDir::new(&[]);
    let accuracy = |flags| {
        number(&dir.json(&format!("run oppcl-momentum-digits {flags}"))["metrics"]["accuracy"])
    };
    let (start, end) = (accuracy("--set stop.seconds=0"), accuracy(""));
    assert!(end > 0.7 && end > start + 0.1, "from {start} to {end}");
}

#[test]
fn replay_sums_the_changes_by_their_likeness_to_the_goal() {
    // One label diverges from the goal by 0.215762, so w = exp(−8 × 0.215762) for all three devices.
    let w = 0.177_979;
    let round = |[a, b]: [f32; 2], g: [f32; 2]| {
        let moved = [a + g[0], b + g[1]];
        [moved[0] + 2.0 * w * (1.0 - moved[0]) / 2.0, moved[1] - 2.0 * w * moved[1] / 2.0]
    };
    // 0.02 w is below 0.005, so with that fading the first change is forgotten.
    for (fading, kept) in [(0.5, 0.5), (0.02, 0.0)] {
        let algorithm =
            json!({ "strategy": "replay", "apply_rate": 2, "fading": fading, "max_rounds": 2 });
        let dir = two_labels(&["0,1,0,10", "0,2,20,3"], algorithm);
        dir.write("train.csv", "owner,x,y\n0,0,a\n1,0,b\n2,0,a\n");
        dir.run("");
        // Δ = (0, 1/2) serves for two rounds.
        let first = round(round([0.0; 2], [0.0, w]), [0.0, w]);
        assert_biases(&dir, "--at 1", first);
        let change = [(1.0 - first[0]) / 2.0, -first[1] / 2.0];
        let g = [2.0 * w * change[0], 2.0 * w * (change[1] + kept * 0.5)];
        assert_biases(&dir, "", round(first, g));
    }
}

#[test]
fn with_gradients_for_replies_one_optimizer_takes_every_step() {
    let algorithm = json!({ "strategy": "greedy", "reply": "gradient", "max_rounds": 2 });
    let dir = two_labels(&["0,1,0,10"], algorithm)
        .with("training.momentum", 0.5)
        .with("training.optimizer_state", "keep");
    assert_eq!(dir.run("")["train_steps"], 8);
    let (mut biases, mut velocity) = ([0.0; 2], [0.0; 2]);
    for label in [[0.0, 1.0], [1.0, 0.0], [0.0, 1.0], [1.0, 0.0]] {
        velocity = [0, 1].map(|i| 0.5 * velocity[i] + biases[i] - label[i]);
        biases = [0, 1].map(|i| biases[i] - 0.5 * velocity[i]);
    }
    assert_biases(&dir, "", biases);
}

#[test]
fn of_neighbours_that_are_met_at_once_any_may_be_learnt_from() {
    // There is time for one round, with device 1 or with device 2.
    let mut dir = two_labels(&["0,1,0,3", "0,2,0,3"], json!({ "strategy": "greedy" }));
    let mut ends = BTreeSet::new();
    for seed in 1..=8 {
        dir = dir.with("seed", seed);
        dir.run("");
        ends.insert((dir.model("latest --device 0")["0.bias"][1] * 16.0).round() as u32);
    }
    // The second bias goes half way to 1 or to 1/4, and is then halved.
    assert_eq!(ends, BTreeSet::from([1, 4]));
}

#[test]
fn the_jensen_shannon_gate_is_an_upper_limit() {
    // From the goal (1/2, 1/2), device 0 diverges by 0.2158 and device 2 by 0.0338.
    for (threshold, messages) in [(0.033, 0), (0.034, 2), (0.215, 2), (0.216, 4)] {
        let algorithm = json!({ "gate": "jensen_shannon", "threshold": threshold });
        let result = two_labels(&["0,2,0,10"], algorithm).run("");
        assert_eq!(result["messages"]["sent"], messages, "{threshold}");
    }
}

#[test]
fn keys_that_the_strategy_would_ignore_are_refused() {
    for (algorithm, key) in [
        (json!({ "strategy": "greedy", "gate": "overlap" }), "algorithm.gate"),
        (json!({ "strategy": "similar", "apply_rate": 2 }), "algorithm.apply_rate"),
        (json!({ "strategy": "momentum", "fading": 0.5 }), "algorithm.fading"),
        (json!({ "strategy": "replay", "decay": true }), "algorithm.decay"),
        (json!({ "strategy": "similar", "kappa": 1 }), "algorithm.kappa"),
        (json!({ "strategy": "momentum", "decay": false, "offset": 1 }), "algorithm.offset"),
    ] {
        two_labels(&["0,1,0,10"], algorithm)
            .assert_refused("check scenario.json", &[key, "remove it"]);
    }
}
