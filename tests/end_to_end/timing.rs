//! The rules of the simulated world, on cases worked out by hand.

use serde_json::json;
use sim_core::{Record, SimEvent, Telemetry};
use swarm_sim::Time;

use crate::assertions::assert_has;
use crate::test_dir::TestDir;

#[test]
fn a_transfer_that_just_fits_is_delivered() {
    let dir = TestDir::new(&["0,1,0,10"]).scripted(json!({ "0 meets": [{ "send": 8 }] }));
    let run = dir.with("network.latency_seconds", 2).probe();
    assert_eq!(run.log(1), ["0: meets 0", "10: gets 8", "10: parts 0"]);
}

#[test]
fn a_transfer_that_misses_by_a_nanosecond_is_lost_at_the_close() {
    let dir = TestDir::new(&["0,1,0,9.999999999"]).scripted(json!({ "0 meets": [{ "send": 8 }] }));
    let run = dir.with("network.latency_seconds", 2).probe();
    assert_eq!(run.log(0), ["0: meets 1", "9.999999999: parts 1", "9.999999999: loses 8"]);
    assert_eq!(run.log(1), ["0: meets 0", "9.999999999: parts 0"]);
    let totals = run.outcome.position.totals;
    assert_eq!((totals.messages_sent, totals.messages_lost, totals.bytes_sent), (1, 1, 8));
}

#[test]
fn messages_queue_in_their_own_direction_and_latency_does_not_hold_the_link() {
    let script = json!({ "0 meets": [{ "send": 3 }, { "send": 4 }, { "send": 0 }], "1 meets": [{ "send": 5 }] });
    let run =
        TestDir::new(&["0,1,0,20"]).scripted(script).with("network.latency_seconds", 1).probe();
    assert_eq!(run.log(1), ["0: meets 0", "4: gets 3", "8: gets 4", "8: gets 0", "20: parts 0"]);
    assert_eq!(run.log(0), ["0: meets 1", "6: gets 5", "20: parts 1"]);
}

#[test]
fn a_lost_message_holds_the_link_until_the_close_and_no_longer() {
    let script = json!({ "0 starts": [{ "timer": 1 }], "0 wakes": [{ "send_to": [1, 100] }], "0 meets": [{ "send": 2 }], "1 gets": [{ "send": 0 }], "0 gets": [{ "send_to": [2, 1] }] });
    let run = TestDir::new(&["0,1,0,10", "0,1,10,10", "0,2,30,1"]).scripted(script).probe();
    assert_eq!(
        run.log(1),
        ["0: meets 0", "2: gets 2", "10: parts 0", "10: meets 0", "12: gets 2", "20: parts 0"]
    );
    assert_eq!(run.log(0)[2..6], ["2: gets 0", "2: loses 1", "10: parts 1", "10: loses 100"]);
}

#[test]
fn a_message_leaves_when_the_work_before_it_is_done() {
    let script =
        json!({ "0 meets": [{ "send": 1 }, { "train": 4 }, { "send": 2 }, { "train": 3 }] });
    let run = TestDir::new(&["0,1,0,20"]).scripted(script).probe();
    assert_eq!(run.log(1), ["0: meets 0", "1: gets 1", "6: gets 2", "20: parts 0"]);
}

#[test]
fn a_message_is_lost_if_the_link_closes_during_the_work_before_it() {
    let run = TestDir::new(&["0,1,0,3"])
        .scripted(json!({ "0 meets": [{ "train": 5 }, { "send": 1 }] }))
        .probe();
    assert_eq!(run.log(0), ["0: meets 1", "5: parts 1", "5: loses 1"]);
}

#[test]
fn overlapping_encounters_of_a_pair_are_one_link() {
    let script = json!({ "0 starts": [{ "timer": 1 }], "0 wakes": [{ "send_to": [1, 12] }] });
    let run = TestDir::new(&["0,1,0,10", "1,0,8,7"]).scripted(script).probe();
    assert_eq!(
        run.log(1),
        ["0: meets 0", "8: meets 0", "10: parts 0", "13: gets 12", "15: parts 0"]
    );
}

