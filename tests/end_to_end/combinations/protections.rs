//! Attacks, rules, privacy and personalisation with every algorithm.

use swarm_sim::{Value, WarningKind, json};

use super::invariants::unless_refused;
use super::learning::{assert_all_learn, plain};
use super::{Settings, algorithms};

/// `None` if it is refused.
fn digest(settings: Settings) -> Option<(String, bool)> {
    let results = unless_refused(settings.with("algorithm.rounds", 6).simulation().run())?;
    Some((results.digest, results.warnings.iter().any(|it| it.kind == WarningKind::Algorithm)))
}

fn group(attack: Value) -> Value {
    json!({ "devices": ["1"], "attack": attack })
}

#[test]
fn with_no_attacker_and_no_noise_no_digest_changes() {
    let idle = [
        ("aggregation", json!({ "kind": "mean" })),
        ("groups.bad", group(json!({ "kind": "sign_flip", "start_seconds": 1e6 }))),
        ("groups.bad", group(json!({ "kind": "alie", "start_seconds": 1e6 }))),
        ("groups.bad", group(json!({ "kind": "backdoor", "target": 0, "start_seconds": 1e6 }))),
        ("privacy", json!({ "kind": "client", "clip_norm": 1e9, "noise_multiplier": 0 })),
        ("evaluation", json!({ "membership_audit": true, "fine_tune": {} })),
    ];
    let (mut faults, mut ran) = (Vec::new(), 0);
    for algorithm in algorithms() {
        let settings = plain(&algorithm).with("groups.bad", group(Value::Null));
        let (before, _) = digest(settings.clone()).unwrap();
        for (key, value) in &idle {
            let Some((after, _)) = digest(settings.clone().with(key, value.clone())) else {
                continue;
            };
            faults.extend((after != before).then(|| format!("{algorithm} with {value}")));
            ran += 1;
        }
    }
    assert!(faults.is_empty() && ran > 5 * algorithms().len(), "{ran} ran: {faults:#?}");
}

#[test]
fn every_attack_acts_on_every_algorithm_that_accepts_it() {
    let mut faults = Vec::new();
    for algorithm in algorithms() {
        let with = |attack: Value| digest(plain(&algorithm).with("groups.bad", group(attack)));
        let (before, _) = with(Value::Null).unwrap();
        for attack in super::drawing::attacks() {
            let is_idle =
                with(attack.clone()).is_some_and(|(after, warns)| after == before || warns);
            faults.extend(is_idle.then(|| format!("{algorithm} with {attack}")));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn all_that_take_a_median_learn_despite_an_attacker() {
    let attack = ("groups.bad", group(json!({ "kind": "gaussian", "deviation": 100 })));
    assert_all_learn(
        &[attack, ("topology.kind", json!("complete")), ("aggregation.kind", json!("median"))],
        0.1,
        32,
    );
}

#[test]
fn all_learn_by_dp_sgd_with_a_little_noise() {
    assert_all_learn(
        &[("privacy", json!({ "kind": "dp_sgd", "clip_norm": 3, "noise_multiplier": 0.3 }))],
        0.05,
        10,
    );
}

#[test]
fn all_learn_with_a_little_noise_from_a_server() {
    let privacy =
        json!({ "kind": "client", "clip_norm": 2, "noise_multiplier": 0.01, "noise": "central" });
    assert_all_learn(&[("privacy", privacy)], 0.05, 41);
}

#[test]
fn all_learn_with_a_private_last_layer() {
    assert_all_learn(&[("training.private_layers", json!(["2"]))], 0.1, 8);
}
