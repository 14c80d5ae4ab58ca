//! The calls that a device computes with, against values worked out by hand.

use serde_json::{Value, json};
use sim_core::{Record, SimEvent};
use swarm_sim::{App, Context, Device, Keys, Model, Optimizer, Stepper, Tensor, TrainOptions};

use crate::assertions::assert_close;
use crate::test_dir::TestDir;

/// Device 0, which holds the sample (1, 2) and the line y = 0, does the sums that are asked for.
#[derive(serde::Serialize)]
struct Calculator {
    model: Model,
    results: Vec<f32>,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Settings {
    sums: String,
}

fn compute(cx: &mut Context<Calculator>, zero: &Model) -> Vec<Tensor> {
    let (a, b) = (cx.tensor(&[3.0, -4.0]), cx.tensor(&[1.0, 2.0]));
    match &*cx.settings().sums {
        "tensors" => {
            let keys = Keys::from_iter([0..1, 2..3]);
            let (unit, ratio) = (&a / &a.norm(), &a.dot(&b) / &b.sum());
            vec![unit, ratio.as_tensor().clone(), a.max(&b), cx.zeros(3).put(&keys, &a)]
        }
        "function" => vec![cx.call("sums", &[&a, &b], 3)],
        "unknown function" => vec![cx.call("products", &[&a], 1)],
        "predictions" => vec![cx.predict(&(zero + &b), &cx.samples())],
        "state" => {
            let momentum = Optimizer::Momentum { momentum: 0.5, nesterov: false };
            let (options, mut state) = (TrainOptions::default().optimizer(momentum), None);
            let once = cx.train_with_state(zero, &options, &mut state);
            vec![cx.train_with_state(&once, &options, &mut state), state.unwrap()]
        }
        "elements" => vec![a.power(3.0), a.greater(&b), a.as_update()],
        "rule" => {
            let momentum = Optimizer::Momentum { momentum: 0.5, nesterov: false };
            let mut stepper = Stepper::with_rule(momentum, 2.0);
            let once = cx.apply_gradient(&mut stepper, zero, &a, 0.0);
            vec![cx.apply_gradient(&mut stepper, &once, &b, 0.0)]
        }
        "probabilities" => {
            let outputs = cx.tensor(&[0.0, 2f32.ln(), 5f32.ln(), 7.0, 7.0, 7.0]);
            vec![cx.probabilities(&outputs)]
        }
        "possessions" => {
            let (own, samples) = (cx.resources(), [cx.samples(), cx.held_out_samples()]);
            let hardware =
                [own.speed, own.memory_bytes.unwrap() as f64, own.battery_joules.unwrap()];
            let features: Vec<_> =
                samples[0].touched_features().iter().map(|&it| it as f32).collect();
            let [hardware, counts] =
                [&hardware.map(|it| it as f32)[..], &samples.map(|it| it.len() as f32)]
                    .map(|it| cx.tensor(it));
            vec![hardware, counts, cx.tensor(&features)]
        }
        other => panic!("no such sums: {other}"),
    }
}

impl Device for Calculator {
    type Settings = Settings;
    type Message = ();

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model(), results: Vec::new() }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        if cx.id().0 == 0 {
            let all = Tensor::join(&compute(cx, &self.model));
            self.results = (0..all.elements()).map(|at| cx.read(&all.element(at))).collect();
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}

fn results(dir: TestDir, sums: &str) -> Result<Vec<f32>, String> {
    let app = App::new().device::<Calculator>("calculator").function("sums", |inputs, output| {
        output.iter_mut().zip(inputs).for_each(|(sum, input)| *sum = input.iter().sum());
    });
    let dir = dir.with("algorithm", json!({ "kind": "calculator", "sums": sums }));
    let (_, records) = dir.simulate(&app).map_err(|error| error.to_string())?;
    let state = records.iter().rev().find_map(|record| match record {
        Record::Event(SimEvent::State(state)) if state.device.0 == 0 => Some(&state.state),
        _ => None,
    });
    let mut state: Value = serde_json::from_str(state.unwrap()).unwrap();
    Ok(serde_json::from_value(state["results"].take()).unwrap())
}

fn by_hand() -> TestDir {
    TestDir::by_hand(&["0,1,0,1"])
}

#[track_caller]
fn assert_results(sums: &str, expected: &[f32]) {
    assert_results_in(by_hand(), sums, expected);
}

#[track_caller]
fn assert_results_in(dir: TestDir, sums: &str, expected: &[f32]) {
    assert_close(&results(dir, sums).unwrap(), expected);
}

#[test]
fn tensors_and_scalars_combine() {
    assert_results("tensors", &[0.6, -0.8, -5.0 / 3.0, 3.0, 2.0, 3.0, 0.0, -4.0]);
}

#[test]
fn a_registered_function_is_called_by_name() {
    assert_results("function", &[-1.0, 3.0, 0.0]);
    let error = results(by_hand(), "unknown function").unwrap_err();
    assert!(error.contains("products"), "{error}");
}

#[test]
fn elements_are_raised_and_compared_and_a_declared_update_keeps_its_numbers() {
    assert_results("elements", &[27.0, -64.0, 1.0, 0.0, 3.0, -4.0]);
}

#[test]
fn a_stepper_with_its_own_rule_ignores_the_scenarios() {
    // The velocities are (3, −4) and then (2.5, 0), and the rate is 2.
    let dir = by_hand().with("training.weight_decay", 0.5);
    assert_results_in(dir, "rule", &[-11.0, 8.0]);
}

#[test]
fn each_samples_outputs_become_probabilities() {
    let third = 1.0 / 3.0;
    let expected = [0.125, 0.25, 0.625, third, third, third];
    assert_results_in(TestDir::new(&["0,1,0,1"]), "probabilities", &expected);
}

#[test]
fn a_device_knows_its_hardware_and_its_samples() {
    let hardware = json!({ "seconds_per_step": 1, "speed": 0.5, "memory_bytes": 4000, "battery_joules": 9, "compute_watts": 1 });
    let dir = by_hand().with("hardware", hardware).with("partition.held_out_fraction", 0.25);
    // Each has four samples, and device 0 has no z.
    dir.write("train.csv", format!("owner,z,x,y\n{}", "0,0,1,2\n1,5,1,2\n".repeat(4)));
    dir.write("test.csv", "owner,z,x,y\n0,1,1,1\n");
    let dir = dir.with("data.features", json!(["z", "x"])).without("initial_weights");
    assert_results_in(dir, "possessions", &[0.5, 4000.0, 9.0, 3.0, 1.0, 1.0]);
}

#[test]
fn a_model_predicts() {
    assert_results("predictions", &[3.0]);
}

#[test]
fn an_optimizers_state_carries_over_from_call_to_call() {
    // The gradients are −4 and then −2.4, so the velocities are −4 and −4.4.
    assert_results("state", &[0.84, 0.84, -4.4, -4.4]);
}