#[test]
fn touching_encounters_are_two_links_since_closing_comes_before_opening() {
    let script = json!({ "0 starts": [{ "timer": 1 }], "0 wakes": [{ "send_to": [1, 12] }] });
    let run = TestDir::new(&["0,1,0,10", "0,1,10,5"]).scripted(script).probe();
    assert_eq!(
        run.log(0),
        ["0: meets 1", "1: wakes 7", "10: parts 1", "10: loses 12", "10: meets 1", "15: parts 1"]
    );
}

#[test]
fn overlapping_encounters_with_others_give_several_neighbours() {
    let script = json!({ "0 meets": ["list_neighbours"], "0 parts": ["list_neighbours"] });
    let log = TestDir::new(&["0,2,0,10", "0,1,2,3", "0,2,3,1"]).scripted(script).probe().log(0);
    let neighbours: Vec<_> = log.iter().skip(1).step_by(2).collect();
    assert_eq!(neighbours, ["[2]", "[1, 2]", "[1, 2]", "[1, 2]", "[2]", "[]"]);
}

#[test]
fn events_wait_in_order_for_a_busy_device_and_an_encounter_that_ends_meanwhile_is_missed() {
    let script = json!({ "0 starts": [{ "train": 10 }], "1 meets": [{ "send": 1 }], "0 gets": [{ "train": 2 }] });
    let run = TestDir::new(&["0,1,0,4", "0,2,5,20", "0,3,6,6"]).scripted(script).probe();
    // Encounter 2 ends at 12, just as the device is free again.
    assert_eq!(run.log(0), ["10: gets 1", "12: meets 2", "25: parts 2"]);
    assert_eq!(run.log(3), ["6: meets 0", "12: parts 0"]);
    let missed = run.records.iter().filter_map(|record| match record {
        Record::Event(SimEvent::Encounter(encounter)) => Some((encounter.index, encounter.missed)),
        _ => None,
    });
    assert_eq!(
        missed.collect::<Vec<_>>(),
        [(0, [true, false]), (2, [true, false]), (1, [false, false])]
    );
    assert_eq!(run.outcome.position.totals.encounters_missed, 2);
}

#[test]
fn a_beacon_is_seen_only_when_its_hooks_work_ends() {
    let script = json!({ "0 starts": [{ "advertise": 5 }, { "train": 3 }], "1 meets": ["read_beacon"], "1 parts": ["read_beacon"] });
    let log = TestDir::new(&["0,1,0,1", "0,1,3,1"]).scripted(script).probe().log(1);
    let beacons: Vec<_> = log.iter().skip(1).step_by(2).collect();
    assert_eq!(beacons, ["beacon None", "beacon None", "beacon Some(5)", "beacon None"]);
}

#[test]
fn an_evaluation_in_the_middle_of_training_sees_the_model_from_before() {
    // One step takes device 0's line from 0 to 0.4x + 0.4; it runs from 0 s to 3 s.
    let dir = TestDir::by_hand(&["0,1,0,5"]).scripted(json!({ "0 meets": [{ "train": 1 }] }));
    let run =
        dir.with("hardware.seconds_per_step", 3).with("evaluation.every_seconds", 1.5).probe();
    let errors = run.records.iter().filter_map(|record| match record {
        Record::Telemetry(Telemetry::Evaluation(each)) => {
            Some(format!("{}: {:.2}", each.position.time, each.columns[0].scores[0].1))
        }
        _ => None,
    });
    assert_eq!(
        errors.collect::<Vec<_>>(),
        ["0 s: 1.00", "1.5 s: 1.00", "3 s: 0.04", "4.5 s: 0.04", "5 s: 0.04"]
    );
    assert_eq!(run.outcome.position.time, Time::from_seconds(5.0));
}

