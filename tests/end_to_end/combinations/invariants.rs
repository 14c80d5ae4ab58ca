//! What holds in every scenario that is not refused. `SWARM_SIM_COMBINATIONS=5000` draws more of them.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use swarm_sim::{Error, Metric, Random, Results, WarningKind, json};

use super::Settings;
use super::drawing::{self, FEATURES, ROUNDS, UNITS};

const FIRST_LAYER: Range<usize> = 0..(FEATURES + 1) * UNITS;
/// They follow the scales, shifts and means of the batch normalisation.
const VARIANCES: Range<usize> = FIRST_LAYER.end + 3 * UNITS..FIRST_LAYER.end + 4 * UNITS;

/// `None` if the scenario is refused. Any other error is a fault.
pub fn unless_refused<T>(result: Result<T, Error>) -> Option<T> {
    result.map_err(|error| assert!(matches!(error, Error::BadInput(_)), "{error}")).ok()
}

fn warns(results: &Results, kind: WarningKind) -> bool {
    results.warnings.iter().any(|warning| warning.kind == kind)
}

/// A setting that must act in any run that learns and talks.
fn change(random: &mut Random, settings: &Settings) -> (String, swarm_sim::Value) {
    let was = |key| settings.get(key).cloned().unwrap_or_default();
    let state = match (was("training.optimizer_state").as_str(), was("algorithm")["kind"].as_str())
    {
        (Some("reset"), _) | (None, Some("fedavg" | "decentralized-fedavg")) => "keep",
        _ => "reset",
    };
    let has_state = !was("training.optimizer").is_null();
    let way = if was("compression.direction") == "up" { "down" } else { "up" };
    let changes = json!([
        ["training.learning_rate", 0.03], ["training.batch_size", 2], ["training.epochs", 2],
        ["training.steps", 7], ["training.momentum", 0.5], ["training.nesterov", true],
        ["training.betas", [0.5, 0.9]], ["training.epsilon", 0.1], ["training.rho", 0.5],
        ["training.weight_decay", 0.1], ["training.clip_norm", 0.01],
        ["training.optimizer_state", if has_state { state } else { "keep" }],
        ["training.schedule", { "kind": "step", "every_epochs": 1, "factor": 0.5 }],
        ["training.batch_growth", { "every_epochs": 1, "factor": 2 }],
        ["training.frozen_layers", ["0.bias"]],
        ["training.loss", if was("training.loss") == "mse" { "cross_entropy" } else { "mse" }],
        ["compression", { "kind": "top_k", "fraction": 0.4 }], ["compression.momentum", 0.5],
        ["compression.direction", way], ["algorithm.mu", 0.5], ["pretrain", { "fraction": 0.3 }],
        ["groups.even", { "count": 2, "training": { "learning_rate": 0.01 } }],
        ["groups.even", { "count": 2, "compression": { "kind": "quantize", "bits": 3 } }],
        ["aggregation", { "kind": "clipped_gossip", "radius": 0.001 }], ["training.private_layers", ["0.weight"]],
        ["groups.bad", { "count": 1, "attack": { "kind": "sign_flip", "scale": 2 } }],
        ["privacy", { "kind": "dp_sgd", "clip_norm": 0.5, "noise_multiplier": 1 }],
        ["data.seed", 2], ["seed", 0],
    ]);
    serde_json::from_value(drawing::one_of(random, &changes)).unwrap()
}

/// Whether the scenario ran.
fn check(random: &mut Random, settings: &Settings) -> bool {
    let Some(mut run) = unless_refused(settings.simulation().start()) else { return false };
    let starts: Vec<Vec<f32>> = ["0", "1", "2", "3"].map(|device| run.model(device)).into();
    let results = run.finish();
    let kind = &settings.get("algorithm").unwrap()["kind"];
    let models = || results.devices().map(|device| (device, results.model(device).unwrap()));

    let has_diverged = warns(&results, WarningKind::Diverged);
    assert!(has_diverged || results.metric(Metric::Loss).is_some_and(f64::is_finite));
    assert!(has_diverged || models().all(|(_, model)| model.iter().all(|it| it.is_finite())));
    if settings.get("training.frozen_layers").is_some() {
        // A sub-model is zero outside its columns, and the server has the sum of those that are left.
        for (device, model) in models().filter(|it| kind != "vertical" || it.0 != "server") {
            let is_kept = |start: &Vec<f32>| start[FIRST_LAYER] == model[FIRST_LAYER];
            assert!(starts.iter().any(is_kept), "{device} has thawed");
        }
    }
    if settings.get("model").unwrap()["layers"][1]["kind"] == "batch_norm" && !has_diverged {
        for (device, model) in models() {
            assert!(
                model[VARIANCES].iter().all(|&it| it > 0.0),
                "{device}: {:?}",
                &model[VARIANCES]
            );
        }
    }
    if let Some(rounds) = results.rounds.filter(|_| settings.get("algorithm.rounds").is_some()) {
        assert_eq!(rounds < ROUNDS, warns(&results, WarningKind::Short), "{rounds} rounds");
        let may_fail =
            ["churn", "trace", "groups.odd"].iter().any(|key| settings.get(key).is_some());
        assert!(rounds == ROUNDS || may_fail, "{:?}", results.warnings);
    }
    if random.below(4) == 0 {
        assert_eq!(settings.simulation().threads(3).run().unwrap().digest, results.digest);
    }

    // A run in which devices leave or messages are lost may never get to where a setting acts.
    let is_rough =
        ["churn", "network.loss_probability"].iter().any(|key| settings.get(key).is_some());
    if results.warnings.is_empty() && !is_rough {
        let (key, value) = change(random, settings);
        // Six single steps may not fill an epoch.
        let counts_epochs = key == "training.schedule" || key == "training.batch_growth";
        let is_too_short = counts_epochs && settings.get("training.steps") == Some(&json!(1));
        let changed = unless_refused(settings.clone().with(&key, value.clone()).simulation().run());
        let is_ignored = changed.is_some_and(|changed| {
            changed.digest == results.digest && !warns(&changed, WarningKind::Algorithm)
        });
        assert!(!is_ignored || is_too_short, "{key}={value} is accepted and ignored");
    }
    assert!(!has_diverged, "{:?}", results.warnings);
    true
}

#[test]
fn drawn_scenarios_keep_the_invariants() {
    check_drawn(200, "combinations", check);
}

/// `check` tells whether its scenario ran.
pub fn check_drawn(count: u64, purpose: &str, check: fn(&mut Random, &Settings) -> bool) {
    let count = std::env::var("SWARM_SIM_COMBINATIONS").map_or(count, |text| text.parse().unwrap());
    let (mut ran, mut faults) = (0, Vec::new());
    for seed in 0..count {
        let random = &mut Random::shared(seed, purpose);
        let settings = drawing::scenario(random);
        match catch_unwind(AssertUnwindSafe(|| check(random, &settings))) {
            Ok(has_run) => ran += u64::from(has_run),
            Err(panic) => {
                let problem = panic.downcast_ref::<String>().cloned().unwrap_or_default();
                faults.push(format!("draw {seed}: {problem}\n    {}", settings.flags()));
            }
        }
    }
    println!("{ran} of {count} scenarios ran, and {} had a fault", faults.len());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(3 * ran > count, "only {ran} of {count} ran");
}
