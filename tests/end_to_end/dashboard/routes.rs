//! What each route answers.

use std::fs;

use serde_json::{Value, json};

use super::{Served, columns};
use crate::assertions::assert_has;
use crate::test_dir::{REPOSITORY, TestDir, number};

/// A model is 64 bits, so a transfer takes 1 s. Device 0 trains one step of 2 s, and device 1 three.
/// The second encounter is too short for a transfer.
fn two_devices() -> TestDir {
    TestDir::by_hand(&["0,1,0,10", "0,1,20,0.5", "0,1,30,10"])
        .with("training.batch_size", 1)
        .with("training.learning_rate", 0.01)
        .with("hardware", json!({ "seconds_per_step": 2 }))
        .with("network", json!({ "bits_per_second": 64 }))
        .with("evaluation", json!({ "every_encounters": 1 }))
}

#[test]
fn runs_states_and_models_are_those_of_the_commands() {
    let dir = TestDir::of_four().with_a_run();
    dir.run("--set seed=2");
    let (served, runs) = (Served::new(&dir), dir.json("runs"));
    assert_eq!(served.get("runs"), runs);
    assert_eq!(served.get("runs?offset=1&limit=1"), json!([runs[1]]));
    let (state, printed) =
        (served.get("runs/1/state?device=bob&at=4"), dir.json("state 1 --device bob --at 4"));
    for key in ["model", "state", "train_steps", "label_counts"] {
        assert!(!state[key].is_null() && state[key] == printed[key], "{key}");
    }

    let report = dir.json("export 1 --device bob --at 4 --model bob.safetensors");
    assert!(number(&report["model"]["jobs_redone"]) > 0.0);
    let mut response = served.ask("GET", "api/runs/1/model?device=bob&at=4", &[]);
    assert_eq!(
        response.body_mut().read_to_vec().unwrap(),
        fs::read(dir.path("bob.safetensors")).unwrap()
    );
    assert_eq!(served.get("downloads"), json!([]));
}

#[test]
fn the_timeline_shows_the_straggler_first() {
    let dir = two_devices().with_a_run();
    let timeline = Served::new(&dir).get("runs/1/timeline?time=0&span_seconds=20");
    assert_eq!(
        columns(
            &timeline["lanes"],
            &["device", "sending", "computing", "waiting_seconds", "slowness"]
        ),
        json!([
            ["1", [[0.0, 1.0]], [[1.0, 7.0]], 13.0, 3.0],
            ["0", [[0.0, 1.0]], [[1.0, 3.0]], 17.0, 1.0]
        ])
    );
}

#[test]
fn the_timeline_tells_more_samples_from_slow_hardware() {
    let slow = json!({ "old": { "devices": ["0"], "hardware": { "speed": 0.25 } } });
    let dir = two_devices().with("groups", slow).with_a_run();
    let timeline = Served::new(&dir).get("runs/1/timeline?time=0&span_seconds=20");
    assert_eq!(
        columns(&timeline["lanes"], &["device", "group", "speed", "straggling"]),
        json!([
            ["0", "old", 0.25, [{ "cause": "hardware", "factor": 4.0 }]],
            ["1", null, 1.0, [{ "cause": "work", "factor": 3.0 }]]
        ])
    );
}

#[test]
fn a_device_that_leaves_is_off_in_the_timeline_and_gone_in_the_table() {
    let dir = two_devices().with("churn", json!({ "path": "on.csv" }));
    dir.write("on.csv", "device,start,end\n0,0,12\n0,16,35\n");
    dir.run("");
    let served = Served::new(&dir);
    let lane = &served.get("runs/1/timeline?time=0&span_seconds=20")["lanes"][1];
    assert_has(lane, json!({ "off": [[12.0, 16.0]], "waiting_seconds": 13.0 }));
    let statuses = columns(&served.get("runs/1/devices")["devices"], &["status"]);
    assert_eq!(statuses, json!([["gone"], ["finished"]]));
}

#[test]
fn encounters_come_newest_first_with_what_they_carried_or_lost() {
    let dir = two_devices().with_a_run();
    let served = Served::new(&dir);
    let keys = ["encounter", "peer", "delivered", "lost"];
    let page = served.get("runs/1/encounters?device=0&limit=2");
    assert_eq!(columns(&page["items"], &keys), json!([[2, "1", 2, 0], [1, "1", 0, 2]]));
    assert_eq!(
        columns(&page["items"][1]["messages"], &["bytes", "ended_seconds"]),
        json!([[8, 20.5], [8, 20.5]])
    );
    for query in [format!("before={}", page["next"]), "at=1".to_owned(), "time=19".to_owned()] {
        let rest = served.get(&format!("runs/1/encounters?device=1&{query}"));
        assert_eq!(columns(&rest["items"], &keys), json!([[0, "0", 2, 0]]), "{query}");
        assert_eq!(rest["next"], Value::Null);
    }
}