#[test]
fn a_zero_length_encounter_opens_then_closes_and_carries_only_what_takes_no_time() {
    let script = json!({ "0 meets": [{ "send": 0 }, { "send": 1 }] });
    let run = TestDir::new(&["0,1,0,0", "0,2,0,0"]).scripted(script).probe();
    assert_eq!(run.log(1), ["0: meets 0", "0: gets 0", "0: parts 0"]);
    assert_eq!(
        run.log(0),
        ["0: meets 1", "0: parts 1", "0: loses 1", "0: meets 2", "0: parts 2", "0: loses 1"]
    );
}

#[test]
fn a_device_that_meets_nobody_keeps_its_first_state_and_is_scored() {
    let dir = TestDir::new(&["0,1,0,10"]).with("trace.devices", 3);
    let run = dir.scripted(json!({ "0 meets": [{ "train": 1 }] })).probe();
    assert_eq!(run.states(2).count(), 1);
    assert_eq!(run.outcome.evaluation.unwrap().columns[0].scores.len(), 3);
}

#[test]
fn an_empty_trace_ends_at_time_zero() {
    let result = TestDir::new(&[]).with("trace.devices", 2).run("");
    assert_has(&result, json!({ "status": "finished", "encounters": 0 }));
    assert_has(&result, json!({ "sim_seconds": 0.0, "train_steps": 0 }));
    assert!(result["metrics"]["accuracy"].is_number());
}

#[test]
fn a_device_without_samples_trains_in_no_time_and_keeps_its_model() {
    let dir = TestDir::by_hand(&["0,1,0,1", "1,2,5,1"]);
    let run = dir.scripted(json!({ "2 meets": [{ "train": 9 }, "score"] })).probe();
    assert_eq!(run.log(2), ["5: meets 1", "5: loss NaN", "6: parts 1"]);
    assert!(run.states(2).all(|state| state.model == run.states(0).next().unwrap().model));
    assert_eq!(run.outcome.position.totals.train_steps, 0);
}

#[test]
fn flops_cost_time_only_if_the_scenario_gives_a_speed() {
    // One weight is a multiply and an add for each sample, and a step is three such passes.
    let dir = TestDir::by_hand(&["0,1,0,100"])
        .scripted(json!({ "1 meets": ["score", { "train": 1 }, "score"] }));
    assert_eq!(dir.probe().log(1)[1..3], ["0: loss 3.33", "1: loss 0.61"]);
    let dir = dir.with("hardware.flops_per_second", 2);
    assert_eq!(dir.probe().log(1)[1..3], ["3: loss 3.33", "16: loss 0.61"]);
}

#[test]
fn timers_fire_after_openings_and_not_beyond_the_traces_end() {
    let script = json!({ "0 starts": [{ "timer": 0 }], "0 wakes": [{ "timer": 4 }] });
    let run = TestDir::new(&["0,1,0,8"]).scripted(script).probe();
    assert_eq!(run.log(0), ["0: meets 1", "0: wakes 7", "4: wakes 7", "8: parts 1", "8: wakes 7"]);
}

#[test]
fn a_topology_links_only_its_neighbours_and_never_closes() {
    let script =
        json!({ "0 starts": ["list_neighbours", { "send_to": [1, 1000] }, { "send_to": [2, 1] }] });
    let run = TestDir::on("ring", 5).scripted(script).probe();
    assert_eq!(run.log(0), ["[1, 4]", "0: loses 1"]);
    assert_eq!(run.log(1), ["1000: gets 1000"]);
}

#[test]
fn a_redraw_closes_every_link() {
    let topology = json!({ "kind": "k_regular", "devices": 3, "degree": 2, "redraw_seconds": 10 });
    let script = json!({ "0 starts": [{ "send_to": [1, 10] }, { "send_to": [1, 50] }], "0 loses": [{ "send": 3 }] });
    let run = TestDir::new(&[]).on_topology(topology).scripted(script).probe();
    assert_eq!(run.log(0), ["10: loses 50"]);
    assert_eq!(run.log(1), ["10: gets 10", "13: gets 3"]);
}
