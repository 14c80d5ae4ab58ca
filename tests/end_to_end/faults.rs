//! Devices and models that go wrong.

use serde_json::{Value, json};

use crate::test_dir::TestDir;

fn failure(script: Value) -> String {
    let dir = TestDir::new(&["ann,bob,0,10", "bob,cy,12000,10"]).scripted(script);
    let dir = dir.with("algorithm.quiet", true);
    dir.try_probe().err().expect("the run fails").to_string()
}

#[test]
fn a_panic_names_the_device_the_encounter_the_time_and_the_line() {
    let error = failure(json!({ "2 meets": ["panic"] }));
    assert!(
        error.starts_with("device cy, encounter 1, 3 h 20 min: the probe gives up (at "),
        "{error}"
    );
    assert!(error.contains("probe.rs:"), "{error}");
}

#[test]
fn a_timer_in_the_past_is_blamed_on_the_line_that_set_it() {
    let error = failure(json!({ "2 meets": [{ "timer_at": 5 }] }));
    assert!(
        error.starts_with("device cy, encounter 1, 3 h 20 min: timer set in the past"),
        "{error}"
    );
    assert!(error.contains("probe.rs:"), "{error}");
}

#[test]
fn a_message_to_nobody_is_an_error() {
    assert!(
        failure(json!({ "0 meets": [{ "send_to": [3, 1] }] }))
            .contains("cannot send to device number 3")
    );
    assert!(
        failure(json!({ "0 meets": [{ "send_to": [0, 1] }] })).contains("cannot send to itself")
    );
}

#[test]
fn scheduling_for_ever_at_one_instant_ends_the_run() {
    let timers =
        json!({ "2 meets": [{ "timer": 0 }], "2 wakes": [{ "timer": 0 }, { "timer": 0 }] });
    let echoes =
        json!({ "2 meets": [{ "send": 0 }], "1 gets": [{ "send": 0 }], "2 gets": [{ "send": 0 }] });
    for error in [failure(timers), failure(echoes)] {
        assert!(
            error.starts_with("device ") && error.contains("3 h 20 min: it keeps scheduling"),
            "{error}"
        );
    }
}

#[test]
fn a_model_that_turns_non_finite_is_reported_where_it_first_did() {
    // With x = 1, each step multiplies the error by 4 × 10²⁵: the second one overflows.
    let dir = TestDir::by_hand(&["0,2,0,1", "0,2,90,1", "0,1,200,1"]);
    let dir =
        dir.with("algorithm", json!({ "kind": "local" })).with("training.learning_rate", 1e25);
    let result = dir.run("");
    assert_eq!(result["non_finite"], "device 0, encounter 1, 1 min 30 s");
    // Device 2 has no samples, and keeps the line 0.
    assert_eq!(
        (&result["metrics"]["mse"], &result["devices_diverged"]),
        (&Value::from(1.0), &Value::from(2))
    );
    assert!(
        dir.call("run scenario.json").stderr.contains("NaN or infinite at device 0, encounter 1")
    );
}

#[test]
fn a_run_that_fails_is_listed_with_its_cause() {
    let dir = TestDir::on("star", 2);
    let dir =
        dir.with("algorithm", json!({ "kind": "fedavg" })).with("network.bits_per_second", 1e-9);
    let printed = dir.call("run scenario.json --json");
    assert_eq!(printed.status, 1);
    let run = &dir.json("runs")[0];
    assert_eq!(run, &serde_json::from_str::<Value>(&printed.stdout).unwrap());
    assert_eq!((&run["status"], &run["messages"]["sent"]), (&json!("failed"), &json!(2)));
    assert!(run["error"].as_str().unwrap().contains("292 years"));
}
