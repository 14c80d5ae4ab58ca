//! FedAvg's options.

use serde_json::{Value, json};

use super::line::{Line, gradient, star, sum, trained};
use crate::test_dir::{TestDir, number};

fn fedavg(algorithm: Value) -> TestDir {
    star("fedavg", algorithm)
}

fn mean_change(line: Line) -> Line {
    sum(&[(0.25, trained(0, line)), (0.75, trained(1, line)), (-1.0, line)])
}

#[test]
fn fedprox_pulls_towards_the_servers_model_and_without_mu_is_fedavg() {
    let dir = fedavg(json!({ "rounds": 1 })).with("training.epochs", 2);
    assert_eq!(dir.run("--set algorithm.mu=0")["digest"], dir.run("")["digest"]);
    dir.run("--set algorithm.mu=1");
    // From 0.4, the second gradient is −2.4 + 0.4.
    dir.assert_line("0", [0.6, 0.6]);
}

#[test]
fn server_momentum_adds_the_last_rounds_velocity() {
    let optimizer = json!({ "kind": "momentum", "momentum": 0.5, "learning_rate": 2 });
    let dir = fedavg(json!({ "rounds": 2, "server_optimizer": optimizer })).with_a_run();
    let first = [1.3, 0.6];
    dir.assert_line("server --round 1", first);
    dir.assert_line("server", sum(&[(1.5, first), (2.0, mean_change(first))]));
}

#[test]
fn fedadam_and_fedyogi_follow_their_paper() {
    for kind in ["adam", "yogi"] {
        let optimizer =
            json!({ "kind": kind, "learning_rate": 0.5, "betas": [0.5, 0.75], "epsilon": 0.5 });
        let dir = fedavg(json!({ "rounds": 3, "server_optimizer": optimizer })).with_a_run();
        let (mut line, mut m, mut v) = ([0.0; 2], [0.0; 2], [0.25_f32; 2]);
        for _ in 0..3 {
            for (i, change) in mean_change(line).into_iter().enumerate() {
                let square = change * change;
                m[i] = 0.5 * m[i] + 0.5 * change;
                v[i] = match kind {
                    "adam" => 0.75 * v[i] + 0.25 * square,
                    _ => v[i] - 0.25 * square * (v[i] - square).signum(),
                };
                line[i] += 0.5 * m[i] / (v[i].sqrt() + 0.5);
            }
        }
        dir.assert_line("server", line);
    }
}

#[test]
fn scaffold_corrects_every_step_with_the_control_variates() {
    let dir = fedavg(json!({ "rounds": 3, "scaffold": true })).with("training.epochs", 2);
    assert_eq!(dir.run("")["bytes_sent"], 3 * 2 * 2 * 16);
    let (mut line, mut shared, mut own) = ([0.0; 2], [0.0; 2], [[0.0; 2]; 2]);
    for _ in 0..3 {
        let [first, second] = [0, 1].map(|i| {
            let step = |y| sum(&[(1.0, y), (-0.1, gradient(i, y)), (0.1, own[i]), (-0.1, shared)]);
            let y = step(step(line));
            own[i] = sum(&[(1.0, own[i]), (-1.0, shared), (5.0, line), (-5.0, y)]);
            y
        });
        line = sum(&[(0.5, first), (0.5, second)]);
        shared = sum(&[(0.5, own[0]), (0.5, own[1])]);
    }
    dir.assert_line("server", line);
}

#[test]
fn a_deadline_leaves_out_late_replies_and_with_none_the_model_stays() {
    for (deadline, expected) in [(0.5, [0.0, 0.0]), (2.0, [0.4, 0.4]), (2.5, [0.65, 0.3])] {
        let dir = fedavg(json!({ "rounds": 1, "deadline_seconds": deadline })).with_a_run();
        dir.assert_line("server", expected);
    }
}

#[test]
fn a_reply_from_an_earlier_round_is_not_taken_for_this_ones() {
    let dir = fedavg(json!({ "rounds": 2, "deadline_seconds": 2 })).with_a_run();
    dir.assert_line("server", [0.64, 0.64]);
}

