//! Grouping, the memory budget and the lane change no bit.

use std::sync::{Arc, LazyLock};

use gpu_backend::{GpuBackend, GpuOptions};
use jobs::{Backend, Op, Optimizer, OptimizerState, SampleSet, Split, Task, Train, Value, Values};
use keyed_random::Random;
use native::Workload;
use serde_json::json;

use crate::fixture::{
    cnn, counter, host, mlp, model, numbers, open, score, sgd, task, vector_rounds,
};

const DEVICES: usize = 12;

static WORKLOAD: LazyLock<Arc<Workload>> = LazyLock::new(|| cnn(json!({"kind": "batch_norm"})));
static ALONE: LazyLock<Vec<Vec<u32>>> = LazyLock::new(|| {
    let backend = open(&WORKLOAD, GpuOptions { batched: false, ..GpuOptions::default() });
    two_rounds(|tasks| backend.run_batch(0, tasks).unwrap())
});

/// Devices differ in their samples, steps, batch size, rate, optimizer and clipping.
fn training(device: usize) -> Train {
    let optimizers = [
        Optimizer::Sgd,
        Optimizer::Momentum { momentum: 0.9, nesterov: true },
        Optimizer::Adam { beta1: 0.9, beta2: 0.99, epsilon: 1e-8, decoupled: true },
        Optimizer::Adadelta { rho: 0.9, epsilon: 1e-6 },
    ];
    let number = device as u32;
    Train {
        optimizer: optimizers[device % 4],
        weight_decay: 0.01,
        clip_norm: (device % 3 == 1).then_some(0.5),
        state: if device.is_multiple_of(4) {
            OptimizerState::Discard
        } else {
            OptimizerState::Start
        },
        ..sgd(7 * number, 1 + number % 3, 2 + 2 * number)
    }
}

/// The bits of every value of two rounds with every kind of job, each batch of which goes to `run`.
fn two_rounds(mut run: impl FnMut(Vec<Task>) -> Vec<Values>) -> Vec<Vec<u32>> {
    let mut models = vec![model(&WORKLOAD); DEVICES];
    let mut made = Vec::new();
    for _ in 0..2 {
        let mut tasks = Vec::new();
        for (device, model) in models.iter().enumerate() {
            let Train { samples, draw, .. } = training(device);
            let ops = [
                Op::Train(training(device)),
                Op::Gradient { samples: samples.clone(), batch_size: 5, draw },
                score(if device == 0 { SampleSet::Whole(Split::Test) } else { samples }),
                Op::Norm,
            ];
            tasks.extend(ops.map(|op| task(op, [model.clone()])));
        }
        let first = run(tasks);
        let of = |device: usize, kind: usize| first[4 * (device % DEVICES) + kind][0].clone();
        let merge = |device: usize| match device % 3 {
            0 => task(
                Op::Combine((0..=device).map(|it| 1.0 / (3 + it) as f32).collect()),
                (0..=device).map(|other| of(other, 0)),
            ),
            1 => task(Op::Multiply, [of(device, 0), of(device + 1, 0)]),
            _ => task(
                Op::ChooseIfLess,
                [of(device, 3), of(device + 1, 3), of(device, 0), of(device + 1, 0)],
            ),
        };
        let second = run((0..DEVICES).map(merge).collect());
        models = second.iter().map(|values| values[0].clone()).collect();
        made.extend(first.into_iter().chain(second));
    }
    bits(&made)
}

fn bits(made: &[Values]) -> Vec<Vec<u32>> {
    let numbers = numbers(made);
    assert!(numbers.iter().flatten().all(|it| it.is_finite()));
    numbers.iter().map(|value| value.iter().map(|it| it.to_bits()).collect()).collect()
}

