//! Small workloads, and short ways to run jobs on them.

use std::sync::Arc;

use diagnostic::Diagnostic;
use jobs::{
    Backend, Draw, Floats, JobError, Metric, Op, Optimizer, OptimizerState, Phase, SampleSet,
    Split, Task, Train,
};
use keyed_random::Random;
use models::Network;
use models::data::{Dataset, Features, Goal, Samples, Targets};
use native::{Loss, NativeBackend, Workload};
use serde_json::{Value, json};

pub const ALL: SampleSet = SampleSet::Whole(Split::Train);
pub const DRAW: Draw = Draw { device: 3, counter: 5 };

pub fn network(spec: Value, shape: &[usize], outputs: usize) -> Result<Network, Diagnostic> {
    Network::new(&serde_json::from_value(spec).unwrap(), shape, outputs)
}

pub fn layers(layers: Value) -> Value {
    json!({"kind": "layers", "layers": layers})
}

/// A data set whose three splits are the same.
pub fn dataset(
    shape: &[usize],
    outputs: usize,
    features: Features,
    targets: Targets,
) -> Arc<Dataset> {
    let (count, goal) = match &targets {
        Targets::Labels(labels) => {
            (labels.len(), Goal::Classes((0..outputs).map(|label| label.to_string()).collect()))
        }
        Targets::Values(values) => (values.len() / outputs, Goal::Values(outputs)),
    };
    let test = Samples { count, features, targets };
    Arc::new(Dataset {
        shape: shape.into(),
        goal,
        train: test.clone(),
        validation: test.clone(),
        test,
    })
}

/// Random labelled pixels, of which about `zeros` in ten are zero.
pub fn pixels(shape: &[usize], labels: usize, count: usize, zeros: usize) -> Arc<Dataset> {
    let mut random = Random::shared(1, "pixels");
    let bytes = (0..count * shape.iter().product::<usize>())
        .map(|_| if random.below(10) < zeros { 0 } else { random.bits() as u8 })
        .collect();
    let targets = Targets::Labels((0..count).map(|_| random.below(labels) as u32).collect());
    dataset(shape, labels, Features::Bytes(bytes), targets)
}

/// Random features and targets around zero.
pub fn regression(shape: &[usize], outputs: usize, count: usize) -> Arc<Dataset> {
    let mut random = Random::shared(1, "regression");
    let mut draw = |len| (0..len).map(|_| random.normal() as f32).collect();
    let features = Features::Floats(draw(count * shape.iter().product::<usize>()));
    dataset(shape, outputs, features, Targets::Values(draw(count * outputs)))
}

pub fn frozen_workload(
    spec: Value,
    dataset: Arc<Dataset>,
    frozen: &[&str],
) -> Result<Workload, Diagnostic> {
    let network = network(spec, &dataset.shape, dataset.goal.outputs())?;
    let loss = if dataset.train.labels().is_some() { Loss::CrossEntropy } else { Loss::Mse };
    let frozen: Vec<String> = frozen.iter().map(|&name| name.into()).collect();
    Workload::new(network, dataset, Arc::default(), loss, &frozen, 7)
}

pub fn workload(spec: Value, dataset: Arc<Dataset>) -> Workload {
    frozen_workload(spec, dataset, &[]).unwrap()
}

pub fn native(workload: &Workload) -> NativeBackend {
    NativeBackend::new(Arc::new(workload.clone())).unwrap()
}

pub fn sgd(steps: u32, batch_size: u32, learning_rate: f32) -> Train {
    Train {
        samples: ALL,
        phases: [Phase { steps, batch_size, learning_rate }].into(),
        optimizer: Optimizer::Sgd,
        weight_decay: 0.0,
        clip_norm: None,
        terms: Default::default(),
        state: OptimizerState::Discard,
        draw: DRAW,
    }
}

pub fn gradient(batch_size: u32) -> Op {
    Op::Gradient { samples: ALL, batch_size, draw: DRAW }
}

pub fn score(metrics: &[Metric]) -> Op {
    Op::Score { samples: ALL, metrics: metrics.into() }
}

pub fn task(op: Op, inputs: &[&[f32]]) -> Task {
    Task { job: None, op, inputs: inputs.iter().map(|&input| Floats::from(input).into()).collect() }
}

pub fn try_run(
    backend: &NativeBackend,
    op: Op,
    inputs: &[&[f32]],
) -> Result<Vec<Vec<f32>>, JobError> {
    backend.run(task(op, inputs))?.iter().map(|output| Ok(output.to_host()?.to_vec())).collect()
}

/// The job's first output.
pub fn run(backend: &NativeBackend, op: Op, inputs: &[&[f32]]) -> Vec<f32> {
    try_run(backend, op, inputs).unwrap().remove(0)
}

#[track_caller]
pub fn assert_close(got: &[f32], wanted: &[f32], tolerance: f32) {
    let close = got.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() <= tolerance);
    assert!(close && got.len() == wanted.len(), "got {got:?}, wanted {wanted:?}");
}

#[track_caller]
pub fn assert_same_bits(got: &[f32], wanted: &[f32], case: &str) {
    assert_eq!(got.len(), wanted.len(), "{case}");
    if let Some(at) = (0..got.len()).find(|&at| got[at].to_bits() != wanted[at].to_bits()) {
        panic!("{case}: element {at} of {} is {:?}, not {:?}", got.len(), got[at], wanted[at]);
    }
}
