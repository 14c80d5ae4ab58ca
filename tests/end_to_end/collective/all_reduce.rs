use serde_json::json;

use super::{centralized, distance, trained, with_full_batches};
use crate::test_dir::{TestDir, number};

const PATTERNS: [&str; 3] = ["ring", "tree", "butterfly"];

#[test]
fn each_pattern_is_centralized_training_on_the_joined_batch() {
    for (topology, devices) in [("complete", 4), ("line", 7), ("star", 1)] {
        let dir = &mut with_full_batches(TestDir::on(topology, devices));
        dir.scenario["training"]["clip_norm"] = json!(0.2);
        let expected = centralized(dir);
        for pattern in PATTERNS {
            let first = trained(dir, &json!({ "kind": "all-reduce", "pattern": pattern }), "0");
            assert!(distance(&first, &expected) < 1e-5, "{pattern} on a {topology}");
            assert_eq!(dir.model(&format!("latest --device {}", devices - 1)), first);
        }
    }
}

#[test]
fn a_small_share_sits_out_the_rest_of_an_epoch() {
    // Device 0 has (1, 2), and device 1 has (2, 1) three times. From zero, the first joined batch
    // has the gradient (−4, −4)/3 + 2(−4, −2)/3, which makes w = 0.4 and b = 0.8/3. The second is
    // (2, 1) alone, with an error of 0.2/3.
    let dir = TestDir::by_hand(&[])
        .on_graph("line", 2)
        .with("training.batch_size", 2)
        .with("algorithm", json!({ "kind": "all-reduce", "rounds": 1 }));
    dir.write("train.csv", "owner,x,y\n0,1,2\n1,2,1\n1,2,1\n1,2,1\n");
    assert_eq!(dir.run("")["train_steps"], 3);
    dir.assert_line("0", [0.4 - 0.08 / 3.0, 0.76 / 3.0]);
}

/// One step of 8 devices, on a model of 6·12 + 12 + 12·4 + 4 = 136 weights.
fn one_step(pattern: &str) -> TestDir {
    TestDir::on("complete", 8)
        .with("data.classes", 4)
        .with("model.hidden", json!([12]))
        .with("training.steps", 1)
        .with("algorithm", json!({ "kind": "all-reduce", "pattern": pattern, "rounds": 1 }))
}

#[test]
fn a_ring_and_a_butterfly_move_2_n_minus_1_over_n_of_the_model_from_each_device() {
    for pattern in ["ring", "butterfly"] {
        let mut bits = [0; 8];
        one_step(pattern).messages().iter().for_each(|it| bits[it.from.index()] += it.bits);
        assert_eq!(bits, [2 * 7 * 136 * 32 / 8; 8], "{pattern}");
    }
    assert_eq!(one_step("tree").run("")["bytes_sent"], 2 * 7 * 136 * 4);
}

#[test]
fn a_step_takes_as_many_latencies_as_the_pattern_has_phases() {
    for (pattern, phases) in PATTERNS.into_iter().zip([14.0, 6.0, 6.0]) {
        let result = one_step(pattern).run("--set network.latency_seconds=1");
        assert_eq!(number(&result["sim_seconds"]), phases, "{pattern}");
    }
}

#[test]
fn compression_shrinks_every_hop_and_leaves_all_models_the_same() {
    let dir = &mut TestDir::on("line", 5).with("model.hidden", json!([40]));
    for pattern in PATTERNS {
        let algorithm = json!({ "kind": "all-reduce", "pattern": pattern });
        dir.scenario["compression"] = json!({ "kind": "top_k", "fraction": 0.1 });
        let first = trained(dir, &algorithm, "0");
        for device in 1..5 {
            assert_eq!(dir.model(&format!("latest --device {device}")), first, "{pattern}");
        }
        let bytes = |flags| number(&dir.run(flags)["bytes_sent"]);
        assert!(bytes("") < 0.15 * bytes("--set compression.fraction=1"), "{pattern}");
    }
}
