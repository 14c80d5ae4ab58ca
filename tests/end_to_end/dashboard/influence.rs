//! Whose data has reached a model.

use serde_json::{Value, json};

use super::{Served, columns};
use crate::test_dir::TestDir;

fn sources(influence: &Value) -> Value {
    let mut all = columns(&influence["sources"], &["device", "hand_overs"]);
    all.as_array_mut().unwrap().sort_by_key(Value::to_string);
    all
}

fn chain(influence: &Value) -> Value {
    columns(&influence["chain"], &["sender", "receiver", "encounter"])
}

/// In gossip, a device sends its model before it trains. So its own data leaves it only from its
/// second encounter on.
#[test]
fn data_travels_only_forward_in_time_and_only_in_messages_that_arrive() {
    let encounters =
        ["ann,eve,0,10", "ann,bob,20,10", "bob,cy,40,10", "cy,dee,60,0.001", "ann,cy,80,10"];
    let dir = TestDir::new(&encounters).with("network", json!({ "bits_per_second": 10_000 }));
    dir.run("");
    let served = Served::new(&dir);
    let of = |query: &str| served.get(&format!("runs/1/influence?{query}"));

    assert_eq!(of("device=cy&at=2")["total"], 0);
    let relayed = of("device=cy&at=3");
    assert_eq!(sources(&relayed), json!([["ann", 2], ["bob", 1], ["cy", 0]]));
    assert_eq!(relayed["by_hand_overs"], json!([1, 1, 1]));
    assert_eq!(chain(&relayed), json!([["ann", "bob", 1], ["bob", "cy", 2]]));
    assert_eq!(chain(&of("device=cy&source=ann")), json!([["ann", "cy", 4]]));
    assert_eq!(of("device=cy&source=eve")["chain"], Value::Null);
    assert_eq!(of("device=dee")["total"], 0, "the only message to dee was lost");
    assert_eq!(sources(&of("device=bob")), json!([["ann", 1], ["bob", 0]]));
}

#[test]
fn a_long_chain_is_cut_short() {
    let line = (0..31).map(|at| format!("{at},{},{},10", at + 1, at * 20));
    let dir = TestDir::of_rows(line).with_a_run();
    // Device 1 is the first to send a trained model, and that passes through 2 to 30.
    let influence = Served::new(&dir).get("runs/1/influence?device=31");
    let chain = chain(&influence);
    assert_eq!((&chain[0], &chain[23]), (&json!(["1", "2", 1]), &json!(["24", "25", 24])));
    assert_eq!((&chain[24], &influence["chain_rest"]), (&Value::Null, &json!(6)));
}

#[test]
fn a_servers_model_holds_the_data_of_its_clients() {
    let dir = TestDir::on("star", 2)
        .with("algorithm", json!({ "kind": "fedavg", "rounds": 2 }))
        .with("hardware", json!({ "seconds_per_step": 0.5 }));
    dir.run("");
    let served = Served::new(&dir);
    assert_eq!(served.get("runs/1")["cursor"], json!({ "unit": "round", "end": 2.0 }));
    assert_eq!(served.get("runs/1/influence?device=server&round=0")["total"], 0);
    let influence = served.get("runs/1/influence?device=server&round=1&source=0");
    assert_eq!(sources(&influence), json!([["0", 1], ["1", 1]]));
    assert_eq!(chain(&influence), json!([["0", "server", null]]));

    let messages = served.get("runs/1/messages?device=1&limit=3");
    assert_eq!(columns(&messages["items"], &["sender"]), json!([["1"], ["server"], ["1"]]));
    let rest = served.get(&format!("runs/1/messages?device=1&before={}", messages["next"]));
    assert_eq!(
        (columns(&rest["items"], &["sender"]), &rest["next"]),
        (json!([["server"]]), &Value::Null)
    );
}

#[test]
fn a_model_that_is_lent_out_does_not_carry_its_past_further_off() {
    let dir = TestDir::new(&["ann,bob,0,10", "ann,cy,20,10", "ann,cy,40,10"])
        .with("algorithm", json!({ "kind": "oppcl", "strategy": "greedy", "max_rounds": 3 }))
        .with_a_run();
    let influence = Served::new(&dir).get("runs/1/influence?device=ann&source=bob");
    assert_eq!(sources(&influence), json!([["ann", 0], ["bob", 1], ["cy", 1]]));
    assert_eq!(chain(&influence), json!([["bob", "ann", 0]]));
}

#[test]
fn a_hand_over_says_from_where_the_receiver_has_the_data() {
    // Bob trains from 20 s on, and encounters 2 and 3 open meanwhile.
    let encounters =
        ["ann,cy,0,10", "ann,bob,20,10", "cy,dee,20.1,1", "dee,eve,20.2,1", "cy,eve,90,1"];
    let dir =
        TestDir::new(&encounters).with("hardware", json!({ "seconds_per_step": 1 })).with_a_run();
    let served = Served::new(&dir);
    let from = |at: &str| {
        served.get(&format!("runs/1/influence?device=bob&source=ann{at}"))["chain"].clone()
    };
    assert_eq!(columns(&from(""), &["encounter", "held_from"]), json!([[1, 4.0]]));
    assert_eq!((from("&at=3"), from("&at=4")), (Value::Null, from("")));
}

#[test]
fn a_pipeline_learns_from_every_stages_samples_and_only_its_server_has_a_model() {
    let dir = TestDir::on("ring", 2)
        .with("algorithm", json!({ "kind": "pipeline", "rounds": 2 }))
        .with_a_run();
    let served = Served::new(&dir);
    for device in ["server", "0", "1"] {
        assert_eq!(
            served.get(&format!("runs/1/influence?device={device}"))["total"],
            2,
            "{device}"
        );
    }
    dir.assert_refused("export 1 --device 1 --model a.safetensors", &["only a part", "server"]);
    assert_eq!(served.answer("runs/1/model?device=0").0, 400);
    assert_ne!(dir.model("1 --device server"), dir.model("1 --device server --round 0"));
}

#[test]
fn a_further_shard_has_no_model_to_export() {
    let algorithm = json!({ "kind": "parameter-server", "shards": 2, "rounds": 1 });
    let dir = TestDir::on("star", 2).with("algorithm", algorithm).with_a_run();
    let shard = Served::new(&dir).get("runs/1/devices")["devices"][3]["device"].clone();
    let command = format!("export 1 --device {} --model a.safetensors", shard.as_str().unwrap());
    dir.assert_refused(&command, &["only a part"]);
}
