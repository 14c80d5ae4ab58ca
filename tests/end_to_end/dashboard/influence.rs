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
