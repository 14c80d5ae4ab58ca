//! Attacks, aggregation rules, privacy and personalisation.

mod attacks;
mod oracles;
mod personal;
mod pools;
mod privacy;
mod rules;
mod secure;

use serde_json::json;

use crate::test_dir::TestDir;

/// What one step from zero changes on each device of [`three_lines`].
const CHANGES: [[f32; 2]; 3] = [[0.4, 0.4], [11.0 / 15.0, 4.0 / 15.0], [0.2, 0.2]];

/// One round of FedAvg on the line of `TestDir::by_hand`, and a device 2 that holds (1, 1). They weigh 1, 3 and 1.
fn three_lines() -> TestDir {
    let dir = TestDir::by_hand(&[]);
    dir.write("train.csv", dir.read("train.csv") + "2,1,1\n");
    dir.on_graph("star", 3).with("algorithm", json!({ "kind": "fedavg", "rounds": 1 }))
}

/// FedAvg among ten devices with equal shares of the digits.
fn digits() -> TestDir {
    TestDir::on("star", 10)
        .with("data", json!({ "dataset": "digits" }))
        .with("model.hidden", json!([32]))
        .with("training", json!({ "batch_size": 10, "learning_rate": 0.1 }))
        .with("algorithm", json!({ "kind": "fedavg", "rounds": 20 }))
}
