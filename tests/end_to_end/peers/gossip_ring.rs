//! Gossip-ring SGD: whose turn it is, and that every device gets all of its turns.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use sim_core::{Outcome, Record, SimEvent};
use swarm_sim::App;

use crate::assertions::assert_has;
use crate::test_dir::TestDir;

/// Each turn takes 1 s.
fn on(topology: Value, rounds: u64) -> TestDir {
    TestDir::new(&[])
        .on_topology(topology)
        .with("algorithm", json!({ "kind": "gossip-ring", "rounds": rounds }))
        .with("training.steps", 1)
        .with("hardware.seconds_per_step", 1)
}

fn with_seed(dir: &mut TestDir, seed: u64) -> (Outcome, Vec<Record>) {
    dir.scenario["seed"] = json!(seed);
    dir.simulate(&App::new()).unwrap()
}

/// When each turn ended, and whose it was.
fn turns(records: &[Record]) -> Vec<(f64, usize)> {
    let turn = |record: &Record| match record {
        Record::Event(SimEvent::State(it)) if it.busy.nanos() > 0 => {
            Some((it.time.seconds(), it.device.index()))
        }
        _ => None,
    };
    records.iter().filter_map(turn).collect()
}

#[test]
fn either_device_may_start_and_the_woken_one_steps_from_the_mean() {
    let mut dir = TestDir::by_hand(&[])
        .on_graph("line", 2)
        .with("algorithm", json!({ "kind": "gossip-ring", "rounds": 1 }))
        .with("hardware.seconds_per_step", 1)
        .with("network.latency_seconds", 0.25);
    // Both have (0.2, 0.2) when device 1 adds (7/15, 11/75), which the two then share. Or both have
    // (11/30, 2/15) when device 0 adds (0.3, 0.3).
    let ends = [[0.2 + 7.0 / 30.0, 0.2 + 11.0 / 150.0], [11.0 / 30.0 + 0.15, 2.0 / 15.0 + 0.15]];
    let mut starters = BTreeSet::new();
    for seed in 1..=8 {
        let (_, starter) = turns(&with_seed(&mut dir, seed).1)[0];
        if starters.insert(starter) {
            dir.run("");
            dir.assert_line("0", ends[starter]);
            dir.assert_line("1", ends[starter]);
        }
    }
    assert_eq!(starters.len(), 2);
}

#[test]
fn one_device_acts_at_a_time() {
    let result = on(json!({ "kind": "ring", "devices": 4 }), 5).run("");
    // Four laps of 4 s, and a last one that goes both ways.
    assert_has(&result, json!({ "train_steps": 20, "sim_seconds": 19.0 }));
    let result = on(json!({ "kind": "complete", "devices": 12 }), 2).run("");
    assert_eq!((&result["messages"]["sent"], &result["sim_seconds"]), (&json!(48), &json!(24.0)));
}

#[test]
fn the_tokens_that_a_departure_makes_become_one_again() {
    let mut dir = on(json!({ "kind": "complete", "devices": 8 }), 10)
        .with("churn", json!({ "path": "availability.csv" }));
    dir.write("availability.csv", "device,start,end\n3,0,5.5\n");
    for seed in 1..=5 {
        let turns = turns(&with_seed(&mut dir, seed).1);
        let later: Vec<_> = turns.iter().map(|&(end, _)| end).filter(|&end| end > 15.0).collect();
        assert!(later.len() > 20 && later.is_sorted_by(|a, b| b - a >= 1.0), "{turns:?}");
    }
}

#[test]
fn under_churn_every_seed_does_all_its_rounds() {
    let mut dir = TestDir::case("gossip-ring-churn");
    for seed in 1..=20 {
        let position = with_seed(&mut dir, seed).0.position;
        assert_eq!((position.round, position.totals.train_steps), (Some(20), 160), "seed {seed}");
    }
}

#[test]
fn on_any_graph_those_that_stay_do_all_their_rounds() {
    let topologies = [
        json!({ "kind": "ring", "devices": 9 }),
        json!({ "kind": "line", "devices": 9 }),
        json!({ "kind": "star", "devices": 9 }),
        json!({ "kind": "complete", "devices": 9 }),
        json!({ "kind": "k_regular", "devices": 10, "degree": 3 }),
    ];
    let leavers = json!({ "leavers": { "count": 3, "churn": { "on_seconds": 15 } } });
    let churn = json!({ "on_seconds": 6, "off_seconds": 4 });
    for topology in topologies {
        for (groups, churn) in
            [(&leavers, &Value::Null), (&Value::Null, &churn), (&leavers, &churn)]
        {
            let mut dir = on(topology.clone(), 5)
                .with("network", json!({ "loss_probability": 0.3, "jitter_seconds": 0.5 }))
                .with("groups", groups.clone())
                .with("churn", churn.clone());
            for seed in 1..=8 {
                let rounds = with_seed(&mut dir, seed).0.position.round;
                assert_eq!(rounds, Some(5), "{}", dir.scenario);
            }
        }
    }
}

#[test]
fn a_graph_that_is_redrawn_is_refused() {
    on(json!({ "kind": "k_regular", "devices": 6, "degree": 2, "redraw_seconds": 1 }), 5)
        .assert_refused("check scenario.json", &["algorithm.kind", "ad-psgd"]);
}
