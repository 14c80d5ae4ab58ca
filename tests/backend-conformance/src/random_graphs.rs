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
const TOKENS: usize = 5;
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

    fn is_drawn(&mut self) -> bool {
        self.0.below(2) == 0
    }

    fn divisor(&mut self, number: usize) -> usize {
        self.one_of(&Vec::from_iter((1..=number).filter(|&it| number.is_multiple_of(it))))
    }

    /// From `least` to `most`, perhaps for each direction.
    fn sides(&mut self, shape: &[usize], least: usize, most: usize) -> Value {
        let sides = [(); 2].map(|()| least + self.0.below(most - least + 1));
        if shape.len() == 3 && self.is_drawn() { json!(sides) } else { json!(sides[0]) }
    }

    fn branch(&mut self, shape: &[usize], most: usize, depth: usize) -> Vec<Value> {
        (0..self.0.below(most + 1)).map(|_| self.keeping(shape, depth + 1)).collect()
    }

    /// A layer that keeps this shape.
    fn keeping(&mut self, shape: &[usize], depth: usize) -> Value {
        let (groups, last) = (self.divisor(shape[0]), shape[shape.len() - 1]);
        match self.0.below(if depth < 2 { 9 } else { 7 }) {
            0 => json!({ "kind": "batch_norm" }),
            1 if shape.iter().product::<usize>() / groups > 3 => {
                json!({ "kind": "group_norm", "groups": groups })
            }
            2 if last > 3 => json!({ "kind": "layer_norm" }),
            3 => json!({ "kind": "dropout", "probability": 0.2, "channels": self.is_drawn() }),
            4 | 5 => self.weighted(shape),
            7 | 8 => {
                let layers = self.branch(shape, 3, depth);
                json!({ "kind": "residual", "layers": layers, "shortcut": self.branch(shape, 1, depth) })
            }
            _ => json!({ "kind": self.one_of(&["relu", "leaky_relu", "tanh", "silu"]) }),
        }
    }

    fn weighted(&mut self, shape: &[usize]) -> Value {
        let (units, choice, is_on) = (shape[shape.len() - 1], self.0.below(6), self.is_drawn());
        let heads = self.divisor(units);
        match (shape.len(), choice) {
            (3, _) => {
                let (padding, groups) =
                    (choice % 2, if is_on { self.divisor(shape[0]) } else { 1 });
                json!({ "kind": "convolution", "channels": shape[0], "kernel": 2 * padding + 1, "padding": padding, "groups": groups })
            }
            (2, 0) => {
                json!({ "kind": if is_on { "lstm" } else { "gru" }, "units": units, "sequence": true })
            }
            (2, 1) => json!({ "kind": "positions" }),
            (2, 2) => {
                json!({ "kind": "attention", "heads": heads, "causal": is_on, "dropout": 0.2 })
            }
            (2, 3) if units > 3 => {
                json!({ "kind": "transformer", "heads": heads, "hidden": 5, "norm_first": is_on, "dropout": 0.1 })
            }
            _ => {
                json!({ "kind": "dense", "units": units, "lora": is_on.then(|| json!({ "rank": 2, "alpha": 3 })) })
            }
        }
    }

    /// A layer that may not fit.
    fn changing(&mut self, shape: &[usize]) -> Value {
        let (channels, is_on) = (self.channels(), self.is_drawn());
        match (shape.len(), self.0.below(10)) {
            (_, 0) => {
                json!({ "kind": "concatenate", "branches": [self.branch(shape, 2, 1), self.branch(shape, 1, 1)] })
            }
            (1, _) | (2, 1) => json!({ "kind": "dense", "units": channels, "bias": is_on }),
            (2, 2 | 3) => {
                json!({ "kind": self.one_of(&["lstm", "gru"]), "units": channels, "sequence": is_on })
            }
            (2, 4 | 5) => json!({ "kind": self.one_of(&["transpose", "class_token", "step"]) }),
            (3, 1 | 2) => json!({ "kind": "reshape", "shape": [shape[1], shape[0] * shape[2]] }),
            (_, 6 | 7) => {
                json!({ "kind": self.one_of(&["max_pool", "average_pool"]), "kernel": self.sides(shape, 2, 3),
                "stride": self.sides(shape, 1, 3), "padding": self.sides(shape, 0, 1) })
            }
            _ => {
                let groups = if self.is_drawn() { self.divisor(shape[0]) } else { 1 };
                json!({ "kind": "convolution", "channels": channels.next_multiple_of(groups), "groups": groups, "bias": is_on,
                    "kernel": self.sides(shape, 1, 4), "stride": self.sides(shape, 1, 3),
                    "padding": self.sides(shape, 0, 2), "dilation": self.sides(shape, 1, 2) })
            }
        }
    }

    fn network(&mut self, input: &[usize], has_tokens: bool) -> Network {
        let ended = |layers: &[Value]| {
            let layers =
                [layers, &[json!({ "kind": "flatten" }), json!({ "kind": "dense" })]].concat();
            let spec = serde_json::from_value(json!({ "kind": "layers", "layers": layers }));
            Network::new(&spec.expect("the keys are right"), input, OUTPUTS)
        };
        // Only a first layer that is not dense takes the input in its shape.
        let mut layers = vec![json!({ "kind": "reshape", "shape": input })];
        if has_tokens {
            layers = vec![
                json!({ "kind": "embedding", "vocabulary": TOKENS, "units": self.channels() }),
            ];
        }
        loop {
            let network = ended(&layers).expect("they have fitted");
            if layers.len() == 7 {
                layers.push(json!({ "kind": "dense", "units": TOKENS, "tied_to": "0" }));
                return ended(&layers).unwrap_or(network);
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
    let shape = sizes[drawing.one_of(&[0, 0, 0, 1, 2, 2])..].to_vec();
    let has_tokens = shape.len() == 1 && drawing.is_drawn();
    let network = drawing.network(&shape, has_tokens);
    let mut features = drawing.normals(SAMPLES * shape.iter().product::<usize>());
    if has_tokens {
        features.fill_with(|| drawing.0.below(TOKENS) as f32);
    }
    let features = Features::Floats(features);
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
