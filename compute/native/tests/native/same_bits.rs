//! Every instruction set that this processor has gives the same bits.

use jobs::{Metric, Op, Optimizer, OptimizerState, Train};
use models::data::{Features, Targets};
use native::{Instructions, NativeBackend, Workload};
use serde_json::json;

use crate::fixture::*;
use crate::reference;

fn backends(workload: &Workload) -> impl Iterator<Item = (&'static str, NativeBackend)> {
    let on = |set: Instructions| (set.name(), native(&workload.clone().with_instructions(set)));
    Instructions::available().into_iter().map(on)
}

/// Checks one gradient, and two steps of SGD, against the reference.
fn assert_matches_reference(workload: &Workload, batch_size: u32) {
    let (start, train) = (workload.initial_weights(DRAW).to_vec(), sgd(2, batch_size, 0.1));
    let (mut trained, mut gradients, mut order) = (start.clone(), Vec::new(), Vec::new());
    let mut batches = workload.batches(&ALL, &train.phases, DRAW, &mut order).unwrap();
    while let Some(batch) = batches.next_batch() {
        let step = reference::gradient(workload, &trained, &batch, DRAW);
        trained
            .iter_mut()
            .zip(&step)
            .for_each(|(weight, step)| *weight = step.mul_add(-0.1, *weight));
        gradients.push(step);
    }
    assert!(gradients[0].iter().any(|&element| element != 0.0));
    for (name, backend) in backends(workload) {
        let case = format!("{name}, batch {batch_size}\n{}\n", workload.network());
        assert_same_bits(&run(&backend, gradient(batch_size), &[&start]), &gradients[0], &case);
        assert_same_bits(&run(&backend, Op::Train(train.clone()), &[&start]), &trained, &case);
    }
}

fn assert_sets_agree(workload: &Workload, op: &Op, inputs: &[&[f32]]) -> Vec<f32> {
    let mut results = backends(workload)
        .map(|(name, backend)| (name, try_run(&backend, op.clone(), inputs).unwrap().concat()));
    let (_, scalar) = results.next().unwrap();
    results
        .for_each(|(name, result)| assert_same_bits(&result, &scalar, &format!("{name}, {op:?}")));
    scalar
}

#[test]
fn scalar_comes_first_and_an_absent_set_is_refused() {
    let names: Vec<&str> = Instructions::available().iter().map(|set| set.name()).collect();
    println!("instruction sets under test: {names:?}");
    assert_eq!(names[0], "scalar");
    let absent = if names.contains(&"neon") { "avx2" } else { "neon" };
    let error = Instructions::named(absent).unwrap_err().to_string();
    assert!(
        error.starts_with("SWARM_SIM_INSTRUCTIONS") && error.contains("only scalar"),
        "{error}"
    );
}

#[test]
fn dense_layers_of_every_tile_width_match_the_reference() {
    // Steps of seven reach every number of vectors, and every length of a last vector, for all sets.
    for (case, units) in (1..=225).step_by(7).enumerate() {
        let spec = json!({"kind": "mlp", "hidden": [units]});
        let batch_size = 1 + case as u32 % 13;
        for zeros in [0, 7] {
            assert_matches_reference(
                &workload(spec.clone(), pixels(&[19], 3, 20, zeros)),
                batch_size,
            );
        }
    }
}

#[test]
fn dense_layers_larger_than_a_block_match_the_reference() {
    for (activation, zeros) in [("relu", 8), ("leaky_relu", 0)] {
        let spec = json!({"kind": "mlp", "hidden": [230, 50], "activation": activation});
        assert_matches_reference(&workload(spec, pixels(&[141], 10, 14, zeros)), 11);
        let spec = json!({"kind": "mlp", "hidden": [49], "activation": activation, "dropout": 0.2});
        assert_matches_reference(&workload(spec, pixels(&[9], 2, 140, zeros)), 131);
    }
}

#[test]
fn regression_without_biases_matches_the_reference() {
    let spec = layers(json!([
        {"kind": "dense", "units": 17, "bias": false}, {"kind": "relu"}, {"kind": "dense", "bias": false},
    ]));
    assert_matches_reference(&workload(spec, regression(&[5], 2, 9)), 6);
}

#[test]
fn lenet_matches_the_reference() {
    assert_matches_reference(
        &workload(json!({"kind": "lenet"}), pixels(&[1, 18, 21], 10, 5, 6)),
        3,
    );
}

#[test]
fn pooled_convolutions_with_images_in_the_lanes_match_the_reference() {
    // 35 samples fill two of the widest vectors, and leave some for the other way.
    for (channels, stride, padding) in
        [(1, 1, 1), (2, 2, 0), (3, 1, 2), (4, 1, 0), (7, 2, 1), (11, 1, 0), (16, 1, 1)]
    {
        let spec = layers(json!([
            {"kind": "convolution", "channels": channels, "kernel": 3, "stride": stride, "padding": padding},
            {"kind": "relu"}, {"kind": "max_pool"}, {"kind": "flatten"}, {"kind": "dense"},
        ]));
        assert_matches_reference(&workload(spec, pixels(&[2, 7, 10], 4, 35, 5)), 35);
    }
}

