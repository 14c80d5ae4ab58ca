//! `swarm-sim merge`.

use std::fs;

use serde_json::{Value, json};

use super::contents;
use crate::test_dir::TestDir;

fn actions(merged: &Value) -> Vec<(&str, &str)> {
    let rows = merged.as_array().unwrap().iter();
    rows.map(|row| (row["run"].as_str().unwrap(), row["action"].as_str().unwrap())).collect()
}

#[test]
fn runs_come_whole_and_once_and_their_sources_stay_as_they_were() {
    let dir = TestDir::of_four();
    let own = dir.run("--set seed=1");
    let mut theirs =
        [2, 3].map(|seed| dir.run(&format!("--set seed={seed} --db jobs/{seed}?#%.db")));
    let model = dir.model("1 --device bob --at 3 --db jobs/3?#%.db");
    let sources = contents(&dir.path("jobs"));

    let merged = dir.json("merge jobs/2?#%.db jobs/3?#%.db swarm-sim.db jobs/2?#%.db");
    let skipped = ["1", "2", "3", "2"].map(|run| (run, "skipped"));
    assert_eq!(actions(&merged), [&[("2", "added"), ("3", "added")], &skipped[..]].concat());
    assert!(contents(&dir.path("jobs")) == sources);
    // A run is also known again after a detour.
    dir.json("merge jobs/3?#%.db --db detour.db");
    assert_eq!(actions(&dir.json("merge detour.db")), [("3", "skipped")]);

    fs::remove_dir_all(dir.path("jobs")).unwrap();
    (theirs[0]["run"], theirs[1]["run"]) = (json!("2"), json!("3"));
    assert_eq!(dir.json("runs"), json!([own, theirs[0], theirs[1]]));
    assert_eq!((dir.model("3 --device bob --at 3"), dir.checkpoints().len()), (model, 3));
    assert_eq!(dir.run("")["run"], "4");
}

#[cfg(unix)]
#[test]
fn a_killed_run_can_be_resumed_on_either_side_and_its_end_replaces_its_beginning() {
    use crate::process::Unbroken;

    let (source, [resumed, updated]) = (TestDir::lengthy(), [(); 2].map(|()| TestDir::new(&[])));
    source.start_frozen("run scenario.json --threads 1", 3).kill();
    let merge = format!("merge {}", source.path("swarm-sim.db").display());
    resumed.json(&merge);
    resumed.json("resume 1");
    Unbroken::lengthy().assert_same(&resumed);
    assert_eq!(actions(&resumed.json(&merge)), [("1", "skipped")]);

    updated.json(&merge);
    source.json("resume 1");
    assert_eq!(actions(&updated.json(&merge)), [("1", "updated")]);
    Unbroken::lengthy().assert_same(&updated);
    assert_eq!(updated.checkpoints().len(), source.checkpoints().len());
}

#[test]
fn a_sweep_finds_its_points_in_the_stores_that_were_merged() {
    let dir = TestDir::of_four();
    dir.json("sweep scenario.json --seeds 2 --db job.db");
    dir.json("merge job.db");
    dir.json("sweep scenario.json --seeds 3");
    assert_eq!(dir.json("runs").as_array().unwrap().len(), 3);
}

#[test]
fn a_mistake_in_one_name_makes_nothing_and_a_lost_checkpoint_is_named() {
    let dir = TestDir::of_four().with_a_run();
    dir.assert_refused("merge swarm-sim.db slip.db --db all.db", &["slip.db", "no run store"]);
    dir.assert_refused("merge trace.csv --db all.db", &["trace.csv", "not a swarm-sim store"]);
    assert!(!dir.path("all.db").exists());

    let model = dir.model("1 --device bob");
    fs::rename(dir.path("swarm-sim.db.checkpoints"), dir.path("away")).unwrap();
    assert_eq!(dir.json("merge swarm-sim.db --db all.db")[0]["missing_checkpoints"], json!([0]));
    assert_eq!(dir.model("1 --device bob --db all.db"), model);
    assert_eq!(actions(&dir.json("merge swarm-sim.db --db all.db")), [("1", "skipped")]);
    fs::rename(dir.path("away"), dir.path("swarm-sim.db.checkpoints")).unwrap();
    assert_eq!(actions(&dir.json("merge swarm-sim.db --db all.db")), [("1", "updated")]);
}
