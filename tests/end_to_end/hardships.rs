//! Every algorithm ends all its rounds, with one digest on any pool, in worlds where a careless one
//! would wait for ever.

use serde_json::{Value, json};
use swarm_sim::App;

use crate::records::shuffled;
use crate::test_dir::{TestDir, on_threads};

const ROUNDS: u64 = 8;

fn algorithms() -> Vec<Value> {
    [among_peers(), with_a_server()].concat()
}

fn with_a_server() -> Vec<Value> {
    let fedavg = [
        json!({}),
        json!({ "fraction": 0.5, "over_selection": 1.5, "mu": 0.1, "period_seconds": 3 }),
        json!({ "deadline_seconds": 1, "scaffold": true, "server_optimizer": { "kind": "yogi" } }),
        json!({ "buffer_updates": 2, "fraction": 0.5 }),
        json!({ "edge_aggregators": 2, "fraction": 0.7 }),
        json!({ "edge_aggregators": 3, "deadline_seconds": 1 }),
    ];
    let modes = ["bsp", "ssp", "fssp", "dsp", "async", "specsync", "a2s"];
    let remedies = [
        json!({ "balance": true, "steal": true, "batches_per_step": 4 }),
        json!({ "sync": "ssp", "staleness": 1, "steal": true, "batches_per_step": 4, "shards": 2 }),
        json!({ "sync": "fssp", "staleness": 0, "penalties": 1 }),
        json!({ "sync": "specsync", "threshold": 1, "batches_per_step": 2, "shards": 3 }),
        json!({ "sync": "dsp", "steal": true, "batches_per_step": 3, "shards": 2 }),
        json!({ "colocate": true, "shards": 2 }),
    ];
    let of_kind = |kind: &'static str| {
        move |mut algorithm: Value| {
            (algorithm["kind"], algorithm["rounds"]) = (json!(kind), json!(ROUNDS));
            algorithm
        }
    };
    [
        &[of_kind("centralized")(json!({})), of_kind("easgd")(json!({}))][..],
        &fedavg.map(of_kind("fedavg")),
        &modes.map(|sync| json!({ "sync": sync })).map(of_kind("parameter-server")),
        &remedies.map(of_kind("parameter-server")),
    ]
    .concat()
}

fn among_peers() -> Vec<Value> {
    let kinds = ["local", "decentralized-fedavg", "d-psgd", "ad-psgd", "gossip-ring"];
    let gossip = [("push", "mean"), ("pull", "replace"), ("push_pull", "age")];
    let mut all = Vec::from(kinds.map(|kind| json!({ "kind": kind })));
    all.extend(
        gossip.map(|(mode, merge)| json!({ "kind": "gossip", "mode": mode, "merge": merge })),
    );
    for strategy in ["greedy", "similar", "momentum", "replay"] {
        all.push(json!({ "kind": "oppcl", "strategy": strategy, "max_rounds": 2 }));
    }
    for variant in ["plain", "gradient", "hybrid", "multi", "master"] {
        all.push(json!({ "kind": "pso", "variant": variant }));
    }
    all
}

fn six_on(topology: &str) -> TestDir {
    with_costs(TestDir::on(topology, 6))
}

fn with_costs(dir: TestDir) -> TestDir {
    dir.with("hardware.seconds_per_step", 0.1)
        .with("network", json!({ "bits_per_second": 10_000, "latency_seconds": 0.05 }))
}

/// Returns the messages lost, over all algorithms.
#[track_caller]
fn assert_all_end(mut dir: TestDir, algorithms: Vec<Value>) -> u64 {
    let mut lost = 0;
    for algorithm in algorithms {
        // A plain swarm takes no batches.
        let batch_size = json!((algorithm["variant"] != "plain").then_some(8));
        dir = dir.with("algorithm", algorithm.clone()).with("training.batch_size", batch_size);
        let rounds = dir.scenario.get("topology").map(|_| ROUNDS);
        if rounds.is_some() {
            dir = dir.with("algorithm.rounds", json!(rounds));
        }
        let experiment = dir.load(&App::new());
        let (outcome, _) = on_threads(&experiment, 1).unwrap();
        let planned = rounds.or(algorithm["rounds"].as_u64());
        assert_eq!(outcome.position.round, planned, "{algorithm}");
        assert_eq!(on_threads(&experiment, 3).unwrap().0.digest, outcome.digest, "{algorithm}");
        assert_eq!(shuffled(&experiment, 7).0.digest, outcome.digest, "{algorithm}");
        lost += outcome.position.totals.messages_lost;
    }
    lost
}

