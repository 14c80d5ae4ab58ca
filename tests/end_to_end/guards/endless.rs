//! Scenarios that would evaluate or tick billions of times.

use crate::test_dir::TestDir;

fn dir() -> TestDir {
    let dir = TestDir::new(&["a,b,0,10", "a,c,3590,10"]);
    dir.write("endless.json", include_str!("../../cases/endless-evaluation.json"));
    dir
}

#[test]
fn check_and_run_refuse_them_with_the_key_and_the_count() {
    let dir = dir();
    let fedavg = r#"--set algorithm={"kind":"fedavg","rounds":8}"#;
    let churn = r#"--set churn={"on_seconds":0.001,"off_seconds":0.001}"#;
    for (words, told) in [
        // The third round begins after two periods of a second.
        ("endless.json", "evaluation.every_seconds: makes 2000000000 evaluations"),
        // Four devices need at least two turns of 0.01 s for eight replies.
        (&format!("endless.json {fedavg}"), "makes 20000000 evaluations"),
        (
            "endless.json --set topology.devices=5000 --set evaluation.every_seconds=4e-6",
            "500000 evaluations of 5000 devices",
        ),
        (
            "scenario.json --set algorithm.period_seconds=1e-9",
            "algorithm.period_seconds: makes 3600000000000 rounds on each of 3 devices",
        ),
        (
            "endless.json --set evaluation={} --set algorithm.rounds=300000000",
            "algorithm.rounds: makes 300000000 rounds on each of 4 devices",
        ),
        (
            &format!("endless.json --set evaluation={{}} --set algorithm.rounds=1000001 {churn}"),
            "churn: turns devices on and off about 4000000000 times",
        ),
    ] {
        dir.assert_refused(&format!("check {words}"), &[told]);
        dir.assert_refused(&format!("run {words}"), &[told]);
    }
    assert!(!dir.path("swarm-sim.db").exists());
}

#[test]
fn rounds_beyond_a_stop_do_not_count() {
    let dir = dir();
    let words =
        "run endless.json --set evaluation.every_seconds=1 --set algorithm.rounds=5000000000";
    assert_eq!(dir.json(&format!("{words} --set stop.seconds=3"))["stopped_by"], "seconds");
    assert_eq!(dir.json(&format!("{words} --set stop.bytes=1000"))["stopped_by"], "bytes");
}

#[test]
fn a_length_that_no_setting_tells_is_refused_at_the_runs_first_wait() {
    let dir = dir();
    let fedavg = r#"--set algorithm={"kind":"fedavg","rounds":8}"#;
    let printed = dir.call(&format!("run endless.json --set hardware={{}} {fedavg}"));
    assert!(printed.stderr.contains("evaluate less often"), "{}", printed.stderr);
    assert!(dir.query("SELECT count(*) FROM evaluations").trim().parse::<u32>().unwrap() <= 1);
}
