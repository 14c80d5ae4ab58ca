//! Times the native backend on one core, against that core's measured peak.
//!
//! `cargo bench -p swarm-sim-learning [-- WORD]` runs the cases whose names contain `WORD`. Images
//! are random strokes with as many zeros as handwritten digits, unless `MNIST_IDX` names a folder
//! with MNIST's unpacked training files.

use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jobs::{
    Backend, Draw, Metric, Op, Optimizer, OptimizerState, Phase, SampleSet, Split, Task, Train,
    Value,
};
use keyed_random::Random;
use models::Network;
use models::Primitive;
use models::data::{Dataset, Features, Goal, Partition, Samples, Targets};
use native::{Instructions, Loss, NativeBackend, Workload};
use smallvec::smallvec;

const SAMPLES: usize = 6000;
const SIDE: usize = 28;

const MLP: &str = r#"{"kind": "mlp", "hidden": [200, 200]}"#;
const MLP_WITHOUT_ZEROS: &str =
    r#"{"kind": "mlp", "hidden": [200, 200], "activation": "leaky_relu"}"#;
const MOMENTUM: Optimizer = Optimizer::Momentum { momentum: 0.9, nesterov: false };
const ADAM: Optimizer =
    Optimizer::Adam { beta1: 0.9, beta2: 0.999, epsilon: 1e-8, decoupled: false };

#[derive(Clone, Copy)]
enum Work {
    Train { batch_size: u32, steps: u32, optimizer: Optimizer, rate: f32 },
    Score,
    Mean,
}

#[derive(Clone, Copy)]
struct Timing {
    seconds: f64,
    /// The core's floating-point operations a second, meanwhile.
    peak: f64,
}

