//! Which points a sweep runs, and what its table says.

use serde_json::json;

use super::{attempt, each, two_variants};
use crate::assertions::assert_contains;
use crate::test_dir::{TestDir, number};

#[test]
fn every_point_has_the_digest_of_a_run_of_its_own() {
    let dir = two_variants();
    let swept =
        dir.json("sweep scenario.json --vary model.hidden=[3],[4,2] --seeds 2 --parallel 3");
    let labels = [
        "alone, hidden=3",
        "alone, hidden=(4, 2)",
        "together, hidden=3",
        "together, hidden=(4, 2)",
    ];
    assert_eq!(each(&swept["rows"], "/label"), json!(labels));
    assert_eq!(
        each(&swept["rows"], "/runs"),
        json!([["1", "5"], ["2", "6"], ["3", "7"], ["4", "8"]])
    );
    assert_eq!(swept["rows"][0]["seeds"], json!([1, 2]));
    for (point, flags) in [
        (1, "--set algorithm.kind=local --set model.hidden=[4,2]"),
        (4, "--set algorithm.kind=local --set model.hidden=[3] --set seed=2"),
        (7, "--set model.hidden=[4,2] --set seed=2"),
    ] {
        let alone = dir.run(&format!("{flags} --db other.db --threads 1"));
        assert_eq!(swept["points"][point]["run"]["digest"], alone["digest"], "{flags}");
    }
}

#[test]
fn a_seed_draws_its_own_split_and_trace_although_inputs_are_shared() {
    let trace = json!({ "generate": "random", "devices": 3, "encounters": 4 });
    let dir = TestDir::of_four().with("data", json!({ "dataset": "digits" })).with("trace", trace);
    let alone = dir.run("--set seed=9 --db other.db");
    let swept = dir.json("sweep scenario.json --vary seed=4,9");
    assert_eq!(each(&swept["rows"], "/seeds"), json!([[4, 9]]));
    assert_eq!(swept["points"][1]["run"]["digest"], alone["digest"]);
}

/// One step at rate r takes the two devices' predictions for the test sample from 0 to 8r and 10r, and
/// its target is 1. The step ends at 2.5 s, after each has sent two weights of four bytes.
#[test]
fn the_table_has_the_scores_and_the_cost_of_the_target_as_worked_out_by_hand() {
    let dir = TestDir::by_hand(&["0,1,0,10"])
        .with("hardware", json!({ "seconds_per_step": 2.5 }))
        .with("evaluation", json!({ "every_seconds": 1 }));
    let command =
        "sweep scenario.json --vary training.learning_rate=0.1,0.05 --seeds 2 --target 0.1";
    let swept = dir.json(command);
    let (fast, slow) = (&swept["rows"][0], &swept["rows"][1]);
    assert_eq!(swept["metric"], "mse");
    assert!((number(&fast["final"]["mean"]) - 0.04 / 2.0).abs() < 1e-6);
    assert!((number(&slow["best"]["mean"]) - (0.36 + 0.25) / 2.0).abs() < 1e-6);
    assert_eq!(
        fast["seconds_to_target"],
        json!({ "mean": 3.0, "deviation": 0.0, "interval": [3.0, 3.0] })
    );
    assert_eq!(fast["bytes_to_target"]["mean"], 16.0);
    assert_eq!(each(&swept["rows"], "/reached"), json!([2, 0]));
    assert_eq!(slow["seconds_to_target"], json!(null));

    let text = dir.call(command).stdout;
    let row = text.lines().find(|line| line.starts_with("learning_rate=0.1 ")).unwrap();
    assert_contains(row, &["0.0200 ± 0.0000", "2/2", "3.00 ± 0.00", "16.0 ± 0.0"]);

    let stopped = dir.json("sweep scenario.json --set stop.score=0.1");
    assert_eq!(
        (&stopped["target"], &stopped["rows"][0]["sim_seconds"]["mean"]),
        (&json!(0.1), &json!(3.0))
    );
}

