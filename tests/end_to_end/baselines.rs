//! An identity for each of the further baselines. Ditto's is with the other personal models.
//!
//! On the line of `TestDir::by_hand`, a step from zero gives device 0 (0.4, 0.4), and device 1 (11/15, 4/15).

use serde_json::{Value, json};

use crate::assertions::assert_close;
use crate::test_dir::{TestDir, number};

fn by_hand(devices: u32, algorithm: Value) -> TestDir {
    TestDir::by_hand(&[]).on_graph("line", devices).with("algorithm", algorithm)
}

/// Full batches, so that no draw matters.
fn on(kind: &str, devices: u32) -> TestDir {
    TestDir::on(kind, devices)
        .with("training", json!({ "batch_size": "full", "learning_rate": 0.2 }))
}

/// A device's weights after a run of `algorithm`, and the run.
fn after(dir: &TestDir, algorithm: Value, device: &str) -> (Vec<f32>, Value) {
    let run = dir.run(&format!("--set algorithm={algorithm}"));
    (dir.model(&format!("latest --device {device}")).into_values().flatten().collect(), run)
}

#[test]
fn epidemic_learning_that_sends_to_all_is_fedavg() {
    let dir = on("complete", 4);
    let (epidemic, _) = after(&dir, json!({ "kind": "epidemic", "peers": 3, "rounds": 5 }), "2");
    assert_close(&epidemic, &after(&dir, json!({ "kind": "fedavg", "rounds": 5 }), "server").0);
    let (_, run) =
        after(&on("complete", 12), json!({ "kind": "epidemic", "peers": 2, "rounds": 5 }), "0");
    assert_eq!(run["messages"]["sent"], 12 * 2 * 5);
}

#[test]
fn push_sum_finds_the_true_mean_over_one_way_links_that_lose_messages() {
    let dir =
        on("star", 4).with("training.learning_rate", 0).with("initial_weights.independent", true);
    let starts = ["0", "1", "2", "3"]
        .map(|device| after(&dir, json!({ "kind": "local", "rounds": 1 }), device).0);
    let mean = Vec::from_iter(
        (0..starts[0].len()).map(|at| starts.iter().map(|it| it[at]).sum::<f32>() / 4.0),
    );
    let dir = dir.with("network.loss_probability", 0.2);
    assert_close(
        &after(&dir, json!({ "kind": "push-sum", "peers": 1, "rounds": 200 }), "3").0,
        &mean,
    );
}

#[test]
fn gradient_tracking_reaches_the_common_optimum_that_d_psgd_misses() {
    // The sum of the two devices' losses is least where 17w + 9b = 17 and 9w + 6b = 10.
    let dir = by_hand(2, json!({ "kind": "gradient-tracking", "rounds": 2000 }))
        .with("training.learning_rate", 0.04)
        .with_a_run();
    let is_optimal = |device| {
        dir.line(&format!("latest --device {device}"))
            .iter()
            .zip([4.0 / 7.0, 17.0 / 21.0])
            .all(|(a, b)| (a - b).abs() < 1e-3)
    };
    assert!(is_optimal(0) && is_optimal(1), "{:?}", dir.line("latest --device 0"));
    dir.run("--set algorithm.kind=d-psgd");
    assert!(!is_optimal(0));
}

#[test]
fn choco_with_nothing_compressed_is_plain_averaging_and_with_little_sent_comes_near() {
    let dir = on("complete", 4);
    let (fedavg, _) = after(&dir, json!({ "kind": "fedavg", "rounds": 40 }), "server");
    let (choco, whole) = after(&dir, json!({ "kind": "choco", "gamma": 1, "rounds": 40 }), "1");
    assert_close(&choco, &fedavg);
    for scheme in
        [json!({ "kind": "top_k", "fraction": 0.2 }), json!({ "kind": "quantize", "bits": 1 })]
    {
        let (sparse, run) = after(
            &on("complete", 4).with("compression", scheme),
            json!({ "kind": "choco", "gamma": 0.15, "rounds": 40 }),
            "1",
        );
        assert!(
            sparse.iter().zip(&fedavg).all(|(a, b)| (a - b).abs() < 0.15),
            "{sparse:?} {fedavg:?}"
        );
        assert!(number(&run["bytes_sent"]) < 0.4 * number(&whole["bytes_sent"]));
    }
}

