//! Particle swarms. Their starts are random, so the hand calculations begin from exported ones.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use sim_core::{Record, Telemetry};

use crate::test_dir::TestDir;

type Line = [f32; 2];

/// Both devices hold the sample (1, 2) twice.
fn swarm(algorithm: Value) -> TestDir {
    let dir = TestDir::by_hand(&["0,1,0,10"]);
    dir.write("train.csv", "owner,x,y\n0,1,2\n0,1,2\n1,1,2\n1,1,2\n");
    dir.without("initial_weights")
        .with("network.latency_seconds", 1)
        .with("algorithm", algorithm)
        .with("algorithm.kind", "pso")
        .with("algorithm.random_factors", false)
}

fn starts(dir: &TestDir) -> [Line; 2] {
    [0, 1].map(|device| dir.line(&format!("latest --device {device} --time 0")))
}

fn error([w, b]: Line) -> f32 {
    w + b - 2.0
}

fn best(a: Line, b: Line) -> Line {
    if error(b).abs() < error(a).abs() { b } else { a }
}

fn trained(line: Line) -> Line {
    line.map(|number| number - 0.2 * error(line))
}

#[test]
fn a_hybrid_particle_trains_and_then_takes_the_swarm_step() {
    let dir = swarm(json!({ "variant": "hybrid", "social": 0.5, "gradient_rate": 0.05 }));
    assert_eq!(dir.run("")["train_steps"], 4);
    let [first, second] = starts(&dir);
    for (device, own, theirs) in [("0", first, second), ("1", second, first)] {
        // Training improves on the start, so it is the pbest too, and pulls nowhere.
        let x = trained(own);
        let gbest = best(x, theirs);
        let moved = [0, 1].map(|i| x[i] + 0.5 * (gbest[i] - x[i]) - 0.05 * 2.0 * error(x));
        dir.assert_line(device, best(gbest, moved));
    }
}

#[test]
fn multi_steps_every_particle_and_then_refines_the_best() {
    let dir = swarm(json!({ "variant": "multi", "particles": 3, "local_steps": 2 }));
    // On each device, six gradients and one training.
    assert_eq!(dir.run("")["train_steps"], 14);
    // Without any pull, the refinement is all that moves.
    dir.run("--set algorithm.social=0 --set algorithm.gradient_rate=0");
    let [own, theirs] = starts(&dir);
    dir.assert_line("0", trained(best(own, theirs)));
}

#[test]
fn the_master_refines_the_best_pbest_with_adam() {
    let dir = swarm(json!({ "variant": "master", "rounds": 1, "social": 0, "gradient_rate": 0 }));
    // Each device hands over one sample of two numbers, and gets and sends a model of two.
    assert_eq!(dir.run("")["bytes_sent"], 2 * 3 * 8);
    let [first, second] = starts(&dir);
    // Adam's first step is as long as the rate, whatever the gradient's size.
    let picked = best(first, second);
    dir.assert_line("server", picked.map(|number| number - 0.1 * error(picked).signum()));
}

#[test]
fn the_masters_refined_best_is_a_candidate_in_the_next_round() {
    // The particles never move, so only the server's own best can get better.
    let algorithm = json!({ "variant": "master", "rounds": 2, "social": 0, "gradient_rate": 0 });
    let dir = swarm(algorithm).with("training.learning_rate", 0.001).with_a_run();
    let [first, second] = starts(&dir);
    let picked = best(first, second);
    dir.assert_line("server", picked.map(|number| number - 0.002 * error(picked).signum()));
}

/// Particles that only go down the gradient.
fn descending(changes: Value) -> Value {
    let mut algorithm = json!({ "kind": "pso", "variant": "master", "rounds": 1, "local_steps": 2,
        "inertia": 0, "cognitive": 0, "social": 0 });
    algorithm.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    algorithm
}

