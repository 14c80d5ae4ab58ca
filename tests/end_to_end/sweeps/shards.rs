//! A sweep in shards.

use serde_json::{Value, json};

use super::{attempt, each, two_variants};

const SWEEP: &str = "sweep scenario.json --seeds 3";

fn digests(swept: &Value) -> Vec<String> {
    let describe = |point: &Value| format!("{} {}", point["set"], point["run"]["digest"]);
    swept["points"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn the_shards_run_each_point_once_to_the_digests_of_the_whole() {
    let dir = two_variants();
    let shard = |index| digests(&dir.json(&format!("{SWEEP} --shard {index}/4 --db {index}.db")));
    let shards = [0, 1, 2, 3].map(shard);
    assert!(shards.iter().all(|shard| (1..=2).contains(&shard.len())), "{shards:?}");
    let (mut joined, mut whole) = (shards.concat(), digests(&dir.json(SWEEP)));
    joined.sort();
    whole.sort();
    assert_eq!(joined, whole);
}

#[test]
fn an_empty_shard_leaves_an_empty_store() {
    let dir = two_variants();
    assert_eq!(dir.json(&format!("{SWEEP} --shard 6/7"))["points"], json!([]));
    assert_eq!(dir.query("SELECT count(*) FROM runs"), "0");
    dir.assert_refused(&format!("{SWEEP} --shard 7/7"), &["K from 0"]);
    dir.assert_refused(&format!("{SWEEP} --shard 0/7 --output table.csv"), &["--shard"]);
}

#[test]
fn comparing_names_the_missing_points_and_computes_none() {
    let dir = two_variants();
    dir.json("sweep scenario.json --variant alone");
    let (status, swept) = attempt(&dir, "sweep scenario.json --compare-only");
    assert_eq!((status, each(&swept["points"], "/action")), (1, json!(["skipped", "missing"])));
    assert_eq!(each(&swept["points"], "/error"), json!([null, "it has no run"]));
    assert_eq!(each(&swept["rows"], "/label"), json!(["alone"]));
    assert_eq!(dir.query("SELECT count(*) FROM runs"), "1");
    let whole = dir.json("sweep scenario.json");
    assert_eq!(dir.json("sweep scenario.json --compare-only")["rows"], whole["rows"]);
}
