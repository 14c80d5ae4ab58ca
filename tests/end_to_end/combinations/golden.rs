//! A change detector, and no proof that a result is right: the digests that this code gives.
//!
//! If one changes, decide whether that is meant. If it is, say so in `CHANGELOG.md`, and write the
//! file anew with `SWARM_SIM_BLESS=1 cargo test golden`.

use swarm_sim::json;

use super::learning::plain;
use super::{Settings, algorithms, drawing};
use crate::test_dir::REPOSITORY;

#[test]
fn no_digest_changes_unnoticed() {
    let short = |settings: Settings| settings.with("algorithm.rounds", 3);
    let mut scenarios: Vec<(String, Settings)> =
        algorithms().iter().map(|it| (it.to_string(), short(plain(it)))).collect();
    for kind in ["gossip", "fedavg", "all-reduce"] {
        let schemes = drawing::schemes().as_array().unwrap().clone();
        let mut features =
            Vec::from_iter(schemes.into_iter().map(|scheme| ("compression", scheme)));
        features.extend([
            ("training.optimizer", json!("adam")),
            ("training.private_layers", json!(["2"])),
            ("privacy", json!({ "kind": "dp_sgd", "clip_norm": 1, "noise_multiplier": 1 })),
            ("privacy", json!({ "kind": "client", "clip_norm": 1, "noise_multiplier": 0.1 })),
            ("training.frozen_layers", json!(["0"])),
            ("network", json!({ "loss_probability": 0.2, "jitter_seconds": 0.1 })),
            ("churn", json!({ "on_seconds": 0.5, "off_seconds": 0.1 })),
        ]);
        features.extend(
            drawing::attacks()
                .into_iter()
                .map(|it| ("groups.bad", json!({ "count": 1, "attack": it }))),
        );
        features.extend(
            drawing::rules()
                .into_iter()
                .filter(|_| kind != "all-reduce")
                .map(|it| ("aggregation", it)),
        );
        for (key, value) in features {
            let settings = short(plain(&json!({ "kind": kind }))).with(key, value.clone());
            scenarios.push((format!("{kind} with {key} {value}"), settings));
        }
    }
    let line = |(name, settings): &(String, Settings)| {
        format!("{} {name}\n", settings.simulation().run().unwrap().digest)
    };
    let found: String = scenarios.iter().map(line).collect();
    let path = format!("{REPOSITORY}/tests/golden-digests.txt");
    if std::env::var_os("SWARM_SIM_BLESS").is_some() {
        std::fs::write(&path, &found).unwrap();
    }
    let pinned = std::fs::read_to_string(path).unwrap();
    let changed: Vec<&str> =
        found.lines().filter(|it| !pinned.lines().any(|old| old == *it)).collect();
    assert!(changed.is_empty(), "see the top of {}; these have changed: {changed:#?}", file!());
    assert_eq!(pinned.lines().count(), scenarios.len());
}
