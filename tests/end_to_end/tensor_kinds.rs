//! Trained weights, running statistics and frozen weights under a device's own arithmetic.

use std::ops::Range;

use serde::Serialize;
use swarm_sim::{App, Context, Device, Keys, Model, Simulation, Tensor, TestRun, Value, json};

use crate::test_dir::TestDir;

/// A dense layer from 2 features to 2 units, batch normalisation, and a dense layer to 2 classes.
const FROZEN: Range<usize> = 0..6;
const STATISTICS: Range<usize> = 10..14;
const LEN: usize = 20;

fn layers() -> Value {
    json!([{ "kind": "dense", "units": 2 }, { "kind": "batch_norm" }, { "kind": "dense" }])
}

fn simulation(devices: usize) -> Simulation {
    Simulation::new()
        .set("topology", json!({ "kind": "complete", "devices": devices }))
        .set("data", json!({ "dataset": "synthetic", "samples": 60, "features": 2, "classes": 2 }))
        .set("model", json!({ "kind": "layers", "layers": layers() }))
        .set("training", json!({ "batch_size": "full", "frozen_layers": ["0"] }))
}

#[derive(Serialize)]
struct Calculator {
    /// The start, and that trained once and twice.
    models: [Model; 3],
    results: Vec<(&'static str, Tensor)>,
}

impl Device for Calculator {
    type Settings = ();
    type Message = ();

    fn new(cx: &mut Context<Self>) -> Self {
        let start = cx.initial_model();
        let once = cx.train(&start);
        let twice = cx.train(&once);
        let (one, three, change) = (cx.scalar(1.0), cx.scalar(3.0), &twice - &once);
        let everywhere = Keys::from_iter([0..3, 3..LEN]);
        let results = vec![
            ("mean", Model::weighted_mean([(1.0, &once), (3.0, &twice)])),
            ("lazy mean", Model::weighted_mean([(&one, &once), (&three, &twice)])),
            ("sum by parts", &(&once * 0.25) + &(&twice * 0.75)),
            ("short step", &once + &(&change * 0.75)),
            ("long step", &once + &(&change * 30.0)),
            ("pseudo-gradient", &once - &(&once - &twice)),
            ("velocity", &once + &(&(&(&once - &start) * 0.0625) + &change)),
            ("sign step", &once + &change.sign()),
            ("gradient step", &once - &(&cx.gradient(&once) * 0.1)),
            ("step back", &once - &change),
            ("noise", &once + &cx.normal_like(&once)),
            ("scaled", &once * &three),
            ("negated", cx.call("negate", &[&once], LEN)),
            ("zeroed", once.put(&everywhere, &cx.zeros(LEN))),
            ("norm", change.norm().as_tensor().clone()),
            ("own norm", cx.call("norm", &[&change], 1)),
        ];
        Self { models: [start, once, twice], results }
    }