#[test]
fn cached_gossip_with_room_for_one_is_gossip_and_with_more_passes_models_on() {
    let dir = TestDir::by_hand(&["0,1,0,1", "0,1,2,1", "1,2,4,1"]);
    let (gossip, _) = after(&dir, json!({ "kind": "gossip" }), "1");
    assert_close(&after(&dir, json!({ "kind": "cached-gossip", "cache_size": 1 }), "1").0, &gossip);
    // Device 1 steps from (17/30, 1/3), and brings device 0's first step along.
    let second = [
        17.0 / 30.0 - (14.0 * 17.0 / 30.0 + 2.0 - 11.0) / 15.0,
        1.0 / 3.0 - (3.4 + 1.0 - 4.0) / 15.0,
    ];
    after(&dir, json!({ "kind": "cached-gossip" }), "2");
    dir.assert_line("2", second.map(|it| (it + 0.4) / 3.0));
    after(&dir, json!({ "kind": "cached-gossip", "staleness_seconds": 1 }), "2");
    dir.assert_line("2", second.map(|it| it / 2.0));
}

#[test]
fn hogwild_adds_up_a_clusters_changes_and_passes_on_beta_of_them() {
    let dir = by_hand(2, json!({ "kind": "hogwild++", "rounds": 1 }))
        .with("network.latency_seconds", 1)
        .with_a_run();
    dir.assert_line("1", [0.4 + 11.0 / 15.0, 0.4 + 4.0 / 15.0]);
    // With two clusters β is the golden section, and λ is 1 − β. The second gets βΔ₀, and passes on β of all that it has.
    dir.run("--set algorithm.cluster_size=1");
    let beta = (5_f32.sqrt() - 1.0) / 2.0;
    let first = [11.0 / 15.0, 4.0 / 15.0]
        .map(|other| (1.0 - beta) * other + beta * 0.4 + beta * (other + beta * 0.4));
    dir.assert_line("0", first);
}

#[test]
fn hierarchical_all_reduce_is_all_reduce_with_fewer_hops_between_hosts() {
    let dir = on("ring", 7).with("hosts.devices_per_host", 3).with("network.latency_seconds", 1);
    let (flat, slow) = after(&dir, json!({ "kind": "all-reduce", "rounds": 3 }), "4");
    for pattern in ["ring", "tree", "butterfly"] {
        let (model, run) = after(
            &dir,
            json!({ "kind": "hierarchical-all-reduce", "pattern": pattern, "rounds": 3 }),
            "4",
        );
        assert_close(&model, &flat);
        assert!(number(&run["sim_seconds"]) < number(&slow["sim_seconds"]), "{pattern}");
    }
}

#[test]
fn hierarchical_all_reduce_passes_over_the_hosts_of_other_teams() {
    // Device 8's team has a part of the second host, and nobody on the third or the fourth.
    let topology = json!({ "kind": "edge_list", "path": "edges.txt" });
    let dir = on("ring", 10).with("hosts.devices_per_host", 2).with("topology", topology);
    dir.write("edges.txt", "a,b\n0,1\n1,3\n3,8\n8,9\n2,4\n4,5\n5,6\n6,7\n");
    let [flat, by_hosts] = ["all-reduce", "hierarchical-all-reduce"]
        .map(|kind| after(&dir, json!({ "kind": kind, "rounds": 2 }), "8").0);
    assert_close(&by_hosts, &flat);
}

#[test]
fn marsit_loses_nothing_by_its_signs_and_sends_one_bit_for_each() {
    // At this rate the gradients hardly change, so a full step makes up for all those of signs.
    let dir = on("ring", 4).with("training.learning_rate", 1e-3);
    let (plain, whole) = after(&dir, json!({ "kind": "all-reduce", "rounds": 5 }), "0");
    assert_close(
        &after(&dir, json!({ "kind": "marsit", "full_every_steps": 1, "rounds": 5 }), "0").0,
        &plain,
    );
    let (model, run) =
        after(&dir, json!({ "kind": "marsit", "full_every_steps": 4, "rounds": 5 }), "0");
    assert_close(&model, &plain);
    assert!(
        (number(&run["bytes_sent"]) / number(&whole["bytes_sent"]) - (2.0 + 3.0 / 32.0) / 5.0)
            .abs()
            < 0.01
    );
}

#[test]
fn marsits_signs_are_unbiased() {
    // Only device 0, with one of the four samples, wants a larger b, so the mean sign for b is that of a step of −½.
    let algorithm =
        json!({ "kind": "marsit", "rounds": 1001, "full_every_steps": 9999, "sign_scale": 1e-9 });
    let dir = by_hand(2, algorithm).with("training.learning_rate", 1e-3);
    dir.write("train.csv", "owner,x,y\n0,0,3\n1,0,-1\n1,0,-1\n1,0,-1\n");
    let steps = dir.with_a_run().line("latest --device 0")[1] / 1e-12;
    assert!((steps + 500.0).abs() < 90.0, "{steps}");
}
