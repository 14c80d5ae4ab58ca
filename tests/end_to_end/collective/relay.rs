use serde_json::json;

use crate::servers::line::{gradient, sum};
use crate::test_dir::TestDir;

/// The line after a full-batch step on each of these devices, at each of these rates.
fn line_after(turns: &[(usize, f32)]) -> [f32; 2] {
    let step =
        |line, &(device, rate): &(usize, f32)| sum(&[(1.0, line), (-rate, gradient(device, line))]);
    turns.iter().fold([0.0; 2], step)
}

fn relay(by: &str) -> TestDir {
    TestDir::by_hand(&[])
        .on_graph("line", 2)
        .with("training.schedule", json!({ "kind": "step", "every_epochs": 1, "factor": 0.5 }))
        .with("algorithm", json!({ "kind": "relay", "by": by, "rounds": 2 }))
}

#[test]
fn by_epoch_the_model_moves_on_after_each() {
    let dir = relay("epoch");
    assert_eq!(dir.run("")["bytes_sent"], 3 * 8);
    dir.assert_line("server", line_after(&[(0, 0.1), (1, 0.1), (0, 0.05), (1, 0.05)]));
}

#[test]
fn by_data_the_model_visits_each_device_once() {
    let dir = relay("data");
    assert_eq!(dir.run("")["bytes_sent"], 8);
    dir.assert_line("server", line_after(&[(0, 0.1), (0, 0.1), (1, 0.05), (1, 0.05)]));
}
