//! The native backward pass against finite differences of its own loss.

use std::sync::Arc;

use jobs::{Metric, Op, SampleSet};
use models::data::{Features, Targets};
use native::{Loss, Workload};
use serde_json::json;

use crate::fixture::*;

fn assert_matches_finite_differences(workload: &Workload) {
    const NUDGE: f32 = 4e-3;
    let (backend, mut weights) = (native(workload), workload.initial_weights(DRAW).to_vec());
    weights.iter_mut().for_each(|weight| *weight *= 2.0);
    let exact = run(&backend, gradient(workload.dataset().train.count as u32), &[&weights]);
    assert!(exact.iter().any(|slope| slope.abs() > 0.02));
    for (at, &exact) in exact.iter().enumerate() {
        let [below, here, above] = [-NUDGE, 0.0, NUDGE].map(|nudge| {
            let mut weights = weights.clone();
            weights[at] += nudge;
            run(&backend, score(&[Metric::Loss]), &[&weights])[0]
        });
        // Where a nudge crosses the kink of a ReLU or a maximum, only one side is right.
        let estimates =
            [(above - below) / 2.0, above - here, here - below].map(|rise| rise / NUDGE);
        assert!(
            estimates.iter().any(|estimate| (estimate - exact).abs() < 3e-4 + 0.01 * exact.abs()),
            "weight {at}: {exact} against {estimates:?}\n{}",
            workload.network()
        );
    }
}

#[test]
fn every_activation_has_the_right_derivative() {
    for activation in ["relu", "leaky_relu", "sigmoid", "tanh", "gelu", "elu", "silu"] {
        let spec = json!({"kind": "mlp", "hidden": [5, 4], "activation": activation});
        assert_matches_finite_differences(&workload(spec.clone(), pixels(&[6], 3, 4, 2)));
        assert_matches_finite_differences(&workload(spec, regression(&[3], 2, 4)));
    }
}

#[test]
fn squared_error_on_labels_has_the_right_gradient() {
    let network = network(json!({"kind": "linear"}), &[4], 3).unwrap();
    let workload = Workload::new(network, pixels(&[4], 3, 5, 0), Arc::default(), Loss::Mse, &[], 1);
    assert_matches_finite_differences(&workload.unwrap());
}

#[test]
fn convolutions_and_pooling_have_the_right_gradients() {
    for pool in
        [json!({"kind": "max_pool", "kernel": 2, "stride": 1}), json!({"kind": "average_pool"})]
    {
        let spec = layers(json!([
            {"kind": "convolution", "channels": 3, "kernel": 2},
            {"kind": "tanh"},
            {"kind": "convolution", "channels": 2, "kernel": 3, "stride": 2, "padding": 1},
            {"kind": "relu"},
            pool,
            {"kind": "flatten"},
            {"kind": "dense"},
        ]));
        assert_matches_finite_differences(&workload(spec, regression(&[2, 6, 7], 2, 2)));
    }
}

#[test]
fn a_batch_too_large_for_one_piece_has_the_gradient_of_the_whole() {
    let spec = json!({"kind": "mlp", "hidden": [4], "activation": "leaky_relu", "dropout": 0.5});
    let workload = workload(spec, pixels(&[3], 2, 600, 0));
    let (weights, phases, mut order) =
        (workload.initial_weights(DRAW), sgd(1, 600, 1.0).phases, Vec::new());
    let mut batches = workload.batches(&ALL, &phases, DRAW, &mut order).unwrap();
    let whole =
        crate::reference::gradient(&workload, &weights, &batches.next_batch().unwrap(), DRAW);
    assert_close(&run(&native(&workload), gradient(600), &[&weights]), &whole, 1e-6);

    let stepped: Vec<f32> =
        weights.iter().zip(&whole).map(|(weight, slope)| weight - slope).collect();
    assert_close(
        &run(&native(&workload), Op::Train(sgd(1, 600, 1.0)), &[&weights]),
        &stepped,
        1e-6,
    );
}

#[test]
fn frozen_tensors_get_no_gradient_and_the_others_keep_theirs() {
    let spec = layers(json!([
        {"kind": "convolution", "channels": 2, "kernel": 2}, {"kind": "convolution", "channels": 2, "kernel": 2},
        {"kind": "flatten"}, {"kind": "dense", "units": 3}, {"kind": "dense"},
    ]));
    let data = regression(&[1, 4, 4], 2, 3);
    let free = workload(spec.clone(), data.clone());
    let weights = free.initial_weights(DRAW);
    let full = run(&native(&free), gradient(3), &[&weights]);
    for frozen in
        [&["0"][..], &["1", "3.weight"], &["0", "1", "3", "4.bias"], &["0.weight", "1.bias"]]
    {
        let workload = frozen_workload(spec.clone(), data.clone(), frozen).unwrap();
        let mut wanted = full.clone();
        for (tensor, place) in workload.network().layout().tensors() {
            if frozen.iter().any(|name| tensor.name.starts_with(name)) {
                wanted[place].fill(0.0);
            }
        }
        assert_same_bits(
            &run(&native(&workload), gradient(3), &[&weights]),
            &wanted,
            &frozen.join(" "),
        );
        let trained = run(&native(&workload), Op::Train(sgd(1, 3, 0.5)), &[&weights]);
        let stepped: Vec<f32> =
            weights.iter().zip(&wanted).map(|(w, g)| g.mul_add(-0.5, *w)).collect();
        assert_same_bits(&trained, &stepped, &frozen.join(" "));
    }
}

#[test]
fn no_samples_give_a_zero_gradient_and_leave_the_model_alone() {
    let backend = native(&workload(json!({"kind": "linear"}), regression(&[1], 1, 2)));
    let samples = SampleSet::Share(0);
    let op = Op::Gradient { samples: samples.clone(), batch_size: 0, draw: DRAW };
    assert_eq!(run(&backend, op, &[&[1.0, 2.0]]), [0.0, 0.0]);
    let train = jobs::Train { samples, ..sgd(3, 1, 0.1) };
    assert_eq!(run(&backend, Op::Train(train), &[&[1.0, 2.0]]), [1.0, 2.0]);
}

#[test]
fn batch_normalisation_sees_a_batch_whole_however_large_it_is() {
    // The features are 0, 1, … 599, with mean 299.5 and unbiased variance 600 × 601 / 12.
    let features = Features::Floats((0..600).map(|it| it as f32).collect());
    let data = dataset(&[1], 1, features, Targets::Values(vec![1.0; 600]));
    let spec = layers(json!([{"kind": "dense"}, {"kind": "batch_norm"}, {"kind": "dense"}]));
    let start = [1.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 0.0];
    let trained = run(&native(&workload(spec, data)), Op::Train(sgd(1, 600, 0.25)), &[&start]);
    // The outputs have mean 0 and variance 1, so each scale's gradient is 2, and each shift's −2.
    assert_close(&trained, &[1.0, 0.0, 0.5, 0.5, 29.95, 0.9 + 3005.0, 0.5, 0.5], 1e-3);
}
