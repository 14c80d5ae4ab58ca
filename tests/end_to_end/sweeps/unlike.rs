//! Unlike runs share neither a row nor a column.

use std::fs;

use serde_json::json;

use super::each;
use crate::test_dir::{REPOSITORY, TestDir, number};

#[test]
fn a_changed_partition_file_makes_another_row_and_a_changed_scenario_file_does_not() {
    let dir = TestDir::by_hand(&["0,1,0,1"]);
    let dir = dir.with("partition", json!({ "kind": "file", "path": "shares.json" }));
    dir.write("shares.json", "[[0], [1, 2, 3]]");
    dir.run("");
    let dir = dir.with("seed", 2).with_a_run();
    dir.write("shares.json", "[[0, 1], [2, 3]]");
    dir.run("--set seed=3");
    dir.write_line("zero.safetensors", 1.0, 0.0);
    dir.run("--set seed=4");
    assert_eq!(each(&dir.json("report 1-4")["rows"], "/runs"), json!([["1", "2"], ["3"], ["4"]]));
}

#[test]
fn each_split_has_its_own_table_and_columns() {
    let dir = TestDir::of_four().with("data.validation_fraction", 0.2);
    let dir = dir.with("partition", json!({ "kind": "iid", "held_out_fraction": 0.2 }));
    let scores = ["validation", "held_out"].map(|split| {
        let run = dir.run(&format!("--set evaluation.on={split}"));
        assert_eq!(run["scored_on"]["split"], split);
        run["metrics"]["accuracy"].to_string()
    });
    let rows = &dir.json("report 1 2 -o a.csv -o a.md -o a.svg")["rows"];
    assert_eq!(each(rows, "/scored_on"), json!(["validation", "held-out"]));

    for text in [dir.call("report 1 2").stdout, dir.read("a.md")] {
        let tables: Vec<_> = text.trim_end().split("\n\n").collect();
        assert!(tables[0].contains("scored on validation") && !tables[0].contains("held"));
        assert!(tables[1].contains("scored on held-out") && !tables[1].contains("validation"));
    }
    assert!(
        dir.read("a.svg").contains(" (validation)<") && dir.read("a.svg").contains(" (held-out)<")
    );
    let column = |name: &str| -> Vec<_> {
        let mut table = csv::Reader::from_path(dir.path("a.csv")).unwrap();
        let place = table.headers().unwrap().iter().position(|found| found == name).unwrap();
        table.records().map(|row| row.unwrap()[place].parse::<f64>().ok()).collect()
    };
    assert_eq!(column("final_mean (validation)"), [scores[0].parse().ok(), None]);
    assert_eq!(column("final_mean (held-out)"), [None, scores[1].parse().ok()]);
}

#[test]
fn scores_on_other_samples_or_by_another_loss_are_kept_apart() {
    let dir = TestDir::of_four();
    let changes =
        ["seed=2", "data.validation_fraction=0.1", "data.seed=2", "data.test_fraction=0.5"];
    for change in changes.into_iter().chain(["training.loss=mse"]) {
        dir.run(&format!("--set {change}"));
    }
    let of_run = [1, 1, 3, 4, 1].map(|run| format!("test, the samples of run {run}"));
    assert_eq!(each(&dir.json("report 1-5")["rows"], "/scored_on"), json!(of_run));
    let losses = each(&dir.json("report 1 5 --metric loss")["rows"], "/scored_on");
    assert_eq!(losses, json!(["test, by cross_entropy", "test, by mse"]));
}

#[test]
fn scores_on_other_labels_are_kept_apart() {
    let dir = TestDir::of_four().with_a_run();
    dir.run("--set data.classes=4");
    dir.run(r#"--set partition={"kind":"labels","labels_per_device":1,"goal_labels":2}"#);
    assert_eq!(
        each(&dir.json("report 1-3")["rows"], "/scored_on"),
        json!(["test, 3 labels", "test, 4 labels", "test, 2 goal labels, 3 labels"])
    );
}

#[test]
fn a_servers_model_is_scored_on_each_devices_goal() {
    let dir = TestDir::new(&[]);
    for file in ["tests/cases/goal-labels-mixed.json", "scenarios/ready/office.csv"] {
        let name = file.rsplit('/').next().unwrap();
        fs::copy(format!("{REPOSITORY}/{file}"), dir.path(name)).unwrap();
    }
    let rows = &dir.json("sweep goal-labels-mixed.json --variant centralized,local")["rows"];
    assert_eq!(each(rows, "/scored_on"), json!(["test, 2 goal labels", "test, 2 goal labels"]));

    // Devices that all hold the server's model, and are stopped before they have trained, score what it does.
    let server = &dir.json("runs")[0];
    let server = if server["rounds"].is_null() { &dir.json("runs")[1] } else { server };
    dir.json(&format!(
        "export {} --device server --model server.safetensors",
        server["run"].as_str().unwrap()
    ));
    let copies = dir.json(
        "run goal-labels-mixed.json --set initial_weights.path=server.safetensors \
         --set hardware.seconds_per_step=10 --set stop.seconds=1",
    );
    assert_eq!(copies["train_steps"], 0);
    assert_eq!(copies["metrics"], server["metrics"]);
    assert!(number(&server["metrics"]["accuracy"]) > 0.9);
}

#[test]
fn a_servers_score_on_held_out_samples_is_the_mean_over_the_devices() {
    // The line stays y = 0. Device 0 holds out a 2, and device 1 two 4s: (4 + 16) / 2, not 36 / 3.
    let dir = TestDir::by_hand(&["0,1,0,1"]).with("partition.held_out_fraction", 0.5);
    dir.write("train.csv", "owner,x,y\n0,1,2\n0,2,2\n1,1,4\n1,2,4\n1,3,4\n1,4,4\n");
    let dir = dir.with("algorithm", json!({ "kind": "fedavg" })).with("evaluation.on", "held_out");
    let run = dir.run("--set hardware.seconds_per_step=10 --set stop.seconds=1");
    assert_eq!(run["metrics"]["mse"], 10.0);
}
