//! The parameter server's remedies for stragglers and for traffic.

use serde_json::json;

use super::workers::{batches, equal_workers, final_weights, round_ends, with_a_straggler};
use crate::assertions::assert_close;
use crate::test_dir::TestDir;

fn last_round_seconds(dir: &TestDir) -> f64 {
    let [.., before, last] = round_ends(&dir.records())[..] else { panic!("too few rounds") };
    last - before
}

/// The size of each message of this kind.
fn bits_of(dir: &TestDir, kind: &str) -> Vec<u64> {
    dir.messages_of_kind(kind).iter().map(|message| message.bits).collect()
}

#[test]
fn balanced_shares_are_sized_by_speed() {
    let dir = with_a_straggler(json!({ "rounds": 2, "batches_per_step": 6, "balance": true }));
    let mut counts = [0; 4];
    batches(&dir.records()).iter().for_each(|(worker, _)| counts[*worker] += 1);
    // Of 24 batches, 7 + 7 + 1 + 7 end within 7 s, and the two at 8 s go to the least loaded.
    assert_eq!(counts[2], 4);
    counts.sort_unstable();
    assert_eq!(counts, [4, 14, 14, 16]);
    assert_eq!(last_round_seconds(&dir), 8.0);
}

#[test]
fn stolen_load_stays_and_passes_round_the_ring() {
    let dir = with_a_straggler(json!({ "rounds": 10, "batches_per_step": 6 }));
    assert_eq!(last_round_seconds(&dir), 24.0);
    let dir = dir.with("algorithm.steal", true);
    // Worker 1 is done at 6 s. At 8 s it gets three of four unstarted batches; the last ends at 12 s.
    assert_eq!(round_ends(&dir.records())[0], 12.0);
    // In the next round, worker 0 takes one of worker 1's nine. A batch under way cannot be taken.
    let mut counts = [0; 4];
    batches(&dir.records()).iter().rev().take(24).for_each(|(worker, _)| counts[*worker] += 1);
    // Worker 3 is done just as the straggler begins a batch, so who gets that one goes by lot.
    assert!(counts == [7, 8, 3, 6] || counts == [7, 8, 2, 7], "{counts:?}");
}

#[test]
fn with_stealing_each_sample_is_still_used_once_an_epoch() {
    let dir = with_a_straggler(json!({ "rounds": 12, "batches_per_step": 6, "steal": true }))
        .with("hardware.slowdowns", json!({ "seconds": 10, "probability": 0.3, "factor": 6 }))
        .with("network", json!({ "latency_seconds": 0.1, "loss_probability": 0.2 }));
    let batches = batches(&dir.records());
    assert!(batches.iter().filter(|(worker, _)| *worker == 2).count() < 6 * 12);
    assert_eq!(batches.len(), 24 * 12);
    for epoch in batches.chunks(24) {
        let mut rows: Vec<u32> = epoch.iter().flat_map(|(_, rows)| rows.clone()).collect();
        rows.sort_unstable();
        assert_eq!(rows, Vec::from_iter(0..120));
    }
}

#[test]
fn no_remedy_changes_what_bsp_computes() {
    let dir = with_a_straggler(json!({ "rounds": 4, "batches_per_step": 6 }))
        .with("hosts", json!({ "devices_per_host": 2 }))
        .with("training.optimizer", "momentum")
        .with("training.optimizer_state", "keep");
    let centralized = r#"--set algorithm={"kind":"centralized","rounds":4}"#;
    let expected = final_weights(&dir, &format!("{centralized} --set training.batch_size=full"));
    for remedy in ["balance", "steal", "merge_pushes", "colocate"] {
        let flags = format!("--set algorithm.{remedy}=true --set algorithm.shards=2");
        assert_close(&final_weights(&dir, &flags), &expected);
    }
}

#[test]
fn a_hosts_workers_push_once_and_for_free_to_a_server_on_it() {
    let dir = equal_workers(json!({ "rounds": 1 })).with("hosts", json!({ "devices_per_host": 2 }));
    assert_eq!(bits_of(&dir, "push"), [53 * 32; 4]);
    let dir = dir.with("algorithm.merge_pushes", true);
    assert_eq!(bits_of(&dir, "push"), [53 * 32; 2]);
    let mut bits = bits_of(&dir.with("hosts.with_servers", true), "push");
    bits.sort_unstable();
    assert_eq!(bits, [0, 53 * 32]);
}

#[test]
fn colocated_workers_exchange_only_touched_weights_and_mostly_with_their_own_shard() {
    let dir = TestDir::on("star", 2);
    // The nine weights and the bias make two shards of five. No sample has feature 5.
    let rows = ["1 1:1 2:1", "2 6:1 7:1", "3 3:1 4:2", "4 8:1 9:1"];
    dir.write("sparse.svm", rows.repeat(4).join("\n"));
    let data = json!({ "dataset": "libsvm", "path": "sparse.svm", "test_path": "sparse.svm",
        "task": "regression" });
    let dir = dir
        .with("data", data)
        .with("model", json!({ "kind": "linear" }))
        .with("hosts", json!({ "devices_per_host": 1, "with_servers": true }))
        .with("algorithm", json!({ "kind": "parameter-server", "rounds": 3, "shards": 2 }));
    let dense = final_weights(&dir, "");
    assert_eq!(bits_of(&dir, "push").iter().sum::<u64>(), 3 * 2 * 5 * 32);
    let dir = dir.with("algorithm.colocate", true);
    assert_close(&final_weights(&dir, ""), &dense);
    // Only the first worker's bias crosses to the other host.
    for kind in ["push", "pull"] {
        assert_eq!(bits_of(&dir, kind).iter().sum::<u64>(), 3 * 32);
    }
}
