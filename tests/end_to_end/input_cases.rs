//! The files of `tests/cases/inputs`, which release 0.1.0 misread or refused.

use serde_json::{Value, json};

use crate::assertions::assert_has;
use crate::test_dir::{REPOSITORY, TestDir};

fn cases() -> TestDir {
    let dir = TestDir::new(&[]);
    for file in std::fs::read_dir(format!("{REPOSITORY}/tests/cases/inputs")).unwrap() {
        let file = file.unwrap();
        std::fs::copy(file.path(), dir.path(file.file_name().to_str().unwrap())).unwrap();
    }
    dir
}

fn accuracy(run: &Value) -> f64 {
    run["metrics"]["accuracy"].as_f64().unwrap()
}

#[test]
fn the_traces_have_their_devices_encounters_and_seconds() {
    let dir = cases();
    for (words, devices, encounters, seconds) in [
        (
            "degrees-named.csv --range-meters 100 --columns time=time,device=id,x=lon,y=lat",
            3,
            0,
            0.0,
        ),
        ("degrees-xy.csv --range-meters 100 --coordinates degrees", 3, 0, 0.0),
        ("cars.csv --range-meters 50", 4, 0, 0.0),
        ("cars.xml --range-meters 50", 2, 1, 0.0),
        ("scans.csv", 4, 1, 3600.0),
        ("unix-ends.dat", 5, 6, 360.0),
    ] {
        let expected =
            json!({ "devices": devices, "encounters": encounters, "contact_seconds": seconds });
        assert_has(&dir.json(&format!("trace stats {words}")), expected);
    }
    dir.assert_refused("trace stats degrees-xy.csv --range-meters 100", &["--coordinates"]);
}

#[test]
fn the_edge_lists_have_their_links() {
    let dir = cases();
    // In a round, each link carries a message each way.
    for (case, links) in [("counted-edges", 4), ("zero-weight-edges", 3)] {
        let run = dir.json(&format!("run {case}.json --set algorithm.rounds=1"));
        assert_eq!([&run["devices"], &run["messages"]["sent"]], [4, 2 * links]);
    }
}

#[test]
fn a_row_number_does_not_give_the_label_away() {
    let dir = cases();
    assert!(accuracy(&dir.json("run row-numbers.json")) < 0.7);
    assert!(accuracy(&dir.json("run row-numbers.json --set data.keep_counters=true")) > 0.9);
}

#[test]
fn test_labels_are_renamed_as_the_refusal_says() {
    let dir = cases();
    dir.assert_refused("run dotted-labels.json", &[r#"{"high.": "high", "low.": "low"}"#]);
    let renamed = dir
        .json(r#"run dotted-labels.json --set data.rename_labels={"high.":"high","low.":"low"}"#);
    dir.assert_refused(
        r#"run dotted-labels.json --set data.rename_labels={"hi":"high"}"#,
        &["`hi`"],
    );
    dir.write("test.data", dir.read("test.data").replace(".\n", "\n"));
    assert_has(
        &dir.json("run dotted-labels.json"),
        json!({ "digest": renamed["digest"], "metrics": renamed["metrics"] }),
    );
}

#[test]
fn a_mark_at_the_end_of_each_row_changes_nothing() {
    let dir = cases();
    dir.call("check trailing-semicolon.json").assert_ends(0, &[]);
    let marked = dir.json("run trailing-semicolon.json");
    dir.write("sensor.txt", dir.read("sensor.txt").replace(';', ""));
    assert_eq!(marked["digest"], dir.json("run trailing-semicolon.json")["digest"]);
}

#[test]
fn a_dated_table_is_split_at_random_only_if_that_is_meant() {
    let dir = TestDir::on("complete", 2)
        .with("algorithm.rounds", 1)
        .with("data", json!({ "dataset": "table", "path": "prices.csv" }));
    let table = |name: &str, time: &dyn Fn(u32) -> String| {
        let rows = (1..=28).map(|day| format!("{},{}.5,{}.25\n", time(day), day % 5, day % 7));
        dir.write("prices.csv", format!("{name},open,target\n{}", rows.collect::<String>()));
    };
    for (name, time) in [
        ("Settled", &(|day| format!("2024-02-{day:02}")) as &dyn Fn(u32) -> String),
        ("timestamp", &|day| format!("{day}.5")),
    ] {
        table(name, time);
        dir.assert_refused("run scenario.json", &["data.split", name, "future"]);
        for split in ["time", "random"] {
            dir.run(&format!("--set data.split={split}"));
        }
    }
    table("born", &|day| format!("19{}-02-03", 50 + day * 11 % 40));
    dir.run("");
}
