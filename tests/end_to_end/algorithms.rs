//! The built-in algorithms, on a line whose steps are worked out by hand.
//!
//! From w = b = 0, one step on device 0's data gives (0.4, 0.4), and on device 1's (11/15, 4/15).

use serde_json::json;

use crate::assertions::assert_has;
use crate::test_dir::{TestDir, number};

const AFTER_DEVICE_1: [f32; 2] = [11.0 / 15.0, 4.0 / 15.0];

#[test]
fn local_trains_at_each_encounter_and_sends_nothing() {
    let dir = TestDir::by_hand(&["0,1,0,10"])
        .with("algorithm", json!({ "kind": "local", "max_rounds": 2 }));
    let result = dir.run("");
    assert_eq!((&result["train_steps"], &result["messages"]["sent"]), (&json!(4), &json!(0)));
    // The second step sees an error of −1.2.
    dir.assert_line("0", [0.64, 0.64]);
}

#[test]
fn gossip_trains_the_mean_of_the_two_models() {
    let dir = TestDir::by_hand(&["0,1,0,10", "0,1,20,10"]).with("network.latency_seconds", 1);
    let result = dir.run("");
    assert_eq!((&result["messages"]["delivered"], &result["bytes_sent"]), (&json!(4), &json!(32)));
    dir.assert_line("1 --at 1", AFTER_DEVICE_1);
    // The mean is (17/30, 1/3), with an error of −1.1 on device 0.
    dir.assert_line("0", [17.0 / 30.0 + 0.22, 1.0 / 3.0 + 0.22]);
}

#[test]
fn gossip_can_replace_or_weigh_by_age() {
    // Device 2 has no samples, so its model is what it merged. Its own has no steps behind it.
    let dir = || TestDir::by_hand(&["0,1,0,10", "1,2,20,10"]).with("network.latency_seconds", 1);
    for (merge, expected) in
        [("mean", [11.0 / 30.0, 2.0 / 15.0]), ("age", AFTER_DEVICE_1), ("replace", AFTER_DEVICE_1)]
    {
        let dir = dir().with("algorithm.merge", merge).with_a_run();
        dir.assert_line("2", expected);
    }
}

#[test]
fn periodic_gossip_sends_one_model_a_period_or_two_in_push_pull() {
    for (mode, messages, trainings) in [("push", 12, 12), ("pull", 24, 12), ("push_pull", 24, 24)] {
        let dir = TestDir::on("ring", 4);
        let algorithm = json!({ "kind": "gossip", "mode": mode, "period_seconds": 5, "rounds": 3 });
        let result = dir.with("algorithm", algorithm).with("training.batch_size", "full").run("");
        assert_eq!(
            (&result["messages"]["delivered"], &result["train_steps"]),
            (&json!(messages), &json!(trainings))
        );
        assert_has(&result, json!({ "rounds": 3, "sim_seconds": 15.0 }));
    }
}

#[test]
fn fedavg_weighs_by_samples_and_so_matches_one_centralized_step() {
    for kind in ["fedavg", "centralized"] {
        let dir = TestDir::by_hand(&[]).on_graph("star", 3);
        let dir = dir.with("algorithm", json!({ "kind": kind, "rounds": 1 }));
        let result = dir.run("");
        // (0.4 + 3 × 11/15) / 4 and (0.4 + 3 × 4/15) / 4; device 2 has no samples and no say.
        dir.assert_line("server", [0.65, 0.3]);
        assert!((number(&result["metrics"]["mse"]) - 0.0025).abs() < 1e-6, "{kind}");
    }
}

#[test]
fn a_fedavg_round_lasts_two_transfers_and_a_training() {
    let dir = TestDir::on("star", 10);
    let result = dir
        .with("algorithm", json!({ "kind": "fedavg", "rounds": 4, "fraction": 0.3 }))
        .with("hardware.seconds_per_step", 1)
        .with("network", json!({ "bits_per_second": 53 * 32, "latency_seconds": 0.25 }))
        .run("");
    // 53 weights take 1.25 s each way, and 12 samples are two batches.
    assert_has(&result, json!({ "sim_seconds": 18.0, "train_steps": 24 }));
    assert_eq!(
        (&result["messages"]["sent"], &result["bytes_sent"]),
        (&json!(24), &json!(24 * 53 * 4))
    );
}

#[test]
fn an_oppcl_round_trains_on_the_neighbours_data_and_then_on_ones_own() {
    let dir = TestDir::by_hand(&["0,1,0,10"])
        .with("algorithm", json!({ "kind": "oppcl", "strategy": "greedy" }));
    dir.run("--set network.latency_seconds=1");
    // After device 1's step the error on device 0 is −1.
    dir.assert_line("0", [AFTER_DEVICE_1[0] + 0.2, AFTER_DEVICE_1[1] + 0.2]);
    // After device 0's step the errors on device 1 are 0.2, −1.4 and 0.8.
    dir.assert_line("1", [0.6, 0.4 + 0.08 / 3.0]);
}

