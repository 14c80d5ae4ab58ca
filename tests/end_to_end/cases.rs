//! The scenarios of `tests/cases`, each of which once gave a believable wrong number.
//!
//! Values marked NumPy come from independent loops with draws of their own, so they hold to about
//! three points.

use swarm_sim::{Metric, Results, Simulation, Value, json};

use crate::test_dir::{REPOSITORY, TestDir};

/// A case as one of its variants, or as it stands for `""`.
fn case(name: &str, variant: &str) -> Simulation {
    let path = format!("{REPOSITORY}/tests/cases/{name}.json");
    let file: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let replacements = file["variants"][variant].as_object();
    assert_eq!(replacements.is_none(), variant.is_empty(), "{name} has no variant {variant}");
    let set = |simulation: Simulation, (key, value): (&String, &Value)| simulation.set(key, value);
    replacements.into_iter().flatten().fold(Simulation::from_file(path), set)
}

fn accuracy(results: &Results) -> f64 {
    assert_eq!(results.warnings, []);
    results.metric(Metric::Accuracy).unwrap()
}

#[track_caller]
fn assert_reaches(name: &str, variant: &str, right: f64) {
    // With 24 weights in a message, the seeds' scores have a deviation of seven points.
    let seeds = if variant == "top-k-1" { 10 } else { 3 };
    let of_seed = |seed| accuracy(&case(name, variant).set("seed", seed).run().unwrap());
    let found = (1..=seeds).map(of_seed).sum::<f64>() / f64::from(seeds);
    assert!(found > right - 0.03, "{name} {variant}: {found} is well below {right}");
}

#[test]
fn a_servers_momentum_leaves_running_statistics_alone() {
    let results = case("batch-norm-server-momentum", "").run().unwrap();
    assert!(accuracy(&results) > 0.92, "{}", accuracy(&results));
    // After 64 × 32 + 32 dense weights come the layer's scales, shifts, means and variances.
    assert!(results.model("server").unwrap()[2080 + 96..][..32].iter().all(|&it| it > 0.0));
}

#[test]
fn a_frozen_layer_keeps_its_bits_under_compression_and_is_not_sent() {
    let mut run = case("frozen-layer-moves", "").start().unwrap();
    let (start, results) = (run.model("server"), run.finish());
    for device in results.devices() {
        assert_eq!(results.model(device).unwrap()[..1040], start[..1040]);
    }
    // 170 signs and their scale, each way for 5 devices in 50 rounds.
    assert_eq!(results.bytes_sent, 500 * (170_u64 + 32).div_ceil(8));
    assert_reaches("frozen-layer-moves", "", 0.58);
}

#[test]
fn compressed_fedavg_reaches_numpys_scores() {
    for (variant, right) in [("quantize-2", 0.95), ("top-k-1", 0.71), ("sign", 0.92)] {
        assert_reaches("fedavg-compressed", variant, right);
    }
    assert!(accuracy(&case("fedavg-compressed", "quantize-1").run().unwrap()) > 0.8);
}

#[test]
fn sparse_gossip_reaches_numpys_score() {
    assert_reaches("gossip-compressed", "random-k-10", 0.60);
}

#[test]
fn compressions_momentum_acts_on_replies_and_is_refused_where_models_are_averaged() {
    let with = || case("compression-momentum-ignored", "");
    let without = with().set("compression.momentum", Value::Null).run().unwrap();
    assert_ne!(with().run().unwrap().digest, without.digest);
    let error = with().set("algorithm.kind", "d-psgd").run().unwrap_err().to_string();
    assert!(error.contains("compression.momentum"), "{error}");
}

#[test]
fn momentum_lasts_from_one_training_to_the_next_or_is_refused() {
    assert_reaches("momentum-ignored", "momentum", 0.93);
    let digest = |variant| case("momentum-ignored", variant).run().unwrap().digest;
    assert_eq!(digest("momentum"), digest("momentum-keep"));
    let fedavg = case("momentum-ignored", "momentum").set("algorithm.kind", "fedavg");
    let error = fedavg.run().unwrap_err().to_string();
    assert!(error.contains("training.optimizer_state") && error.contains("keep"), "{error}");
}

