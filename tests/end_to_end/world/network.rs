//! Uplinks, downlinks, servers, jitter and loss.

use serde_json::{Value, json};
use sim_core::{Record, SimEvent};

use super::linked;
use crate::test_dir::TestDir;

#[test]
fn transfers_to_different_devices_share_the_uplink() {
    let dir = linked(3, json!({ "0 starts": [{ "send_to": [1, 4] }, { "send_to": [2, 4] }] }));
    assert_eq!(dir.probe().log(2), ["4: gets 4"]);
    let run = dir.with("hardware.uplink_bits_per_second", 4).probe();
    assert_eq!([run.log(1), run.log(2)], [["8: gets 4"], ["16: gets 4"]]);
}

#[test]
fn a_servers_downlink_is_a_bottleneck() {
    let push = json!([{ "send_to": [3, 6] }]);
    let dir = linked(3, json!({ "0 starts": push, "1 starts": push, "2 starts": push }));
    let dir = dir.with("algorithm.servers", 1).with("network.latency_seconds", 1);
    // Each link takes 6 s, and the downlink 4 s for each message.
    let run = dir.with("server.hardware", json!({ "downlink_bits_per_second": 12 })).probe();
    assert_eq!(run.log(3), ["7: gets 6", "9: gets 6", "13: gets 6"]);
}

#[test]
fn a_lost_message_frees_the_uplink_when_its_link_closes() {
    let script = json!({ "0 starts": [{ "timer": 1 }], "0 wakes": [{ "send_to": [1, 100] }, { "send_to": [2, 3] }] });
    let dir = TestDir::new(&["0,1,0,5", "0,2,0,20"]).scripted(script);
    let run = dir.with("hardware.uplink_bits_per_second", 8).probe();
    assert_eq!(run.log(2)[1], "8: gets 3");
}

#[test]
fn messages_within_a_host_are_free_and_those_that_leave_it_share_its_uplink() {
    let script = json!({ "0 starts": [{ "send_to": [1, 100] }, { "send_to": [2, 3] }], "1 starts": [{ "send_to": [3, 2] }] });
    let dir = linked(4, script).with("hosts", json!({ "devices_per_host": 2 }));
    let run = dir.with("hardware.uplink_bits_per_second", 8).probe();
    assert_eq!([1, 2, 3].map(|id| run.log(id)), [["0: gets 100"], ["3: gets 3"], ["5: gets 2"]]);
    assert_eq!(run.outcome.position.totals.bytes_sent, 5);
}

#[test]
fn further_servers_are_linked_to_everybody() {
    let list = json!(["list_neighbours"]);
    let dir = linked(3, json!({ "0 starts": list, "3 starts": list, "4 starts": list }));
    let dir = dir.on_graph("line", 3);
    let run = dir.with("algorithm.servers", 2).probe();
    assert_eq!(
        [0, 3, 4].map(|id| run.log(id)),
        [["[1, 3, 4]"], ["[0, 1, 2, 4]"], ["[0, 1, 2, 3]"]]
    );
}

#[test]
fn a_trace_can_carry_the_servers_links() {
    // The base is the server, number 2; ann is 0 and cy 1.
    let script = json!({ "2 meets": ["list_neighbours", { "send": 3 }], "1 starts": [{ "send_to": [2, 1] }] });
    let dir = TestDir::new(&["ann,base,0,5", "base,cy,10,2"]).scripted(script);
    let run = dir.with("algorithm.servers", 1).with("server.device", "base").probe();
    assert_eq!(run.log(0), ["0: meets 2", "3: gets 3", "5: parts 2"]);
    assert_eq!(run.log(1)[0], "0: loses 1");
    assert_eq!(run.log(2)[3..], ["10: meets 1", "[1]", "12: parts 1", "12: loses 3"]);
}

#[test]
fn jitter_adds_to_the_latency_and_keeps_the_order_on_a_link() {
    let dir = linked(2, json!({ "0 starts": vec![json!({ "send_to": [1, 1] }); 40] }));
    let dir = dir.with("network.latency_seconds", 1).with("network.jitter_seconds", 3);
    let mut delays = Vec::new();
    for record in dir.probe().records {
        let Record::Event(SimEvent::Message(message)) = record else { continue };
        assert_eq!(message.id, delays.len() as u64);
        // Message k's last bit leaves at k + 1.
        delays.push(message.ended.seconds() - (message.id + 1) as f64);
    }
    assert!(delays.iter().all(|delay| (1.0..=4.0).contains(delay)), "{delays:?}");
    assert!(delays.iter().any(|&delay| delay < 2.0) && delays.iter().any(|&delay| delay > 3.0));
}

#[test]
fn the_sender_hears_of_a_dropped_message_when_it_would_have_arrived() {
    let dir = linked(2, json!({ "0 starts": [{ "send_to": [1, 3] }] }));
    let run = dir.with("network.latency_seconds", 2).with("network.loss_probability", 1).probe();
    assert_eq!((run.log(0), run.log(1).len()), (vec!["5: loses 3".to_owned()], 0));
}

#[test]
fn messages_are_dropped_as_often_as_the_scenario_says() {
    let dir = linked(2, json!({ "0 starts": vec![json!({ "send_to": [1, 1] }); 1000] }));
    let totals = dir.with("network.loss_probability", 0.3).probe().outcome.position.totals;
    // The deviation is 14.5.
    assert!((242..358).contains(&totals.messages_lost), "{totals:?}");
    assert_eq!(totals.messages_lost + totals.messages_delivered, 1000);
}

#[test]
fn reliable_messages_all_arrive_in_order_and_each_try_is_paid_for() {
    let sends: Value = (1..=20).map(|bytes| json!({ "send_reliably": [1, bytes] })).collect();
    let run = linked(2, json!({ "0 starts": sends })).with("network.loss_probability", 0.5).probe();
    let sizes =
        run.log(1).into_iter().map(|line| line.rsplit(' ').next().unwrap().parse().unwrap());
    assert_eq!(sizes.collect::<Vec<u32>>(), (1..=20).collect::<Vec<_>>());
    let totals = run.outcome.position.totals;
    assert!(run.log(0).is_empty() && totals.messages_lost > 0 && totals.bytes_sent > 210);
    assert_eq!(run.end_seconds(), totals.bytes_sent as f64);
}

#[test]
fn a_reliable_message_is_given_up_if_every_try_is_dropped() {
    let dir = linked(2, json!({ "0 starts": [{ "send_reliably": [1, 1] }] }));
    assert_eq!(dir.with("network.loss_probability", 1).probe().log(0), ["1000: loses 1"]);
}

#[test]
fn a_reliable_message_waits_for_an_encounter_that_is_long_enough() {
    let script = json!({ "0 starts": [{ "send_reliably": [1, 4] }, { "send_reliably": [3, 1] }] });
    let run = TestDir::new(&["2,3,0,1", "0,1,5,2", "0,1,10,9"]).scripted(script).probe();
    assert_eq!(
        run.log(1),
        ["5: meets 0", "7: parts 0", "10: meets 0", "14: gets 4", "19: parts 0"]
    );
    assert!(run.log(0).contains(&"10: loses 1".to_owned()), "{:?}", run.log(0));
}

#[test]
fn a_small_model_can_weigh_as_much_as_a_large_one() {
    let dir = TestDir::by_hand(&["0,1,0,5"]);
    let plain = dir.run("")["bytes_sent"].as_u64().unwrap();
    assert_eq!(dir.run("--set network.model_bits=8000")["bytes_sent"], plain + 2 * (1000 - 8));
}
