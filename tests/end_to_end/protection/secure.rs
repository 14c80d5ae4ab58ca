//! What secure aggregation costs FedAvg.

use serde_json::json;

use super::three_lines;
use crate::test_dir::{TestDir, number};

fn secure() -> TestDir {
    three_lines().with("network.latency_seconds", 1).with("algorithm.secure_aggregation", json!({}))
}

#[test]
fn it_gives_the_same_mean_for_four_round_trips_and_the_protocols_bytes() {
    let dir = secure();
    let [plain, run] = ["--set algorithm.secure_aggregation=null", ""].map(|flags| dir.run(flags));
    dir.assert_line("server", [0.56, 0.28]);
    assert_eq!((number(&run["sim_seconds"]), number(&run["messages"]["sent"])), (8.0, 24.0));
    let each = 64 + 3 * 68 + 2 * 2 * 88 + 3 * 4 + 3 * 32;
    assert_eq!(number(&run["bytes_sent"]) - number(&plain["bytes_sent"]), f64::from(3 * each));
    // A device alone agrees on six keys, of half a million operations each.
    assert!(number(&dir.run("--set hardware.flops_per_second=1e6")["sim_seconds"]) > 11.0);
}

#[test]
fn a_dropout_is_left_out_of_the_sum_unless_too_few_stay() {
    let dir = secure().with("churn.path", "on.csv");
    dir.write("on.csv", "device,start,end\n2,0,4.5\n");
    assert_eq!(dir.run("")["logged"]["secure_dropouts"]["last"], 1.0);
    dir.assert_line("server", [0.65, 0.3]);
    assert_eq!(
        dir.run("--set algorithm.secure_aggregation.threshold=1")["logged"]["secure_round_lost"]["last"],
        1.0
    );
    dir.assert_line("server", [0.0, 0.0]);
}
