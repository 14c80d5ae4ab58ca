//! The routes that give what a command gives.

use std::fs;

use serde_json::{Value, json};

use super::{Served, columns};
use crate::assertions::assert_has;
use crate::test_dir::TestDir;

#[test]
fn the_comparison_is_that_of_report() {
    let dir = TestDir::of_four();
    for flags in ["--set seed=1", "--set seed=2", "--set seed=2", "--set seed=3 --dry-run"] {
        dir.run(flags);
    }
    dir.write("trace.csv", dir.read("trace.csv") + "ann,bob,900,10\n");
    dir.run("--set seed=4");
    let served = Served::new(&dir);
    let compared = served.get("compare?runs=1,2,3-5");
    assert_eq!(compared, dir.json("report 1 2 3-5"));
    assert_eq!(columns(&compared["rows"], &["runs"]), json!([[["1", "2"]], [["4"]], [["5"]]]));
    assert_eq!(
        served.get("compare?runs=1,2&metric=loss&target=1"),
        dir.json("report 1 2 --metric loss --target 1")
    );

    let drawn = served.get("compare?runs=1-4&overview=true");
    let (overview, points) = (&drawn["overview"], &drawn["overview"]["curves"][0]["points"]);
    assert_eq!(points.as_array().unwrap().last().unwrap()[1], drawn["rows"][0]["final"]["mean"]);
    assert_eq!(
        columns(&overview["settings"], &["key", "values"]),
        json!([["backend", ["native", "none"]]])
    );
    assert_eq!(overview["notes"], json!(["run 3 repeats run 2, and is left out"]));
    let lacking = served.get("compare?runs=1&overview=true&against=rounds");
    assert_eq!(lacking["overview"]["curves"][0]["points"], json!([]));

    for (query, words) in [
        ("runs=9", "no run \"9\""),
        ("runs=1&metric=joy", "only accuracy"),
        ("runs=1&target=NaN", "give a number"),
        ("runs=1&against=time", "overview=true"),
        ("runs=1&overview=true&against=joy", "`bytes`"),
    ] {
        let (status, answer) = served.answer(&format!("compare?{query}"));
        assert!(status == 400 && answer["error"].as_str().unwrap().contains(words), "{answer}");
    }
}

#[test]
fn differences_and_contributions_are_read_from_what_the_commands_kept() {
    let dir = TestDir::of_four().with_a_run();
    let served = Served::new(&dir);
    assert_eq!(served.get("runs/1/contributions"), json!([]));
    assert_eq!(served.answer("runs/1/difference").0, 400);
    let what_if = dir.json("what-if 1 --without-data bob --metric loss");
    assert_eq!(served.get("runs/2/difference?metric=loss"), what_if["difference"]);

    let asked = |flags: &str| {
        let mut answer = dir.json(&format!("contributions 1 --metric loss {flags}"));
        answer["runs_computed"] = json!(0);
        answer
    };
    let kept = || served.get("runs/1/contributions?metric=loss");
    let one_out = asked("");
    assert_eq!(kept(), json!([one_out]));
    // The orders whose sets were all tried are at least those that the budget had room for.
    let sampled = asked("--method shapley --budget 9");
    assert!(
        kept()[1]["orders"].as_u64() >= sampled["orders"].as_u64()
            && sampled["orders"] != Value::Null
    );
    let exact = asked("--method shapley --budget 15");
    let before = fs::read(dir.path("swarm-sim.db")).unwrap();
    assert_eq!(kept(), json!([one_out, exact]));
    assert!(fs::read(dir.path("swarm-sim.db")).unwrap() == before);

    dir.json("delete 1");
    assert!(served.answer("runs/2/difference").1["error"].to_string().contains("no longer"));
}

#[test]
fn an_unfinished_run_is_a_row_of_its_own() {
    let dir = TestDir::of_four();
    for seed in 1..=4 {
        dir.run(&format!("--set seed={seed} --set name=four"));
    }
    dir.query("UPDATE runs SET status = 'interrupted', digest = NULL WHERE id > 2");
    let compared = Served::new(&dir).get("compare?runs=1-4");
    assert_eq!(compared, dir.json("report 1-4"));
    assert_eq!(
        columns(&compared["rows"], &["label", "runs"]),
        json!([
            ["four", ["1", "2"]],
            ["four (interrupted), run 3", ["3"]],
            ["four (interrupted), run 4", ["4"]]
        ])
    );
}

#[test]
fn an_unfinished_run_of_the_first_release_has_reached_its_last_evaluation() {
    // Its records go up to round 900. A round takes 5 s, two steps and four messages of 8 bytes, and the
    // server had sent round 601's two when it was scored.
    let dir = crate::released::first_release();
    let served = Served::new(&dir);
    let details = served.get("runs/2");
    let messages = json!({ "sent": 2400, "delivered": 2400, "lost": 0 });
    assert_has(
        &details["run"]["computed"],
        json!({ "rounds": 600, "sim_seconds": 3000.0, "train_steps": 1200, "messages": messages }),
    );
    assert_eq!(details["cursor_reached"], 600.0);
    let row = &dir.json("report 2")["rows"][0];
    assert_eq!([&row["sim_seconds"]["mean"], &row["bytes_sent"]["mean"]], [3000.0, 2402.0 * 8.0]);
    let steps = columns(&served.get("runs/2/devices")["devices"], &["train_steps"]);
    assert_eq!(steps, json!([[600], [600], [0]]));

    dir.query("DELETE FROM evaluations WHERE run = 2");
    assert_has(&dir.json("runs")[1]["computed"], json!({ "sim_seconds": 0.0, "bytes_sent": 0 }));
}

#[test]
fn a_short_key_cannot_be_taken_for_another_setting() {
    let hot = json!({ "hot": { "count": 1, "training": { "learning_rate": 0.5 } } });
    let dir = TestDir::of_four().with("groups", hot).with_a_run();
    dir.run("--set training.learning_rate=0.25 --set training.batch_size=4");
    dir.run("--set groups.hot.count=2 --set without.encounters=[1]");
    dir.run("--set training.learning_rate=0.75");
    let compared = Served::new(&dir).get("compare?runs=1-3&overview=true");
    assert_eq!(
        columns(&compared["overview"]["settings"], &["short_key"]),
        json!([
            ["groups.hot.count"],
            ["batch_size"],
            ["training.learning_rate"],
            ["without.encounters"]
        ])
    );
    assert_eq!(dir.json("report 1 4")["rows"][1]["label"], "training.learning_rate=0.75");
    let swept = dir
        .json("sweep scenario.json --vary training.learning_rate=0.2 --vary training.batch_size=2");
    assert_eq!(swept["rows"][0]["label"], "training.learning_rate=0.2, batch_size=2");
    let stopped =
        dir.json("sweep scenario.json --set evaluation.every_encounters=1 --vary stop.score=0.5");
    assert_eq!(stopped["rows"][0]["label"], "stop.score=0.5");
}
