//! Compression under the built-in algorithms.

use serde_json::{Value, json};
use swarm_sim::App;

use crate::records::shuffled;
use crate::test_dir::{TestDir, number, on_threads};

fn algorithms() -> [Value; 8] {
    [
        json!({ "kind": "gossip", "rounds": 4 }),
        json!({ "kind": "oppcl", "strategy": "greedy", "rounds": 4 }),
        json!({ "kind": "pso", "variant": "gradient", "rounds": 8 }),
        json!({ "kind": "fedavg", "rounds": 3 }),
        json!({ "kind": "all-reduce", "rounds": 1 }),
        json!({ "kind": "pipeline", "replicas": 2, "rounds": 1 }),
        json!({ "kind": "vertical", "rounds": 1 }),
        json!({ "kind": "relay", "rounds": 2 }),
    ]
}

fn ring(algorithm: Value) -> TestDir {
    TestDir::on("ring", 4)
        .with("hardware.flops_per_second", 1e6)
        .with("network.bits_per_second", 1e5)
        .with("algorithm", algorithm)
}

#[test]
fn top_k_of_everything_changes_nothing() {
    for dir in algorithms().map(ring) {
        let plain = dir.outcome();
        let dir = dir.with("compression", json!({ "kind": "top_k", "fraction": 1 }));
        assert_eq!(dir.outcome(), plain, "{}", dir.scenario["algorithm"]);
    }
}

#[test]
fn every_scheme_shrinks_every_algorithms_messages_with_one_digest_on_any_pool() {
    let schemes = [
        json!({ "kind": "top_k", "fraction": 0.2 }),
        json!({ "kind": "random_k", "fraction": 0.2 }),
        json!({ "kind": "quantize", "bits": 4 }),
        json!({ "kind": "sign" }),
        json!({ "kind": "sketch", "fraction": 0.3, "rows": 3 }),
        json!({ "kind": "threshold", "threshold": 0.05 }),
    ];
    for mut dir in algorithms().map(ring) {
        let whole = dir.outcome().position.totals;
        for scheme in &schemes {
            dir = dir.with("compression", scheme.clone());
            let experiment = dir.load(&App::new());
            let (outcome, _) = on_threads(&experiment, 2).unwrap();
            let case = format!("{scheme} in {}", dir.scenario["algorithm"]);
            assert_eq!(shuffled(&experiment, 3).0, outcome, "{case}");
            assert!(outcome.position.totals.bytes_sent < whole.bytes_sent, "{case}");
        }
    }
}

#[test]
fn a_model_that_is_too_large_for_an_encounter_fits_it_compressed() {
    // 53 weights are 1,696 bits, and their signs 85. OppCL asks beforehand whether a round fits.
    for kind in ["gossip", "oppcl"] {
        let dir = TestDir::new(&["a,b,0,10"])
            .with("network.bits_per_second", 100)
            .with("algorithm.kind", json!(kind));
        assert_eq!(dir.run("")["messages"]["delivered"], 0);
        let messages = dir.run("--set compression.kind=sign")["messages"].take();
        assert!(number(&messages["delivered"]) >= 2.0 && messages["lost"] == 0, "{messages}");
    }
}

#[test]
fn a_dry_run_knows_every_size_but_a_thresholds() {
    let dir = TestDir::of_four().with("compression", json!({ "kind": "top_k", "fraction": 0.1 }));
    // 5 of 53 weights, with 6 bits for each position, are 190 bits.
    assert_eq!(dir.run("--dry-run")["bytes_sent"], 12 * 24);
    let dir = dir.with("compression", json!({ "kind": "threshold", "threshold": 0.1 }));
    let printed = dir.call("run scenario.json --dry-run");
    assert!(printed.status != 0 && printed.stderr.contains("dry"), "{}", printed.stderr);
}

#[test]
fn a_compressed_run_is_rebuilt_from_any_checkpoint() {
    let dir =
        TestDir::of_four().with("compression", json!({ "kind": "random_k", "fraction": 0.3 }));
    let rebuilt = |flags| {
        dir.run(flags);
        dir.model("latest --device bob --at 5")
    };
    assert_eq!(rebuilt("--set recording.checkpoint_every_steps=1"), rebuilt(""));
}
