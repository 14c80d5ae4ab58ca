//! Messages, jobs and states grow no faster than the job. `benchmarks/growth.py` measures time and memory.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use sim_core::{Record, SimEvent};

use crate::test_dir::TestDir;

/// Device 0 meets each of these at time zero, for over a million seconds. Equal rows would be one.
fn with_open_encounters(peers: impl Iterator<Item = u32>, algorithm: Value) -> TestDir {
    let rows = peers.zip(1_000_000..).map(|(peer, end)| format!("0,{peer},0,{end}"));
    TestDir::case("butterfly").with_trace(rows).without("topology").with("algorithm", algorithm)
}

fn longest_state(dir: &TestDir) -> Value {
    let state = |record| {
        if let Record::Event(SimEvent::State(it)) = record { Some(it.state) } else { None }
    };
    let longest = dir.records().into_iter().filter_map(state).max_by_key(|it| it.len()).unwrap();
    assert!(longest.len() < 1000, "{longest}");
    serde_json::from_str(&longest).unwrap()
}

#[test]
fn a_hubs_state_lists_eight_neighbours_and_counts_the_rest() {
    let partners = &longest_state(&TestDir::case("d-psgd-star"))["partners"];
    assert_eq!(partners, &json!([1, 2, 3, 4, 5, 6, 7, 8, "2491 more"]));
    for (kind, field) in [("oppcl", "lessons"), ("decentralized-fedavg", "unmatched")] {
        let dir = with_open_encounters(1..=100, json!({ "kind": kind }));
        assert_eq!(longest_state(&dir)[field].as_array().unwrap().len(), 9, "{kind}");
    }
}

#[test]
fn a_tree_on_a_star_goes_through_the_hub() {
    // Of the tree's 1,999 links, the hub's 11 are one hop long and the others two. Each is used twice.
    let dir = TestDir::case("tree-on-star").with("topology.devices", 2000);
    assert_eq!(dir.messages().len(), 2 * (11 + 2 * 1988));
}

#[test]
fn each_doubling_of_a_butterfly_adds_four_jobs_to_a_devices_step() {
    // Two halves, a sum and a join. The model has 258 weights, so that no chunk is empty.
    let each = |devices: usize| {
        let dir = TestDir::case("butterfly").with("data.features", 128);
        (dir.with("topology.devices", devices).job_count() - 1) / (2 * devices)
    };
    assert_eq!([each(4), each(256)], [each(2) + 4, each(2) + 7 * 4]);
}

#[test]
fn a_butterflys_models_stay_the_same_where_chunks_are_too_short_to_compress() {
    let dir = TestDir::case("butterfly")
        .with("topology.devices", 19)
        .with("compression", json!({ "kind": "top_k", "fraction": 0.2 }));
    let result = dir.run("");
    assert_eq!(result["report"]["distance"], 0.0);
    assert_eq!(dir.model("latest --device 0"), dir.model("latest --device 15"));
}

#[test]
fn a_turn_in_a_complete_graph_is_two_messages_and_a_lap_gives_everyone_one() {
    let sent = TestDir::case("gossip-ring-complete").messages();
    assert_eq!(sent.len(), 4000);
    let offers: Vec<_> = sent.iter().filter(|it| it.kind == Some("offer")).collect();
    for lap in offers.chunks(1000) {
        assert_eq!(BTreeSet::from_iter(lap.iter().map(|offer| offer.from)).len(), 1000);
    }
}

#[test]
fn each_of_a_pairs_open_encounters_carries_its_own_messages() {
    let dir = with_open_encounters(std::iter::repeat_n(1, 500), json!({ "kind": "gossip" }));
    let mut carriers =
        Vec::from_iter(dir.messages_of_kind("model").iter().map(|it| it.encounter.unwrap()));
    carriers.sort_unstable();
    assert_eq!(carriers, Vec::from_iter((0..1000).map(|message| message / 2)));
}

#[test]
fn a_server_with_many_open_encounters_asks_every_device_once() {
    for buffer in [Value::Null, json!(2000)] {
        let dir = with_open_encounters(1..=2000, json!({ "kind": "fedavg", "rounds": 1 }))
            .with("algorithm.buffer_updates", buffer)
            .without("evaluation")
            .with("server", json!({ "device": "0" }));
        let asked = dir.messages_of_kind("request").into_iter().filter(|it| it.sent.nanos() == 0);
        let mut asked = Vec::from_iter(asked.map(|request| request.to.0));
        asked.sort_unstable();
        assert_eq!(asked, Vec::from_iter(0..2000));
    }
}

#[test]
fn a_learner_among_many_takes_each_lesson_once_in_a_drawn_order() {
    let dir = with_open_encounters(1..=600, json!({ "kind": "oppcl", "strategy": "greedy" }));
    let requests = dir.messages_of_kind("request").into_iter().filter(|it| it.from.0 == 0);
    let mut teachers = Vec::from_iter(requests.map(|request| request.to.0));
    // The mean of 300 of them, drawn without replacement, has a deviation of 7.
    let early = teachers[..300].iter().sum::<u32>() / 300;
    assert!((270..330).contains(&early), "{early}");
    teachers.sort_unstable();
    assert_eq!(teachers, Vec::from_iter(1..=600));
}
