//! Small workloads and jobs on random images.

use std::sync::Arc;

use gpu_backend::{GpuBackend, GpuError, GpuOptions};
use jobs::{
    Backend, Binary, Draw, Floats, Metric, Op, Optimizer, OptimizerState, Phase, SampleSet, Step,
    Task, Train, Unary, Value, Values,
};
use keyed_random::Random;
use models::Network;
use models::data::{Dataset, Features, Goal, Partition, Samples, Targets};
use native::{Loss, Workload};
use serde_json::json;
use smallvec::smallvec;

pub const SHAPE: [usize; 3] = [1, 9, 9];
pub const TRAIN_ROWS: usize = 2500;
pub const METRICS: [Metric; 5] =
    [Metric::Loss, Metric::Accuracy, Metric::MacroF1, Metric::Mse, Metric::Mae];
pub const OPTIMIZERS: [Optimizer; 6] = [
    Optimizer::Sgd,
    Optimizer::Momentum { momentum: 0.9, nesterov: false },
    Optimizer::Momentum { momentum: 0.9, nesterov: true },
    Optimizer::Adam { beta1: 0.9, beta2: 0.99, epsilon: 1e-8, decoupled: false },
    Optimizer::Adam { beta1: 0.9, beta2: 0.99, epsilon: 1e-8, decoupled: true },
    Optimizer::Adadelta { rho: 0.9, epsilon: 1e-6 },
];

/// Device d of 100 holds 3 + d % 20 samples.
pub fn workload(layers: serde_json::Value) -> Arc<Workload> {
    let mut random = Random::shared(1, "images");
    let mut samples = |count: usize| Samples {
        count,
        features: Features::Bytes((0..count * 81).map(|_| random.bits() as u8).collect()),
        targets: Targets::Labels((0..count).map(|_| random.below(3) as u32).collect()),
    };
    let dataset = Dataset {
        shape: SHAPE.into(),
        goal: Goal::Classes(["a", "b", "c"].map(String::from).into()),
        train: samples(TRAIN_ROWS),
        validation: samples(0),
        test: samples(30),
    };
    let mut partition = Partition::default();
    (0..100)
        .for_each(|device| partition.train.push((25 * device..).take(3 + device as usize % 20)));
    let spec = serde_json::from_value(json!({"kind": "layers", "layers": layers})).unwrap();
    let network = Network::new(&spec, &SHAPE, 3).unwrap();
    let (dataset, partition) = (Arc::new(dataset), Arc::new(partition));
    Arc::new(Workload::new(network, dataset, partition, Loss::CrossEntropy, &[], 7).unwrap())
}

pub fn mlp() -> Arc<Workload> {
    workload(json!([{"kind": "dense", "units": 8}, {"kind": "relu"}, {"kind": "dense"}]))
}

pub fn cnn(after_convolution: serde_json::Value) -> Arc<Workload> {
    workload(json!([
        {"kind": "convolution", "channels": 3, "kernel": 3}, after_convolution, {"kind": "max_pool"},
        {"kind": "flatten"}, {"kind": "dropout", "probability": 0.3}, {"kind": "dense"},
    ]))
}

pub fn try_open(workload: &Arc<Workload>, options: GpuOptions) -> Result<GpuBackend, GpuError> {
    GpuBackend::new(Arc::clone(workload), options)
}

pub fn open(workload: &Arc<Workload>, options: GpuOptions) -> GpuBackend {
    try_open(workload, options).unwrap_or_else(|error| panic!("{error}"))
}

pub fn imitating_hardware(workload: &Arc<Workload>, buffer_bytes_max: u64) -> GpuBackend {
    let options = GpuOptions::default();
    GpuBackend::open(Arc::clone(workload), options, Some(buffer_bytes_max)).unwrap()
}

pub fn model(workload: &Workload) -> Value {
    workload.initial_weights(Draw::default()).into()
}

pub fn host(values: &[f32]) -> Value {
    Floats::from(values).into()
}

pub fn noise(seed: u64, len: usize) -> Value {
    let mut random = Random::shared(seed, "noise");
    host(&(0..len).map(|_| random.normal() as f32).collect::<Vec<_>>())
}

/// An exact copy of `value` on the GPU.
pub fn resident(backend: &GpuBackend, value: &Value) -> Value {
    let unbounded = Op::Map(Unary::Clamp { low: f32::NEG_INFINITY, high: f32::INFINITY });
    let copy = backend.run(task(unbounded, [value.clone()])).unwrap().remove(0);
    assert!(matches!(copy, Value::Resident(_)));
    copy
}

