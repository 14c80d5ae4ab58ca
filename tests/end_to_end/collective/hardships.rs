//! Each algorithm ends all its rounds, with one digest on any pool, in awkward worlds.

use serde_json::{Value, json};
use swarm_sim::App;

use super::trained;
use crate::hardships::with_loss_and_churn;
use crate::records::shuffled;
use crate::test_dir::{TestDir, on_threads};

const ROUNDS: u64 = 3;

fn algorithms() -> Vec<Value> {
    vec![
        json!({ "kind": "all-reduce", "pattern": "ring" }),
        json!({ "kind": "all-reduce", "pattern": "tree" }),
        json!({ "kind": "all-reduce", "pattern": "butterfly" }),
        json!({ "kind": "pipeline", "replicas": 2, "micro_batches": 3 }),
        json!({ "kind": "pipeline", "replicas": 6, "pattern": "tree" }),
        json!({ "kind": "pipeline", "replicas": 3, "schedule": "pipedream" }),
        json!({ "kind": "vertical" }),
        json!({ "kind": "vertical", "staleness": 2 }),
        json!({ "kind": "relay", "by": "data" }),
        json!({ "kind": "relay", "by": "epoch" }),
    ]
}

fn with_costs(dir: TestDir) -> TestDir {
    dir.with("model", json!({ "kind": "mlp", "hidden": [6, 6], "dropout": 0.1 }))
        .with("training.batch_size", 16)
        .with("hardware.seconds_per_step", 0.1)
        .with("network", json!({ "bits_per_second": 100_000, "latency_seconds": 0.05 }))
}

/// Gives each algorithm's rounds and lost messages.
fn run_on_every_pool(mut dir: TestDir, algorithms: Vec<Value>) -> Vec<(u64, u64)> {
    let run = |algorithm: Value| {
        dir.scenario["algorithm"] = algorithm.clone();
        dir.scenario["algorithm"]["rounds"] = json!(ROUNDS);
        let experiment = dir.load(&App::new());
        let (outcome, _) = on_threads(&experiment, 3).unwrap();
        assert_eq!(shuffled(&experiment, 7).0.digest, outcome.digest, "{algorithm}");
        (outcome.position.round.unwrap(), outcome.position.totals.messages_lost)
    };
    algorithms.into_iter().map(run).collect()
}

#[track_caller]
fn assert_all_end(dir: TestDir) {
    assert_eq!(run_on_every_pool(dir, algorithms()), [(ROUNDS, 0); 10]);
}

#[test]
fn on_a_line() {
    assert_all_end(with_costs(TestDir::on("line", 6)));
}

#[test]
fn on_a_star_where_nothing_takes_time() {
    assert_all_end(with_costs(TestDir::on("star", 6)).without("hardware").without("network"));
}

#[test]
fn on_two_components_and_a_lone_device() {
    let dir = with_costs(TestDir::on("line", 6));
    dir.write("edges.txt", "0 2\n2 4\n4 0\n1 3\n");
    assert_all_end(
        dir.on_topology(json!({ "kind": "edge_list", "path": "edges.txt", "devices": 6 })),
    );
}

#[test]
fn with_an_empty_device() {
    let dir = with_costs(TestDir::on("line", 6));
    let rows = (0..150).map(|sample| format!("{},{sample}\n", [1, 2, 3, 4, 5][sample % 5]));
    dir.write("shares.csv", format!("device,sample\n{}", rows.collect::<String>()));
    assert_all_end(dir.with("partition", json!({ "kind": "file", "path": "shares.csv" })));
}

#[test]
fn under_loss_and_churn_and_compressed() {
    let dir = with_loss_and_churn(with_costs(TestDir::on("ring", 6)));
    let ends = run_on_every_pool(dir.with("compression", json!({ "kind": "sign" })), algorithms());
    assert!(ends.iter().all(|&(rounds, lost)| rounds == ROUNDS && lost > 0), "{ends:?}");
}

#[test]
fn loss_and_churn_only_delay_those_in_lock_step() {
    let calm = &mut with_costs(TestDir::on("ring", 6));
    let rough = &mut with_loss_and_churn(with_costs(TestDir::on("ring", 6)));
    for algorithm in algorithms().iter().filter(|it| it["staleness"].is_null()) {
        let device = if algorithm["kind"] == "all-reduce" { "0" } else { "server" };
        assert_eq!(trained(rough, algorithm, device), trained(calm, algorithm, device));
    }
}

#[test]
fn on_a_trace_those_with_a_server_go_by_way_of_it() {
    let dir = with_costs(TestDir::new(&["a,b,0,1", "c,d,0,1", "e,f,2,1"]));
    assert_eq!(run_on_every_pool(dir, algorithms().split_off(3)), [(ROUNDS, 0); 7]);
}

#[test]
fn without_one_device_lock_step_stops_and_the_others_go_on() {
    let dir = with_costs(TestDir::on("ring", 6));
    dir.write("hours.csv", "device,start,end\n3,0,0.01\n");
    let ends = run_on_every_pool(dir.with("churn", json!({ "path": "hours.csv" })), algorithms());
    let rounds: Vec<_> = ends.into_iter().map(|(rounds, _)| rounds).collect();
    assert_eq!(rounds, [0, 0, 0, 0, 0, 0, ROUNDS, ROUNDS, ROUNDS, ROUNDS]);
}
