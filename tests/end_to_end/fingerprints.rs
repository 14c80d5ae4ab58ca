//! What follows from a change of the code. An edit to a stored fingerprint stands for a new build;
//! `.ci/install` and `.ci/tutorial.py` make real ones.

use serde_json::{Value, json};

use crate::test_dir::TestDir;

fn edit(dir: &TestDir, part: &str, runs: &str) {
    dir.query(&format!(
        "UPDATE runs SET fingerprint = json_replace(fingerprint, '$.{part}', 'edited') WHERE id IN ({runs})"
    ));
}

fn parts(run: &Value) -> Vec<&str> {
    run["fingerprint"].as_object().unwrap().keys().map(String::as_str).collect()
}

fn actions(dir: &TestDir, flags: &str) -> Value {
    let swept = dir.json(&format!("sweep scenario.json {flags}"));
    swept["points"].as_array().unwrap().iter().map(|point| point["action"].clone()).collect()
}

#[test]
fn a_sweep_runs_again_what_other_code_made_and_goes_by_no_version() {
    let dir = TestDir::of_four();
    assert_eq!(actions(&dir, "--seeds 3"), json!(["started", "started", "started"]));
    assert_eq!(parts(&dir.json("runs")[0]), ["algorithms", "engine"]);
    edit(&dir, "algorithms", "1");
    edit(&dir, "engine", "2");
    dir.query("UPDATE runs SET version = '0.0.1' WHERE id = 3");
    assert_eq!(actions(&dir, "--seeds 3"), json!(["started", "started", "skipped"]));
}

#[test]
fn a_sweep_finds_its_earlier_run_once_an_edit_is_undone() {
    let dir = TestDir::of_four();
    actions(&dir, "");
    actions(&dir, "--afresh");
    edit(&dir, "algorithms", "2");
    let point = &dir.json("sweep scenario.json")["points"][0];
    assert_eq!((&point["action"], &point["run"]["run"]), (&json!("skipped"), &json!("1")));
}

#[cfg(feature = "flex")]
#[test]
fn a_backends_code_counts_for_its_own_runs_alone() {
    let dir = TestDir::of_four();
    actions(&dir, "--backend native");
    actions(&dir, "--backend flex");
    edit(&dir, "backend", "1, 2");
    assert_eq!(actions(&dir, "--backend native"), json!(["skipped"]));
    assert_eq!(actions(&dir, "--backend flex"), json!(["started"]));
}

#[test]
fn runs_of_other_code_are_not_seeds_of_one_experiment() {
    let dir = TestDir::of_four();
    let rows = || dir.json("report 1 2")["rows"].as_array().unwrap().len();
    dir.run("--set seed=1");
    dir.run("--set seed=2");
    dir.query("UPDATE runs SET version = '0.0.1' WHERE id = 1");
    assert_eq!(rows(), 1);
    edit(&dir, "algorithms", "1");
    assert_eq!(rows(), 2);
}

#[test]
fn a_resume_names_the_part_that_changed() {
    let dir = TestDir::of_four().with_a_run();
    dir.query("UPDATE runs SET status = 'interrupted'");
    edit(&dir, "algorithms", "1");
    dir.assert_refused("resume 1", &["other code for the built-in algorithms;", "anew"]);
}

#[test]
fn a_rebuild_warns_of_another_engine_and_not_of_other_algorithms() {
    let dir = TestDir::of_four().with_a_run();
    let export = || dir.call("export 1 --device bob --at 4 --model bob.safetensors").stderr;
    edit(&dir, "algorithms", "1");
    assert!(!export().contains("other code"));
    edit(&dir, "engine", "1");
    assert!(export().contains("made with other code for the engine;"));
}
