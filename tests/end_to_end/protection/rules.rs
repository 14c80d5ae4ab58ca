//! The scenario's `aggregation` within algorithms, and its verdicts.

use serde_json::json;

use super::{CHANGES, digits, three_lines};
use crate::assertions::assert_has;
use crate::test_dir::{TestDir, number};

#[test]
fn a_servers_median_stands_in_for_its_mean() {
    for algorithm in [
        json!({ "kind": "fedavg", "rounds": 1 }),
        json!({ "kind": "fedavg", "rounds": 1, "buffer_updates": 3 }),
        json!({ "kind": "parameter-server", "rounds": 1, "shards": 2 }),
    ] {
        let dir = three_lines()
            .with("algorithm", algorithm)
            .with("network.latency_seconds", 1)
            .with("aggregation.kind", "median");
        dir.with_a_run().assert_line("server", [0.4, 4.0 / 15.0]);
    }
}

/// Each device steps, and then averages with the two others.
fn among_peers(rule: serde_json::Value) -> TestDir {
    let dir = three_lines()
        .on_graph("complete", 3)
        .with("algorithm", json!({ "kind": "epidemic", "rounds": 1 }));
    dir.with("aggregation", rule).with_a_run()
}

#[test]
fn clipped_gossip_shortens_each_difference_from_the_devices_own() {
    // Device 1 is (1/3, −2/15) from device 0, which is √29/15 long, and device 2 is 0.2√2 from it.
    let factor = 0.3 / (29_f32.sqrt() / 15.0);
    let expected = [0, 1].map(|at| 0.4 + (factor * (CHANGES[1][at] - 0.4) - 0.2) / 3.0);
    among_peers(json!({ "kind": "clipped_gossip", "radius": 0.3 })).assert_line("0", expected);
}

#[test]
fn balance_averages_with_those_that_are_near() {
    // Device 0's norm is 0.566, and 0.6 of that lies between the two distances, 0.283 and 0.359.
    among_peers(json!({ "kind": "balance", "gamma": 0.6, "kappa": 0, "alpha": 0.75 }))
        .assert_line("0", [0.35, 0.35]);
}

#[test]
fn at_an_encounter_a_rule_takes_the_latest_models_from_its_cache() {
    let dir = three_lines().without("topology").with_trace(["0,1,0,5", "0,2,10,5"]);
    let dir = dir
        .with("algorithm", json!({ "kind": "ad-psgd" }))
        .with("aggregation.kind", "median")
        .with_a_run();
    // One other cannot outvote device 0, which steps on to 0.64. Then it has device 1's line and device 2's.
    dir.assert_line("0 --time 9", CHANGES[0]);
    dir.assert_line("0", [0.64, 4.0 / 15.0]);
}

#[test]
fn a_rule_saves_a_run_and_the_store_says_whom_it_turned_down() {
    let dir = digits()
        .with("groups.bad", json!({ "count": 2, "attack": { "kind": "sign_flip", "scale": 8 } }));
    assert!(dir.run("")["metrics"]["accuracy"].as_f64().is_none_or(|it| it < 0.3));
    dir.assert_refused("export 1 --verdicts v.csv", &["no verdicts"]);
    let dir = dir.with("aggregation", json!({ "kind": "multi_krum", "byzantine": 2, "kept": 6 }));
    let run = dir.run("");
    assert!(number(&run["metrics"]["accuracy"]) > 0.85, "{run}");
    let expected = json!({ "judged": 200, "turned_down": 80, "precision": 0.5, "recall": 1.0, "attackers_share": 0.0 });
    assert_has(&run["report"]["verdicts"], expected);
    dir.json("export 2 --verdicts v.csv");
    assert_eq!(dir.read("v.csv").lines().filter(|row| row.ends_with(",true,0.0")).count(), 40);
}

#[test]
fn an_attacker_that_overflows_does_not_spoil_a_robust_run() {
    let attack = json!({ "count": 2, "attack": { "kind": "gaussian", "deviation": 3e38 } });
    let dir = digits().with("groups.bad", attack).with("aggregation.kind", "geometric_median");
    assert!(number(&dir.run("")["metrics"]["accuracy"]) > 0.85);
}

#[test]
fn a_rule_that_cannot_work_is_refused_with_the_reason() {
    for (key, value, words) in [
        ("algorithm", json!({ "kind": "all-reduce" }), "partial sums"),
        ("algorithm", json!({ "kind": "parameter-server", "sync": "async" }), "bsp"),
        ("algorithm", json!({ "kind": "centralized" }), "sends no messages"),
        ("algorithm.secure_aggregation", json!({}), "only their sum"),
        ("aggregation", json!({ "kind": "krum", "byzantine": 1 }), "needs 4 tensors"),
        ("aggregation.bucket_size", json!(2), "needs 5 tensors"),
        (
            "aggregation",
            json!({ "kind": "multi_krum", "byzantine": 0, "kept": 4 }),
            "aggregation.kept",
        ),
        ("aggregation.radius", json!(1), "aggregation.radius"),
    ] {
        three_lines()
            .with("aggregation.kind", "median")
            .with(key, value)
            .assert_refused("check scenario.json", &[words]);
    }
}

#[test]
fn peers_that_never_hear_from_enough_others_are_warned_of() {
    let dir = TestDir::on("ring", 8)
        .with("algorithm.rounds", 4)
        .with("aggregation", json!({ "kind": "trimmed_mean", "byzantine": 2 }));
    assert!(dir.run("")["warnings"].to_string().contains("enough others"));
}
