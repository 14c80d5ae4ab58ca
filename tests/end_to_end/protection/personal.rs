//! Private layers, Ditto and fine-tuning, on the line of `TestDir::by_hand`.

use serde_json::json;

use super::{CHANGES, three_lines};
use crate::test_dir::number;

#[test]
fn a_private_bias_is_never_sent_and_each_device_goes_on_from_its_own() {
    let dir = three_lines().with("algorithm.rounds", 2);
    let [whole, private] =
        ["", r#"--set training.private_layers=["0.bias"]"#].map(|flags| dir.run(flags));
    assert_eq!(number(&private["bytes_sent"]), number(&whole["bytes_sent"]) / 2.0);
    // The mean w is 0.56. With its own b of 0.4, device 0 then misses 2 by 1.04.
    dir.assert_line("0", [0.56 + 0.208, 0.4 + 0.208]);
    assert_eq!(dir.line("latest --device server")[1], 0.0);
    assert_eq!(dir.query("SELECT DISTINCT device FROM scores WHERE run = 2"), "0\n1\n2");
}

#[test]
fn private_layers_train_where_only_gradients_travel() {
    for kind in ["parameter-server", "all-reduce"] {
        let dir = three_lines()
            .with("algorithm.kind", kind)
            .with("training.private_layers", json!(["0.bias"]))
            .with_a_run();
        for (device, change) in CHANGES.iter().enumerate() {
            assert!(
                (dir.line(&format!("latest --device {device}"))[1] - change[1]).abs() < 1e-6,
                "{kind}"
            );
        }
    }
}

#[test]
fn ditto_leaves_the_server_as_in_fedavg_and_pulls_each_personal_model_towards_it() {
    let dir = three_lines().with("algorithm.rounds", 2);
    let fedavg = dir.run("");
    let server = dir.line("latest --device server");
    for lambda in [0.0, 2.0] {
        assert_eq!(
            dir.run(&format!("--set algorithm.ditto={lambda}"))["bytes_sent"],
            fedavg["bytes_sent"]
        );
        dir.assert_line("server", server);
        // Alone, device 0 gets to 0.4 and then 0.64. The server's first line is (0.56, 0.28).
        dir.assert_line("0", [0.56, 0.28].map(|shared| 0.64 + 0.1 * lambda * (shared - 0.4)));
    }
}

#[test]
fn fine_tuning_scores_a_copy_after_a_step_on_each_devices_samples() {
    let dir = three_lines();
    let [plain, tuned] = ["", "--set evaluation.fine_tune.steps=1"].map(|flags| dir.run(flags));
    assert_eq!(plain["digest"], tuned["digest"]);
    // From (0.56, 0.28), w + b becomes 0.84 + 0.4 × 1.16, 0.84 + 1.28 / 15 and 0.84 + 0.4 × 0.16.
    let expected =
        [1.304_f64, 0.84 + 1.28 / 15.0, 0.904].map(|it| (it - 1.0).powi(2)).iter().sum::<f64>()
            / 3.0;
    assert!((number(&tuned["metrics"]["mse"]) - expected).abs() < 1e-5, "{tuned}");
}