#[test]
fn convolutions_of_many_shapes_match_the_reference() {
    for (channels, kernel, stride, padding) in [
        (1, 1, 1, 0),
        (2, 2, 1, 1),
        (5, 3, 2, 1),
        (9, 4, 3, 2),
        (19, 3, 1, 0),
        (35, 2, 2, 0),
        (3, 7, 1, 3),
    ] {
        let spec = layers(json!([
            {"kind": "convolution", "channels": channels, "kernel": 2, "bias": false},
            {"kind": "leaky_relu"},
            {"kind": "convolution", "channels": channels + 1, "kernel": kernel, "stride": stride, "padding": padding},
            {"kind": "dropout", "probability": 0.3},
            {"kind": "flatten"},
            {"kind": "dense"},
        ]));
        assert_matches_reference(&workload(spec, pixels(&[3, 7, 6], 4, 4, 2)), 3);
    }
}

#[test]
fn pooling_layers_match_the_reference() {
    for pool in [
        json!({"kind": "max_pool", "kernel": 3, "stride": 2}),
        json!({"kind": "average_pool", "kernel": 3, "stride": 1}),
        json!({"kind": "global_max_pool"}),
        json!({"kind": "global_average_pool"}),
    ] {
        let spec = layers(json!([
            {"kind": "dense", "units": 11 * 7 * 5},
            {"kind": "reshape", "shape": [11, 7, 5]},
            pool,
            {"kind": "flatten"},
            {"kind": "dense"},
        ]));
        assert_matches_reference(&workload(spec, regression(&[3], 2, 5)), 4);
    }
}

#[test]
fn every_byte_is_scaled_as_by_division() {
    // With all weights zero and a target of -1/2, the gradient of the squared error is the input.
    let bytes = Features::Bytes((0..=255).collect());
    let workload =
        workload(json!({"kind": "linear"}), dataset(&[256], 1, bytes, Targets::Values(vec![-0.5])));
    let divided: Vec<f32> = (0..=255u8).map(|byte| f32::from(byte) / 255.0).collect();
    for (name, backend) in backends(&workload) {
        assert_same_bits(&run(&backend, gradient(1), &[&[0.0; 257]])[..256], &divided, name);
    }
}

#[test]
fn optimizers_activations_and_scores_agree() {
    let optimizers = [
        Optimizer::Sgd,
        Optimizer::Momentum { momentum: 0.9, nesterov: true },
        Optimizer::Adam { beta1: 0.9, beta2: 0.999, epsilon: 1e-8, decoupled: true },
        Optimizer::Adam { beta1: 0.8, beta2: 0.9, epsilon: 1e-8, decoupled: false },
        Optimizer::Adadelta { rho: 0.9, epsilon: 1e-6 },
    ];
    for (optimizer, activation) in
        optimizers.into_iter().zip(["sigmoid", "tanh", "gelu", "elu", "silu"])
    {
        let spec = json!({"kind": "mlp", "hidden": [21], "activation": activation});
        let workload = workload(spec, pixels(&[13], 5, 70, 3));
        let (state, clip_norm) = (OptimizerState::Start, Some(0.1));
        let train = Train { optimizer, weight_decay: 0.01, clip_norm, state, ..sgd(3, 9, 0.1) };
        let start = workload.initial_weights(DRAW);
        assert_sets_agree(&workload, &Op::Train(train), &[&start]);
        assert_sets_agree(&workload, &score(&[Metric::Loss, Metric::Mae]), &[&start]);
        assert_sets_agree(&workload, &Op::Norm, &[&start]);
    }
}

#[test]
fn winograds_convolutions_agree() {
    let normalized = |channels, kernel, padding| {
        [
            json!({"kind": "convolution", "channels": channels, "kernel": kernel, "padding": padding}),
            json!({"kind": "batch_norm"}),
            json!({"kind": "relu"}),
        ]
    };
    let stages = [normalized(16, 1, 0), normalized(32, 5, 2), normalized(16, 3, 0)].concat();
    let spec = layers(
        [stages, vec![json!({"kind": "flatten"}), json!({"kind": "dense"})]].concat().into(),
    );
    let workload = workload(spec, pixels(&[1, 7, 9], 3, 5, 7));
    assert_sets_agree(&workload, &Op::Train(sgd(2, 5, 0.1)), &[&workload.initial_weights(DRAW)]);
}

#[test]
fn extreme_weights_give_the_same_bits_too() {
    let spec = layers(json!([
        {"kind": "convolution", "channels": 3, "kernel": 2},
        {"kind": "convolution", "channels": 5, "kernel": 2}, {"kind": "relu"}, {"kind": "max_pool"},
        {"kind": "flatten"}, {"kind": "dense", "units": 50}, {"kind": "relu"}, {"kind": "dense"},
    ]));
    let workload = workload(spec, pixels(&[1, 6, 6], 3, 17, 7));
    let mut diverged = 0;
    for extreme in [-0.0, 1e-42, 3e38, f32::NEG_INFINITY, -f32::NAN] {
        for (_, place) in workload.network().layout().tensors() {
            let mut start = workload.initial_weights(DRAW);
            start[place].iter_mut().step_by(7).for_each(|weight| *weight = extreme);
            let trained = assert_sets_agree(&workload, &Op::Train(sgd(1, 17, 0.1)), &[&start]);
            assert!(
                trained
                    .iter()
                    .all(|weight| !weight.is_nan() || weight.to_bits() == f32::NAN.to_bits())
            );
            diverged += usize::from(trained.iter().any(|weight| weight.is_nan()));
        }
    }
    assert!(diverged >= 8, "every NaN must show");
}
