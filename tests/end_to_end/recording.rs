//! How much of a run is kept.

use serde_json::json;

use crate::lab::Lab;

#[test]
fn without_history_a_run_keeps_its_scores_and_its_end() {
    let lab = Lab::of_four().with("algorithm.kind", "oppcl");
    let (whole, brief) = (lab.run(""), lab.run("--set recording.history=false"));
    assert_eq!((&brief["digest"], &brief["metrics"]), (&whole["digest"], &whole["metrics"]));
    assert_eq!(lab.json("state 2 --device bob"), {
        let mut state = lab.json("state 1 --device bob");
        state.as_object_mut().unwrap().entry("run").and_modify(|run| *run = json!("2"));
        state
    });
    assert_eq!(lab.model("2 --device bob --at 6"), lab.model("1 --device bob"));
    lab.assert_refused("state 2 --device bob --at 3", &["only", "recording.history"]);
    let rows = ["states", "messages", "encounters"]
        .map(|table| format!("SELECT count(*) FROM {table} WHERE run = 2;"));
    assert_eq!(lab.query(&rows.concat()), "4\n0\n0");
}

#[cfg(unix)]
#[test]
fn such_a_run_can_be_resumed() {
    let lab = || Lab::lengthy().with("recording.history", false);
    let (unbroken, lab) = (crate::process::Unbroken::of(lab()), lab());
    lab.start_frozen("run scenario.json", 3).signal("KILL");
    lab.json("resume 1");
    unbroken.assert_same(&lab);
}

#[test]
fn a_state_is_found_many_blocks_back() {
    // Ann trains once, at the start, and then 70,000 changes of bob and cy fill three blocks.
    let rows: Vec<_> = (1..=35_000).map(|second| format!("bob,cy,{second},0.5")).collect();
    let lab = Lab::new(&["ann,bob,0,0.5", &rows.join("\n")])
        .with("algorithm.kind", "local")
        .with("training", json!({ "batch_size": "full" }));
    lab.run("--dry-run");
    for (device, index, steps) in
        [("ann", 35_001, 1), ("bob", 16_384, 16_384), ("cy", 33_000, 32_999)]
    {
        assert_eq!(
            lab.json(&format!("state 1 --device {device} --at {index}"))["train_steps"],
            steps
        );
    }
}