#[test]
fn a_masters_devices_take_their_local_steps_with_scheduled_coefficients_of_their_own() {
    let halving = json!({ "kind": "step", "from": 0.2, "every_steps": 1, "factor": 0.5 });
    let rising = json!({ "kind": "linear", "from": 0, "to": 0.5, "steps": 2 });
    let own = descending(json!({ "gradient_rate": 0.05, "inertia": rising }));
    let dir = swarm(descending(json!({ "gradient_rate": halving })))
        .with("groups.heavy", json!({ "devices": ["1"], "algorithm": own }));
    assert_eq!(dir.run("")["train_steps"], 2 * 2 + 1);
    let states = dir.records();
    let logged = |device: usize| {
        let loss = |record: &Record| match record {
            Record::Telemetry(Telemetry::Log(entry)) if entry.device.index() == device => {
                Some(entry.value as f32)
            }
            _ => None,
        };
        states.iter().find_map(loss).unwrap()
    };
    // A step at rate η takes 4η of the error away. Device 1's second adds a quarter of its first.
    let kept = [0.2 * 0.6, 0.8 * 0.8 - 0.25 * 0.2];
    for (device, start) in starts(&dir).into_iter().enumerate() {
        let expected = (kept[device] * error(start)).powi(2);
        assert!((logged(device) - expected).abs() < 1e-5, "{} is not {expected}", logged(device));
    }
}

#[test]
fn a_device_without_samples_passes_on_what_it_hears() {
    let dir = TestDir::by_hand(&["0,2,0,10", "0,1,20,10"])
        .without("initial_weights")
        .without("training")
        .with("algorithm", json!({ "kind": "pso" }));
    dir.run("--set network.latency_seconds=1");
    dir.assert_line("2", starts(&dir)[0]);
}

#[test]
fn every_swarm_moves_and_no_pbest_worsens() {
    for variant in ["plain", "gradient", "hybrid", "multi", "master"] {
        let dir = TestDir::on("complete", 5)
            .without("training")
            .with("algorithm", json!({ "kind": "pso", "variant": variant, "rounds": 20 }));
        let records = dir.records().into_iter();
        let logged = |record| {
            if let Record::Telemetry(Telemetry::Log(entry)) = record { Some(entry) } else { None }
        };
        let mut entries: Vec<_> = records.filter_map(logged).collect();
        entries.sort_by_key(|entry| entry.entry);
        let mut losses_by_device = BTreeMap::<_, Vec<_>>::new();
        for entry in entries {
            losses_by_device.entry(entry.device).or_default().push(entry.value);
        }
        assert_eq!(losses_by_device.len(), 5);
        for losses in losses_by_device.values() {
            assert!(
                losses.is_sorted_by(|earlier, later| later <= earlier),
                "{variant}: {losses:?}"
            );
        }
        // One that starts well may never do better.
        let improved = losses_by_device.values().filter(|losses| losses.last() < losses.first());
        assert!(improved.count() >= 4, "{variant}: {losses_by_device:?}");
    }
}

#[test]
fn keys_that_the_variant_would_ignore_are_refused() {
    for (variant, key, value) in [
        ("plain", "training.learning_rate", json!(1)),
        ("plain", "training.batch_size", json!(1)),
        ("gradient", "algorithm.local_steps", json!(2)),
        ("hybrid", "algorithm.particles", json!(2)),
        ("multi", "algorithm.server_fraction", json!(0.5)),
        ("master", "training.optimizer", json!("adadelta")),
    ] {
        swarm(json!({ "variant": variant }))
            .with(key, value)
            .assert_refused("check scenario.json", &[key]);
    }
    let twice = swarm(json!({ "variant": "gradient", "gradient_rate": 1 }));
    twice.assert_refused("check scenario.json --set training.learning_rate=1", &["learning_rate"]);
    let group = json!({ "count": 1, "training": { "epochs": 2 } });
    let served = swarm(json!({ "variant": "master" })).with("groups.keen", group);
    served.assert_refused("check scenario.json", &["groups.keen.training.epochs"]);
}
