//! Warnings follow a result wherever it is shown.

use serde_json::json;

use super::{assert_says, kinds};
use crate::lab::Lab;

#[test]
fn the_summary_and_the_list_of_runs_mark_a_short_run() {
    let lab = Lab::case("short-run");
    let printed = lab.call("run scenario.json");
    assert!(printed.stdout.contains("Run 1 ended short"), "{}", printed.stdout);
    assert!(printed.stdout.contains(" of 100 rounds") && printed.stderr.contains("waits for"));
    let listed = lab.call("runs").stdout;
    assert!(listed.contains(" short") && !listed.contains("finished"), "{listed}");
    assert_eq!(kinds(&lab.json("runs")[0]), ["short"]);
    assert!(lab.call("export 1 --metrics a.csv").stderr.contains("run 1: the run ended after"));
}

#[test]
fn sweeps_and_reports_mark_it_in_every_format() {
    let variants = json!({ "steady": { "churn": null, "algorithm.rounds": 3 }, "leaving": {} });
    let lab = Lab::case("short-run").with("variants", variants);
    let swept = lab.json("sweep scenario.json --seeds 2 --parallel 1");
    let rows = &swept["rows"];
    assert_eq!((kinds(&rows[0]), kinds(&rows[1])), (vec![], vec!["short", "short"]));
    assert_eq!(rows[1]["warnings"][1]["run"], rows[1]["runs"][1]);
    assert_says(&rows[1], "short", &["of 100 rounds"]);
    assert_eq!(&lab.json("report 1-4")["rows"], rows);

    assert!(lab.call("sweep scenario.json --seeds 2").stdout.contains("done, 2 with warnings"));

    let printed = lab.call("report 1-4 -o a.md -o a.csv -o a.svg -o a.html");
    assert!(printed.stderr.contains("(leaving): the run ended after"), "{}", printed.stderr);
    for table in [printed.stdout, lab.read("a.md"), lab.read("a.csv")] {
        let is_marked =
            |label| table.lines().find(|row| row.contains(label)).unwrap().contains("short");
        assert!(is_marked("leaving") && !is_marked("steady"), "{table}");
    }
    assert!(
        lab.read("a.svg").contains(">leaving (warning: short)<")
            && lab.read("a.svg").contains(">steady<")
    );
    assert!(lab.read("a.html").contains("(leaving): the run ended after"));
}
