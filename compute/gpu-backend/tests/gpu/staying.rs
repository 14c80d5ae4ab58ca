//! Compression, passages and soft targets agree with `native`, and read nothing back.

use std::sync::Arc;

use gpu_backend::{GpuBackend, GpuOptions};
use jobs::{
    Backend, Compressor, Draw, Op, Passage, SampleSet, Split, Task, Terms, Train, Value, Values,
};
use native::NativeBackend;
use serde_json::json;

use crate::fixture::{
    assert_close, counter, host, mlp, model, noise, numbers, open, resident, sgd, task, workload,
};

const DRAW: Draw = Draw { device: 3, counter: 8 };

fn assert_nothing_came_back(gpu: &GpuBackend, outputs: &[Values]) {
    assert!(outputs.iter().flatten().all(|value| matches!(value, Value::Resident(_))));
    assert_eq!(counter(gpu, "read_backs"), 0);
}

/// The outputs of the GPU, and those of `native`.
fn compressed(values: &[f32], compressors: &[Compressor]) -> [Vec<Vec<f32>>; 2] {
    let (workload, gpu) = (mlp(), open(&mlp(), GpuOptions::default()));
    let tasks = |input: Value| {
        Vec::from_iter(compressors.iter().map(|&it| task(Op::Compress(it, DRAW), [input.clone()])))
    };
    let outputs = gpu.run_batch(0, tasks(resident(&gpu, &host(values)))).unwrap();
    assert_nothing_came_back(&gpu, &outputs);
    let expected = NativeBackend::new(workload).unwrap().run_batch(0, tasks(host(values)));
    [numbers(&outputs), numbers(&expected.unwrap())]
}

#[test]
fn sparse_schemes_keep_the_same_elements_of_a_long_tensor_with_ties() {
    let tied =
        |(at, value): (usize, f32)| if at % 3 == 0 { (8.0 * value).round() / 8.0 } else { value };
    let values =
        Vec::from_iter(noise(1, 20_001).to_host().unwrap().iter().copied().enumerate().map(tied));
    let kept = [0, 1, 777, 5000, 9000, 19_900, 20_001].map(Compressor::TopK);
    let others =
        [Compressor::RandomK(300), Compressor::Threshold(0.25), Compressor::Threshold(0.0)];
    let [outputs, expected] = compressed(&values, &[&kept[..], &others].concat());
    assert!(outputs == expected);
}

#[test]
fn rounding_schemes_take_the_same_draws() {
    let mut values = noise(2, 70_001).to_host().unwrap().to_vec();
    values[500..1800].fill(0.25);
    let sketch = |rows, columns, kept| Compressor::Sketch { rows, columns, kept };
    let compressors = [
        Compressor::Sign,
        Compressor::Quantize { bits: 1 },
        Compressor::Quantize { bits: 4 },
        sketch(4, 66_000, 70_001),
        sketch(5, 90, 400),
    ];
    let [outputs, expected] = compressed(&values, &compressors);
    for ((own, expected), compressor) in outputs.iter().zip(expected).zip(compressors) {
        // Rounding can tip an element to the next level.
        let apart = own
            .iter()
            .zip(expected)
            .filter(|(own, it)| (*own - it).abs() > 1e-4 * it.abs().max(1.0));
        assert!(apart.count() <= 2, "{compressor:?}");
    }
}

#[test]
fn passages_and_soft_targets_of_several_passes_agree() {
    let workload = workload(json!([
        {"kind": "dense", "units": 7}, {"kind": "relu"}, {"kind": "dropout"}, {"kind": "dense"},
    ]));
    let samples = SampleSet::Whole(Split::Train);
    let jobs = |backend: &dyn Backend| {
        let mut made: Vec<Values> = Vec::new();
        let mut run = |task: Task| {
            made.push(backend.run(task).unwrap());
            made[made.len() - 1].last().unwrap().clone()
        };
        let whole = run(task(Op::Combine([1.0].into_iter().collect()), [model(&workload)]));
        let [front, back] = [0..1, 1..4].map(|layers| {
            let weights = workload
                .outline()
                .joined(layers.start as usize..layers.end as usize)
                .unwrap()
                .weights;
            let pick =
                Op::Pick(std::iter::once(weights.start as u32..weights.end as u32).collect());
            let samples = (layers.start == 0).then(|| samples.clone());
            (Passage { layers, samples, draw: Some(DRAW) }, run(task(pick, [whole.clone()])))
        });
        let hidden = run(task(Op::Forward(front.0.clone()), [front.1.clone()]));
        let outputs = run(task(Op::Forward(back.0.clone()), [back.1.clone(), hidden.clone()]));
        let gradient = run(task(Op::LossGradient(samples.clone()), [outputs.clone()]));
        let earlier = run(task(Op::Backward(back.0), [back.1, hidden, gradient]));
        run(task(Op::Backward(front.0), [front.1, earlier]));
        let targets = run(task(Op::Softmax, [outputs]));
        let terms = Terms { soft_targets: Some(0.7), ..Terms::default() };
        run(task(
            Op::Train(Train { samples: samples.clone(), terms, ..sgd(0, 3, 2100) }),
            [whole, targets],
        ));
        made
    };
    let gpu = open(&workload, GpuOptions::default());
    let outputs = jobs(&gpu);
    assert_nothing_came_back(&gpu, &outputs);
    assert_close(
        &numbers(&outputs),
        &numbers(&jobs(&NativeBackend::new(Arc::clone(&workload)).unwrap())),
    );
}