fn main() {
    let word =
        std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let instructions = Instructions::from_environment().expect("a known instruction set");
    let name = instructions.name();
    println!("{name}. A share of the peak counts skipped zeros as done, so it can pass 100%.\n");

    let (images, noise, table) = (images(), noise(SIDE * SIDE, 10), noise(57, 2));
    let with =
        |optimizer, rate, batch_size, steps| Work::Train { batch_size, steps, optimizer, rate };
    let sgd = |batch_size, steps| with(Optimizer::Sgd, 0.1, batch_size, steps);
    let cases = [
        ("mlp, images, batch 10, sgd", MLP, &images, sgd(10, 60)),
        ("mlp, images, batch 150", MLP, &images, sgd(150, 4)),
        ("mlp, images, batch 10, momentum", MLP, &images, with(MOMENTUM, 0.01, 10, 30)),
        ("mlp, images, batch 10, adam", MLP, &images, with(ADAM, 0.001, 10, 30)),
        ("mlp, images, score", MLP, &images, Work::Score),
        ("mlp, mean of two", MLP, &images, Work::Mean),
        ("mlp, no zeros, batch 50", MLP_WITHOUT_ZEROS, &noise, sgd(50, 12)),
        ("linear, images, batch 10", r#"{"kind": "linear"}"#, &images, sgd(10, 60)),
        ("lenet, batch 50", r#"{"kind": "lenet"}"#, &images, sgd(50, 6)),
        ("lenet, score", r#"{"kind": "lenet"}"#, &images, Work::Score),
        (
            "fedavg_cnn, batch 10",
            r#"{"kind": "fedavg_cnn"}"#,
            &images,
            with(Optimizer::Sgd, 0.02, 10, 2),
        ),
        ("tiny, one step on 4 samples", r#"{"kind": "linear"}"#, &table, sgd(4, 1)),
        ("tiny, mean of two", r#"{"kind": "linear"}"#, &table, Work::Mean),
    ];
    for (name, model, dataset, work) in cases.into_iter().filter(|case| case.0.contains(&word)) {
        let (Timing { seconds, peak }, operations, unit) =
            measure(instructions, model, dataset, work);
        let (micros, share) = (seconds * 1e6, 100.0 * operations / seconds / peak);
        println!("{name:32} {micros:10.2} µs a {unit:6} {share:4.0}% of {:.0} GFLOP/s", peak / 1e9);
    }
}

/// The timing and the floating-point operations for one unit of `work`, and what that unit is.
fn measure(
    instructions: Instructions,
    model: &str,
    dataset: &Arc<Dataset>,
    work: Work,
) -> (Timing, f64, &'static str) {
    let spec = serde_json::from_str(model).expect("a valid model");
    let network = Network::new(&spec, &dataset.shape, dataset.goal.outputs()).expect("it fits");
    let (forward, step, len) =
        (network.forward_flops() as f64, step_flops(&network), network.len());
    let share =
        if let Work::Train { batch_size, steps, .. } = work { batch_size * steps } else { 600 };
    let mut partition = Partition::default();
    for device in 0..SAMPLES as u32 / share {
        partition.train.push(device * share..(device + 1) * share);
    }
    let devices = partition.train.devices() as u64;
    let workload = Workload::new(
        network,
        Arc::clone(dataset),
        Arc::new(partition),
        Loss::CrossEntropy,
        &[],
        1,
    );
    let backend =
        NativeBackend::new(Arc::new(workload.expect("a valid workload"))).expect("supported");
    let run =
        |op, inputs| backend.run(Task { job: None, op, inputs }).expect("a valid job").remove(0);

    let mut counter = 0;
    let mut train = |model: Value, batch_size, steps, optimizer, learning_rate| {
        counter += 1;
        let train = Train {
            samples: SampleSet::Share((counter % devices) as u32),
            phases: smallvec![Phase { steps, batch_size, learning_rate }],
            optimizer,
            weight_decay: 0.0,
            clip_norm: None,
            terms: Default::default(),
            state: OptimizerState::Discard,
            draw: Draw { device: 0, counter },
        };
        run(Op::Train(train), smallvec![model])
    };
    // How many activations are zero depends on training, so every case starts from some.
    let model = train(
        run(Op::Initialize(Draw::default()), smallvec![]),
        share.min(10),
        200,
        Optimizer::Sgd,
        0.05,
    );
    // Reading the clock would be a good part of a tiny job's time.
    let repeats = if len < 1000 { 1000 } else { 1 };
    let mut model = Some(model);
    let other = run(Op::Initialize(Draw::default()), smallvec![]);
    let timing = fastest(instructions, || {
        for _ in 0..repeats {
            model = model.take().map(|model| match work {
                Work::Train { batch_size, steps, optimizer, rate } => {
                    train(model, batch_size, steps, optimizer, rate)
                }
                Work::Mean => {
                    run(Op::Combine(smallvec![0.5, 0.5]), smallvec![model, other.clone()])
                }
                Work::Score => {
                    let metrics = smallvec![Metric::Loss, Metric::Accuracy];
                    let samples = SampleSet::Rows(Split::Train, (0..share).collect());
                    black_box(run(Op::Score { samples, metrics }, smallvec![model.clone()]));
                    model
                }
            });
        }
    });
    let of_one =
        |units: u32| Timing { seconds: timing.seconds / f64::from(repeats * units), ..timing };
    match work {
        Work::Train { batch_size, steps, .. } => {
            (of_one(steps), step * f64::from(batch_size), "step")
        }
        Work::Score => (of_one(share), forward, "sample"),
        Work::Mean => (of_one(1), 3.0 * len as f64, "job"),
    }
}

/// Three products for each layer with weights, but two for the first, whose input needs no gradient.
fn step_flops(network: &Network) -> f64 {
    let first = network.graph().nodes().iter().find_map(|node| match &node.primitive {
        Primitive::Dense { weight, .. } => Some(weight.len()),
        Primitive::Convolution { weight, .. } => {
            Some(weight.len() * node.output[1] * node.output[2])
        }
        _ => None,
    });
    3.0 * network.forward_flops() as f64 - 2.0 * first.unwrap_or(0) as f64
}

/// Takes the first decile of many tries, when little else disturbed them. `work` and a loop of bare
/// multiply-adds take turns, since a core's clock changes from one moment to the next.
fn fastest(instructions: Instructions, mut work: impl FnMut()) -> Timing {
    let (begun, mut operations) = (Instant::now(), 0);
    let (mut working, mut saturating) = (Vec::new(), Vec::new());
    while begun.elapsed() < Duration::from_secs(2) {
        let start = Instant::now();
        work();
        let middle = Instant::now();
        operations = instructions.saturate(500_000);
        saturating.push(middle.elapsed());
        working.push(middle - start);
    }
    let [seconds, saturated] = [working, saturating].map(|mut times| {
        times.sort_unstable();
        times[times.len() / 10].as_secs_f64()
    });
    Timing { seconds, peak: operations as f64 / saturated }
}

fn dataset(shape: Vec<usize>, classes: u32, features: Features, labels: Vec<u32>) -> Arc<Dataset> {
    let train = Samples { count: SAMPLES, features, targets: Targets::Labels(labels) };
    let none =
        Samples { count: 0, features: Features::Floats(vec![]), targets: Targets::Labels(vec![]) };
    let goal = Goal::Classes((0..classes).map(|label| label.to_string()).collect());
    Arc::new(Dataset { shape, goal, train, validation: none.clone(), test: none })
}

fn noise(width: usize, classes: u32) -> Arc<Dataset> {
    let mut random = Random::shared(1, "noise");
    let features = (0..SAMPLES * width).map(|_| random.unit_f32() - 0.5).collect();
    let labels = (0..SAMPLES).map(|_| random.bits() % classes).collect();
    dataset(vec![width], classes, Features::Floats(features), labels)
}

fn images() -> Arc<Dataset> {
    let (pixels, labels) = match std::env::var_os("MNIST_IDX").map(std::path::PathBuf::from) {
        Some(folder) => {
            let read = |name, header: usize, len: usize| {
                std::fs::read(folder.join(name)).expect("an MNIST file")[header..][..len].to_vec()
            };
            (
                read("train-images-idx3-ubyte", 16, SAMPLES * SIDE * SIDE),
                read("train-labels-idx1-ubyte", 8, SAMPLES),
            )
        }
        None => strokes(),
    };
    dataset(
        vec![1, SIDE, SIDE],
        10,
        Features::Bytes(pixels),
        labels.into_iter().map(u32::from).collect(),
    )
}

/// Each label has its own five bars, which each image shifts a little.
fn strokes() -> (Vec<u8>, Vec<u8>) {
    let mut random = Random::shared(1, "strokes");
    let labels: Vec<u8> = (0..SAMPLES).map(|_| random.below(10) as u8).collect();
    let mut pixels = vec![0; SAMPLES * SIDE * SIDE];
    for (image, &label) in pixels.chunks_exact_mut(SIDE * SIDE).zip(&labels) {
        let mut bars = Random::shared(u64::from(label), "bars");
        for bar in 0..5 {
            let [height, width] = if bar % 2 == 0 { [12, 3] } else { [3, 12] };
            let [top, left] =
                [height, width].map(|size| 3 + bars.below(19 - size) + random.below(4));
            for row in top..top + height {
                image[row * SIDE + left..][..width].fill_with(|| random.bits() as u8 | 1);
            }
        }
    }
    (pixels, labels)
}
