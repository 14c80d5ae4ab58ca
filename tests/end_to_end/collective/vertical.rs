use serde_json::json;

use super::{centralized, distance, trained, with_full_batches};
use crate::assertions::assert_close;
use crate::test_dir::TestDir;

#[test]
fn a_linear_model_without_staleness_is_centralized_training() {
    let dir =
        &mut with_full_batches(TestDir::on("star", 4)).with("model", json!({ "kind": "linear" }));
    let expected = centralized(dir);
    assert!(distance(&trained(dir, &json!({ "kind": "vertical" }), "server"), &expected) < 1e-5);
}

fn with_a_slow_device(dir: TestDir, staleness: u64) -> TestDir {
    dir.with("hardware.seconds_per_step", 1)
        .with("groups", json!({ "slow": { "devices": ["1"], "hardware": { "speed": 0.1 } } }))
        .with("algorithm", json!({ "kind": "vertical", "rounds": 1, "staleness": staleness }))
}

#[test]
fn only_predictions_travel_and_no_device_gets_further_ahead_than_the_bound() {
    for staleness in [0, 3] {
        let dir = with_a_slow_device(TestDir::on("star", 2), staleness).with("training.steps", 10);
        let (mut predicted, mut answered, mut lead) = ([0; 2], [0; 2], 0);
        for message in dir.messages() {
            match message.kind.unwrap() {
                "predictions" => predicted[message.from.index()] += 1,
                "gradient" => answered[message.to.index()] += 1,
                _ => continue,
            }
            assert_eq!(message.bits, 8 * 3 * 32);
            lead = lead.max(answered[0] - predicted[1]);
        }
        assert_eq!((lead, answered), (staleness as i64, [10, 10]));
    }
}

#[test]
fn a_device_that_is_ahead_learns_from_the_others_earlier_predictions() {
    // One row, x = (1, 1) and y = 1; the fast device has the first weight and the bias. It takes
    // three steps beside the other's first prediction of 0, so its sum goes 0, 0.4, 0.64, 0.784.
    let dir = with_a_slow_device(TestDir::by_hand(&[]), 5)
        .on_graph("star", 2)
        .with("data.features", json!(["x", "z"]))
        .with("training.epochs", 3);
    dir.write("train.csv", "owner,x,z,y\n0,1,1,1\n1,1,1,1\n");
    dir.write("test.csv", "owner,x,z,y\n0,1,1,1\n");
    dir.write_linear("zero.safetensors", &[0.0; 2], &[0.0]);
    dir.run("");
    // The slow one sees sums of 0, then 0.64 + 0.2 and 0.64 + 0.232.
    let model = dir.model("latest --device server");
    let found = [model["0.weight"][0], model["0.weight"][1], model["0.bias"][0]];
    assert_close(&found, &[0.392, 0.2576, 0.392]);
}

#[test]
fn many_devices_with_staleness_learn_from_all_earlier_predictions_in_a_few_jobs_each() {
    // Rows of 300 ones, with y = 1, and a start from zero. The first step makes each weight and
    // the bias 0.002. In the second, a device sees the predictions that came before its own.
    let dir = TestDir::by_hand(&[])
        .on_graph("star", 300)
        .without("partition")
        .with("data.features", json!(Vec::from_iter((0..300).map(|at| format!("x{at}")))))
        .with("training", json!({ "batch_size": "full", "learning_rate": 0.001, "epochs": 2 }))
        .with("network.latency_seconds", 1)
        .with("algorithm", json!({ "kind": "vertical", "rounds": 1, "staleness": 1 }));
    let header: String = (0..300).map(|at| format!("x{at},")).collect();
    let row = format!("{}1\n", "1,".repeat(300));
    dir.write("train.csv", format!("{header}y\n{}", row.repeat(300)));
    dir.write("test.csv", format!("{header}y\n{row}"));
    dir.write_linear("zero.safetensors", &[0.0; 300], &[0.0]);
    dir.run("");
    let weights = &dir.model("latest --device server")["0.weight"];
    let mut sum = 0.0;
    for message in dir.messages_of_kind("predictions").iter().skip(300) {
        sum += if message.from.0 == 0 { 0.004 } else { 0.002 };
        let (found, expected) = (weights[message.from.index()], 0.002 + 0.002 * (1.0 - sum));
        assert!((found - expected).abs() < 1e-7, "{found} is not {expected}");
    }
    assert!((sum - 0.602_f32).abs() < 1e-4);
    // A prediction is summed with at most 16, 16 and 2 tables, and not with 300.
    assert!(dir.job_count() < 600 * 60);
}
