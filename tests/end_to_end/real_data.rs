//! The reference scenarios on real traces and data, against the figures of independent PyTorch and
//! NumPy programs. `SWARM_SIM_SHARED` names the folder that holds them.

use std::ops::RangeInclusive;
use std::process::Command;

use serde_json::{Value, json};

use crate::prerequisites::{python, shared};
use crate::test_dir::{Printed, REPOSITORY, TestDir, number};

/// Runs a reference scenario and checks its accuracy.
#[track_caller]
fn run(dir: &TestDir, scenario: &str, flags: &str, accuracy: RangeInclusive<f64>) -> Value {
    let path = shared().join(format!("scenarios/{scenario}.json"));
    let result = dir.json(&format!("run {} --backend native {flags}", path.display()));
    assert!(
        accuracy.contains(&number(&result["metrics"]["accuracy"])),
        "{scenario} {flags}: {result}"
    );
    result
}

#[test]
#[ignore = "needs the real data"]
fn gossip_on_the_workplace_trace() {
    let result = run(&TestDir::new(&[]), "gossip-workplace", "", 0.884..=0.924);
    let counts = [
        &result["devices"],
        &result["encounters"],
        &result["messages"]["delivered"],
        &result["train_steps"],
    ];
    assert_eq!(json!(counts), json!([92, 4592, 9184, 137_760]));
}

#[test]
#[ignore = "needs the real data"]
fn gossip_on_a_complete_graph() {
    let result = run(&TestDir::new(&[]), "gossip-spambase", "", 0.88..=0.94);
    assert_eq!(result["train_steps"], 100_000);
}

#[test]
#[ignore = "needs the real data and PyTorch"]
fn fedavg_with_a_perceptron() {
    let dir = TestDir::new(&[]);
    let result = run(&dir, "fedavg-mnist", "", 0.972..=0.982);
    assert_eq!(result["train_steps"], 60_000);
    assert_pytorch_agrees(&dir, "mlp", &result["metrics"]);
}

#[test]
#[ignore = "needs the real data and PyTorch"]
fn fedavg_with_lenet() {
    let dir = TestDir::new(&[]);
    let result = run(&dir, "fedavg-lenet", "", 0.96..=0.98);
    assert_eq!(result["train_steps"], 6000);
    assert_pytorch_agrees(&dir, "lenet", &result["metrics"]);
}

/// Has the Python in `SWARM_SIM_PYTHON` load the server's exported model and score it.
fn assert_pytorch_agrees(dir: &TestDir, model: &str, recorded: &Value) {
    dir.model("latest --device server");
    let mut command = Command::new(python());
    command
        .arg(format!("{REPOSITORY}/benchmarks/score_export.py"))
        .arg(model)
        .arg(dir.path("model.safetensors"));
    let printed = Printed::of(command.env("SWARM_SIM_DATA", shared().join("data")));
    let found: Value = serde_json::from_str(&printed.stdout).expect(&printed.stderr);
    for metric in ["accuracy", "loss"] {
        assert!(
            (number(&found[metric]) - number(&recorded[metric])).abs() < 1e-5,
            "{found} and {recorded}"
        );
    }
}

#[test]
#[ignore = "needs the real data"]
fn oppcl_beats_learning_alone() {
    let at_end = r#"--set evaluation={"only_at_end":true}"#;
    run(&TestDir::new(&[]), "oppcl-workplace", at_end, 0.57..=0.63);
    run(
        &TestDir::new(&[]),
        "oppcl-workplace",
        &format!(r#"{at_end} --set algorithm={{"kind":"local","max_rounds":3}}"#),
        0.37..=0.41,
    );
}

#[test]
#[ignore = "needs the real data"]
fn particle_swarms() {
    run(&TestDir::new(&[]), "pso-workplace", "", 0.81..=0.89);
    let plain = "--set algorithm.variant=plain --set training=null";
    run(&TestDir::new(&[]), "pso-workplace", plain, 0.78..=0.87);
}