    fn model(&self) -> &Model {
        &self.models[0]
    }
}

fn calculate() -> TestRun {
    let app = App::new()
        .function("negate", |inputs, out| {
            out.iter_mut().zip(inputs[0]).for_each(|(out, it)| *out = -it)
        })
        .function("norm", |inputs, out| {
            out[0] = inputs[0].iter().map(|it| it * it).sum::<f32>().sqrt()
        });
    simulation(1).app(app).device::<Calculator>(()).start().unwrap()
}

#[track_caller]
fn assert_close(found: &[f32], expected: impl Iterator<Item = f32>, name: &str) {
    let expected: Vec<f32> = expected.collect();
    let is_close = |(found, expected): (&f32, &f32)| (found - expected).abs() < 1e-5;
    assert!(
        found.len() == expected.len() && found.iter().zip(&expected).all(is_close),
        "{name}: {found:?} is not {expected:?}"
    );
}

#[test]
fn arithmetic_keeps_frozen_bits_and_takes_a_convex_mean_of_statistics() {
    let mut run = calculate();
    let Calculator { models, results } = run.device("0");
    let (models, results) = (models.clone(), results.clone());
    let [start, once, twice] = models.map(|model| run.numbers(&model));
    assert_ne!(once[STATISTICS], twice[STATISTICS]);
    let trained = || (FROZEN.end..LEN).filter(|at| !STATISTICS.contains(at));
    let norm = trained().map(|at| (twice[at] - once[at]).powi(2)).sum::<f32>().sqrt();
    for (name, result) in results {
        let found = run.numbers(&result);
        if name == "velocity" {
            assert_eq!(
                found[STATISTICS], twice[STATISTICS],
                "earlier updates' statistics are stale"
            );
            continue;
        }
        // The share of the later model in the statistics, and the trained weights.
        let (share, weight): (f32, fn(f32, f32) -> f32) = match name {
            "mean" | "lazy mean" | "sum by parts" | "short step" => {
                (0.75, |a, b| a + 0.75 * (b - a))
            }
            "long step" => (1.0, |a, b| a + 30.0 * (b - a)),
            "pseudo-gradient" | "gradient step" => (1.0, |_, b| b),
            "sign step" => (1.0, |a, b| if a == b { a } else { a + (b - a).signum() }),
            "step back" => (0.0, |a, b| a - (b - a)),
            "scaled" => (0.0, |a, _| 3.0 * a),
            "negated" => (0.0, |a, _| -a),
            "zeroed" => (0.0, |_, _| 0.0),
            "noise" => (0.0, |a, _| a),
            _ => {
                assert_close(&found, [norm].into_iter(), name);
                continue;
            }
        };
        assert_eq!(found[FROZEN], start[FROZEN], "{name}");
        let statistics = STATISTICS.map(|at| once[at] + share * (twice[at] - once[at]));
        assert_close(&found[STATISTICS], statistics, name);
        let found: Vec<f32> = trained().map(|at| found[at]).collect();
        let expected = trained().map(|at| weight(once[at], twice[at]));
        if name == "noise" {
            assert!(found.iter().zip(expected).all(|(found, before)| *found != before));
        } else {
            assert_close(&found, expected, name);
        }
    }
}

#[test]
fn gradients_carry_statistics_so_that_a_full_batch_step_is_a_round_of_fedavg() {
    let last = |algorithm, device| {
        let partition = json!({ "kind": "quantity", "alpha": 2, "min_samples_per_device": 4 });
        let results = simulation(3).set("partition", partition).set("algorithm", algorithm);
        results.set("algorithm.rounds", 3).run().unwrap().model(device).unwrap().to_vec()
    };
    let expected = last(json!({ "kind": "fedavg" }), "server");
    for (algorithm, device) in [
        (json!({ "kind": "parameter-server" }), "server"),
        (json!({ "kind": "parameter-server", "shards": 5 }), "server"),
        (json!({ "kind": "all-reduce" }), "1"),
        (json!({ "kind": "all-reduce", "pattern": "butterfly" }), "2"),
    ] {
        let name = algorithm.to_string();
        assert_close(&last(algorithm, device), expected.iter().copied(), &name);
    }
}

#[test]
fn frozen_weights_are_shared_and_not_sent_even_where_devices_start_apart() {
    let mut run = (simulation(2).set("initial_weights.independent", true))
        .set("algorithm", json!({ "kind": "d-psgd", "rounds": 2 }))
        .start()
        .unwrap();
    let ([one, other], results) = (["0", "1"].map(|device| run.model(device)), run.finish());
    assert!(one[FROZEN] == other[FROZEN] && one != other);
    assert_eq!(results.model("1").unwrap()[FROZEN], one[FROZEN]);
    // Each of four messages also has the sender's number of neighbours.
    assert_eq!(results.bytes_sent as usize, 4 * 4 * (LEN - FROZEN.len() + 1));
}

#[test]
fn shards_divide_the_weights_that_travel() {
    let algorithm = json!({ "kind": "parameter-server", "shards": 2, "rounds": 1 });
    let mut run = simulation(1).set("algorithm", algorithm).start().unwrap();
    run.step_to_end();
    let pulls = run.messages().iter().filter(|it| it.receiver == "0" && it.bytes > 0);
    let mut elements: Vec<_> = pulls.map(|it| it.bytes / 4).collect();
    elements.sort_unstable();
    // Five trained weights each, and the first has the four statistics too.
    assert_eq!(elements[elements.len() - 2..], [5, 9]);
}

#[test]
fn moving_statistics_are_no_learning_and_no_distance() {
    let dir = (TestDir::of_four().with("model", json!({ "kind": "layers", "layers": layers() })))
        .with("algorithm.kind", "local")
        .with("training.learning_rate", 0);
    let run = dir.run("");
    assert_eq!(
        (&run["warnings"][0]["kind"], &run["report"]["distance"]),
        (&json!("no_learning"), &json!(0.0))
    );
}
