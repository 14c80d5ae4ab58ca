//! The dashboard beside runs that write.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{Served, columns, first_url};
use crate::test_dir::{TestDir, number};

fn events(served: &Served) -> impl Iterator<Item = Value> + use<> {
    let stream = served.ask("GET", "api/events", &[]).into_body().into_reader();
    let lines = BufReader::new(stream).lines().map(Result::unwrap);
    lines.filter_map(|line| Some(serde_json::from_str(line.strip_prefix("data: ")?).unwrap()))
}

#[test]
fn events_follow_a_store_from_before_it_exists() {
    let dir = TestDir::of_four();
    let served = Served::new(&dir);
    let mut events = events(&served);
    assert_eq!(events.next().unwrap(), json!({ "changed": [], "removed": [] }));
    let run = dir.run("");
    let finished = events.find(|event| event["changed"][0]["status"] == "finished").unwrap();
    assert_eq!(
        columns(&finished["changed"], &["run", "digest", "algorithm"]),
        json!([["1", run["digest"], "gossip"]])
    );
    dir.json("delete 1");
    assert!(events.any(|event| event["removed"] == json!(["1"])));
}

#[test]
fn a_run_is_served_while_it_goes_on_and_shows_as_interrupted_once_killed() {
    let dir =
        TestDir::on("star", 2).with("algorithm", json!({ "kind": "fedavg", "rounds": 10_000_000 }));
    let dir = dir.with("groups", json!({ "few": { "devices": ["1"] } }));
    let mut command = dir.command("run scenario.json --threads 1 --dashboard=127.0.0.1:0");
    let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
    let url = first_url(process.stderr.as_mut().unwrap());
    let alongside = Served { process, url };
    assert!(events(&alongside).any(|event| event["changed"][0]["rounds"].as_u64() > Some(0)));
    assert_eq!(alongside.answer("runs/1/contacts?round=9999999").0, 400);

    let other = Served::new(&dir);
    let mut seen = events(&other);
    assert_eq!(seen.next().unwrap()["changed"][0]["status"], "running");
    drop(alongside);
    assert!(seen.any(|event| event["changed"][0]["status"] == "interrupted"));

    let details = other.answer("runs/1").1;
    let run = &details["run"];
    let computed = (number(&run["progress"]) * 1e7).round();
    assert_eq!(details["cursor_reached"], computed);
    let row = &other.get("compare?runs=1")["rows"][0];
    assert_eq!(number(&row["bytes_sent"]["mean"]), number(&run["computed"]["bytes_sent"]));
    assert_eq!(other.get("runs/1/devices")["devices"][1]["group"], "few");
}

#[test]
fn without_a_terminal_the_dashboard_ends_with_its_run_and_changes_no_result() {
    let dir = TestDir::of_four();
    assert_eq!(dir.run("--dashboard=127.0.0.1:0")["digest"], dir.run("")["digest"]);
}
