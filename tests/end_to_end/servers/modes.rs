//! The parameter server's seven modes.

use std::collections::BTreeSet;

use jobs::Op;
use serde_json::{Value, json};
use sim_core::{Record, SimEvent};

use super::line::{gradient, star, sum, trained};
use super::workers::{batches, equal_workers, final_weights, round_ends, with_a_straggler};
use crate::assertions::assert_close;
use crate::test_dir::{TestDir, number};

fn servers_state(dir: &TestDir) -> Value {
    dir.run("");
    dir.json("state latest --device server --time 1e6")["state"].take()
}

#[test]
fn bsp_is_centralized_sgd_on_the_joined_batch() {
    let schedule = json!({ "kind": "step", "every_epochs": 2, "factor": 0.5 });
    for training in [
        json!({ "batch_size": "full" }),
        json!({ "batch_size": "full", "optimizer": "adam", "optimizer_state": "keep",
            "learning_rate": 0.01, "weight_decay": 0.1, "schedule": schedule }),
    ] {
        let dir = with_a_straggler(json!({ "rounds": 5 }))
            .with("partition", json!({ "kind": "quantity", "alpha": 1 }))
            .with("training", training);
        let centralized = final_weights(&dir, "--set algorithm.kind=centralized");
        assert_close(&final_weights(&dir, ""), &centralized);
        assert_close(&final_weights(&dir, "--set algorithm.shards=3"), &centralized);
    }
}

#[test]
fn a_bsp_round_lasts_as_long_as_its_slowest_worker() {
    let dir = with_a_straggler(json!({ "rounds": 3, "batches_per_step": 2 }))
        .with("network", json!({ "bits_per_second": 53 * 32, "latency_seconds": 0.25 }));
    // 53 weights take 1.25 s each way, and the straggler's two batches 8 s.
    assert_eq!(round_ends(&dir.records()), [10.5, 21.0, 31.5]);
}

#[test]
fn shards_relieve_a_server_whose_links_are_the_bottleneck() {
    let links = json!({ "uplink_bits_per_second": 1000, "downlink_bits_per_second": 1000 });
    let dir = equal_workers(json!({ "rounds": 1 }))
        .without("hardware")
        .with("server", json!({ "hardware": links }));
    let one = round_ends(&dir.records())[0];
    let four = round_ends(&dir.with("algorithm.shards", 4).records())[0];
    // The largest shard has 14 of the 53 weights.
    assert!((four / one - 14.0 / 53.0).abs() < 1e-6, "{one} and {four}");
}

#[test]
fn ssp_without_staleness_is_bsp() {
    let dir = with_a_straggler(json!({ "rounds": 9 })).with("training.optimizer", "adam");
    let ssp = dir.run("--set algorithm.sync=ssp --set algorithm.staleness=0");
    assert_eq!(ssp["digest"], dir.run("")["digest"]);
    assert_eq!(ssp["report"]["staleness"]["max"], 0);
}

#[test]
fn ssp_reaches_its_bound_and_never_exceeds_it() {
    for staleness in [0, 1, 4] {
        let dir = with_a_straggler(json!({ "rounds": 30, "sync": "ssp", "staleness": staleness }))
            .with("hardware.slowdowns", json!({ "seconds": 3, "probability": 0.3, "factor": 5 }))
            .with("network", json!({ "jitter_seconds": 0.5, "loss_probability": 0.2 }));
        let (mut finished, mut greatest) = ([0; 4], 0);
        for record in dir.records() {
            match record {
                Record::Event(SimEvent::Work(work)) => finished[work.device.index()] += 1,
                Record::Event(SimEvent::State(state)) if state.busy.nanos() > 0 => {
                    finished[state.device.index()] += 1
                }
                Record::Event(SimEvent::Job(job, origin))
                    if matches!(job.op, Op::Gradient { .. }) =>
                {
                    let own = finished[origin.device.unwrap().index()];
                    greatest = greatest.max(own - finished.iter().min().unwrap());
                }
                _ => {}
            }
        }
        assert_eq!(greatest, staleness);
    }
}

#[test]
fn async_applies_each_push_at_once_with_its_part_of_a_step() {
    let dir = star("parameter-server", json!({ "rounds": 2, "sync": "async" }));
    // Device 1's push at 2.5 s has missed two of device 0's, whose push at 3 s has missed that one.
    assert_eq!(dir.run("")["report"]["staleness"], json!({ "mean": 0.75, "max": 2 }));
    let second = [0.36, 0.36];
    dir.assert_line("server --round 1", second);
    let late = [gradient(1, [0.0; 2]), gradient(0, second)];
    dir.assert_line("server", sum(&[(1.0, second), (-0.05, late[0]), (-0.05, late[1])]));
}

