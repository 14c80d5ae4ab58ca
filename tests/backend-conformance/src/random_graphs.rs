//! Seeded models of every primitive in random shapes and nestings, to compare two backends on.

use std::sync::Arc;

use jobs::{Backend, Draw, Metric, Op, Phase, SampleSet, Split};
use keyed_random::Random;
use models::Network;
use models::data::{Dataset, Features, Goal, Samples, Targets};
use native::{Loss, Workload};
use serde_json::{Value, json};

use crate::chain::{sgd, task};

const OUTPUTS: usize = 2;
/// Batch normalisation over fewer values magnifies rounding.
const SAMPLES: usize = 7;

struct Drawing(Random);

impl Drawing {
    fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.below(choices.len())].clone()
    }

    /// On both sides of every vector's width.
    fn channels(&mut self) -> usize {
        self.one_of(&[1, 2, 3, 4, 6, 8, 9, 16, 18, 35])
    }

    /// A layer that keeps this shape.
    fn keeping(&mut self, shape: &[usize], depth: usize) -> Value {
        let elements: usize = shape.iter().product();
        let divisors = Vec::from_iter(
            (1..=shape[0]).filter(|&it| shape[0].is_multiple_of(it) && elements / it > 3),
        );
        match self.0.below(if depth < 2 { 9 } else { 7 }) {
            0 => json!({ "kind": "batch_norm" }),
            1 if !divisors.is_empty() => {
                json!({ "kind": "group_norm", "groups": self.one_of(&divisors) })
            }
            2 if shape[shape.len() - 1] > 3 => json!({ "kind": "layer_norm" }),
            3 => json!({ "kind": "dropout", "probability": 0.2 }),
            4 | 5 => self.weighted(shape),
            7 | 8 => {
                let mut branch = |most| {
                    Vec::from_iter((0..self.0.below(most)).map(|_| self.keeping(shape, depth + 1)))
                };
                json!({ "kind": "residual", "layers": branch(4), "shortcut": branch(2) })
            }
            _ => json!({ "kind": self.one_of(&["relu", "leaky_relu", "tanh", "silu"]) }),
        }
    }

    fn weighted(&mut self, shape: &[usize]) -> Value {
        match *shape {
            [units] => json!({ "kind": "dense", "units": units }),
            [_, units] => json!({ "kind": "lstm", "units": units, "sequence": true }),
            _ => {
                let padding = self.0.below(2);
                json!({ "kind": "convolution", "channels": shape[0], "kernel": 2 * padding + 1, "padding": padding })
            }
        }
    }

    /// A layer that may not fit.
    fn changing(&mut self, shape: &[usize]) -> Value {
        let (kernel, stride, bias) =
            (1 + self.0.below(4), 1 + self.0.below(3), self.0.below(2) == 0);
        match (shape, self.0.below(6)) {
            ([_], _) => json!({ "kind": "dense", "units": self.channels(), "bias": bias }),
            ([_, _], kind) => {
                json!({ "kind": "lstm", "units": self.channels(), "sequence": kind > 1 })
            }
            (_, 0) => {
                json!({ "kind": self.one_of(&["max_pool", "average_pool"]), "kernel": 2, "stride": stride })
            }
            (_, 1) => json!({ "kind": "reshape", "shape": [shape[1], shape[0] * shape[2]] }),
            _ => json!({ "kind": "convolution", "channels": self.channels(), "kernel": kernel,
                "stride": stride, "padding": self.0.below(kernel), "bias": bias }),
        }
    }

    fn network(&mut self, input: &[usize]) -> Network {
        let ended = |layers: &[Value]| {
            let layers =
                [layers, &[json!({ "kind": "flatten" }), json!({ "kind": "dense" })]].concat();
            let spec = serde_json::from_value(json!({ "kind": "layers", "layers": layers }));
            Network::new(&spec.expect("the keys are right"), input, OUTPUTS)
        };
        // Only a first layer that is not dense takes the input in its shape.
        let mut layers = vec![json!({ "kind": "reshape", "shape": input })];
        loop {
            let network = ended(&layers).expect("they have fitted");
            if layers.len() == 7 {
                return network;
            }
            let shape = &network.layers()[layers.len() - 1].output;
            layers.push(if layers.len() % 3 == 1 {
                self.changing(shape)
            } else {
                self.keeping(shape, 0)
            });
            if ended(&layers).is_err() {
                layers.pop();
            }
        }
    }

    fn normals(&mut self, count: usize) -> Vec<f32> {
        (0..count).map(|_| self.0.normal() as f32).collect()
    }
}

