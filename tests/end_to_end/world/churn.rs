//! Devices that leave and return, and timers that are cancelled.

use serde_json::json;

use super::{linked, rough};
use crate::test_dir::{TestDir, on_threads};

/// Rows of `device,start,end`.
fn available(dir: TestDir, rows: &[&str]) -> TestDir {
    dir.write("on.csv", format!("device,start,end\n{}\n", rows.join("\n")));
    dir.with("churn", json!({ "path": "on.csv" }))
}

#[test]
fn a_device_that_leaves_loses_its_links_and_its_timers_wait() {
    let script = json!({ "0 starts": [{ "watch": 1 }, { "send_to": [1, 4] }, { "send_to": [1, 2] }],
        "0 sees": ["list_neighbours"], "1 starts": [{ "timer": 6 }] });
    let run = available(linked(3, script), &["1,9,100", "1,0,3", "1,2,5"]).probe();
    assert_eq!(run.log(0), ["5: sees 1 off", "[2]", "5: loses 2", "9: sees 1 on", "[1, 2]"]);
    assert_eq!(run.log(1), ["4: gets 4", "9: wakes 7"]);
    assert_eq!((run.end_seconds(), run.seconds(1)), (9.0, [0.0, 0.0, 4.0]));
}

#[test]
fn a_transfer_that_ends_as_its_receiver_leaves_is_delivered() {
    let dir = linked(2, json!({ "0 starts": [{ "send_to": [1, 5] }] }));
    assert_eq!(available(dir, &["1,0,5"]).probe().log(1), ["5: gets 5"]);
}

#[test]
fn an_encounter_begins_for_both_when_both_are_on() {
    let dir = TestDir::new(&["0,1,0,2", "0,1,3,7"]).scripted(json!({ "0 meets": [{ "send": 1 }] }));
    let run = available(dir, &["1,6,50"]).probe();
    assert_eq!(run.log(0), ["6: meets 1", "10: parts 1"]);
    assert_eq!(run.log(1), ["6: meets 0", "7: gets 1", "10: parts 0"]);
    assert_eq!(run.outcome.position.totals.encounters_missed, 2);
}

#[test]
fn work_that_has_begun_goes_on_while_the_device_is_off() {
    let dir = linked(2, json!({ "0 starts": [{ "train": 4 }, { "send_to": [1, 1] }] }));
    let run = available(dir, &["0,0,1", "0,7,9"]).probe();
    assert_eq!((run.log(0), run.seconds(0)), (vec!["7: loses 1".to_owned()], [4.0, 0.0, 3.0]));
}

#[test]
fn a_reliable_message_waits_for_a_return_but_not_for_a_device_that_is_gone() {
    let script = json!({ "0 starts": [{ "send_reliably": [1, 3] }, { "send_reliably": [2, 4] }] });
    let run = available(linked(3, script), &["1,0,2", "1,10,20", "2,0,1"]).probe();
    assert_eq!([run.log(0), run.log(1)], [["1: loses 4"], ["13: gets 3"]]);
}

#[test]
fn watching_a_device_that_is_gone_says_so_at_once() {
    let dir = linked(2, json!({ "0 starts": [{ "timer": 3 }], "0 wakes": [{ "watch": 1 }] }));
    assert_eq!(available(dir, &["1,0,1"]).probe().log(0), ["3: wakes 7", "3: sees 1 gone"]);
}

#[test]
fn drawn_churn_keeps_devices_off_for_their_share_and_does_not_prolong_the_run() {
    let script = json!({ "0 starts": [{ "watch": 1 }], "1 starts": [{ "watch": 0 }], "20 starts": [{ "timer": 1000 }] });
    let dir = linked(20, script).with("algorithm.servers", 1);
    let run = dir.with("churn", json!({ "on_seconds": 3, "off_seconds": 1 })).probe();
    let report = &run.outcome.report;
    assert_eq!((run.end_seconds(), report.server_seconds.unwrap().off), (1000.0, 0.0));
    // Some 5,000 spans give a deviation of 4 s.
    assert!((report.device_seconds.off - 250.0).abs() < 16.0, "{report:?}");
}

#[test]
fn a_cancelled_timer_neither_fires_nor_prolongs_the_run() {
    let script = json!({ "0 starts": [{ "timer": 50 }, "cancel_timers", { "timer": 2 }],
        "1 starts": [{ "timer": 1 }, { "send_to": [2, 1] }],
        "2 starts": [{ "timer": 2 }, { "train": 3 }], "2 gets": ["cancel_timers"] });
    let run = linked(3, script).probe();
    assert_eq!([0, 1, 2].map(|id| run.log(id)), [["2: wakes 7"], ["1: wakes 7"], ["3: gets 1"]]);
    assert_eq!(run.end_seconds(), 3.0);
}

#[test]
fn a_rough_world_has_one_outcome_on_any_pool() {
    let experiment = rough().load(&swarm_sim::App::new());
    let (one, three) =
        (on_threads(&experiment, 1).unwrap().0, on_threads(&experiment, 3).unwrap().0);
    assert_eq!(one, three);
    assert!(one.report.devices_gone == 3 && one.position.totals.messages_lost > 0, "{one:?}");
}
