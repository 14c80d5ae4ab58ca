//! Which score is a device's own under each kind of name.

use serde_json::{Value, json};

use super::Served;
use crate::test_dir::TestDir;

/// Each device's score, or null, on which the graph, the table and the curve must agree.
#[track_caller]
fn shown(served: &Served, metric: &str) -> Value {
    let nodes = served.get(&format!("runs/1/contacts?metric={metric}"))["nodes"].take();
    let table = served.get(&format!("runs/1/devices?metric={metric}"))["devices"].take();
    let agreed = |(node, line): (&Value, &Value)| {
        let device = node["device"].as_str().unwrap();
        let curve = served.get(&format!("runs/1/curve?metric={metric}&device={device}"));
        let last = curve["points"].as_array().unwrap().last().unwrap();
        assert_eq!([&line["score"], &last["device_score"]], [&node["score"]; 2], "{device}");
        assert_eq!([&node["is_scored"], &line["is_scored"]], [!node["score"].is_null(); 2]);
        node["score"].clone()
    };
    nodes.as_array().unwrap().iter().zip(table.as_array().unwrap()).map(agreed).collect()
}

#[track_caller]
fn stored(dir: &TestDir, device: &str, name: &str) -> Value {
    let score = dir.json(&format!("state 1 --device {device}"))["score"]["metrics"][name].take();
    assert!(score.is_number(), "{device} has no {name}");
    score
}

fn groups(old: &str, bad: &str) -> Value {
    json!({ "old": { "devices": [old] }, "bad": { "devices": [bad], "attack": { "kind": "sign_flip" } } })
}

#[test]
fn a_groups_score_is_only_its_members_and_an_attacker_has_its_own() {
    let dir = TestDir::new(&[])
        .with("trace", json!({ "path": "near.csv", "range_meters": 30 }))
        .with("groups", groups("bob", "cy"))
        .with("evaluation", json!({ "on": ["test", "train"], "by_class": true }));
    let step = |time| format!("{time},ann,0,0\n{time},bob,5,0\n{time},cy,9,0\n");
    dir.write("near.csv", format!("time,device,x,y\n{}", [0, 10, 20].map(step).concat()));
    dir.run("");
    let served = Served::new(&dir);
    for split in ["", "train/"] {
        let [ann, bob] = ["ann", "bob"].map(|it| stored(&dir, it, &format!("{split}loss")));
        let cy = stored(&dir, "cy", &format!("{split}groups/bad/loss"));
        let of = |part| shown(&served, &format!("{split}{part}loss"));
        assert_eq!(of(""), json!([ann, bob, cy]));
        assert_eq!(of("groups/old/"), json!([null, bob, null]));
        assert_eq!(of("groups/bad/"), json!([null, null, cy]));
    }
    let [ann, bob] = ["ann", "bob"].map(|it| stored(&dir, it, "classes/1/loss"));
    assert_eq!(shown(&served, "classes/1/loss"), json!([ann, bob, null]));
    let map = served.get("runs/1/positions?metric=groups/bad/loss");
    assert_eq!(super::columns(&map["devices"], &["is_scored"]), json!([[false], [false], [true]]));
}

#[test]
fn a_server_has_a_groups_score_and_the_devices_their_own_models() {
    let dir = TestDir::on("star", 3)
        .with("algorithm", json!({ "kind": "fedavg", "rounds": 1 }))
        .with("groups", groups("1", "2"))
        .with("evaluation", json!({ "on": ["test", "train"], "device_models": true }))
        .with_a_run();
    let served = Served::new(&dir);
    let [first, old] = ["0", "1"].map(|it| stored(&dir, it, "devices/loss"));
    let bad = stored(&dir, "2", "devices/groups/bad/loss");
    assert_eq!(shown(&served, "devices/loss"), json!([first, old, bad, null]));
    assert_eq!(shown(&served, "devices/groups/old/loss"), json!([null, old, null, null]));
    for (name, stored_as) in
        [("groups/old/loss", "loss"), ("train/groups/old/loss", "train/groups/old/loss")]
    {
        assert_eq!(
            shown(&served, name),
            json!([null, null, null, stored(&dir, "server", stored_as)])
        );
    }
}