#[test]
fn the_table_the_curve_and_the_graph_agree_with_a_hand_calculation() {
    let dir = two_devices().with_a_run();
    let served = Served::new(&dir);
    let table = served.get("runs/1/devices?sort=progress&descending=true");
    assert_eq!(
        columns(
            &table["devices"],
            &["device", "status", "last_encounter", "worker", "train_steps"]
        ),
        json!([["1", "finished", 2, "local", 6], ["0", "finished", 2, "local", 2]])
    );
    assert_eq!(served.get("runs/1/devices?search=0")["total"], 1);

    // Before training, y = 0 misses the test sample by 1. One step on (1, 2) gives w = b = 0.04.
    let trained = (1.0_f64 - 0.08).powi(2);
    let curve = served.get("runs/1/curve?device=0");
    assert_eq!(
        columns(&curve["points"], &["encounter_index", "bytes_sent"]),
        json!([[0, 0], [1, 16], [2, 32], [3, 48]])
    );
    assert!((number(&curve["points"][1]["device_score"]) - trained).abs() < 1e-6);
    assert_eq!(
        columns(&served.get("runs/1/curve?points=2")["points"], &["evaluation"]),
        json!([[0], [3]])
    );

    let start = served.get("runs/1/contacts?at=0");
    assert_eq!(
        (columns(&start["nodes"], &["score"]), &start["links"]),
        (json!([[1.0], [1.0]]), &json!([]))
    );
    let later = served.get("runs/1/contacts?at=2");
    assert!((number(&later["nodes"][0]["score"]) - trained).abs() < 1e-6);
    assert_eq!(later["links"], json!([{ "ends": [0, 1], "contacts": 2, "last_encounter": 1 }]));
    assert_eq!(later["moment"]["sim_seconds"], 30.0);
}

#[test]
fn the_graph_of_many_devices_is_one_devices_neighbourhood() {
    let dir = TestDir::new(&["1,2,0,1", "0,1,2,1", "3,4,4,1"])
        .with("trace.devices", 300)
        .with("data.samples", 600);
    dir.run("");
    let served = Served::new(&dir);
    let graph = served.get("runs/1/contacts?device=0");
    assert_eq!(columns(&graph["nodes"], &["device"]), json!([["0"], ["1"], ["2"]]));
    assert_eq!(graph["is_whole"], false);
    let page = served.get("runs/1/devices?offset=4&limit=2");
    assert_eq!(columns(&page["devices"], &["status"]), json!([["finished"], ["idle"]]));
}

#[test]
fn bad_requests_say_what_is_wrong() {
    let dir = TestDir::of_four().with_a_run();
    let served = Served::new(&dir);
    for (route, status, words) in [
        ("runs/7", 404, "no run \"7\""),
        ("runs/1/state?device=zed", 404, "no device \"zed\""),
        ("runs/1/state", 400, "device"),
        ("runs/1/contacts?at=7", 400, "up to encounter index 6"),
        ("runs/1/contacts?at=-1", 400, "at"),
        ("runs/1/contacts?round=18446744073709551615", 400, "earlier moment"),
        ("runs/1/contacts?at=1&time=2", 400, "only one"),
        ("runs/1/timeline?span_seconds=NaN", 400, "span"),
        ("runs/1/curve?metric=joy", 400, "it has accuracy"),
        ("runs/1/devices?limit=0", 400, "1 to 1000"),
        ("runs/1/devices?limt=5", 400, "unknown field"),
        ("nothing", 404, "openapi.json"),
    ] {
        let (found, answer) = served.answer(route);
        assert!(
            found == status && answer["error"].as_str().unwrap().contains(words),
            "{route}: {found} {answer}"
        );
    }
}

#[test]
fn the_manual_has_every_route_and_parameter_of_the_description() {
    let description = Served::new(&TestDir::new(&[])).get("openapi.json");
    let page = fs::read_to_string(format!("{REPOSITORY}/docs/api.md")).unwrap();
    let paths = description["paths"].as_object().unwrap();
    assert!(paths.len() >= 20);
    for (path, item) in paths {
        assert!(page.contains(&format!("`{path}`")), "docs/api.md lacks {path}");
        for parameter in item["get"]["parameters"].as_array().unwrap() {
            let name = parameter["name"].as_str().unwrap();
            assert!(page.contains(&format!("`{name}`")), "docs/api.md lacks {name}");
        }
    }
    for reference in description.to_string().split("\"$ref\":\"#").skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(description.pointer(pointer).is_some(), "{pointer}");
    }
}
