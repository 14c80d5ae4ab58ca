//! `--memory` moves models to the disk, and changes nothing else.

use serde_json::json;

use crate::test_dir::{TestDir, number};

/// Forty devices with a model of 9,640 bytes each.
fn crowd() -> TestDir {
    TestDir::new(&[])
        .with("trace", json!({ "generate": "random", "devices": 40, "encounters": 150 }))
        .with("data", json!({ "dataset": "digits" }))
        .with("model", json!({ "kind": "mlp", "hidden": [32] }))
        .with("training", json!({ "optimizer": "adam", "optimizer_state": "keep" }))
        .with("hardware", json!({ "seconds_per_step": 0.05 }))
        .with("evaluation", json!({ "every_encounters": 50 }))
        .with("recording", json!({ "checkpoint_every_steps": 300 }))
}

#[test]
fn any_budget_gives_the_same_digest_scores_and_models() {
    let dir = crowd();
    let whole = dir.run("");
    assert_eq!(whole.get("counters"), None);
    for flags in ["--memory 1 --threads 3", "--memory 100kB --threads 1", "--memory 400kB"] {
        let spilled = dir.run(flags);
        assert_eq!(
            (&spilled["digest"], &spilled["metrics"]),
            (&whole["digest"], &whole["metrics"])
        );
        assert!(number(&spilled["counters"]["bytes_spilled"]) > 500_000.0, "{flags}: {spilled}");
        assert_eq!(dir.model("latest --device 7 --at 120"), dir.model("1 --device 7 --at 120"));
    }
    assert!(dir.files().iter().all(|name| !name.starts_with(".tmp")));
}

#[test]
fn a_model_that_is_needed_again_soon_stays_in_memory() {
    // Devices 0 and 1 meet after each of twenty other pairs, whose models are never used again.
    let rows =
        (1..=20).flat_map(|k| [format!("{},{},{k}0,1", 2 * k, 2 * k + 1), format!("0,1,{k}5,1")]);
    let dir = TestDir::of_rows(rows)
        .with("data", json!({ "dataset": "digits" }))
        // 300,040 bytes: too large for a thread to take many encounters' jobs at once.
        .with("model", json!({ "kind": "mlp", "hidden": [1000] }));
    let spilled = number(&dir.run("--memory 2480kB --threads 1")["counters"]["bytes_spilled"]);
    // Of the 43 models at the end six fit in 1,860 kB, and 37 must go once. The few that are being
    // computed may push out more. Spilling the two that come next would add two for each pair.
    assert!((37.0..=43.0).contains(&(spilled / 300_040.0)), "{spilled}");
}

#[cfg(unix)]
#[test]
fn a_run_is_resumed_within_a_budget() {
    let dir = TestDir::lengthy();
    dir.start_frozen("run scenario.json --memory 100kB", 3).signal("KILL");
    assert!(number(&dir.json("resume 1 --memory 50kB")["counters"]["bytes_spilled"]) > 0.0);
    crate::process::Unbroken::lengthy().assert_same(&dir);
}

#[test]
fn a_budget_that_is_no_size_is_refused() {
    TestDir::of_four().assert_refused("run scenario.json --memory lots", &["--memory", "2GiB"]);
}
