//! When going on would not give the same run.

use serde_json::json;

use crate::process::Unbroken;
use crate::test_dir::TestDir;

#[test]
fn a_changed_input_is_refused_and_a_moved_one_can_be_named() {
    let dir = TestDir::lengthy().with("trace", json!({ "path": "trace.csv" }));
    dir.json("trace generate random --devices 12 --encounters 600 --output trace.csv");
    let digest = dir.run("--db other.db")["digest"].clone();
    dir.kill_after(2);
    let trace = dir.read("trace.csv");
    dir.write("trace.csv", format!("{trace}{}\n", trace.lines().last().unwrap()));
    dir.assert_refused("resume 1", &["trace.csv", "SHA-256", "Put the file back"]);
    std::fs::remove_file(dir.path("trace.csv")).unwrap();
    dir.assert_refused("resume 1", &["trace.csv", "--set"]);
    dir.write("moved.csv", trace);
    dir.assert_refused("resume 1 --set trace.path=moved.csv --set seed=2", &["--set seed"]);
    assert_eq!(dir.json("resume 1 --set trace.path=moved.csv")["digest"], digest);
}

#[test]
fn an_algorithm_that_does_something_else_is_refused_and_spoils_nothing() {
    let dir = TestDir::lengthy();
    dir.kill_after(3);
    // To the replay this is the same as a program whose code has changed.
    let scenario = dir.query("SELECT quote(scenario) FROM runs");
    dir.query("UPDATE runs SET scenario = json_set(scenario, '$.algorithm.merge', 'age')");
    dir.assert_refused("resume 1", &["cannot be resumed", "the program that began it"]);
    dir.query(&format!("UPDATE runs SET scenario = {scenario}"));
    dir.json("resume 1");
    Unbroken::lengthy().assert_same(&dir);
}

#[test]
fn another_backend_is_refused() {
    let dir = TestDir::lengthy();
    dir.kill_after(1);
    dir.assert_refused("resume 1 --backend flex", &["began on native", "leave that flag out"]);
}

#[test]
fn a_run_that_is_alive_can_be_neither_resumed_nor_deleted() {
    let dir = TestDir::lengthy();
    let mut run = dir.start_frozen("run scenario.json", 1);
    dir.assert_refused("resume 1", &["still running"]);
    dir.assert_refused("delete 1", &["still running"]);
    run.signal("CONT");
    run.result();
    Unbroken::lengthy().assert_same(&dir);
}

#[test]
fn of_several_resumes_at_once_one_drives_the_run() {
    let dir = TestDir::lengthy();
    dir.kill_after(2);
    let printed = [(); 4].map(|()| dir.start("resume 1")).map(|mut resume| resume.wait());
    assert_eq!(printed.iter().filter(|printed| printed.stderr.contains(" on native")).count(), 1);
    assert!(printed.iter().all(|printed| [0, 2].contains(&printed.status)));
    Unbroken::lengthy().assert_same(&dir);
}
