//! Figures and tables of recorded runs.

use std::fs;

use serde_json::json;

use super::{each, two_variants};
use crate::assertions::assert_contains;
use crate::test_dir::{Printed, REPOSITORY, TestDir, number};

#[test]
fn runs_that_differ_only_by_seed_are_one_row_named_for_what_sets_it_apart() {
    let dir = TestDir::of_four();
    let accuracy = |flags| number(&dir.run(flags)["metrics"]["accuracy"]);
    let (one, other) = (accuracy(""), accuracy("--set seed=2"));
    dir.run("--set algorithm.kind=local");
    dir.run("--threads 1");
    let report = dir.json("report 1-3 latest 2");
    assert_eq!(
        each(&report["rows"], "/label"),
        json!(["algorithm.kind=gossip", "algorithm.kind=local"])
    );
    // The fourth repeats the first, and would shrink the deviation.
    assert_eq!(each(&report["rows"], "/runs"), json!([["1", "2"], ["3"]]));
    let spread = &report["rows"][0]["final"];
    assert!((number(&spread["mean"]) - (one + other) / 2.0).abs() < 1e-12);
    assert!((number(&spread["deviation"]) - (one - other).abs() / 2_f64.sqrt()).abs() < 1e-12);
    assert_eq!(report["rows"][1]["final"]["deviation"], json!(null));
}

#[test]
fn runs_on_an_edited_input_file_are_not_averaged_with_older_ones() {
    let dir = TestDir::of_four().with_a_run();
    dir.write("trace.csv", "device_a,device_b,start,duration\na,b,0,5\n");
    dir.run("--set seed=2");
    dir.run("--set seed=3");
    assert_eq!(each(&dir.json("report 1-3")["rows"], "/runs"), json!([["1"], ["2", "3"]]));
}

#[test]
fn a_report_of_a_sweep_is_the_sweeps_own_in_every_format() {
    let dir = two_variants();
    let swept = dir.json("sweep scenario.json --seeds 2 --target 0.5 --output own.svg");
    let files = "-o a.svg -o a.PNG -o a.html -o a.csv -o a.md";
    assert_eq!(dir.json(&format!("report 1-4 --target 0.5 {files}"))["rows"], swept["rows"]);

    let svg = dir.read("a.svg");
    assert_eq!(svg, dir.read("own.svg"));
    let axes = [">Simulated time (s)<", ">Accuracy (fraction correct)<"];
    assert_contains(&svg, &[&axes[..], &[">alone<", ">together<", "target 0.5"]].concat());
    let png = fs::read(dir.path("a.PNG")).unwrap();
    assert_eq!((&png[..4], &png[16..20]), (&b"\x89PNG"[..], &1920_u32.to_be_bytes()[..]));
    let html = dir.read("a.html");
    assert!(
        html.contains(&svg) && html.contains(swept["points"][3]["run"]["digest"].as_str().unwrap())
    );
    assert!(["<script", "<link", "src=", "href="].iter().all(|fetch| !html.contains(fetch)));
    assert_eq!(dir.read("a.md").lines().count(), 4);

    let mut table = csv::Reader::from_path(dir.path("a.csv")).unwrap();
    let column = table.headers().unwrap().iter().position(|name| name == "final_mean").unwrap();
    let means: Vec<f64> =
        table.records().map(|row| row.unwrap()[column].parse().unwrap()).collect();
    assert_eq!(json!(means), each(&swept["rows"], "/final/mean"));

    dir.json("report 1-4 --against bytes --metric loss --log-y -o b.svg");
    assert!(dir.read("b.svg").contains(">Data sent by all devices (kB)<"));
}

#[test]
fn names_stay_text() {
    let dir = TestDir::of_four();
    dir.run("--set name==cmd()|<script>");
    dir.json("report 1 --title <b> -o a.html -o a.csv -o a.md");
    let html = dir.read("a.html");
    assert!(
        html.contains("=cmd()|&lt;script&gt;")
            && !html.contains("<script")
            && !html.contains("<b>")
    );
    assert!(dir.read("a.csv").contains("\n'=cmd()"));
    assert!(dir.read("a.md").contains(r"=cmd()\|\<script\>"));
}

#[test]
fn a_model_that_diverged_is_shown_as_such() {
    let dir = TestDir::by_hand(&["0,1,0,1", "0,1,2,1", "0,1,4,1"]);
    let printed =
        dir.call("sweep scenario.json --vary training.learning_rate=0.1,1e30 --seeds 2 -o a.svg");
    assert_eq!(printed.status, 0, "{}", printed.stderr);
    assert!(printed.stdout.lines().any(|row| row.contains("1e30") && row.contains("NaN")));
    assert!(printed.stderr.contains("no line for learning_rate=1e30"), "{}", printed.stderr);
    assert!(!dir.read("a.svg").contains("NaN"));
}

#[test]
fn a_bad_request_writes_nothing_and_harms_nothing() {
    let dir = TestDir::of_four().with_a_run();
    let (files, trace) = (dir.files(), dir.read("trace.csv"));
    let cases = [
        ("7", "no run"),
        ("5-9", "no run from 5 to 9"),
        ("1 -o trace.csv", "an input"),
        ("1 -o absent/a.svg", "folder"),
        ("1 -o a.csv --metric mse", "have only accuracy"),
        ("1 -o a.csv --target 97", "0.97"),
        ("1 -o a.csv -o a.svg --against rounds", "counts none"),
        ("1 -o a.csv --log-y", "shape a figure"),
        ("1 -o a.svg --y-range 1,0", "lower end"),
    ];
    for (flags, words) in cases {
        dir.assert_refused(&format!("report {flags}"), &[words]);
    }
    assert_eq!((dir.files(), dir.read("trace.csv")), (files, trace));
}

#[test]
fn the_ready_comparison_has_its_four_lines() {
    let dir = TestDir::new(&[]);
    let mut command = dir.command("sweep --set stop.seconds=900 --output compare.svg");
    Printed::of(command.arg(format!("{REPOSITORY}/scenarios/ready/compare.json")))
        .assert_ends(0, &[]);
    let svg = dir.read("compare.svg");
    assert!([">local<", ">gossip<", ">OppCL<", ">FedAvg<"].iter().all(|label| svg.contains(label)));
}
