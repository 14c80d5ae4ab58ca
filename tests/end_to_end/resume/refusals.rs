//! When going on would not give the same run.

use serde_json::json;

use crate::lab::Lab;
use crate::process::Unbroken;

#[test]
fn a_changed_input_is_refused_and_a_moved_one_can_be_named() {
    let lab = Lab::lengthy().with("trace", json!({ "path": "trace.csv" }));
    lab.json("trace generate random --devices 12 --encounters 600 --output trace.csv");
    let digest = lab.run("--db other.db")["digest"].clone();
    lab.kill_after(2);
    let trace = lab.read("trace.csv");
    lab.write("trace.csv", format!("{trace}{}\n", trace.lines().last().unwrap()));
    lab.assert_refused("resume 1", &["trace.csv", "SHA-256", "Put the file back"]);
    std::fs::remove_file(lab.path("trace.csv")).unwrap();
    lab.assert_refused("resume 1", &["trace.csv", "--set"]);
    lab.write("moved.csv", trace);
    lab.assert_refused("resume 1 --set trace.path=moved.csv --set seed=2", &["--set seed"]);
    assert_eq!(lab.json("resume 1 --set trace.path=moved.csv")["digest"], digest);
}

#[test]
fn an_algorithm_that_does_something_else_is_refused_and_spoils_nothing() {
    let lab = Lab::lengthy();
    lab.kill_after(3);
    // To the replay this is the same as a program whose code has changed.
    let scenario = lab.query("SELECT quote(scenario) FROM runs");
    lab.query("UPDATE runs SET scenario = json_set(scenario, '$.algorithm.merge', 'age')");
    lab.assert_refused("resume 1", &["cannot be resumed", "the program that began it"]);
    lab.query(&format!("UPDATE runs SET scenario = {scenario}"));
    lab.json("resume 1");
    Unbroken::lengthy().assert_same(&lab);
}

#[test]
fn another_backend_is_refused() {
    let lab = Lab::lengthy();
    lab.kill_after(1);
    lab.assert_refused("resume 1 --backend flex", &["began on native", "leave that flag out"]);
}

#[test]
fn a_run_that_is_alive_can_be_neither_resumed_nor_deleted() {
    let lab = Lab::lengthy();
    let mut run = lab.start_frozen("run scenario.json", 1);
    lab.assert_refused("resume 1", &["still running"]);
    lab.assert_refused("delete 1", &["still running"]);
    run.signal("CONT");
    run.result();
    Unbroken::lengthy().assert_same(&lab);
}

#[test]
fn of_several_resumes_at_once_one_drives_the_run() {
    let lab = Lab::lengthy();
    lab.kill_after(2);
    let printed = [(); 4].map(|()| lab.start("resume 1")).map(|mut resume| resume.wait());
    assert_eq!(printed.iter().filter(|printed| printed.stderr.contains(" on native")).count(), 1);
    assert!(printed.iter().all(|printed| [0, 2].contains(&printed.status)));
    Unbroken::lengthy().assert_same(&lab);
}
