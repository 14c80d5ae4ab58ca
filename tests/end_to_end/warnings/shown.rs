//! Warnings follow a result wherever it is shown.

use serde_json::json;

use super::{assert_says, kinds};
use crate::test_dir::TestDir;

#[test]
fn the_summary_and_the_list_of_runs_mark_a_short_run() {
    let dir = TestDir::case("short-run");
    let printed = dir.call("run scenario.json");
    assert!(printed.stdout.contains("Run 1 ended short"), "{}", printed.stdout);
    assert!(printed.stdout.contains(" of 100 rounds") && printed.stderr.contains("waits for"));
    let listed = dir.call("runs").stdout;
    assert!(listed.contains(" short") && !listed.contains("finished"), "{listed}");
    assert_eq!(kinds(&dir.json("runs")[0]), ["short"]);
    assert!(dir.call("export 1 --metrics a.csv").stderr.contains("run 1: the run ended after"));
}

#[test]
fn sweeps_and_reports_mark_it_in_every_format() {
    let variants = json!({ "steady": { "churn": null, "algorithm.rounds": 3 }, "leaving": {} });
    let dir = TestDir::case("short-run").with("variants", variants);
    let swept = dir.json("sweep scenario.json --seeds 2 --parallel 1");
    let rows = &swept["rows"];
    assert_eq!((kinds(&rows[0]), kinds(&rows[1])), (vec![], vec!["short", "short"]));
    assert_eq!(rows[1]["warnings"][1]["run"], rows[1]["runs"][1]);
    assert_says(&rows[1], "short", &["of 100 rounds"]);
    assert_eq!(&dir.json("report 1-4")["rows"], rows);

    assert!(dir.call("sweep scenario.json --seeds 2").stdout.contains("done, 2 with warnings"));

    let printed = dir.call("report 1-4 -o a.md -o a.csv -o a.svg -o a.html");
    assert!(printed.stderr.contains("(leaving): the run ended after"), "{}", printed.stderr);
    for table in [printed.stdout, dir.read("a.md"), dir.read("a.csv")] {
        let is_marked =
            |label| table.lines().find(|row| row.contains(label)).unwrap().contains("short");
        assert!(is_marked("leaving") && !is_marked("steady"), "{table}");
    }
    assert!(
        dir.read("a.svg").contains(">leaving (warning: short)<")
            && dir.read("a.svg").contains(">steady<")
    );
    assert!(dir.read("a.html").contains("(leaving): the run ended after"));
}
