//! A run without a device, its data or an encounter is the same run in all else.

use std::fs;

use serde_json::json;

use super::{assert_numbers, one_round};
use crate::assertions::{assert_contains, assert_has};
use crate::test_dir::{TestDir, number};

/// Two pairs that never meet each other, in a world that draws all it can.
fn two_pairs() -> TestDir {
    let rows = (0..24).map(|at| format!("{},{},9", ["a,b", "c,d"][at % 2], 10 * at));
    TestDir::of_rows(rows)
        .with("model.dropout", 0.2)
        .with("compression", json!({ "kind": "random_k", "fraction": 0.5 }))
        .with("hardware", json!({ "seconds_per_step": 0.1, "speed": { "kind": "uniform", "min": 0.5, "max": 2 } }))
        .with("network", json!({ "loss_probability": 0.2, "jitter_seconds": 0.5 }))
        .with("churn", json!({ "on_seconds": 100, "off_seconds": 5 }))
}

/// The rows that a query gives for each of two runs.
fn of_runs(dir: &TestDir, runs: [u32; 2], query: &str) -> [String; 2] {
    runs.map(|run| dir.query(&query.replace("RUN", &run.to_string())))
}

#[test]
fn what_the_change_does_not_reach_keeps_its_bits() {
    for without in [r#"{"devices":["a"]}"#, r#"{"data_of":["a"]}"#, r#"{"encounters":[0,4]}"#] {
        let dir = two_pairs().with_a_run();
        dir.run(&format!("--set without={without}"));
        let models =
            |device: &str| [1, 2].map(|run| dir.model(&format!("{run} --device {device}")));
        let ([b, other_b], [c, other_c]) = (models("b"), models("c"));
        assert!(b != other_b && c == other_c, "{without}");
        for query in [
            "SELECT device, label, samples FROM devices WHERE run = RUN AND label != 'a'",
            "SELECT encounter, device_a, device_b, start_ns FROM encounters WHERE run = RUN",
            "SELECT encounter, sender, ended_ns, delivered FROM messages WHERE run = RUN AND sender > 1",
        ] {
            let [before, after] = of_runs(&dir, [1, 2], query);
            assert!(before == after && !before.is_empty(), "{without}: {query}");
        }
    }
}

#[test]
fn a_devices_later_draws_do_not_move_with_an_encounter_that_is_left_out() {
    let dir = two_pairs().without("churn").without("compression").with_a_run();
    dir.run("--set without.encounters=[0]");
    let query = "SELECT encounter, sender, flight_ns, delivered FROM messages WHERE run = RUN AND encounter > 0";
    let [before, after] = of_runs(&dir, [1, 2], query);
    assert_eq!(before, after);
    assert_contains(&before, &["|0\n", "|1\n"]);
}

