//! How much of a run is kept.

use serde_json::json;

use crate::test_dir::TestDir;

#[test]
fn without_history_a_run_keeps_its_scores_and_its_end() {
    let dir = TestDir::of_four().with("algorithm.kind", "oppcl");
    let (whole, brief) = (dir.run(""), dir.run("--set recording.history=false"));
    assert_eq!((&brief["digest"], &brief["metrics"]), (&whole["digest"], &whole["metrics"]));
    assert_eq!(dir.json("state 2 --device bob"), {
        let mut state = dir.json("state 1 --device bob");
        state.as_object_mut().unwrap().entry("run").and_modify(|run| *run = json!("2"));
        state
    });
    assert_eq!(dir.model("2 --device bob --at 6"), dir.model("1 --device bob"));
    dir.assert_refused("state 2 --device bob --at 3", &["only", "recording.history"]);
    let rows = ["states", "messages", "encounters"]
        .map(|table| format!("SELECT count(*) FROM {table} WHERE run = 2;"));
    assert_eq!(dir.query(&rows.concat()), "4\n0\n0");
}

#[cfg(unix)]
#[test]
fn such_a_run_can_be_resumed() {
    let dir = || TestDir::lengthy().with("recording.history", false);
    let (unbroken, dir) = (crate::process::Unbroken::of(dir()), dir());
    dir.start_frozen("run scenario.json", 3).signal("KILL");
    dir.json("resume 1");
    unbroken.assert_same(&dir);
}

#[test]
fn a_state_is_found_many_blocks_back() {
    // Ann trains once, at the start, and then 70,000 changes of bob and cy fill three blocks.
    let rows: Vec<_> = (1..=35_000).map(|second| format!("bob,cy,{second},0.5")).collect();
    let dir = TestDir::new(&["ann,bob,0,0.5", &rows.join("\n")])
        .with("algorithm.kind", "local")
        .with("training", json!({ "batch_size": "full" }));
    dir.run("--dry-run");
    for (device, index, steps) in
        [("ann", 35_001, 1), ("bob", 16_384, 16_384), ("cy", 33_000, 32_999)]
    {
        assert_eq!(
            dir.json(&format!("state 1 --device {device} --at {index}"))["train_steps"],
            steps
        );
    }
}