#[test]
fn over_selection_favours_no_device() {
    for variant in ["plain", "1.3", "2"] {
        assert_reaches("over-selection-bias", variant, 0.95);
    }
    let queued = case("over-selection-bias", "2")
        .set("server.hardware.uplink_bits_per_second", 1e6)
        .set("algorithm.edge_aggregators", 2);
    assert!(accuracy(&queued.run().unwrap()) > 0.92);
}

#[test]
fn the_smallest_device_does_not_drive_the_schedule() {
    assert_reaches("schedule-smallest-device", "quantity", 0.78);
    let [unequal, equal] = ["quantity", "iid"]
        .map(|variant| accuracy(&case("schedule-smallest-device", variant).run().unwrap()));
    assert!((unequal - equal).abs() < 0.05, "nor does the largest: {unequal} against {equal}");
}

#[test]
fn every_seed_has_the_same_test_samples() {
    let dir = TestDir::new(&[]);
    let scenario = format!("{REPOSITORY}/tests/cases/pretrained-leak.json");
    let trained = dir.json(&format!("run {scenario} --set algorithm.rounds=20"));
    dir.json("export latest --device server --model start.safetensors");
    let untrained = |key: &str, seed| {
        let simulation = case("pretrained-leak", "").set(key, seed).set("algorithm.rounds", 1);
        let simulation = simulation.set("initial_weights.path", dir.path("start.safetensors"));
        let results = simulation.set("training.learning_rate", 0).run().unwrap();
        results.metric(Metric::Accuracy).unwrap()
    };
    let score = trained["metrics"]["accuracy"].as_f64().unwrap();
    for (key, seed) in [("seed", 2), ("seed", 3), ("partition.seed", 4)] {
        assert!((untrained(key, seed) - score).abs() < 1e-6, "{key} {seed}");
    }
    assert!(untrained("data.seed", 2) > score + 0.005, "other test samples were trained on");
}

#[test]
fn layers_are_frozen_after_pretraining_and_not_during_it() {
    for hidden in [json!({ "kind": "relu" }), json!({ "kind": "layer_norm" })] {
        let layers = json!([{ "kind": "dense", "units": 8 }, hidden, { "kind": "dense" }]);
        let simulation = || {
            (case("frozen-layer-moves", "").set("compression", Value::Null))
                .set("model", json!({ "kind": "layers", "layers": layers }))
                .set("pretrain", json!({ "fraction": 0.2, "epochs": 2 }))
                .set("algorithm.rounds", 1)
        };
        let thawed = simulation().set("training.frozen_layers", json!([]));
        let (start, mut run) =
            (thawed.start().unwrap().model("server"), simulation().start().unwrap());
        assert_eq!(run.model("server"), start);
        let results = run.finish();
        let (frozen, head) = results.model("server").unwrap().split_at(520);
        assert!(frozen == &start[..520] && head != &start[520..]);
    }
}

#[test]
fn what_a_server_would_never_use_is_refused() {
    let fedavg = || case("pretrained-leak", "").set("algorithm.kind", "fedavg");
    let refusal = |simulation: Simulation| simulation.start().err().unwrap().to_string();
    // Each of the four shares fits one batch.
    let one_step = fedavg().set("training.batch_size", 400).set("algorithm.mu", 0.1);
    assert!(refusal(one_step).contains("algorithm.mu"));
    for kind in ["fedavg", "parameter-server", "centralized"] {
        let apart = fedavg().set("algorithm.kind", kind).set("initial_weights.independent", true);
        assert!(refusal(apart).contains("initial_weights.independent"), "{kind}");
    }
}

#[test]
fn the_batches_of_a_masters_particles_grow_too() {
    // The server's share of the samples fits one batch, so only the particles' can grow.
    let master = || {
        let algorithm = json!({ "kind": "pso", "variant": "master", "rounds": 6 });
        case("pretrained-leak", "").set("algorithm", algorithm).set("training.batch_size", 150)
    };
    let growing = master().set("training.batch_growth", json!({ "every_epochs": 1, "factor": 2 }));
    assert_ne!(growing.run().unwrap().digest, master().run().unwrap().digest);
}
