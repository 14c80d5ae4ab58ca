//! A small made-up task, and short ways to run jobs on it.

use std::sync::Arc;

use burn_backends::{BurnBackend, BurnKind, CustomModel, FittedModule, Modules};
use diagnostic::Diagnostic;
use jobs::{Backend, Draw, Metric, Op, Phase, SampleSet, Split, Task, Train, Value};
use keyed_random::Random;
use models::Network;
use models::data::{Dataset, Features, Goal, Partition, Samples, Targets};
use native::{Loss, Workload};
use serde_json::Value as Json;

pub const SHAPE: [usize; 3] = [1, 4, 4];
pub const LABELS: usize = 4;
pub const ALL: SampleSet = SampleSet::Whole(Split::Train);

#[cfg(feature = "wgpu")]
pub const WGPU: BurnKind = BurnKind::Wgpu { adapter: 0, memory_bytes: 1 << 30 };

/// Every backend that is built in.
pub const KINDS: &[BurnKind] = &[
    BurnKind::Flex,
    #[cfg(feature = "ndarray")]
    BurnKind::Ndarray,
    #[cfg(feature = "wgpu")]
    WGPU,
];

/// Noisy 4×4 pictures. Sample `i` has label `i % 4`, and that row of its picture is bright.
pub fn dataset() -> Dataset {
    let mut random = Random::shared(0, "toy");
    let mut samples = |count: usize| {
        let pixel = |at: usize| f32::from(at / 16 % 4 == at % 16 / 4) + 0.3 * random.unit_f32();
        let features = Features::Floats((0..count * 16).map(pixel).collect());
        let targets = Targets::Labels((0..count as u32).map(|row| row % 4).collect());
        Samples { count, features, targets }
    };
    Dataset {
        shape: SHAPE.into(),
        goal: Goal::Classes(["a", "b", "c", "d"].map(String::from).into()),
        train: samples(40),
        validation: samples(0),
        test: samples(300),
    }
}

pub fn workload_on(dataset: Dataset, network: &Network, frozen: &[String]) -> Arc<Workload> {
    let partition = Arc::new(Partition::default());
    let workload =
        Workload::new(network.clone(), dataset.into(), partition, Loss::CrossEntropy, frozen, 1);
    Arc::new(workload.unwrap())
}

pub fn built_in(spec: Json) -> Network {
    Network::new(&serde_json::from_value(spec).unwrap(), &SHAPE, LABELS).unwrap()
}

pub fn fit<M: CustomModel>(settings: Json) -> Result<FittedModule, Diagnostic> {
    Modules::default().add::<M>("mine").fit("mine", &settings, &SHAPE, LABELS)
}

pub fn backend(module: &FittedModule, kind: BurnKind) -> BurnBackend {
    BurnBackend::new(workload_on(dataset(), module.network(), &[]), kind, Some(module)).unwrap()
}

pub fn task(op: Op, inputs: &[&Value]) -> Task {
    Task { job: None, op, inputs: inputs.iter().copied().cloned().collect() }
}

pub fn run(backend: &dyn Backend, op: Op, inputs: &[&Value]) -> Value {
    backend.run(task(op, inputs)).unwrap().remove(0)
}

pub fn read(value: &Value) -> Vec<f32> {
    value.to_host().unwrap().to_vec()
}

pub fn start(backend: &dyn Backend) -> Value {
    run(backend, Op::Initialize(Draw::default()), &[])
}

/// Plain SGD on the whole training split.
pub fn sgd(steps: u32, batch_size: u32, device: u32) -> Train {
    let phase = Phase { steps, batch_size, learning_rate: 0.2 };
    backend_conformance::sgd(ALL, &[phase], Draw { device, counter: 0 })
}

pub fn gradient(batch_size: u32) -> Op {
    Op::Gradient { samples: ALL, batch_size, draw: Draw::default() }
}

pub fn score(backend: &dyn Backend, model: &Value, metric: Metric) -> f32 {
    let op = Op::Score { samples: SampleSet::Whole(Split::Test), metrics: [metric][..].into() };
    read(&run(backend, op, &[model]))[0]
}

/// The elements of the tensor `name` in a flat vector.
pub fn part(network: &Network, vector: &[f32], name: &str) -> Vec<f32> {
    let (_, place) = network.layout().tensors().find(|(tensor, _)| tensor.name == name).unwrap();
    vector[place].to_vec()
}

#[track_caller]
pub fn assert_close(found: &[f32], expected: &[f32]) {
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-5 + 1e-4 * b.abs());
    assert!(close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}
