//! Runs that compute nothing.

use serde_json::{Value, json};

use super::rough;
use crate::assertions::assert_has;
use crate::test_dir::TestDir;

#[test]
fn a_dry_run_gives_all_that_needs_no_arithmetic() {
    let dir = rough();
    let (mut real, dry) = (dir.run(""), dir.run("--dry-run"));
    assert!(real["report"]["distance"].take().is_number());
    for key in
        ["messages", "bytes_sent", "train_steps", "sim_seconds", "encounters_missed", "report"]
    {
        assert_eq!(real[key], dry[key], "{key}");
    }
    assert_has(&dry, json!({ "backend": "none", "metrics": {} }));
    assert_eq!(dir.json("state latest --device 0")["score"], Value::Null);
    dir.assert_refused("export latest --model m.safetensors --device 0", &["dry run"]);
    dir.assert_refused("export latest --metrics m.csv", &["dry run"]);
}

#[test]
fn a_dry_run_is_refused_where_a_device_reads_a_value() {
    let dir = TestDir::new(&["0,1,0,5", "0,1,9,5"]).scripted(json!({ "1 parts": ["score"] }));
    let experiment = dir.load(&swarm_sim::App::new().device::<crate::probe::Probe>("probe"));
    let outcome =
        experiment.dry().unwrap().simulate(&mut pools::IdlePool::default(), &mut Vec::new());
    let error = swarm_sim::Error::from(outcome.unwrap_err());
    assert_eq!(error.exit_status(), 2);
    assert!(
        error.to_string().starts_with("device 1, encounter 0, 5 s: the algorithm reads"),
        "{error}"
    );
}

#[test]
fn a_dry_run_cannot_stop_at_a_score() {
    let dir = TestDir::of_four().with("stop.score", 0.9).with("evaluation.every_encounters", 1);
    dir.assert_refused("run scenario.json --dry-run", &["stop.score", "--dry-run"]);
    assert!(!dir.path("swarm-sim.db").exists());
}