#[test]
fn a_device_without_data_relays_and_one_that_is_left_out_does_not() {
    // Device 2 has no samples, and meets only device 1, after that one has met device 0.
    let dir = TestDir::by_hand(&["0,1,0,5", "0,1,10,5", "1,2,20,5"]);
    dir.run(r#"--set without.data_of=[1]"#);
    // Device 0 steps to 0.4, and then from the mean 0.2, which device 1 keeps and halves with device 2.
    dir.assert_line("2", [0.1, 0.1]);
    dir.run(r#"--set without.devices=[1]"#);
    dir.assert_line("2", [0.0, 0.0]);
    assert_eq!(
        dir.query("SELECT group_concat(DISTINCT device) FROM scores WHERE run = 2").trim(),
        "0,2"
    );
}

#[test]
fn the_model_owes_nothing_to_data_that_is_left_out() {
    for kind in ["fedavg", "centralized", "all-reduce", "parameter-server"] {
        let dir = one_round(kind).with("algorithm.rounds", 3).with("without.data_of", json!([1]));
        let digest = dir.run("")["digest"].clone();
        dir.write("train.csv", "owner,x,y\n0,1,2\n1,7,-5\n1,0,9\n1,4,4\n1,2,2\n");
        assert_eq!(dir.run("")["digest"], digest, "{kind}");
    }
}

#[test]
fn the_difference_is_the_one_worked_out_by_hand() {
    let answer = one_round("fedavg").with_a_run().json("what-if 1 --without-data 1");
    let difference = &answer["difference"];
    assert_numbers(
        ["before", "after", "change", "seed_deviation"].map(|key| &difference[key]),
        [0.0025, 0.04, 0.0375, 0.0],
    );
    assert_has(
        &answer,
        json!({ "run": "2", "parent": "1", "name": "scenario without the data of 1" }),
    );
    assert_eq!((&difference["exceeds_noise"], &difference["seeds"]), (&json!(true), &json!(3)));
}

#[test]
fn the_spread_is_that_of_real_runs_with_other_seeds_of_training() {
    let dir = two_pairs().with_a_run();
    let difference = &dir.json("what-if 1 --without-device a --metric loss")["difference"];
    let of_c =
        difference["devices"].as_array().unwrap().iter().find(|it| it["device"] == "c").unwrap();
    assert_has(of_c, json!({ "change": 0.0, "exceeds_noise": false }));
    for seed in [2, 3] {
        dir.run(&format!("--set seed={seed} --set world_seed=1 --set partition.seed=1"));
    }
    let scores =
        dir.query("SELECT score FROM scores WHERE run != 2 AND device = 2 AND metric = 'loss'");
    let scores = Vec::from_iter(scores.lines().map(|it| it.parse::<f32>().unwrap()));
    let mean = scores.iter().sum::<f32>() / 3.0;
    let variance = scores.iter().map(|it| (it - mean).powi(2)).sum::<f32>() / 2.0;
    assert_numbers([&of_c["seed_deviation"]], [variance.sqrt()]);
}

/// All that the store holds of a run and that depends on its scenario alone.
fn rows_of(dir: &TestDir, run: u32) -> String {
    let tables = [
        "evaluation, metric, mean, min, median FROM metrics",
        "evaluation, device, metric, score FROM scores",
        "change, device, time_ns, model, state FROM states",
        "message, sender, ended_ns, delivered FROM messages",
        "device, train_steps, bytes_sent FROM usage",
        "entry, device, name, value FROM logs",
    ];
    dir.query(&tables.map(|it| format!("SELECT {it} WHERE run = {run} ORDER BY 1, 2, 3;")).concat())
}

#[test]
fn a_what_if_reuses_the_prefix_equals_a_fresh_run_and_outlives_its_parent() {
    // Device `late` first meets somebody at encounter 40.
    let row = |at: usize| {
        format!(
            "{},{},9",
            if at >= 40 && at.is_multiple_of(4) { "a,late" } else { ["a,b", "b,c", "a,c"][at % 3] },
            10 * at
        )
    };
    let cases = [
        ("--without-encounter 41", r#"{"encounters":[41]}"#),
        ("--without-device late", r#"{"devices":["late"]}"#),
        ("--without-data late", r#"{"data_of":["late"]}"#),
    ];
    for (algorithm, (flags, without)) in
        ["gossip", "oppcl"].into_iter().flat_map(|it| cases.map(|case| (it, case)))
    {
        let dir = TestDir::of_rows((0..50).map(row))
            .with("algorithm.kind", algorithm)
            .with("hardware.seconds_per_step", 0.01)
            .with("evaluation", json!({ "every_encounters": 10, "on": ["test", "train"] }))
            .with("recording.checkpoint_every_steps", 60)
            .with_a_run();
        let answer = dir.json(&format!("what-if 1 {flags} --seeds 1"));
        let jobs: f64 =
            dir.query("SELECT sum(jobs) FROM lineage WHERE run = 1").trim().parse().unwrap();
        assert!(
            number(&answer["jobs_reused"]) > jobs / 2.0,
            "{algorithm} {flags}: {}",
            answer["jobs_reused"]
        );
        assert_eq!(
            answer["digest"],
            dir.run(&format!("--set without={without}"))["digest"],
            "{algorithm} {flags}"
        );
        assert_eq!(rows_of(&dir, 2), rows_of(&dir, 3), "{algorithm} {flags}");

        dir.json("delete 1");
        for moment in ["--at 5", "--at 35", "--at 45"] {
            assert_eq!(
                dir.model(&format!("2 --device b {moment}")),
                dir.model(&format!("3 --device b {moment}"))
            );
        }
        assert_has(&dir.json("runs")[0], json!({ "run": "2", "parent": "1" }));
        let further = dir.json("what-if 2 --without-encounter 47 --seeds 1");
        assert!(number(&further["jobs_reused"]) > number(&answer["jobs_reused"]) / 2.0);
    }
}

#[cfg(unix)]
#[test]
fn on_a_worker_and_without_the_parents_checkpoints_it_has_the_same_digest() {
    let dir = two_pairs().with("recording.checkpoint_every_steps", 20).with_a_run();
    let (fresh, what_if) =
        (dir.run("--set without.encounters=[20]"), "what-if 1 --without-encounter 20");
    let worker = crate::remote::Worker::start(&dir, "");
    let remote = dir.json(&format!("{what_if} --threads 0 --workers {}", worker.address));
    assert!(remote["digest"] == fresh["digest"] && number(&remote["jobs_reused"]) > 0.0);
    dir.checkpoints().iter().for_each(|file| fs::write(file, "damaged").unwrap());
    assert_eq!(dir.json(what_if)["digest"], fresh["digest"]);
}

#[test]
fn what_cannot_be_left_out_is_refused() {
    let dir = TestDir::of_four().with_a_run();
    dir.run("--dry-run");
    dir.run(r#"--set without.devices=["ann"]"#);
    for (command, words) in [
        ("what-if 1 --without-device eve", "no device \"eve\""),
        ("what-if 1 --without-encounter 6", "from 0 to 5"),
        ("what-if 1 --without-data ann --metric mse", "mse"),
        ("what-if 2 --without-data ann", "dry run"),
        ("what-if 3 --without-data ann", "leaves out nothing"),
        (r#"run scenario.json --set without.devices=["ann","bob","cy","dee"]"#, "leaves no device"),
    ] {
        dir.assert_refused(command, &[words]);
    }
    for (kind, key, words) in [
        ("all-reduce", "devices", "every device"),
        ("pipeline", "devices", "every device"),
        ("vertical", "data_of", "data.ignore"),
    ] {
        let dir = TestDir::on("ring", 2).with("algorithm.kind", kind);
        dir.assert_refused(
            &format!("run scenario.json --set without.{key}=[1]"),
            &["without", words],
        );
    }
    dir.write("trace.csv", dir.read("trace.csv") + "ann,cy,90,10\n");
    dir.assert_refused("what-if 1 --without-data ann", &["trace.csv", "SHA-256"]);
    assert_eq!(dir.json("runs").as_array().unwrap().len(), 3);
}

#[test]
fn dropping_devices_from_the_trace_points_to_without() {
    let printed =
        TestDir::of_four().call(r#"check scenario.json --set trace.drop_devices=["ann"]"#);
    printed.assert_ends(0, &["deals the data anew", "without.devices"]);
}

#[test]
fn trace_stats_names_the_best_and_the_least_connected() {
    let dir =
        TestDir::new(&["hub,a,0,1", "hub,b,2,1", "hub,c,4,1", "a,b,6,1", "a,b,8,1", "hub,a,9,1"]);
    let stats = dir.json("trace stats trace.csv");
    assert_eq!(
        stats["best_connected"][0],
        json!({ "device": "hub", "degree": 3, "encounters": 4 })
    );
    assert_eq!(stats["least_connected"][0], json!({ "device": "c", "degree": 1, "encounters": 1 }));
    assert_contains(
        &dir.call("trace stats trace.csv").stdout,
        &["best connected", "hub (degree 3, encounters 4)"],
    );
}