/// Runs `tasks` in a random order, in batches of random sizes, on random lanes.
fn scrambled(backend: &GpuBackend, random: &mut Random, tasks: Vec<Task>) -> Vec<Values> {
    let mut outputs = vec![Values::new(); tasks.len()];
    let mut tasks: Vec<_> = tasks.into_iter().enumerate().collect();
    random.shuffle(&mut tasks);
    while !tasks.is_empty() {
        let (positions, batch): (Vec<_>, _) = tasks.drain(random.below(tasks.len())..).unzip();
        let lane = random.below(backend.adapters().len());
        for (position, values) in positions.into_iter().zip(backend.run_batch(lane, batch).unwrap())
        {
            outputs[position] = values;
        }
    }
    outputs
}

#[test]
fn any_grouping_gives_the_bits_of_one_job_at_a_time() {
    let backend = open(&WORKLOAD, GpuOptions::default());
    assert!(two_rounds(|tasks| backend.run_batch(0, tasks).unwrap()) == *ALONE);
    for seed in 0..3 {
        let mut random = Random::shared(seed, "grouping");
        assert!(two_rounds(|tasks| scrambled(&backend, &mut random, tasks)) == *ALONE, "{seed}");
    }
    assert_eq!(counter(&backend, "gpu_spills"), 0);
}

#[test]
fn values_beyond_the_budget_go_to_main_memory_with_the_same_bits() {
    for (memory_bytes, some_stay) in [(0, false), (12_000, true)] {
        let options = GpuOptions { memory_bytes: Some(memory_bytes), ..GpuOptions::default() };
        let backend = open(&WORKLOAD, options);
        let mut resident_bytes = 0;
        let bits = two_rounds(|tasks| {
            let outputs = backend.run_batch(0, tasks).unwrap();
            let resident = outputs.iter().flatten().filter(|it| matches!(it, Value::Resident(_)));
            resident_bytes += resident.map(|it| 4 * it.to_host().unwrap().len()).sum::<usize>();
            outputs
        });
        assert!(bits == *ALONE, "{memory_bytes}");
        assert!(resident_bytes as u64 <= memory_bytes);
        assert_eq!(resident_bytes > 0, some_stay);
        assert!(counter(&backend, "gpu_spills") > 0);
    }
}

#[test]
fn values_cross_between_lanes_with_the_same_bits() {
    let best = open(&WORKLOAD, GpuOptions::default()).adapters()[0].index;
    let backend = open(&WORKLOAD, GpuOptions { adapters: vec![best; 2], ..GpuOptions::default() });
    assert_eq!(backend.batching().unwrap().lanes, 2);
    let mut random = Random::shared(1, "lanes");
    assert!(two_rounds(|tasks| scrambled(&backend, &mut random, tasks)) == *ALONE);
}

#[test]
fn vector_jobs_keep_their_bits_in_any_group_under_any_budget_with_inputs_anywhere() {
    let workload = mlp();
    let rounds = |run: &mut dyn FnMut(Vec<Task>) -> Vec<Values>| {
        bits(&vector_rounds(workload.network().len(), DEVICES, run))
    };
    let unbatched = open(&workload, GpuOptions { batched: false, ..GpuOptions::default() });
    let alone = rounds(&mut |tasks| unbatched.run_batch(0, tasks).unwrap());
    let adapters = vec![unbatched.adapters()[0].index; 2];
    for memory_bytes in [None, Some(100_000), Some(0)] {
        let options = GpuOptions { adapters: adapters.clone(), memory_bytes, batched: true };
        let backend = open(&workload, options);
        assert!(rounds(&mut |tasks| backend.run_batch(0, tasks).unwrap()) == alone);
        assert_eq!(counter(&backend, "gpu_spills") > 0, memory_bytes.is_some());
        let mut random = Random::shared(1, "vectors");
        let found = rounds(&mut |mut tasks| {
            for input in tasks.iter_mut().flat_map(|task| &mut task.inputs) {
                if random.below(2) == 0 {
                    *input = host(&input.to_host().unwrap());
                }
            }
            scrambled(&backend, &mut random, tasks)
        });
        assert!(found == alone, "{memory_bytes:?}");
    }
}
