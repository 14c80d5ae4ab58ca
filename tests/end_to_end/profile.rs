//! `--profile` says where the wall time went, and how many jobs could run at once.

use serde_json::json;

use crate::assertions::assert_has;
use crate::test_dir::{TestDir, number};

#[test]
fn parallelism_is_all_the_work_over_its_longest_chain() {
    let parallelism = |encounters: &[&str]| {
        let dir = TestDir::new(encounters)
            .with("partition", json!({ "kind": "iid", "samples_per_device": 24 }));
        number(&dir.with("algorithm.kind", "local").run("--profile")["profile"]["parallelism"])
    };
    // Each device trains once at each of its encounters, and all trainings are equally long.
    assert!((parallelism(&["a,b,0,1", "c,d,2,1"]) - 4.0).abs() < 0.05);
    assert!((parallelism(&["a,b,0,1", "a,c,2,1", "a,d,4,1", "a,b,6,1"]) - 2.0).abs() < 0.05);
}

#[test]
fn only_a_run_that_reads_waits_on_reads() {
    let dir = TestDir::of_four().with("evaluation", json!({ "every_encounters": 1 }));
    assert_eq!(dir.run("").get("profile"), None);
    let profile = &dir.run("--profile --threads 3")["profile"];
    assert_has(profile, json!({ "waiting_on_reads_seconds": 0.0, "threads": 3 }));
    for part in ["loading", "event_loop", "store", "training", "other_jobs", "evaluation"] {
        assert!(number(&profile[format!("{part}_seconds")]) > 0.0, "{part}: {profile}");
    }
    let reading = dir.run("--profile --set stop.score=1");
    assert!(number(&reading["profile"]["waiting_on_reads_seconds"]) > 0.0);
    assert!(dir.call("run scenario.json --profile").stdout.contains("more workers"));
}
