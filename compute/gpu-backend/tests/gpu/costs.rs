//! What is dispatched, uploaded and read back.

use gpu_backend::{GpuBackend, GpuOptions};
use jobs::{Backend, Op, SampleSet, Value};

use crate::fixture::{
    TRAIN_ROWS, counter, mlp, model, noise, numbers, open, resident, score, sgd, task,
    vector_rounds,
};

/// Each device trains `model` for one to three steps, and the results are averaged.
fn round(backend: &GpuBackend, devices: u32, model: Value) -> Value {
    let train = |device| task(Op::Train(sgd(device, 3 - device % 3, 5)), [model.clone()]);
    let trained = backend.run_batch(0, (0..devices).map(train).collect()).unwrap();
    let mean = Op::Combine((0..devices).map(|_| 1.0 / devices as f32).collect());
    backend.run(task(mean, trained.into_iter().flatten())).unwrap().remove(0)
}

#[test]
fn a_hundred_devices_cost_as_many_dispatches_as_one() {
    let workload = mlp();
    let dispatches = |devices, batched| {
        let backend = open(&workload, GpuOptions { batched, ..GpuOptions::default() });
        round(&backend, devices, model(&workload));
        counter(&backend, "dispatches")
    };
    // A step is the samples, two layers, the loss, one layer back and two layers' weights. Training
    // and averaging each add a copy in and a copy out.
    assert_eq!(dispatches(1, true), 3 * 7 + 2 + 3);
    assert_eq!(dispatches(100, true), 3 * 7 + 2 + 3);
    assert_eq!(dispatches(100, false), (34 * 3 + 33 * 2 + 33) * 7 + 100 * 2 + 3);
}

#[test]
fn samples_go_up_once_and_models_come_back_only_when_read() {
    let workload = mlp();
    let backend = open(&workload, GpuOptions::default());
    let model = (0..3).fold(model(&workload), |model, _| round(&backend, 10, model));
    // A sample is 81 bytes and a label.
    let bytes_uploaded = TRAIN_ROWS * (81 + 4) + 4 * workload.network().len();
    assert_eq!(counter(&backend, "bytes_uploaded"), bytes_uploaded as u64);
    assert_eq!(counter(&backend, "read_backs"), 0);
    model.to_host().unwrap();
    assert_eq!(counter(&backend, "read_backs"), 1);
    assert_eq!(backend.first_non_finite(), Ok(None));
    assert_eq!(counter(&backend, "read_backs"), 2);
}

#[test]
fn the_scores_of_one_batch_share_one_read_back() {
    let workload = mlp();
    let backend = open(&workload, GpuOptions::default());
    let tasks = (0..100).map(|device| task(score(SampleSet::Share(device)), [model(&workload)]));
    let scores = numbers(&backend.run_batch(0, tasks.collect()).unwrap());
    assert_eq!(counter(&backend, "read_backs"), 1);
    for (device, scores) in scores.iter().enumerate() {
        let samples = (3 + device % 20) as f32;
        assert_eq!(scores[1], (scores[1] * samples).round() / samples, "accuracy is exact");
    }
}

#[test]
fn the_room_of_dropped_values_is_used_again() {
    let workload = mlp();
    let memory_bytes = Some(20 * 4 * workload.network().len() as u64);
    let backend = open(&workload, GpuOptions { memory_bytes, ..GpuOptions::default() });
    (0..10).fold(model(&workload), |model, _| round(&backend, 10, model));
    assert_eq!(counter(&backend, "gpu_spills"), 0);
}

#[test]
fn a_chain_of_vector_jobs_reads_nothing_back_and_shares_its_dispatches() {
    let workload = mlp();
    for devices in [3, 12] {
        let backend = open(&workload, GpuOptions::default());
        let run = |tasks| backend.run_batch(0, tasks).unwrap();
        let made = vector_rounds(workload.network().len(), devices, run);
        assert!(made.iter().flatten().all(|value| matches!(value, Value::Resident(_))));
        assert_eq!(counter(&backend, "read_backs"), 0);
        // Each of a round's eight batches copies in and out. Its kernels are three functions, two
        // halves each of a sum and a norm, and a step. Five batches copy from both host and heap.
        assert_eq!(counter(&backend, "dispatches"), 2 * (8 * 2 + 8) + 5);
    }
}

#[test]
fn the_sums_of_one_batch_share_a_read_back_and_so_do_its_single_elements() {
    let backend = open(&mlp(), GpuOptions::default());
    let tensor = resident(&backend, &noise(1, 50));
    let ops = (0..20).flat_map(|at| [Op::Sum, Op::Pick(std::iter::once(at..at + 1).collect())]);
    numbers(&backend.run_batch(0, ops.map(|op| task(op, [tensor.clone()])).collect()).unwrap());
    assert_eq!(counter(&backend, "read_backs"), 2);
}
