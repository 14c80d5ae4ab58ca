//! Inputs past a limit, or too large for the memory that the process may have.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use super::after;
use crate::test_dir::{Printed, TestDir};

#[track_caller]
fn assert_ends(dir: &TestDir, kibibytes: u32, words: &str, status: i32, told: &[&str]) {
    let mut command = after(&format!("ulimit -v {kibibytes}; exec"), dir, words);
    Printed::of(&mut command).assert_ends(status, told);
}

#[test]
fn one_row_537_million_times_is_refused_before_any_is_read() {
    let mut member = GzEncoder::new(Vec::new(), Compression::best());
    member.write_all("0 1 2\n".repeat(1 << 20).as_bytes()).unwrap();
    let dir = TestDir::new(&[]);
    dir.write("bomb.gz", member.finish().unwrap().repeat(512));
    assert_ends(&dir, 6_000_000, "trace stats bomb.gz", 2, &["bomb.gz: ", "more than 256 MiB"]);
}

#[test]
fn sparse_rows_that_are_too_large_when_dense_are_an_error_with_the_size() {
    let dir = TestDir::of_four().with("data", json!({ "dataset": "libsvm", "path": "wide.txt" }));
    dir.write("wide.txt", "0 1:1\n1 19999999:1\n".repeat(95));
    // 190 × 19,999,999 × 4 bytes.
    let told = ["wide.txt", "15.20 GB of memory", "6.14 GB that `ulimit -v`"];
    assert_ends(&dir, 6_000_000, "check scenario.json", 2, &told);
}

#[test]
fn each_setting_that_sizes_something_is_held_against_the_memory() {
    let dir = TestDir::of_four();
    let links = r#"trace=null --set topology={"kind":"k_regular","devices":1000000,"degree":100}"#;
    for (setting, key, size) in [
        ("data.samples=100000000", "data.samples", "2.40 GB"),
        (
            r#"trace={"generate":"random","devices":9,"encounters":100000000}"#,
            "trace.encounters",
            "3.20 GB",
        ),
        ("trace.repeat=20000000", "trace.repeat", "3.84 GB"),
        (r#"trace=null --set topology={"kind":"ring","devices":20000000}"#, "topology", "10.00 GB"),
        (links, "topology.degree", "800.00 MB"),
        (
            r#"partition={"kind":"iid","samples_per_device":100000000,"with_replacement":true}"#,
            "partition",
            "3.20 GB",
        ),
        ("model.hidden=[16000,16000]", "model", "2.05 GB"),
    ] {
        assert_ends(
            &dir,
            780_000,
            &format!("check scenario.json --set {setting}"),
            2,
            &[key, size],
        );
    }
}

#[test]
fn crowds_and_long_walks_are_refused_before_their_encounters_are_listed() {
    let dir = TestDir::new(&[]);
    let rows: String = (0..10_001).map(|device| format!("0,{device},500,500\n")).collect();
    dir.write("crowd.csv", format!("time,device,x,y\n{rows}"));
    dir.assert_refused("trace stats crowd.csv --range-meters 5", &["50000000 contacts at once"]);
    let walk = "trace generate random-waypoint --devices 200 --side-meters 40 --step-seconds 100";
    dir.assert_refused(&format!("{walk} --span-seconds 1e9 -o out.csv"), &["limit of 200000000"]);
}

#[test]
#[cfg(feature = "mimalloc")]
fn an_allocation_that_nobody_foresaw_ends_with_its_size() {
    // Two copies of 8,000 × 8,000 weights fit, but not Adam's moments as well.
    let dir = TestDir::of_four()
        .with("model.hidden", json!([8000, 8000]))
        .with("network", json!({}))
        .with("training", json!({ "optimizer": "adam", "steps": 1 }));
    let told = ["error: out of memory: ", "B more do not fit in the 921.60 MB"];
    assert_ends(&dir, 900_000, "run scenario.json --threads 1", 1, &told);
}

#[test]
fn too_many_rows_are_found_without_parsing_them() {
    // Packed loosely enough not to pass for a bomb.
    let mut member = GzEncoder::new(Vec::new(), Compression::fast());
    member.write_all("0 1\n".repeat(1_000_000).as_bytes()).unwrap();
    let (dir, million) = (TestDir::new(&[]), member.finish().unwrap());
    dir.write("rows.gz", million.repeat(201));
    dir.assert_refused("trace stats rows.gz", &["rows.gz: the file has over 200000000 rows"]);
}