#[test]
fn every_variant_stops_at_the_same_budget() {
    let swept = two_variants().json("sweep scenario.json --set stop.seconds=25");
    assert_eq!(each(&swept["points"], "/run/stopped_by"), json!(["seconds", "seconds"]));
    assert_eq!(each(&swept["rows"], "/sim_seconds/mean"), json!([25.0, 25.0]));
}

#[test]
fn one_failing_point_does_not_stop_the_rest() {
    let dir = two_variants();
    let command = "sweep scenario.json --variant together --vary trace.path=late.csv,trace.csv";
    let (status, swept) = attempt(&dir, command);
    assert_eq!((status, each(&swept["points"], "/action")), (1, json!(["not_started", "started"])));
    assert!(swept["points"][0]["error"].as_str().unwrap().contains("late.csv"));
    assert_eq!(each(&swept["rows"], "/label"), json!(["together, trace.path=trace.csv"]));

    dir.write("late.csv", "device_a,device_b,start,duration\na,b,0,5\n");
    assert_eq!(each(&dir.json(command)["points"], "/action"), json!(["started", "skipped"]));
}

#[test]
fn equal_points_share_a_run() {
    let swept = two_variants().json(r#"sweep scenario.json --set variants.together={"algorithm":{"kind":"local"}} --parallel 2"#);
    assert_eq!(each(&swept["rows"], "/runs"), json!([["1"], ["1"]]));
}

#[test]
fn mistakes_are_refused_before_anything_is_written() {
    let dir = two_variants();
    let cases: [(&str, &[&str]); 19] = [
        ("--vary training.learning_rat=1,2", &["--vary training.learning_rat", "learning_rate"]),
        ("--vary training.learning_rate=0.1,fast", &["learning_rate=fast"]),
        ("--vary algorithm.merge=mean,age", &["algorithm.merge", "alone"]),
        ("--vary seed", &["KEY.PATH=A,B"]),
        ("--vary seed=1,", &["empty"]),
        ("--vary seed=1,1", &["twice"]),
        ("--vary seed=1,2 --seeds 2", &["--seeds"]),
        ("--vary model.hidden=[1] --vary model=null", &["undo"]),
        ("--vary variants.alone.seed=1,2", &["--variant"]),
        ("--dry-run --output figure.svg", &["no figure"]),
        ("--against rounds --output figure.svg", &["counts none"]),
        ("--seeds 60000", &["limit"]),
        ("--variant togehter", &["did you mean \"together\""]),
        ("--target 97", &["0.97"]),
        ("--metric mse", &["only accuracy"]),
        ("--output trace.csv", &["an input"]),
        ("--output figure.eps", &[".svg"]),
        ("--set algorithm.kind=local", &["\"alone\"", "variants.mine"]),
        ("--set trace.path=absent.csv", &["absent.csv"]),
    ];
    for (flags, words) in cases {
        dir.assert_refused(&format!("sweep scenario.json {flags}"), words);
    }
    dir.write("typo.json", format!("{:#}", dir.scenario).replace("\"local\"", "\"lokal\""));
    let text = dir.read("typo.json");
    let line = text.lines().position(|line| line.contains("lokal")).unwrap() + 1;
    dir.assert_refused("sweep typo.json", &[&format!("typo.json:{line}:"), "\"local\""]);
    assert_eq!(dir.files(), ["scenario.json", "trace.csv", "typo.json"]);
}

#[cfg(unix)]
#[test]
fn points_share_a_worker_and_keep_their_digests() {
    let dir = two_variants();
    let worker = crate::remote::Worker::start(&dir, "");
    let remote = dir
        .json(&format!("sweep scenario.json --seeds 2 --threads 0 --workers {}", worker.address));
    let local = dir.json("sweep scenario.json --seeds 2 --threads 1 --afresh");
    assert_eq!(each(&remote["points"], "/run/digest"), each(&local["points"], "/run/digest"));
    assert!(number(&remote["points"][3]["run"]["counters"]["bytes_to_workers"]) > 0.0);
}