pub fn task(op: Op, inputs: impl IntoIterator<Item = Value>) -> Task {
    Task { job: None, op, inputs: inputs.into_iter().collect() }
}

pub fn sgd(device: u32, steps: u32, batch_size: u32) -> Train {
    let phase = Phase { steps, batch_size, learning_rate: 0.1 + device as f32 / 1e3 };
    backend_conformance::sgd(SampleSet::Share(device), &[phase], Draw { device, counter: 0 })
}

pub fn step(optimizer: Optimizer, state: OptimizerState) -> Step {
    Step { start: 0, optimizer, learning_rate: 0.1, weight_decay: 0.01, clip_norm: None, state }
}

pub fn score(samples: SampleSet) -> Op {
    Op::Score { samples, metrics: METRICS.into_iter().collect() }
}

pub fn numbers(outputs: &[Values]) -> Vec<Vec<f32>> {
    outputs.iter().flatten().map(|value| value.to_host().unwrap().to_vec()).collect()
}

pub fn counter(backend: &dyn Backend, name: &str) -> u64 {
    backend.counters().into_iter().find(|(counter, _)| *counter == name).unwrap().1
}

/// Each vector is within 10⁻⁴ of its largest element.
pub fn assert_close(found: &[Vec<f32>], expected: &[Vec<f32>]) {
    assert_eq!(found.len(), expected.len());
    for (value, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert_eq!(found.len(), expected.len());
        let tolerance = 1e-4 * expected.iter().fold(0.0, |largest, it| it.abs().max(largest));
        for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
            assert!((found - expected).abs() <= tolerance, "{value}[{at}]: {found} ≠ {expected}");
        }
    }
}

/// Two rounds in which each device puts a vector through every job that needs no samples. Each
/// batch goes to `run`, and all results are returned. The inputs come from the host at first.
pub fn vector_rounds(
    weights: usize,
    devices: usize,
    mut run: impl FnMut(Vec<Task>) -> Vec<Values>,
) -> Vec<Values> {
    let mut made = Vec::new();
    let mut each = |job: &dyn Fn(usize) -> Task| {
        let outputs = run((0..devices).map(job).collect());
        made.extend(outputs.clone());
        outputs
    };
    let mut models: Vec<Values> =
        (0..devices).map(|it| smallvec![noise(it as u64, weights)]).collect();
    let of = |values: &[Values], device: usize| values[device % devices][0].clone();
    for round in 0..2 {
        let sizes = each(&|it| task(Op::Map(Unary::Abs), [of(&models, it)]));
        let rules = [Unary::Sqrt, Unary::Ln, Unary::Exp, Unary::Power(0.7), Unary::Plus(0.1)];
        let mapped = each(&|it| task(Op::Map(rules[it % 5]), [of(&sizes, it)]));
        let totals = each(&|it| match it % 2 {
            0 => task(Op::Sum, [of(&sizes, it)]),
            _ => task(Op::Dot, [of(&mapped, it), of(&models, it + 1)]),
        });
        let gradients = each(&|it| match it % 3 {
            0 => task(Op::Zip(Binary::Over), [of(&mapped, it), of(&totals, it)]),
            1 => task(Op::Zip(Binary::Times), [of(&mapped, it), of(&models, it)]),
            _ => task(Op::Zip(Binary::Max), [of(&mapped, it), of(&models, it + 1)]),
        });
        let stepped = each(&|it| {
            let continued = OptimizerState::Continue { steps_before: 1 };
            let state = if round == 0 { OptimizerState::Start } else { continued };
            let clip_norm = it.is_multiple_of(4).then_some(0.5);
            let op = Op::Step(Step { clip_norm, ..step(OPTIMIZERS[it % 6], state) });
            let state = models[it].get(1).cloned();
            task(op, [of(&models, it), of(&gradients, it)].into_iter().chain(state))
        });
        let places = |it: usize| -> Arc<[_]> { [0..2 + it as u32, 100..weights as u32].into() };
        let picked = each(&|it| task(Op::Pick(places(it)), [of(&stepped, it + 1)]));
        let joined = each(&|it| task(Op::Join, [noise(0, 98 - it), of(&picked, it)]));
        let put = each(&|it| task(Op::Put(places(it)), [of(&joined, it), of(&picked, it)]));
        models = (0..devices).map(|it| smallvec![of(&put, it), stepped[it][1].clone()]).collect();
    }
    made
}