/// A model with some tensors frozen, its data, and its weights, none of which is at a special value.
pub fn random_graph(seed: u64) -> (Arc<Workload>, Vec<f32>) {
    let mut drawing = Drawing(Random::shared(seed, "graphs"));
    let sizes = [1 + drawing.0.below(4), 3 + drawing.0.below(6), 3 + drawing.0.below(6)];
    let shape = sizes[drawing.one_of(&[0, 0, 0, 0, 1, 2])..].to_vec();
    let network = drawing.network(&shape);
    let features = Features::Floats(drawing.normals(SAMPLES * shape.iter().product::<usize>()));
    let test = Samples {
        count: SAMPLES,
        features,
        targets: Targets::Values(drawing.normals(SAMPLES * OUTPUTS)),
    };
    let (train, validation) = (test.clone(), test.clone());
    let dataset = Arc::new(Dataset { shape, goal: Goal::Values(OUTPUTS), train, validation, test });

    let parameters = network.layout().tensors().filter(|it| !it.0.statistic);
    let mut frozen = Vec::from_iter(parameters.map(|(tensor, _)| tensor.name.clone()));
    frozen.pop();
    frozen.retain(|_| drawing.0.below(4) == 0);
    let workload = Workload::new(network, dataset, Arc::default(), Loss::Mse, &frozen, seed);
    let workload = workload.expect("the last bias is trained");
    let mut weights = workload.initial_weights(Draw::default()).to_vec();
    weights.iter_mut().for_each(|weight| *weight += 0.1 * (drawing.0.unit_f32() - 0.5));
    (Arc::new(workload), weights)
}

/// Its losses in inference, its gradient, and its weights after a step.
pub fn outcomes(backend: &dyn Backend, weights: &[f32]) -> [Vec<f32>; 3] {
    let (samples, draw, batch_size) =
        (SampleSet::Whole(Split::Train), Draw::default(), SAMPLES as u32);
    let step = [Phase { steps: 1, batch_size, learning_rate: 0.1 }];
    let ops = [
        Op::Score { samples: samples.clone(), metrics: vec![Metric::Mse, Metric::Mae].into() },
        Op::Gradient { samples: samples.clone(), batch_size, draw },
        Op::Train(sgd(samples, &step, draw)),
    ];
    ops.map(|op| {
        let outputs = backend.run(task(op, [jobs::Floats::from(weights).into()]));
        outputs.and_then(|it| it[0].to_host()).expect("the job is sound").to_vec()
    })
}

/// Compares the backend from `build` with `native` on the graphs of these seeds.
///
/// # Panics
/// If they differ by more than rounding.
pub fn assert_agrees_on_random_graphs<B: Backend>(
    seeds: std::ops::Range<u64>,
    build: impl Fn(&Arc<Workload>) -> B,
) {
    let mut faults = Vec::new();
    for seed in seeds {
        let (workload, weights) = random_graph(seed);
        let native = native::NativeBackend::new(Arc::clone(&workload)).expect("it is no module");
        let pairs =
            outcomes(&build(&workload), &weights).into_iter().zip(outcomes(&native, &weights));
        for (job, (own, expected)) in ["score", "gradient", "step"].into_iter().zip(pairs) {
            let tolerance = 2e-4 * expected.iter().fold(0.01, |most, it| it.abs().max(most));
            let is_close = |at: &usize| (own[*at] - expected[*at]).abs() <= tolerance;
            if let Some(at) = (0..expected.len()).find(|at| !is_close(at)) {
                let (own, expected, network) = (own[at], expected[at], workload.network());
                faults.push(format!(
                    "seed {seed}, {job}[{at}]: {own}, and native {expected}\n{network}"
                ));
                break;
            }
        }
    }
    assert!(faults.is_empty(), "{} graphs differ:\n{}", faults.len(), faults.join("\n"));
}