#[test]
fn a_distant_deadline_does_not_prolong_the_run() {
    let result = fedavg(json!({ "rounds": 2, "deadline_seconds": 100 })).run("");
    assert_eq!(result["sim_seconds"], 5.0);
}

#[test]
fn over_selection_goes_on_with_the_first_replies() {
    let dir = fedavg(json!({ "rounds": 1, "fraction": 0.5, "over_selection": 2 }));
    assert_eq!(dir.run("")["train_steps"], 2);
    dir.assert_line("server --time 1", [0.4, 0.4]);
    dir.assert_line("server", [0.4, 0.4]);
}

#[test]
fn fedbuff_discounts_an_update_by_its_staleness() {
    let dir = fedavg(json!({ "rounds": 3, "buffer_updates": 1 }));
    assert_eq!(dir.run("")["report"]["staleness"]["max"], 2);
    // Device 0 has made two rounds when device 1's change from the start comes.
    let late = (1.0 / 3.0_f32.sqrt(), trained(1, [0.0; 2]));
    dir.assert_line("server", sum(&[(1.0, [0.64, 0.64]), late]));
}

#[test]
fn a_buffer_without_staleness_is_a_round_of_fedavg() {
    let dir = fedavg(json!({ "rounds": 1, "buffer_updates": 2 })).without("groups").with_a_run();
    dir.assert_line("server", [0.65, 0.3]);
}

#[test]
fn edge_aggregators_change_the_messages_and_not_the_mean() {
    let dir = TestDir::on("star", 7)
        .with("partition", json!({ "kind": "quantity", "alpha": 1 }))
        .with("algorithm", json!({ "kind": "fedavg", "rounds": 3 }));
    let direct = dir.run("");
    let relayed = dir.run("--set algorithm.edge_aggregators=2");
    assert_eq!(relayed["messages"]["sent"], 3 * 2 * (7 + 2));
    let loss = |result: &Value| number(&result["metrics"]["loss"]);
    assert!((loss(&direct) - loss(&relayed)).abs() < 1e-6);
}

fn visiting_a_hub(encounters: &[&str], algorithm: Value) -> TestDir {
    TestDir::by_hand(encounters)
        .with("server", json!({ "device": "hub" }))
        .with("algorithm", algorithm)
        .with("algorithm.kind", "fedavg")
        .with("hardware.seconds_per_step", 1)
}

#[test]
fn over_a_trace_a_round_has_those_within_reach_and_waits_for_anyone_to_be() {
    let encounters = ["hub,0,0,5", "hub,1,0,5", "0,1,12,1", "hub,0,30,5"];
    let dir = visiting_a_hub(&encounters, json!({ "rounds": 2, "period_seconds": 10 }));
    dir.run("");
    dir.assert_line("server --time 30", [0.65, 0.3]);
    dir.assert_line("server", trained(0, [0.65, 0.3]));
}

#[test]
fn over_a_trace_a_reply_waits_for_the_next_encounter_only_under_a_deadline() {
    let dir = visiting_a_hub(&["hub,0,0,0.5", "hub,1,0,5", "hub,0,20,1"], json!({ "rounds": 1 }));
    dir.run("");
    dir.assert_line("server", trained(1, [0.0; 2]));
    dir.run("--set algorithm.deadline_seconds=60");
    dir.assert_line("server", [0.65, 0.3]);
}

#[test]
fn options_that_contradict_each_other_are_refused() {
    for (algorithm, words) in [
        (
            json!({ "buffer_updates": 2, "deadline_seconds": 1 }),
            ["algorithm.deadline_seconds", "buffer_updates"],
        ),
        (json!({ "over_selection": 1.3 }), ["algorithm.over_selection", "fraction"]),
        (json!({ "mu": 0.1 }), ["algorithm.mu", "one step"]),
        (json!({ "edge_aggregators": 3 }), ["algorithm.edge_aggregators", "2 devices"]),
        (json!({ "edge_aggregators": 1, "scaffold": true }), ["algorithm.scaffold", "edge"]),
        (json!({ "server_optimizer": { "kind": "adam", "momentum": 0 } }), ["momentum", "adam"]),
    ] {
        fedavg(algorithm).without("groups").assert_refused("check scenario.json", &words);
    }
}
