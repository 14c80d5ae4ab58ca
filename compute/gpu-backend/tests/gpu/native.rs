//! Layers that span several tiles and segments, against the `native` backend.

use std::sync::Arc;

use gpu_backend::GpuOptions;
use jobs::{Backend, Op, SampleSet, Split, Task, Train};
use native::NativeBackend;
use serde_json::json;

use crate::fixture::{
    assert_close, imitating_hardware, model, numbers, open, score, sgd, task, workload,
};

fn agrees_with_native(layers: serde_json::Value, batch_size: u32) {
    let workload = workload(layers);
    let train = Train { samples: SampleSet::Whole(Split::Train), ..sgd(0, 2, batch_size) };
    let gradient = Op::Gradient { samples: train.samples.clone(), batch_size, draw: train.draw };
    let ops = [Op::Train(train), gradient, score(SampleSet::Whole(Split::Test))];
    let tasks: Vec<Task> = ops.map(|op| task(op, [model(&workload)])).into();
    let native = NativeBackend::new(Arc::clone(&workload)).unwrap();
    let gpu = open(&workload, GpuOptions::default());
    let with_hardware_tiles = imitating_hardware(&workload, u64::MAX);
    let run = |backend: &dyn Backend| numbers(&backend.run_batch(0, tasks.clone()).unwrap());
    let expected = run(&native);
    assert_close(&run(&gpu), &expected);
    assert_close(&run(&with_hardware_tiles), &expected);
}

#[test]
fn wide_convolutions_agree() {
    let layers = json!([
        {"kind": "convolution", "channels": 9, "kernel": 3, "padding": 1}, {"kind": "tanh"},
        {"kind": "convolution", "channels": 67, "kernel": 3, "stride": 2}, {"kind": "tanh"},
        {"kind": "global_average_pool"}, {"kind": "flatten"}, {"kind": "dense"},
    ]);
    agrees_with_native(layers, 70);
}

#[test]
fn wide_dense_layers_agree_at_a_small_batch() {
    let layers = json!([
        {"kind": "dense", "units": 130}, {"kind": "tanh"}, {"kind": "dense", "units": 70},
        {"kind": "dense"},
    ]);
    agrees_with_native(layers, 19);
}

#[test]
fn a_batch_of_several_passes_agrees() {
    let layers = json!([
        {"kind": "dense", "units": 7}, {"kind": "tanh"}, {"kind": "dropout"}, {"kind": "dense"},
    ]);
    agrees_with_native(layers, 2300);
}
