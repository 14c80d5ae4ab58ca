//! Each algorithm still learns under a mild setting of each feature, or refuses it.

use swarm_sim::{Error, Metric, Value, json};

use super::{Settings, algorithms, layers};

/// Four clouds of points that overlap a little, on four devices.
pub(super) fn plain(algorithm: &Value) -> Settings {
    let data = json!({ "dataset": "synthetic", "samples": 1000, "features": 8, "classes": 4,
        "test_fraction": 0.8, "separation": 6 });
    let is_stepwise =
        ["parameter-server", "gradient-tracking"].iter().any(|kind| algorithm["kind"] == *kind)
            || algorithm["reply"] == "gradient";
    let is_slow = ["easgd", "pso"].iter().any(|kind| algorithm["kind"] == *kind);
    let rounds = match (is_stepwise, is_slow) {
        (true, _) => 48,
        (_, true) => 30,
        _ => 16,
    };
    let settings = (Settings::default().with("data", data).with("model", layers(12, None)))
        .with("topology", json!({ "kind": "ring", "devices": 4 }))
        .with("training", json!({ "batch_size": 17, "learning_rate": 0.2 }))
        .with("hardware.seconds_per_step", 0.01)
        .with("algorithm", algorithm.clone())
        .with("algorithm.rounds", rounds);
    let settings = match (algorithm["kind"].as_str(), algorithm["variant"].as_str()) {
        (Some("hierarchical-all-reduce"), _) => settings.with("hosts.devices_per_host", 2),
        // A tenth would be twenty samples, and the result would be the luck of their draw.
        (_, Some("master")) => settings.with("algorithm.server_fraction", 0.3),
        _ => settings,
    };
    if algorithm["reply"] == "gradient" { settings.with("training.steps", 1) } else { settings }
}

/// `None` if it is refused.
fn accuracy(settings: &Settings) -> Option<f64> {
    match settings.simulation().run() {
        Ok(results) => Some(results.metric(Metric::Accuracy).unwrap()),
        Err(Error::BadInput(_)) => None,
        Err(error) => panic!("{error}\n{}", settings.flags()),
    }
}

/// `cost` is the most accuracy that the feature may take, and `refusals` how many may refuse it.
pub(super) fn assert_all_learn(feature: &[(&str, Value)], cost: f64, refusals: usize) {
    let (mut faults, mut refused) = (Vec::new(), Vec::new());
    for algorithm in algorithms() {
        let settings = plain(&algorithm);
        let before = accuracy(&settings).unwrap();
        let with =
            |settings: Settings, (key, value): &(&str, Value)| settings.with(key, value.clone());
        match accuracy(&feature.iter().fold(settings, with)) {
            Some(after) if before > 0.85 && after > before - cost => {}
            Some(after) => faults.push(format!("{algorithm}: {before:.3} becomes {after:.3}")),
            None => refused.push(algorithm.to_string()),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert_eq!(refused.len(), refusals, "{refused:?}");
}

#[test]
fn with_eight_bit_quantization() {
    assert_all_learn(&[("compression", json!({ "kind": "quantize", "bits": 8 }))], 0.02, 4);
}

#[test]
fn with_the_larger_half_of_each_tensor() {
    assert_all_learn(&[("compression", json!({ "kind": "top_k", "fraction": 0.5 }))], 0.03, 4);
}

#[test]
fn with_a_random_nine_tenths_of_each_tensor() {
    assert_all_learn(&[("compression", json!({ "kind": "random_k", "fraction": 0.9 }))], 0.03, 4);
}

#[test]
fn with_batch_normalisation_and_quantization() {
    let model = ("model", layers(12, Some("batch_norm")));
    assert_all_learn(&[model, ("compression", json!({ "kind": "quantize", "bits": 8 }))], 0.05, 7);
}

#[test]
fn with_a_frozen_bias() {
    assert_all_learn(&[("training.frozen_layers", json!(["0.bias"]))], 0.02, 0);
}

#[test]
fn with_momentum_at_a_lower_rate() {
    let feature = [("training.momentum", json!(0.5)), ("training.learning_rate", json!(0.15))];
    assert_all_learn(&feature, 0.03, 3);
}

#[test]
fn with_weighted_labels_of_normalised_images() {
    let feature = [
        ("training.class_weights", json!([1, 1.5, 1, 0.8])),
        ("data.shape", json!([1, 2, 4])),
        ("training.augmentation", json!([{ "kind": "normalize" }])),
    ];
    assert_all_learn(&feature, 0.05, 0);
}

#[test]
fn with_a_slowly_falling_rate() {
    let schedule = json!({ "kind": "step", "every_epochs": 8, "factor": 0.9 });
    assert_all_learn(&[("training.schedule", schedule)], 0.02, 1);
}

#[test]
fn with_a_few_lost_messages_and_short_absences() {
    let churn = ("churn", json!({ "on_seconds": 5, "off_seconds": 0.1 }));
    assert_all_learn(&[churn, ("network.loss_probability", json!(0.05))], 0.03, 0);
}

#[test]
fn with_a_slower_group() {
    let group = json!({ "count": 1, "hardware": { "speed": 0.5 } });
    assert_all_learn(&[("groups.slow", group)], 0.03, 0);
}

#[test]
fn a_model_that_is_handed_on_for_long_gathers_no_error() {
    let schemes =
        [json!({ "kind": "top_k", "fraction": 0.05 }), json!({ "kind": "quantize", "bits": 2 })];
    for algorithm in [json!({ "kind": "gossip", "merge": "replace" }), json!({ "kind": "relay" })] {
        for scheme in &schemes {
            let settings = (plain(&algorithm).with("compression", scheme.clone()))
                .with("topology.devices", 8)
                .with("algorithm.rounds", 200);
            let loss = settings.simulation().run().unwrap().metric(Metric::Loss).unwrap();
            assert!(loss < 0.5, "{loss} in {algorithm} with {scheme}");
        }
    }
}

#[test]
fn with_a_schedule_that_small_or_hasty_devices_would_use_up() {
    let unequal = json!({ "kind": "quantity", "alpha": 0.3, "min_samples_per_device": 4 });
    let digits = |algorithm: Value| {
        (plain(&algorithm)
            .with("algorithm", algorithm)
            .with("data", json!({ "dataset": "digits" })))
        .with("topology.devices", 6)
        .with("training.schedule", json!({ "kind": "cosine", "epochs": 30 }))
    };
    for algorithm in [
        json!({ "kind": "ad-psgd", "rounds": 30 }),
        json!({ "kind": "fedavg", "buffer_updates": 3, "rounds": 200 }),
    ] {
        let settings = digits(algorithm).with("partition", unequal.clone());
        let [with, without] = [settings.clone(), settings.with("training.schedule", Value::Null)];
        let [with, without] = [with, without].map(|settings| accuracy(&settings).unwrap());
        assert!(with > without - 0.04, "{with} against {without}");
    }
    let hasty = json!({ "count": 1, "training": { "batch_size": "full" } });
    let fedavg = digits(json!({ "kind": "fedavg", "rounds": 150 })).with("training.steps", 1);
    assert!(accuracy(&fedavg.with("groups.hasty", hasty)).unwrap() > 0.8);
}
