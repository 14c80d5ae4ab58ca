//! Data, batches and numbers that are too large to take in one piece.

use std::sync::Arc;

use gpu_backend::{GpuBackend, GpuOptions};
use jobs::{Backend, Floats, Op, SampleSet, Split, Task, Train, Unary};
use native::{NativeBackend, Workload};
use serde_json::json;

use crate::fixture::{
    assert_close, cnn, counter, imitating_hardware, mlp, model, numbers, open, score, sgd, task,
    try_open, workload,
};

/// A quarter of the training samples, or a few dozen rows of activations.
fn with_small_buffers(workload: &Arc<Workload>) -> GpuBackend {
    imitating_hardware(workload, 60_000)
}

fn large_batches(workload: &Workload) -> Vec<Task> {
    let train = Train { samples: SampleSet::Whole(Split::Train), ..sgd(0, 2, 150) };
    let gradient = Op::Gradient { samples: SampleSet::Pooled, batch_size: 77, draw: train.draw };
    let ops = [Op::Train(train), gradient, score(SampleSet::Pooled)];
    ops.map(|op| task(op, [model(workload)])).into()
}

#[test]
fn shards_and_passes_change_results_only_by_rounding() {
    let workload = cnn(json!({"kind": "relu"}));
    let (whole, cut) = (open(&workload, GpuOptions::default()), with_small_buffers(&workload));
    let run =
        |backend: &GpuBackend| numbers(&backend.run_batch(0, large_batches(&workload)).unwrap());
    assert_close(&run(&cut), &run(&whole));
    assert!(counter(&cut, "dispatches") > 5 * counter(&whole, "dispatches"));
}

#[test]
fn a_normalised_batch_that_does_not_fit_names_the_setting() {
    let workload = cnn(json!({"kind": "batch_norm"}));
    let backend = with_small_buffers(&workload);
    let message = backend.run_batch(0, large_batches(&workload)).unwrap_err().0;
    assert!(
        message.contains("150 samples") && message.contains("training.batch_size"),
        "{message}"
    );
    backend.run(task(Op::Train(sgd(0, 1, 3)), [model(&workload)])).unwrap();
}

#[test]
fn a_tensor_that_does_not_fit_is_an_error() {
    let long = Floats::filled(20_000, 1.0).into();
    let message = with_small_buffers(&mlp()).run(task(Op::Norm, [long])).unwrap_err().0;
    assert!(message.contains("20000 elements") && message.contains("allows 60000"), "{message}");
}

#[test]
fn norms_survive_squares_that_are_out_of_range() {
    let backend = open(&mlp(), GpuOptions::default());
    // 3e12 and 4e11 lie on both sides of a change of scale.
    let pairs = [[3e30, 4e30], [3e-30, 4e-30], [3e12, 4e11], [1e-20, 1.0]];
    let norm = |pair: [f32; 2]| task(Op::Norm, [Floats::from(&pair[..]).into()]);
    let found = numbers(&backend.run_batch(0, pairs.map(norm).into()).unwrap());
    assert_close(&found, &pairs.map(|[a, b]| vec![a.hypot(b)]));
}

#[test]
fn a_tensor_longer_than_one_row_of_the_grid_is_computed_whole() {
    const LEN: usize = 256 * 32_768 + 300;
    let backend = open(&mlp(), GpuOptions::default());
    let tripled = task(Op::Combine([3.0].into_iter().collect()), [Floats::filled(LEN, 2.0).into()]);
    let raised = task(Op::Map(Unary::Plus(1.0)), backend.run(tripled).unwrap());
    let found = backend.run(raised).unwrap()[0].to_host().unwrap();
    assert!(found[..] == vec![7.0; LEN]);
}

#[test]
fn an_unknown_adapter_is_refused_with_the_list() {
    let options = GpuOptions { adapters: vec![99], ..GpuOptions::default() };
    let message = try_open(&mlp(), options).err().unwrap().to_string();
    assert!(message.starts_with("there is no adapter 99; choose from 0 ("), "{message}");
}

#[test]
fn a_huge_pooling_window_is_right_or_refused() {
    let workload = workload(json!([
        {"kind": "convolution", "channels": 1, "kernel": 1, "padding": 150},
        {"kind": "global_average_pool"}, {"kind": "flatten"}, {"kind": "dense"},
    ]));
    let scoring = task(score(SampleSet::Share(0)), [model(&workload)]);
    let expected = NativeBackend::new(Arc::clone(&workload)).unwrap().run(scoring.clone()).unwrap();
    match try_open(&workload, GpuOptions::default()) {
        Ok(gpu) => assert_close(&numbers(&[gpu.run(scoring).unwrap()]), &numbers(&[expected])),
        Err(error) => assert!(error.to_string().contains("model.layers[1]"), "{error}"),
    }
}
