//! Same scenario, same seed, same digest.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use sim_core::Record;
use swarm_sim::{App, Context, Device, DeviceId, Encounter, Model};

use crate::records::shuffled;
use crate::test_dir::{Printed, TestDir, on_threads};

/// Gossip that branches on computed values, so that the loop must wait for the pool.
#[derive(serde::Serialize)]
struct Choosy {
    model: Model,
}

impl Device for Choosy {
    type Settings = ();
    type Message = Model;

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.random_model() }
    }

    fn on_encounter(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        cx.send(encounter.peer, self.model.clone());
    }

    fn on_message(&mut self, cx: &mut Context<Self>, _: DeviceId, theirs: Model) {
        let (own, other) = (cx.loss(&self.model), cx.loss(&theirs));
        if cx.read(&other) < cx.read(&own) {
            self.model = cx.train(&theirs);
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}

fn algorithms() -> Vec<Value> {
    vec![
        json!({ "kind": "local" }),
        json!({ "kind": "centralized", "rounds": 2 }),
        json!({ "kind": "gossip", "merge": "age" }),
        json!({ "kind": "gossip", "period_seconds": 7, "mode": "push_pull" }),
        json!({ "kind": "fedavg", "rounds": 3, "fraction": 0.6 }),
        json!({ "kind": "oppcl", "max_rounds": 2 }),
        json!({ "kind": "pso", "variant": "gradient" }),
        json!({ "kind": "choosy" }),
    ]
}

/// Few devices and whole seconds make overlaps, ties, losses and zero-length encounters common.
fn encounters() -> impl Strategy<Value = Vec<String>> {
    let row = (0..6u32, 1..6u32, 0..60u32, 0..12u32);
    let row = row.prop_map(|(a, step, start, duration)| {
        format!("{a},{},{start},{duration}", (a + step) % 6)
    });
    prop::collection::vec(row, 1..50)
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_pool_gives_one_digest_and_one_record(rows in encounters(), seed in 0..1000u64, order: u64) {
        let app = App::new().device::<Choosy>("choosy");
        for algorithm in algorithms() {
            let experiment = TestDir::of_rows(&rows)
                .with("seed", json!(seed))
                .with("algorithm", algorithm)
                .with("model.dropout", 0.1)
                .with("hardware.seconds_per_step", 0.25)
                .with("network", json!({ "bits_per_second": 53 * 32, "latency_seconds": 0.5 }))
                .with("evaluation.every_seconds", 20)
                .with("recording.checkpoint_every_steps", 25)
                .load(&app);
            let (outcome, records) = on_threads(&experiment, 1).unwrap();
            let totals = outcome.position.totals;
            prop_assert_eq!(totals.messages_sent, totals.messages_delivered + totals.messages_lost);
            for threads in [2, 7] {
                prop_assert_eq!(&on_threads(&experiment, threads).unwrap().0, &outcome);
            }
            let (reordered, its_records) = shuffled(&experiment, order);
            prop_assert_eq!(reordered, outcome);
            prop_assert_eq!(history(&its_records), history(&records));
        }
    }
}

/// The records that do not depend on when the pool delivers.
fn history(records: &[Record]) -> Vec<String> {
    records
        .iter()
        .filter(|record| matches!(record, Record::Event(_)))
        .map(|record| format!("{record:?}"))
        .collect()
}

#[test]
fn threads_change_no_digest_and_the_seed_does() {
    let dir = TestDir::of_four();
    let digest = dir.run("--threads 1")["digest"].take();
    assert_eq!(dir.run("--threads 2")["digest"], digest);
    assert_eq!(dir.run("--threads 7")["digest"], digest);
    assert_ne!(dir.run("--set seed=2")["digest"], digest);
}

#[test]
fn the_digest_sees_both_timing_and_weights() {
    let dir = TestDir::of_four();
    let digest = dir.run("")["digest"].take();
    assert_ne!(dir.run("--set network.latency_seconds=1e-9")["digest"], digest);
    assert_ne!(dir.run("--set training.learning_rate=0.1000001")["digest"], digest);
}

#[test]
fn evaluation_and_checkpoints_change_no_result() {
    let dir = TestDir::of_four();
    let facts = |flags| {
        let result = dir.run(flags);
        ["digest", "sim_seconds", "train_steps"].map(|key| result[key].clone())
    };
    let plain = facts("");
    for flags in [
        "--set evaluation.every_seconds=0.7",
        "--set evaluation.every_seconds=1000",
        "--set evaluation.every_encounters=1 --set evaluation.devices=2 --set evaluation.samples=5",
        "--set recording.checkpoint_every_steps=1",
    ] {
        assert_eq!(facts(flags), plain, "{flags}");
    }
}

#[test]
fn every_instruction_set_gives_one_digest() {
    let dir = TestDir::of_four().with("model.hidden", json!([37, 19]));
    let digest = dir.run("")["digest"].take();
    for instructions in native::Instructions::available() {
        let mut command = dir.command("run scenario.json --json");
        let printed = Printed::of(command.env("SWARM_SIM_INSTRUCTIONS", instructions.name()));
        assert_eq!(printed.json()["digest"], digest, "{instructions:?}");
    }
}

#[test]
fn the_recorded_scenario_runs_again_from_anywhere() {
    let dir = TestDir::of_four();
    let digest = dir.run("--set training.optimizer=adam --set seed=5")["digest"].take();
    let elsewhere = TestDir::new(&[]);
    dir.json(&format!("export 1 --scenario {}", elsewhere.path("again.json").display()));
    assert_eq!(elsewhere.json("run again.json")["digest"], digest);
}
