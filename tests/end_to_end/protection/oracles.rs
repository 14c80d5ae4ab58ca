//! The rules and the accountant against others' code, through `make_oracles.py`, and against published values.

use device_api::engine::Accountant;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use swarm_sim::{Aggregation, Context, Device, DeviceId, Model, Simulation, Tensor};

#[derive(Serialize, Deserialize)]
struct Sum {
    rule: Aggregation,
    /// `None` stands for NaN.
    points: Vec<Vec<Option<f32>>>,
}

#[derive(Serialize)]
struct Caller {
    model: Model,
    result: Tensor,
}

impl Device for Caller {
    type Settings = Sum;
    type Message = ();

    fn new(cx: &mut Context<Self>) -> Self {
        let numbers = |point: &Vec<Option<f32>>| {
            Vec::from_iter(point.iter().map(|it| it.unwrap_or(f32::NAN)))
        };
        let points = Vec::from_iter(cx.settings().points.iter().map(|it| cx.tensor(&numbers(it))));
        Self {
            model: cx.initial_model(),
            result: cx.aggregate(&cx.settings().rule, &Vec::from_iter(&points)),
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}

#[track_caller]
fn assert_gives(rule: &Value, points: &Value, expected: &Value) {
    let sum = serde_json::from_value(json!({ "rule": rule, "points": points })).unwrap();
    let simulation = Simulation::new()
        .device::<Caller>(sum)
        .set("topology", json!({ "kind": "line", "devices": 2 }));
    let mut run = simulation
        .set("data", json!({ "dataset": "synthetic", "samples": 20 }))
        .threads(1)
        .start()
        .unwrap();
    let found = run.numbers(&run.device::<Caller>("0").result.clone());
    let expected: Vec<f32> = serde_json::from_value(expected.clone()).unwrap();
    let is_close = found.len() == expected.len()
        && found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-4);
    assert!(is_close, "{rule}: {found:?} is not {expected:?}");
}

fn oracles<T: serde::de::DeserializeOwned>(section: &str) -> Vec<T> {
    serde_json::from_value(
        serde_json::from_str::<Value>(include_str!("oracles.json")).unwrap()[section].take(),
    )
    .unwrap()
}

#[test]
fn each_rule_agrees_with_its_oracle() {
    let cases = oracles::<(Value, Vec<(Value, Value)>)>("rules");
    assert_eq!(cases.len(), 6);
    for (points, rules) in cases {
        rules.iter().for_each(|(rule, expected)| assert_gives(rule, &points, expected));
    }
}

fn seven_points() -> Value {
    json!([[0, 0], [1, 0], [0, 2], [2, 3], [4, 1], [9, 8], [10, 8]])
}

#[test]
fn the_rules_give_what_was_worked_out_for_seven_points() {
    for (rule, expected) in [
        (json!({ "kind": "krum", "byzantine": 2 }), [0.0, 2.0]),
        (json!({ "kind": "multi_krum", "byzantine": 2 }), [1.4, 1.2]),
        (json!({ "kind": "median" }), [2.0, 2.0]),
        (json!({ "kind": "trimmed_mean", "byzantine": 2 }), [7.0 / 3.0, 2.0]),
        (json!({ "kind": "geometric_median" }), [2.18429, 2.18831]),
        (json!({ "kind": "centered_clipping", "radius": 2 }), [1.015_177, 0.961_041]),
        // One bucket holds them all.
        (json!({ "kind": "median", "bucket_size": 7 }), [26.0 / 7.0, 22.0 / 7.0]),
    ] {
        assert_gives(&rule, &seven_points(), &json!(expected));
    }
    // However four are paired, the median of the two means is their mean.
    assert_gives(
        &json!({ "kind": "median", "bucket_size": 2 }),
        &json!([[0], [1], [2], [9]]),
        &json!([3]),
    );
}

#[test]
fn a_point_that_is_not_finite_poisons_no_rule() {
    let points = json!([
        [1, 1],
        [1, 1],
        [null, 0],
        [1, 1],
        [1, 1],
        [3e38, -3e38],
        [1, 1],
        [1, 1],
        [1, 1],
        [1, 1],
        [1, 1]
    ]);
    for rule in [
        json!({ "kind": "median" }),
        json!({ "kind": "median", "bucket_size": 2 }),
        json!({ "kind": "trimmed_mean", "byzantine": 1 }),
        json!({ "kind": "krum", "byzantine": 2 }),
        json!({ "kind": "multi_krum", "byzantine": 1 }),
        json!({ "kind": "bulyan", "byzantine": 2 }),
        json!({ "kind": "geometric_median" }),
        json!({ "kind": "centered_clipping", "radius": 5, "iterations": 20 }),
        json!({ "kind": "mean", "byzantine": 2, "nearest_neighbour_mixing": true }),
    ] {
        assert_gives(&rule, &points, &json!([1, 1]));
    }
}

fn epsilon(noise: f64, delta: f64, phases: &[(f64, u64)]) -> f64 {
    let settings = json!({ "kind": "dp_sgd", "clip_norm": 1, "delta": delta });
    let mut accountant = Accountant::new(serde_json::from_value(settings).unwrap(), noise);
    phases.iter().for_each(|&(rate, steps)| _ = accountant.spend(DeviceId(0), rate, steps));
    accountant.epsilons().next().unwrap().1
}

#[test]
fn the_accountant_agrees_with_opacus_and_dp_accounting() {
    let cases = oracles::<(f64, f64, Vec<(f64, u64)>, [f64; 2])>("privacy");
    assert_eq!(cases.len(), 24);
    for (noise, delta, phases, [opacus, dp_accounting]) in cases {
        let found = epsilon(noise, delta, &phases);
        assert!((found / opacus - 1.0).abs() < 1e-4, "{found} is not {opacus}");
        // It bounds the fractional orders, which the other two compute.
        assert!(found < 1.0001 * dp_accounting, "{found} is above {dp_accounting}");
    }
    for (rate, noise, steps, expected) in [
        (256.0 / 6e4, 1.3, 3515, 0.9544),
        (256.0 / 6e4, 1.1, 14_062, 2.5966),
        (0.1, 1.0, 100, 7.90),
    ] {
        assert!((epsilon(noise, 1e-5, &[(rate, steps)]) / expected - 1.0).abs() < 6e-4);
    }
}