#[test]
fn oppcl_begins_only_rounds_that_fit() {
    // A round is two transfers of 1 s and two trainings of 2 s; each learner has two messages in it.
    for (seconds, messages) in [("5.9", 0), ("6", 4), ("17.9", 8), ("100", 12)] {
        let result = TestDir::by_hand(&[&format!("0,1,0,{seconds}")])
            .with("algorithm", json!({ "kind": "oppcl", "strategy": "greedy", "max_rounds": 3 }))
            .with("hardware.seconds_per_step", 2)
            .with("network.bits_per_second", 64)
            .run("");
        assert_eq!(
            result["messages"],
            json!({ "sent": messages, "delivered": messages, "lost": 0 }),
            "{seconds}"
        );
    }
}

#[test]
fn oppcl_learns_from_one_neighbour_at_a_time() {
    let dir = TestDir::by_hand(&["2,0,0,100", "2,1,0.5,100"]);
    let dir = dir.with("algorithm", json!({ "kind": "oppcl", "strategy": "greedy" }));
    dir.run("--set network.latency_seconds=1");
    // Device 2 has no samples: its model is device 0's step followed by device 1's.
    dir.assert_line("2 --time 3.9", [0.4, 0.4]);
    dir.assert_line("2 --time 4", [0.6, 0.4 + 0.08 / 3.0]);
}

#[test]
fn similar_passes_over_neighbours_that_hold_none_of_the_goal() {
    let messages = |strategy: &str, goal_labels: u32| {
        let result = TestDir::new(&["0,1,0,10"])
            .with("data", json!({ "dataset": "digits" }))
            .with(
                "partition",
                json!({ "kind": "labels", "labels_per_device": 1, "goal_labels": goal_labels }),
            )
            .with("algorithm", json!({ "kind": "oppcl", "strategy": strategy }))
            .run("");
        result["messages"]["sent"].clone()
    };
    // One label of ten is a similarity of 0.1 at most.
    assert_eq!((messages("similar", 10), messages("greedy", 10)), (json!(0), json!(4)));
}

#[test]
fn a_particle_steps_by_the_swarms_rule() {
    let algorithm =
        json!({ "kind": "pso", "variant": "gradient", "social": 0.5, "random_factors": false });
    let dir =
        TestDir::by_hand(&["0,1,0,10"]).without("initial_weights").with("algorithm", algorithm);
    dir.run("--set network.latency_seconds=1");
    let line = |device| dir.line(&format!("latest --device {device} --at 0"));
    let (own, theirs) = (line(0), line(1));
    assert_ne!(own, theirs);
    let error = |[w, b]: [f32; 2]| w + b - 2.0;
    let best = |a, b| if error(b).abs() < error(a).abs() { b } else { a };
    let gbest = best(own, theirs);
    let moved = [0, 1].map(|i| own[i] + 0.5 * (gbest[i] - own[i]) - 0.1 * 2.0 * error(own));
    dir.assert_line("0", best(gbest, moved));
}

#[test]
fn a_periodic_round_holds_that_periods_work_and_no_more() {
    let dir = TestDir::by_hand(&[]).on_graph("line", 2);
    let dir = dir.with("algorithm", json!({ "kind": "local", "rounds": 3 }));
    for seconds_per_step in [0.0, 0.5] {
        dir.run(&format!("--set hardware.seconds_per_step={seconds_per_step}"));
        for (device, round) in [(0, 0), (0, 1), (1, 1), (0, 2), (1, 3)] {
            let state = dir.json(&format!("state latest --device {device} --round {round}"));
            assert_eq!(state["train_steps"], round);
        }
    }
}

#[test]
fn oppcl_uses_a_reply_that_came_in_time_however_long_it_waits_for_the_device() {
    // Device a serves b, c, d and e until 4 s. The reply from b came at 1 s, and b left at 2.5 s.
    let result = TestDir::new(&["a,b,0,2.5", "a,c,0.5,100", "a,d,0.5,100", "a,e,0.5,100"])
        .with("algorithm", json!({ "kind": "oppcl", "strategy": "greedy" }))
        .with("training.batch_size", "full")
        .with("hardware.seconds_per_step", 1)
        .run("");
    // Both sides of four encounters have one round of two steps.
    assert_eq!((&result["train_steps"], &result["messages"]["lost"]), (&json!(16), &json!(0)));
}

#[test]
fn oppcl_gives_up_a_round_whose_reply_is_lost_and_turns_to_the_next_neighbour() {
    // Device 1 serves device 0 first, so its reply to device 2 would leave at 2 s, too late.
    let dir = TestDir::by_hand(&["0,1,0,100", "1,2,0.1,1.4", "0,2,1,100"]);
    let dir = dir.with("algorithm", json!({ "kind": "oppcl", "strategy": "greedy" }));
    assert_eq!(dir.run("--set hardware.seconds_per_step=1")["messages"]["lost"], 1);
    dir.assert_line("2", [0.4, 0.4]);
}
