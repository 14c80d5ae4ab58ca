//! Nothing that lies after a moment is given as past.

use serde_json::{Value, json};

use super::{Served, columns};
use crate::assertions::assert_has;
use crate::test_dir::TestDir;

#[test]
fn a_score_is_from_before_the_moment_and_names_its_model() {
    let dir = TestDir::by_hand(&["0,1,1,1", "0,1,20,1", "0,1,40,1"])
        .with("evaluation", json!({ "every_seconds": 30 }))
        .with_a_run();
    let served = Served::new(&dir);
    let state = |time: u32| served.get(&format!("runs/1/state?device=0&time={time}"));
    // The model of 25 s is scored only at 30 s.
    assert_has(&state(25)["score"], json!({ "sim_seconds": 0.0, "model": state(0)["model"] }));
    assert_has(&state(35)["score"], json!({ "sim_seconds": 30.0, "model": state(25)["model"] }));
    assert_ne!(state(0)["model"], state(25)["model"]);
    assert_eq!(dir.json("state 1 --device 0 --time 25")["score"], state(25)["score"]);
}

#[test]
fn a_message_is_under_way_until_it_arrives() {
    // A model is 64 bits, so a transfer takes 2 s.
    let dir = TestDir::by_hand(&["0,1,0,10"])
        .with("network", json!({ "bits_per_second": 32 }))
        .with_a_run();
    let served = Served::new(&dir);
    let at = |time: u32| {
        let page = served.get(&format!("runs/1/encounters?device=0&time={time}"));
        columns(&page["items"], &["is_open", "under_way", "delivered", "lost"])
    };
    assert_eq!(
        [at(1), at(2), at(10)],
        [json!([[true, 2, 0, 0]]), json!([[true, 0, 2, 0]]), json!([[false, 0, 2, 0]])]
    );
}

#[test]
fn rounds_that_take_no_time_are_told_apart() {
    let attack = json!({ "kind": "sign_flip", "scale": 50 });
    let dir = TestDir::on("star", 5)
        .with("algorithm", json!({ "kind": "fedavg", "rounds": 3 }))
        .with("evaluation", json!({ "every_rounds": 2 }))
        .with("groups", json!({ "bad": { "devices": ["3"], "attack": attack } }))
        .with("aggregation", json!({ "kind": "multi_krum", "byzantine": 1, "kept": 4 }))
        .with_a_run();
    let served = Served::new(&dir);
    for round in 0..3_usize {
        let get = |route: &str| served.get(&format!("runs/1/{route}round={round}"));
        let messages = columns(&get("messages?device=0&")["items"], &["delivered"]);
        let delivered = messages.as_array().unwrap().iter().filter(|row| row[0] == true);
        assert_eq!(delivered.count(), 2 * round);
        assert_eq!(get("scores?")["moment"]["evaluated"]["round"], round / 2 * 2);
        assert_eq!(get("state?device=server&")["score"]["round"], round / 2 * 2);
        let verdicts = get("verdicts?");
        assert_eq!(verdicts["verdicts"], 5 * round);
        let first = &verdicts["senders"][0];
        match round {
            0 => assert_eq!(first, &Value::Null),
            _ => assert_has(
                first,
                json!({ "device": "3", "turned_down": round, "attack": "sign_flip" }),
            ),
        }
    }
    assert_eq!(served.get("runs/1/scores")["groups"], dir.json("runs")[0]["groups"]);
}

#[test]
fn positions_are_the_last_that_were_kept() {
    let dir = TestDir::new(&[]).with("trace", json!({ "path": "walk.csv", "range_meters": 30 }));
    let step = |time| format!("{time},ann,0,0\n{time},bob,{time},10\n");
    dir.write("walk.csv", format!("time,device,x,y\n{}", [0, 10, 20, 30].map(step).concat()));
    dir.run("");
    let map = Served::new(&dir).get("runs/1/positions?time=15");
    assert_eq!(map["bounds"], json!([[0.0, 0.0], [20.0, 10.0]]), "up to the last contact's end");
    assert_eq!(
        map["devices"][1]["trail"].as_array().unwrap().last().unwrap(),
        &json!([10.0, 10.0])
    );
}