#[test]
fn with_dsp_a_worker_that_is_turned_down_steps_on_its_own_gradient() {
    let dir = star("parameter-server", json!({ "rounds": 3, "sync": "dsp" }))
        .with("groups.slow", json!({ "devices": ["1"], "hardware": { "seconds_per_step": 3 } }));
    // No step time is known before the first barrier. Then three steps of 1 s fit into one of 3 s,
    // and those four batches are two rounds.
    assert_eq!(round_ends(&dir.records()), [3.0, 6.0, 6.0]);
    assert_eq!(servers_state(&dir)["local_steps"], 2);
    // Device 1's batch has three samples, and so counts as much as three of device 0's.
    let first = sum(&[(0.25, trained(0, [0.0; 2])), (0.75, trained(1, [0.0; 2]))]);
    let local = trained(0, trained(0, first));
    dir.assert_line("0", local);
    let third = 1.0 / 3.0;
    let last = [(1.0, trained(1, first)), (third, trained(0, local)), (-third, first)];
    dir.assert_line("server", sum(&last));
}

#[test]
fn the_threshold_of_dsp_follows_the_step_times_up_to_the_staleness() {
    let steps_by_worker = |dir: TestDir| {
        let mut counts = [0; 4];
        batches(&dir.records()).iter().for_each(|(worker, _)| counts[*worker] += 1);
        counts
    };
    let dsp = |staleness: u32| json!({ "rounds": 14, "sync": "dsp", "staleness": staleness });
    assert_eq!(steps_by_worker(equal_workers(dsp(10))), [14; 4]);
    // After one barrier of 4 batches come four of 13, or seven of 7 and a last one of 4.
    assert_eq!(steps_by_worker(with_a_straggler(dsp(10))), [17, 17, 5, 17]);
    assert_eq!(steps_by_worker(with_a_straggler(dsp(1))), [16, 16, 9, 16]);
}

#[test]
fn dsp_among_equals_is_bsp() {
    let dir = equal_workers(json!({ "rounds": 6 })).with("training.optimizer", "adam");
    assert_eq!(final_weights(&dir, "--set algorithm.sync=dsp"), final_weights(&dir, ""));
}

#[test]
fn fssp_gives_a_stragglers_batches_to_its_neighbours() {
    let algorithm = json!({ "rounds": 20, "batches_per_step": 2, "sync": "fssp", "staleness": 0,
        "penalties": 2 });
    let dir = with_a_straggler(algorithm);
    let batches = batches(&dir.records());
    let of = |worker| batches.iter().filter(move |(by, _)| *by == worker).map(|(_, rows)| rows);
    assert_eq!(of(2).count(), 4);
    assert!(of(1).count().abs_diff(of(3).count()) <= 1 && of(1).count() > of(0).count());
    // The heirs now hold the others up in every round, and stay.
    assert_eq!(servers_state(&dir)["workers_dropped"], 1);
    // Every sample is still used as often as any other, give or take the epoch under way.
    let mut uses = [0; 120];
    batches.iter().flat_map(|(_, rows)| rows).for_each(|&row| uses[row as usize] += 1);
    assert!(uses.iter().all(|count| (6..=7).contains(count)), "{uses:?}");
}

#[test]
fn fssp_never_drops_the_neighbour_of_a_dropped_worker() {
    let dropped = |slower: &str| {
        let dir = with_a_straggler(json!({ "rounds": 40, "sync": "fssp", "staleness": 0 }))
            .with("groups.slower", json!({ "devices": [slower], "hardware": { "speed": 0.125 } }));
        servers_state(&dir)["workers_dropped"].take()
    };
    assert_eq!([dropped("1"), dropped("0")], [1, 2]);
}

#[test]
fn every_mode_does_the_same_batches_among_workers_that_slow_down_at_random() {
    let dir = TestDir::case("fssp-drops-everyone");
    for sync in ["bsp", "ssp", "dsp", "async", "fssp"] {
        let result = dir.run(&format!("--dry-run --set algorithm.sync={sync}"));
        // Steps that are under way at the end are computed, and not applied.
        let beyond = number(&result["train_steps"]) - 10_000.0;
        assert!(result["rounds"] == 1000 && (0.0..20.0).contains(&beyond), "{sync}: {result}");
    }
    let dropped = number(&servers_state(&dir.with("algorithm.sync", "fssp"))["workers_dropped"]);
    assert!((1.0..=5.0).contains(&dropped), "{dropped}");
}

