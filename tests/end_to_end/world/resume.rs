//! Runs in a rough world are resumed like any other.
#![cfg(unix)]

use serde_json::json;

use super::rough;
use crate::process::{Unbroken, wait_until};
use crate::test_dir::TestDir;

fn long_and_rough() -> TestDir {
    let mut dir = TestDir::lengthy()
        .with("algorithm", json!({ "kind": "pso", "variant": "gradient" }))
        .with("model.hidden", json!([16]))
        .with("training", json!({ "batch_size": 10 }))
        .with("recording.checkpoint_every_steps", 50);
    for key in ["hardware", "churn", "hosts"] {
        dir = dir.with(key, rough().scenario[key].take());
    }
    let network = json!({ "jitter_seconds": 0.2, "loss_probability": 0.1, "model_bits": 1000 });
    let weak = json!({ "count": 2, "hardware": { "battery_joules": 3 } });
    dir.with("network", network).with("groups", json!({ "weak": weak }))
}

#[test]
fn a_killed_run_gets_the_rows_of_an_unbroken_one() {
    let dir = long_and_rough();
    dir.kill_after(3);
    dir.json("resume 1");
    Unbroken::of(long_and_rough()).assert_same(&dir);
}

#[test]
fn a_killed_dry_run_is_finished_as_a_dry_run() {
    let dir = || {
        let dir = long_and_rough().with("algorithm", json!({ "kind": "gossip" }));
        dir.with("trace.encounters", 1500)
    };
    let (broken, unbroken) = (dir(), dir());
    let mut run = broken.start("run scenario.json --dry-run");
    wait_until("it has recorded messages", || broken.latest()["bytes_sent"].as_u64() > Some(0));
    run.kill();
    assert_eq!(broken.json("resume 1")["digest"], unbroken.run("--dry-run")["digest"]);
    assert!(broken.rows() == unbroken.rows());
}
