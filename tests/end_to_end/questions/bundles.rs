//! A bundle makes its figure again elsewhere, and one from a stranger can do no harm.

use std::fs::{self, File};
use std::io::{Read, Write};

use serde_json::json;
use swarm_sim::{BundleOptions, RecordedRun, Report, ReportOptions, ReproduceOptions, Simulation};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::paper::swept;
use crate::assertions::assert_contains;
use crate::test_dir::TestDir;

/// Another folder, with nothing of the first but this bundle.
fn elsewhere(dir: &TestDir, flags: &str) -> TestDir {
    dir.json(&format!("bundle {flags} --output paper.zip"));
    let other = TestDir::of_scenario(json!({}));
    fs::copy(dir.path("paper.zip"), other.path("paper.zip")).unwrap();
    other
}

fn entries(dir: &TestDir) -> Vec<(String, Vec<u8>)> {
    let mut zip = ZipArchive::new(File::open(dir.path("paper.zip")).unwrap()).unwrap();
    let all = 0..zip.len();
    let entry = |at| {
        let (mut file, mut bytes) = (zip.by_index(at).unwrap(), Vec::new());
        file.read_to_end(&mut bytes).unwrap();
        (String::from_utf8_lossy(file.name_raw()).into_owned(), bytes)
    };
    all.map(entry).collect()
}

/// Writes `edited.zip`, with this replacement in every text and whatever `add` adds.
fn edit(dir: &TestDir, [old, new]: [&str; 2], add: impl FnOnce(&mut ZipWriter<File>)) {
    let mut zip = ZipWriter::new(File::create(dir.path("edited.zip")).unwrap());
    for (name, bytes) in entries(dir) {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        let edited =
            String::from_utf8(bytes.clone()).map(|text| text.replace(old, new).into_bytes());
        zip.write_all(&edited.unwrap_or(bytes)).unwrap();
    }
    add(&mut zip);
    zip.finish().unwrap();
    let _ = fs::remove_dir_all(dir.path("edited"));
}

#[test]
fn a_bundle_gives_its_digests_and_its_figure_in_an_empty_folder() {
    let dir = swept();
    dir.json("what-if 4 --without-encounter 1 --seeds 1");
    let other = elsewhere(&dir, "1-5 --label gossip=Ours --metric loss");
    let home = dir.path("").display().to_string();
    drop(dir);
    for (name, bytes) in entries(&other) {
        assert!(
            !String::from_utf8_lossy(&bytes).contains(home.trim_end_matches('/')),
            "{name} tells its author's paths"
        );
    }
    for _ in 0..2 {
        let printed = other.call("reproduce paper.zip --threads 3").assert_ends(0, &[]);
        assert_contains(&printed.stdout, &["Ours", "final loss", "5 of 5 digests"]);
    }
    assert_eq!(
        other.json("runs --db paper/swarm-sim.db").as_array().unwrap().len(),
        5,
        "none is run twice"
    );
    assert!(fs::read(other.path("paper/figure.pdf")).unwrap().starts_with(b"%PDF"));
    for name in ["figure.svg", "table.tex", "table.csv"] {
        let read = |folder: &str| fs::read(other.path(&format!("{folder}/{name}"))).unwrap();
        assert!(read("paper") == read("paper/original"), "{name}");
    }
}

#[test]
fn inputs_that_are_only_named_are_found_by_their_hashes() {
    let dir = TestDir::by_hand(&["0,1,0,5"]).with_a_run();
    let other = elsewhere(&dir, "1 --without-inputs");
    assert!(entries(&other).iter().all(|(name, _)| !name.starts_with("inputs/")));
    other.assert_refused("reproduce paper.zip", &["train.csv", "SHA-256", "--inputs"]);
    fs::rename(dir.path("train.csv"), dir.path("renamed.csv")).unwrap();
    assert_eq!(
        other.json(&format!("reproduce paper.zip --inputs {}", dir.path("").display()))["is_reproduced"],
        true
    );
    dir.assert_refused("bundle 1 --output again.zip", &["train.csv is gone or has changed"]);
}

#[test]
fn a_result_that_differs_is_a_failure_with_its_cause() {
    let other = elsewhere(&TestDir::of_four().with_a_run(), "1");
    edit(&other, [r#""batch_size": 8"#, r#""batch_size": 9"#], |_| {});
    assert_contains(
        &other.call("reproduce edited.zip").assert_ends(1, &[]).stdout,
        &["0 of 1 digests", "edited"],
    );
    edit(&other, ["ann,bob,40", "ann,bob,41"], |_| {});
    other.assert_refused("reproduce edited.zip", &["trace.csv", "SHA-256"]);
}

#[test]
fn nothing_in_a_bundle_is_written_outside_its_folder() {
    let other = elsewhere(&TestDir::of_four().with_a_run(), "1");
    let (options, outside) =
        (SimpleFileOptions::default(), other.path("escaped").display().to_string());
    for name in [
        "../escaped",
        "inputs/../../escaped",
        &outside,
        r"inputs\..\..\escaped",
        "swarm-sim.db",
        ".bundle",
    ] {
        edit(&other, ["", ""], |zip| zip.start_file(name, options).unwrap());
        other.assert_refused("reproduce edited.zip", &["nothing was unpacked"]);
    }
    edit(&other, ["", ""], |zip| zip.add_symlink("inputs/link", "../..", options).unwrap());
    other.assert_refused("reproduce edited.zip", &["nothing was unpacked"]);
    assert_eq!(other.files(), ["edited.zip", "paper.zip", "scenario.json"]);

    other.assert_refused("reproduce paper.zip --into .", &["no empty folder"]);
    other.write("cut.zip", &fs::read(other.path("paper.zip")).unwrap()[..2000]);
    other.assert_refused("reproduce cut.zip", &["no whole bundle"]);
}

#[test]
fn a_bundle_reads_no_other_file_and_runs_no_code_unless_it_is_trusted() {
    let dir = TestDir::of_four().with_a_run();
    let other = elsewhere(&dir, "1");
    other.write("trace.csv", dir.read("trace.csv"));
    edit(&other, ["../inputs/1/trace.csv", "../../trace.csv"], |_| {});
    other.assert_refused("reproduce edited.zip", &["outside its folder", "--trust"]);
    assert_eq!(other.json("reproduce edited.zip --trust")["is_reproduced"], true);
    edit(&other, [r#""kind": "gossip""#, r#""kind": "../code/1/mine.py:Mine""#], |_| {});
    other.assert_refused("reproduce edited.zip", &["would run code", "--trust"]);
}

#[test]
fn the_library_reports_bundles_and_reproduces() {
    let dir = swept();
    let report =
        Report::new(RecordedRun::all(dir.path("swarm-sim.db")).unwrap(), ReportOptions::default());
    assert_eq!(report.save(&[]).unwrap(), dir.json("report 1-4"));
    assert_eq!(report.export("encounters", dir.path("e.csv")).unwrap(), 24);
    assert_eq!(report.bundle(dir.path("paper.zip"), &BundleOptions::default()).unwrap().runs, 4);
    let options = ReproduceOptions { into: Some(dir.path("again")), ..Default::default() };
    assert!(Simulation::new().reproduce(dir.path("paper.zip"), &options).unwrap().is_reproduced);
}
