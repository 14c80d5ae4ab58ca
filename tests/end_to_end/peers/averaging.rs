//! Decentralized FedAvg, D-PSGD and AD-PSGD, on the line of `TestDir::by_hand`.
//!
//! A step on device 0 takes 0.2(w + b − 2) from both numbers. One on device 1 takes
//! (14w + 6b − 11) / 15 from w, and (6w + 3b − 4) / 15 from b. Further devices have no samples.

use serde_json::{Value, json};

use crate::test_dir::TestDir;

fn on_a_line(devices: u32, algorithm: Value) -> TestDir {
    TestDir::by_hand(&[])
        .on_graph("line", devices)
        .with("algorithm", algorithm)
        .with("network.latency_seconds", 0.25)
}

fn at_an_encounter(kind: &str, row: &str) -> TestDir {
    let dir = TestDir::by_hand(&[row]).with("algorithm", json!({ "kind": kind }));
    dir.run("--set network.latency_seconds=1");
    dir
}

#[test]
fn decentralized_fedavg_weighs_the_two_changes_by_samples() {
    let dir = at_an_encounter("decentralized-fedavg", "0,1,0,10");
    // A quarter of (0.4, 0.4) and three quarters of (11/15, 4/15).
    dir.assert_line("0", [0.65, 0.3]);
    dir.assert_line("1", [0.65, 0.3]);
}

#[test]
fn decentralized_fedavg_keeps_its_own_change_when_the_other_is_lost() {
    at_an_encounter("decentralized-fedavg", "0,1,0,0.5").assert_line("0", [0.4, 0.4]);
}

#[test]
fn overlapping_exchanges_of_decentralized_fedavg_each_count_once() {
    let dir = on_a_line(2, json!({ "kind": "decentralized-fedavg", "rounds": 1 }));
    assert_eq!(dir.run("")["messages"]["delivered"], 4);
    // Each invites the other. Two steps give (0.64, 0.64) and (30.4/45, 2.8/15).
    dir.assert_line("0", [2.0 / 3.0, 0.3]);
    dir.assert_line("1", [2.0 / 3.0, 0.3]);
}

#[test]
fn d_psgd_averages_by_metropolis_hastings_weights_and_then_steps() {
    let dir = on_a_line(3, json!({ "kind": "d-psgd", "rounds": 2 }));
    assert_eq!(dir.run("")["messages"]["delivered"], 8);
    // Round 1 gives (0.4, 0.4), (11/15, 4/15) and (0, 0). Each link weighs 1/3, so the averages
    // are (23, 16) / 45, (17, 10) / 45 and (11, 4) / 45.
    dir.assert_line("0", [23.0 / 45.0 + 17.0 / 75.0, 16.0 / 45.0 + 17.0 / 75.0]);
    dir.assert_line("1", [17.0 / 45.0 + 197.0 / 675.0, 10.0 / 45.0 + 16.0 / 225.0]);
    dir.assert_line("2", [11.0 / 45.0, 4.0 / 45.0]);
}

#[test]
fn loss_delays_d_psgd_but_changes_no_model() {
    let dir = on_a_line(3, json!({ "kind": "d-psgd", "rounds": 6 })).with_a_run();
    let models = || ["0", "1", "2"].map(|device| dir.model(&format!("latest --device {device}")));
    let undisturbed = models();
    assert_ne!(dir.run("--set network.loss_probability=0.4")["messages"]["lost"], 0);
    assert_eq!(models(), undisturbed);
}

#[test]
fn a_slow_device_holds_up_d_psgd_and_not_ad_psgd() {
    let state_of_the_farthest = |kind: &str| {
        let dir = on_a_line(6, json!({ "kind": kind, "rounds": 10 }));
        dir.run("--set hardware.seconds_per_step=100");
        dir.json("state latest --device 5 --time 99")["state"].take()
    };
    // Device 1 is still in its first step, and each device is one round ahead of the one before.
    assert_eq!(state_of_the_farthest("d-psgd")["round"], 5);
    assert_eq!(state_of_the_farthest("ad-psgd")["rounds_ended"], 10);
}

#[test]
fn on_a_trace_d_psgd_averages_with_whoever_is_near_as_a_period_begins() {
    let dir = TestDir::by_hand(&["0,1,0,5", "1,2,9,6"])
        .with("algorithm", json!({ "kind": "d-psgd", "period_seconds": 10 }));
    assert_eq!(dir.run("")["rounds"], 2);
    dir.assert_line("0", [0.64, 0.64]);
    dir.assert_line("2", [11.0 / 30.0, 2.0 / 15.0]);
}

#[test]
fn ad_psgd_steps_and_then_leaves_both_sides_with_the_mean() {
    // The two offers cross, and are one exchange.
    let by_rounds = on_a_line(2, json!({ "kind": "ad-psgd", "rounds": 1 }));
    assert_eq!(by_rounds.run("")["messages"]["sent"], 2);
    for dir in [by_rounds, at_an_encounter("ad-psgd", "0,1,0,10")] {
        dir.assert_line("0", [17.0 / 30.0, 1.0 / 3.0]);
        dir.assert_line("1", [17.0 / 30.0, 1.0 / 3.0]);
    }
}

#[test]
fn what_cannot_work_on_encounters_alone_is_refused() {
    for (kind, remedy) in [("d-psgd", "period_seconds"), ("gossip-ring", "topology")] {
        TestDir::of_four()
            .with("algorithm", json!({ "kind": kind }))
            .assert_refused("check scenario.json", &[remedy]);
    }
}
