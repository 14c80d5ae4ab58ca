//! Speeds, hosts, memory, batteries and groups.

use serde_json::{Value, json};

use super::linked;
use crate::test_dir::TestDir;

/// Each device trains for two steps, and then wakes.
fn two_steps_each(devices: u32) -> TestDir {
    let work = |device| (format!("{device} starts"), json!([{ "train": 2 }, { "timer": 0 }]));
    linked(devices, Value::Object((0..devices).map(work).collect()))
}

fn speeds(dir: &TestDir) -> Vec<f64> {
    dir.probe().usages().map(|usage| usage.speed).collect()
}

#[test]
fn a_group_has_its_own_speed_and_inherits_the_other_hardware() {
    let slow = json!({ "slow": { "devices": [1], "hardware": { "speed": 0.25 } } });
    let run = two_steps_each(2).with("groups", slow).probe();
    assert_eq!([run.log(0), run.log(1)], [["2: wakes 7"], ["8: wakes 7"]]);
}

#[test]
fn speeds_come_from_a_file_by_label() {
    let dir =
        two_steps_each(2).with("hardware.speed", json!({ "kind": "file", "path": "speeds.csv" }));
    dir.write("speeds.csv", "Speed;Device\n0,5;1\n4;0\n");
    let run = dir.probe();
    assert_eq!([run.log(0), run.log(1)], [["0.5: wakes 7"], ["4: wakes 7"]]);
}

#[test]
fn drawn_speeds_follow_their_distribution_and_only_the_world_seed() {
    let dir = linked(400, json!({})).with("evaluation.devices", 1).with("data.samples", 600);
    let dir = dir.with("hardware.speed", json!({ "kind": "uniform", "min": 2, "max": 4 }));
    let even = speeds(&dir);
    assert!(even.iter().all(|speed| (2.0..4.0).contains(speed)));
    // The mean of 400 has a deviation of 0.029.
    assert!((even.iter().sum::<f64>() / 400.0 - 3.0).abs() < 0.12);
    let dir = dir.with("seed", 2);
    assert_ne!(speeds(&dir), even);
    let dir = dir.with("world_seed", 1);
    assert_eq!(speeds(&dir), even);
    let skewed = speeds(&dir.with("hardware.speed", json!({ "kind": "lognormal", "sigma": 0.5 })));
    let variance = skewed.iter().map(|speed| speed.ln().powi(2)).sum::<f64>() / 400.0;
    assert!((variance.sqrt() - 0.5).abs() < 0.07, "{variance}");
}

#[test]
fn work_is_slower_in_slow_spells_only() {
    let end = |probability: f64| {
        let slowdowns = json!({ "seconds": 1, "probability": probability, "factor": 2 });
        let dir = linked(2, json!({ "0 starts": [{ "train": 300 }] }));
        dir.with("hardware.slowdowns", slowdowns).probe().end_seconds()
    };
    assert_eq!([end(0.0), end(1.0)], [300.0, 600.0]);
    // A second does 0.75 steps on average, so this has a mean of 400 and a deviation of 7.
    assert!((end(0.5) - 400.0).abs() < 28.0);
}

#[test]
fn devices_on_one_host_take_turns_at_its_core() {
    let run = two_steps_each(3).with("hosts", json!({ "devices_per_host": 2, "cores": 1 })).probe();
    assert_eq!([0, 1, 2].map(|id| run.log(id)), [["2: wakes 7"], ["4: wakes 7"], ["2: wakes 7"]]);
    assert_eq!(run.seconds(1), [2.0, 0.0, 0.0]);
}

#[test]
fn a_job_must_fit_in_memory() {
    // Two weights go into the training, and two come out.
    let dir = TestDir::by_hand(&["0,1,0,5"]).scripted(json!({ "0 meets": [{ "train": 1 }] }));
    let dir = dir.with("hardware.memory_bytes", 16);
    assert_eq!(dir.probe().outcome.position.totals.train_steps, 1);
    let error = dir.with("hardware.memory_bytes", 15).try_probe().err().unwrap().to_string();
    assert!(
        error.starts_with("device 0, encounter 0, 0 s: one of its jobs needs 16 bytes"),
        "{error}"
    );
}

#[test]
fn a_device_finishes_the_work_that_empties_its_battery_and_is_gone() {
    let work = json!([{ "train": 2 }, { "timer": 1 }]);
    let script = json!({ "0 starts": work, "0 wakes": work, "1 starts": [{ "watch": 0 }], "1 sees": [{ "send": 1 }] });
    let dir = linked(2, script).with("hardware.compute_watts", 2);
    let run = dir.with("hardware.battery_joules", 5).probe();
    assert_eq!(run.log(0), ["3: wakes 7"]);
    assert_eq!(run.log(1), ["5: sees 0 gone", "5: loses 1"]);
    assert_eq!((run.outcome.report.energy_joules, run.outcome.report.devices_gone), (Some(8.0), 1));
}

#[test]
fn a_group_trains_with_its_own_rate_and_its_models_are_rebuilt() {
    let groups = json!({ "timid": { "devices": ["0"], "training": { "learning_rate": 0.05 } } });
    let dir =
        TestDir::by_hand(&["0,1,0,5", "0,1,10,5"]).with("algorithm", json!({ "kind": "local" }));
    let dir = dir.with("groups", groups).with_a_run();
    dir.assert_line("0 --at 1", [0.2, 0.2]);
    dir.assert_line("1 --at 1", [2.2 / 3.0, 0.8 / 3.0]);
}

#[test]
fn a_group_runs_its_own_algorithm_and_takes_no_message_of_another() {
    let groups = json!({ "loners": { "devices": [1], "algorithm": { "kind": "local" } } });
    let dir = TestDir::by_hand(&["0,1,0,5"]).with("groups", groups);
    assert_eq!(dir.run("")["messages"], json!({ "sent": 1, "delivered": 1, "lost": 0 }));
    dir.assert_line("0", [0.0, 0.0]);
    dir.assert_line("1", [2.2 / 3.0, 0.8 / 3.0]);
}

#[test]
fn fractions_that_add_up_to_one_cover_every_device() {
    let groups =
        json!({ "a": { "fraction": 0.25 }, "b": { "fraction": 0.25 }, "c": { "fraction": 0.5 } });
    let dir = TestDir::new(&["0,1,0,1"]).with("trace.devices", 10).with("groups", groups);
    assert_eq!(dir.json("check scenario.json")["groups"], json!({ "a": 3, "b": 2, "c": 5 }));
}
