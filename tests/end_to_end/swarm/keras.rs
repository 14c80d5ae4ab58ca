//! Keras's `.h5` files. `keras/make.py` wrote them, and the losses that Keras gives their models.

use serde_json::{Value, json};

use super::test_dir;
use crate::test_dir::{REPOSITORY, TestDir, number};

/// A configuration whose `pretrained_model` is a copy of this file, and the flags to score it.
fn starting_from(file: &str, model: &Value) -> (TestDir, String) {
    let dir = test_dir(&[("\"none\"", &format!("{file:?}"))]);
    for name in [file, "images.npz"] {
        let source = format!("{REPOSITORY}/tests/end_to_end/swarm/keras/{name}");
        std::fs::copy(source, dir.path(name)).unwrap();
    }
    let data = json!({ "dataset": "numpy", "path": "images.npz", "test_path": "images.npz" });
    let rest = r#"--set partition={"kind":"iid"} --set stop.seconds=0"#;
    (dir, format!("run swarm.json --set data={data} --set model={model} {rest}"))
}

fn convolutional() -> Value {
    json!({ "kind": "layers", "layers": [
        { "kind": "convolution", "channels": 4, "kernel": 3, "padding": 1 }, { "kind": "relu" },
        { "kind": "convolution", "channels": 2, "kernel": 3, "bias": false }, { "kind": "relu" },
        { "kind": "max_pool", "kernel": 2 }, { "kind": "flatten" }, { "kind": "dense" },
    ] })
}

#[test]
fn a_model_has_the_loss_that_it_had_in_keras() {
    let losses: Value = serde_json::from_str(include_str!("keras/losses.json")).unwrap();
    for (file, model, loss) in [
        ("convolutional.h5", convolutional(), &losses["convolutional"]),
        ("convolutional.weights.h5", convolutional(), &losses["convolutional"]),
        ("dense.h5", json!({ "kind": "mlp", "hidden": [2] }), &losses["dense"]),
    ] {
        let (dir, command) = starting_from(file, &model);
        let found = number(&dir.json(&command)["metrics"]["loss"]);
        assert!((found - number(loss)).abs() < 1e-5, "{file}: {found} is not {loss}");
        let named = dir.json(&format!("{command} --set initial_weights.path={file}"));
        assert_eq!(named["metrics"]["loss"], found);
    }
}

#[test]
fn a_file_of_another_model_or_a_broken_one_is_refused() {
    let normalised = json!({ "kind": "layers", "layers": [
        { "kind": "dense", "units": 2 }, { "kind": "batch_norm" }, { "kind": "dense" }] });
    for (file, model, words) in [
        ("dense.h5", json!({ "kind": "mlp", "hidden": [5] }), "[144, 5]"),
        ("dense.h5", json!({ "kind": "linear" }), "4 arrays, and the model 2"),
        ("convolutional.weights.h5", json!({ "kind": "linear" }), "5 arrays"),
        ("dense.h5", normalised, "batch_norm"),
    ] {
        let (dir, command) = starting_from(file, &model);
        dir.assert_refused(&command, &["swarm.json:15:", words]);
    }
    let (dir, command) = starting_from("convolutional.h5", &convolutional());
    let whole = std::fs::read(dir.path("convolutional.h5")).unwrap();
    for length in [8, 100, whole.len() / 2] {
        dir.write("convolutional.h5", &whole[..length]);
        dir.assert_refused(&command, &["swarm.json:15:", "convolutional.h5"]);
    }
}