#[test]
fn ties_among_equal_workers_go_by_lot() {
    let seeds = |dir: &TestDir| -> Vec<Vec<(usize, Vec<u32>)>> {
        let with_seed = |seed: u64| {
            batches(&TestDir::of_scenario(dir.scenario.clone()).with("seed", seed).records())
        };
        (1..=16).map(with_seed).collect()
    };
    let uplink = json!({ "hardware": { "uplink_bits_per_second": 1000 } });
    let served = seeds(&equal_workers(json!({ "rounds": 1 })).with("server", uplink));
    assert_eq!(served.iter().map(|batches| batches[0].0).collect::<BTreeSet<_>>().len(), 4);

    // The straggler's one batch goes to either neighbour.
    let dropping = json!({ "rounds": 8, "sync": "fssp", "staleness": 0, "penalties": 1 });
    let busiest = |batches: &Vec<(usize, Vec<u32>)>| {
        (0..4).max_by_key(|worker| batches.iter().filter(|(by, _)| by == worker).count()).unwrap()
    };
    let heirs: BTreeSet<_> = seeds(&with_a_straggler(dropping)).iter().map(busiest).collect();
    assert_eq!(heirs, BTreeSet::from([1, 3]));

    // Of eight batches, the three fast workers get two each, and two of them a third.
    let balanced = json!({ "rounds": 1, "batches_per_step": 2, "balance": true });
    let spared = |batches: &Vec<(usize, Vec<u32>)>| {
        (0..4).find(|worker| batches.iter().filter(|(by, _)| by == worker).count() == 2).unwrap()
    };
    let spared: BTreeSet<_> = seeds(&with_a_straggler(balanced)).iter().map(spared).collect();
    assert_eq!(spared, BTreeSet::from([0, 1, 3]));
}

#[test]
fn fssp_drops_nobody_among_equals() {
    let dir = equal_workers(json!({ "rounds": 9, "sync": "fssp", "staleness": 0, "penalties": 1 }));
    assert_eq!(servers_state(&dir)["workers_dropped"], 0);
}

#[test]
fn specsync_restarts_a_step_once_on_fresh_weights() {
    let dir = star("parameter-server", json!({ "rounds": 3, "sync": "specsync", "threshold": 1 }))
        .with("groups.slow", json!({ "devices": ["1"], "hardware": { "seconds_per_step": 2.2 } }));
    dir.run("");
    // The second push, at 2 s, restarts device 1. It hears of that at 2.2 s, and pushes at 4.4 s.
    let step = |line| sum(&[(1.0, line), (-0.05, gradient(0, line))]);
    let second = step(step([0.0; 2]));
    let fourth = step(step(second));
    dir.assert_line("server --time 4.3", fourth);
    dir.assert_line("server --time 4.4", sum(&[(1.0, fourth), (-0.05, gradient(1, second))]));
}

#[test]
fn a2s_keeps_the_fast_in_step_and_lets_the_slow_go_their_own_way() {
    let dir = with_a_straggler(json!({ "rounds": 20, "sync": "a2s" }))
        .with("groups.brisk", json!({ "devices": ["0"], "hardware": { "speed": 1.25 } }));
    let mut begun = [0_u32; 4];
    for (worker, _) in batches(&dir.records()) {
        begun[worker] += 1;
        assert!(begun[0].abs_diff(begun[1]) <= 1, "{begun:?}");
    }
    assert!(begun[0] > 3 * begun[2], "{begun:?}");
}

#[test]
fn what_would_do_nothing_or_cannot_work_is_refused() {
    for (key, value, remedy) in [
        ("algorithm.staleness", json!(2), "ssp"),
        ("algorithm.threshold", json!(2), "specsync"),
        ("algorithm.steal", json!(true), "batches_per_step"),
        ("algorithm.merge_pushes", json!(true), "hosts"),
        ("training", json!({ "optimizer": "adam", "optimizer_state": "reset" }), "must keep"),
        ("training.epochs", json!(2), "batches_per_step"),
    ] {
        equal_workers(json!({}))
            .with(key, value)
            .assert_refused("check scenario.json", &[key, remedy]);
    }
}

#[test]
fn a_group_of_workers_differs_in_its_batch_size_alone() {
    let with_group = |mut group: Value| {
        group["devices"] = json!(["1"]);
        equal_workers(json!({ "rounds": 1 })).with("groups.odd", group)
    };
    let batches = batches(&with_group(json!({ "training": { "batch_size": 2 } })).records());
    assert!(batches.iter().all(|(by, rows)| rows.len() == if *by == 1 { 2 } else { 5 }));
    with_group(json!({ "training": { "learning_rate": 1 } }))
        .assert_refused("check scenario.json", &["groups.odd.training.learning_rate"]);
    with_group(json!({ "algorithm": { "kind": "parameter-server", "rounds": 1, "sync": "ssp" } }))
        .assert_refused("check scenario.json", &["groups.odd.algorithm.sync"]);
}
