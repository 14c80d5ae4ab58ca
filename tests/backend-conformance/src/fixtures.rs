//! Reads what `pytorch/generate.py` wrote.

use std::collections::BTreeMap;
use std::sync::Arc;

use jobs::{Draw, Metric, Optimizer, Phase, SampleSet};
use models::data::{Dataset, Features, Goal, Partition, Samples, Shares, Targets};
use models::{ModelSpec, Network};
use native::{Functions, Loss, Workload};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use smallvec::SmallVec;

/// The stream that the fixtures use for the job at this place in a chain.
pub(crate) fn draw(counter: u64) -> Draw {
    Draw { device: 5, counter }
}

/// A model and a chain of jobs, each on the model that the last training left.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Case {
    pub name: String,
    data: String,
    model: ModelSpec,
    loss: Loss,
    frozen: Vec<String>,
    /// Whether it starts from `Op::Initialize`, as the models too large to store do.
    pub drawn: bool,
    pub jobs: Vec<Job>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Job {
    Gradient {
        samples: SampleSet,
        batch_size: u32,
    },
    Score {
        samples: SampleSet,
        metrics: SmallVec<[Metric; 8]>,
    },
    Train {
        samples: SampleSet,
        phases: SmallVec<[Phase; 1]>,
        optimizer: Optimizer,
        weight_decay: f32,
        clip_norm: Option<f32>,
        keep_state: bool,
    },
}

#[derive(Deserialize)]
struct Listing {
    seed: u64,
    partition: PartitionLists,
    /// The number of labels or values in each data set.
    outputs: BTreeMap<String, usize>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct PartitionLists {
    train: Vec<Vec<u32>>,
    held_out: Vec<Vec<u32>>,
    pretrain: Vec<u32>,
}

pub(crate) struct Fixtures {
    listing: Listing,
    tensors: SafeTensors<'static>,
}

impl Fixtures {
    pub fn load() -> Self {
        let listing = serde_json::from_str(include_str!("../fixtures/cases.json"));
        let tensors = SafeTensors::deserialize(include_bytes!("../fixtures/pytorch.safetensors"));
        Self {
            listing: listing.expect("cases.json"),
            tensors: tensors.expect("pytorch.safetensors"),
        }
    }

    pub fn cases(&self) -> &[Case] {
        &self.listing.cases
    }

    pub fn floats(&self, name: &str) -> Vec<f32> {
        floats_of(&self.view(name))
    }

    pub fn workload(&self, case: &Case) -> Workload {
        let dataset = self.dataset(&case.data);
        let PartitionLists { train, held_out, pretrain } = &self.listing.partition;
        let partition = Arc::new(Partition {
            train: shares(train),
            held_out: shares(held_out),
            pretrain: pretrain.clone(),
            ..Partition::default()
        });
        let (seed, mut functions) = (self.listing.seed, Functions::default());
        functions.add("sums", |inputs, output| {
            output.iter_mut().zip(inputs).for_each(|(sum, input)| *sum = input.iter().sum());
        });
        Network::new(&case.model, &dataset.shape, dataset.goal.outputs())
            .and_then(|it| {
                Workload::new(it, dataset.into(), partition, case.loss, &case.frozen, seed)
            })
            .unwrap_or_else(|error| panic!("{}: {error}", case.name))
            .with_functions(functions)
    }

    /// The case's starting `state_dict`, as a file of its own.
    pub fn start(&self, case: &Case) -> Vec<u8> {
        let prefix = format!("{}/start/", case.name);
        let own = |(name, view): (&str, _)| Some((name.strip_prefix(&prefix)?.to_owned(), view));
        safetensors::serialize(self.tensors.iter().filter_map(own), None)
            .expect("it came from a file")
    }

    fn view(&self, name: &str) -> TensorView<'static> {
        self.tensors.tensor(name).unwrap_or_else(|_| panic!("the fixtures lack `{name}`"))
    }

    fn dataset(&self, name: &str) -> Dataset {
        let [train, validation, test] =
            ["Train", "Validation", "Test"].map(|split| self.samples(&format!("{name}/{split}")));
        let outputs = self.listing.outputs[name];
        let goal = match train.targets {
            Targets::Labels(_) => Goal::Classes((0..outputs).map(|it| it.to_string()).collect()),
            Targets::Values(_) => Goal::Values(outputs),
        };
        let shape = self.view(&format!("{name}/Train/features")).shape()[1..].to_vec();
        Dataset { shape, goal, train, validation, test }
    }

    fn samples(&self, split: &str) -> Samples {
        let [features, targets] =
            ["features", "targets"].map(|part| self.view(&format!("{split}/{part}")));
        Samples {
            count: features.shape()[0],
            features: match features.dtype() {
                Dtype::U8 => Features::Bytes(features.data().to_vec()),
                _ => Features::Floats(floats_of(&features)),
            },
            targets: match targets.dtype() {
                Dtype::U8 => Targets::Labels(targets.data().iter().map(|&it| it.into()).collect()),
                _ => Targets::Values(floats_of(&targets)),
            },
        }
    }
}

pub(crate) fn floats_of(view: &TensorView) -> Vec<f32> {
    view.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
}

fn shares(lists: &[Vec<u32>]) -> Shares {
    let mut shares = Shares::default();
    lists.iter().for_each(|list| shares.push(list.iter().copied()));
    shares
}