pub fn with_loss_and_churn(dir: TestDir) -> TestDir {
    dir.with("network.loss_probability", 0.3)
        .with("network.jitter_seconds", 0.1)
        .with("churn", json!({ "on_seconds": 4, "off_seconds": 2 }))
}

#[test]
fn on_a_line() {
    assert_eq!(assert_all_end(six_on("line"), algorithms()), 0);
}

#[test]
fn where_nothing_takes_time() {
    let dir = six_on("star").without("hardware").without("network");
    assert_eq!(assert_all_end(dir, algorithms()), 0);
}

#[test]
fn on_two_components_and_a_lone_device() {
    let dir = six_on("line");
    dir.write("edges.txt", "0 2\n2 4\n4 0\n1 3\n");
    let topology = json!({ "kind": "edge_list", "path": "edges.txt", "devices": 6 });
    assert_eq!(assert_all_end(dir.on_topology(topology), algorithms()), 0);
}

#[test]
fn with_an_empty_device() {
    let dir = six_on("line");
    let rows = (0..150).map(|sample| format!("{},{sample}\n", [0, 1, 3, 4, 5][sample % 5]));
    dir.write("shares.csv", format!("device,sample\n{}", rows.collect::<String>()));
    let dir = dir.with("partition", json!({ "kind": "file", "path": "shares.csv" }));
    assert_eq!(assert_all_end(dir, algorithms()), 0);
}

#[test]
fn under_loss_and_churn() {
    for seed in 1..=3 {
        let dir = with_loss_and_churn(six_on("ring")).with("seed", seed);
        assert!(assert_all_end(dir, algorithms()) > 0);
    }
}

#[test]
fn on_unequal_hosts_whose_batteries_run_out() {
    let frail = json!({ "speed": 0.3, "compute_watts": 1, "battery_joules": 1 });
    let dir = six_on("ring")
        .with("hosts", json!({ "devices_per_host": 2 }))
        .with("groups", json!({ "frail": { "devices": ["0", "3"], "hardware": frail } }));
    let merging = |sync| json!({ "kind": "parameter-server", "sync": sync, "merge_pushes": true });
    assert_all_end(
        dir,
        [algorithms(), ["bsp", "async", "fssp", "dsp"].map(merging).into()].concat(),
    );
}

#[test]
fn when_all_devices_are_off_at_times() {
    let dir = six_on("star").with("churn", json!({ "on_seconds": 2, "off_seconds": 40 }));
    assert!(assert_all_end(dir, with_a_server()) > 0);
}

#[test]
fn on_a_trace_that_carries_the_servers_links() {
    let visit = |turn: usize| format!("hub,{},{},2.5", ["ann", "bob", "cy"][turn % 3], 2 * turn);
    let visits = (0..400).map(visit);
    let dir = with_costs(TestDir::of_rows(visits));
    let mut algorithms = with_a_server();
    algorithms.retain(|it| it["shards"].is_null() && it["edge_aggregators"].is_null());
    assert!(assert_all_end(dir.with("server", json!({ "device": "hub" })), algorithms) > 0);
}

#[test]
fn on_a_graph_that_is_redrawn() {
    let topology = json!({ "kind": "k_regular", "devices": 6, "degree": 2, "redraw_seconds": 0.9 });
    let mut algorithms = algorithms();
    algorithms.retain(|algorithm| algorithm["kind"] != "gossip-ring");
    assert!(assert_all_end(six_on("ring").on_topology(topology), algorithms) > 0);
}

#[test]
fn on_encounters_under_loss_and_churn() {
    let mut algorithms = algorithms();
    algorithms.retain(|algorithm| algorithm["kind"] != "gossip-ring");
    for algorithm in &mut algorithms {
        if algorithm["kind"] == "d-psgd"
            || algorithm["variant"] == "master"
            || algorithm["mode"].is_string()
        {
            (algorithm["period_seconds"], algorithm["rounds"]) = (json!(8), json!(ROUNDS));
        }
    }
    assert!(assert_all_end(with_loss_and_churn(with_costs(TestDir::of_four())), algorithms) > 0);
}
