//! Figures, tables and CSV files as a paper takes them.

use serde_json::json;

use crate::assertions::assert_contains;
use crate::test_dir::TestDir;

pub fn swept() -> TestDir {
    let variants = json!({ "50%_alone": { "algorithm": { "kind": "local" } }, "gossip": {} });
    let dir = TestDir::of_four().with("variants", variants).with("evaluation.every_encounters", 2);
    dir.json("sweep scenario.json --seeds 2");
    dir
}

#[test]
fn a_table_in_latex_keeps_a_users_text_as_text() {
    let dir = swept();
    dir.json(r"report 1-4 --label gossip=\input{x}&$y$ --output table.tex");
    assert_contains(
        &dir.read("table.tex"),
        &[
            r"\begin{tabular}",
            r"\toprule",
            "\n50\\%\\_alone ",
            r"\textbackslash{}input\{x\}\&\$y\$ &",
            r"$\pm$",
        ],
    );
    dir.assert_refused("report 1-4 --label gosip=G", &["gosip", "gossip"]);
}

#[test]
fn legends_name_settings_in_words() {
    let partitions = r#"partition={"kind":"iid"},{"kind":"dirichlet","alpha":0.5}"#;
    let sweep = TestDir::of_four().json(&format!("sweep scenario.json --vary {partitions}"));
    let labels = [0, 1].map(|row| sweep["rows"][row]["label"].as_str().unwrap());
    assert_eq!(labels, ["partition=iid", "partition=dirichlet(alpha=0.5)"]);
}

#[test]
fn export_takes_a_range_of_runs() {
    let dir = swept();
    let saved =
        dir.json("export 1-4 --scores s.csv --messages m.csv --encounters e.csv --metrics k.csv");
    // Four runs have six encounters, and four evaluations of three metrics on four devices. Two of them
    // send two messages in each encounter.
    let rows = ["encounters", "metrics", "scores", "messages"].map(|table| &saved[table]["rows"]);
    assert_eq!(rows, [24, 48, 192, 24]);
    let encounters = dir.read("e.csv");
    assert!(
        encounters.starts_with("run,label,seed,encounter,device_a,device_b,start_seconds,"),
        "{encounters}"
    );
    assert_contains(&encounters, &[",gossip,2,5,bob,cy,60"]);
    dir.assert_refused("export 1-4 --scenario s.json", &["one run"]);
}
