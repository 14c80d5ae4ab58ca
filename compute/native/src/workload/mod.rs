//! What every backend shares, so that all of them compute the same thing: the data, the draws, the
//! metrics, the update rules and the jobs that need no model.

mod batches;
mod checks;
mod compressors;
mod element_wise;
mod functions;
pub(crate) mod loss;
mod non_finite;
mod optimizer;
mod scorer;
mod terms;
mod vector_ops;

use std::ops::Range;
use std::sync::Arc;

use device_api::{Keys, LayerOutline, ModelOutline};
use diagnostic::{Diagnostic, diagnostic};
use jobs::{Draw, Floats, JobError, Passage, SampleSet, Split};
use keyed_random::Random;
use models::data::{Dataset, Goal, Partition, Rows};
use models::{Dropout, Network, Tensor};

pub use batches::{Batch, Batches};
pub use device_api::Loss;
pub use functions::{Function, Functions};
pub use non_finite::NonFinite;
pub use scorer::Scorer;
pub use terms::SoftTargets;
pub(crate) use vector_ops::HostValues;

use crate::Instructions;

/// Everything that the jobs of one run have in common.
#[derive(Clone, Debug)]
pub struct Workload {
    network: Network,
    dataset: Arc<Dataset>,
    partition: Arc<Partition>,
    loss: Loss,
    trainable: Vec<Range<usize>>,
    seed: u64,
    instructions: Instructions,
    outline: ModelOutline,
    functions: Functions,
}

impl Workload {
    /// The purpose, in [`keyed_random::key`], of dropout masks.
    pub const DROPOUT_PURPOSE: &str = "dropout";

    /// Joins a network to its data. `frozen` holds PyTorch names of layers (`0`) or tensors (`2.bias`).
    pub fn new(
        network: Network,
        dataset: Arc<Dataset>,
        partition: Arc<Partition>,
        loss: Loss,
        frozen: &[String],
        seed: u64,
    ) -> Result<Self, Diagnostic> {
        let fitted = (network.input().iter().product(), network.outputs());
        if fitted != (dataset.width(), dataset.goal.outputs()) {
            return Err(diagnostic!("model" => "it was fitted to another data set"));
        }
        if loss == Loss::CrossEntropy && matches!(dataset.goal, Goal::Values(_)) {
            return Err(diagnostic!(
                "training.loss" => "`cross_entropy` needs labels, but this data set has values to \
                 predict"; "use `mse`"
            ));
        }
        let (mut outline, functions) = (network.outline(), Functions::default());
        outline.frozen = frozen_weights(&network, frozen)?;
        let trainable: Vec<_> = outline.trained().runs().collect();
        if trainable.is_empty() {
            return Err(diagnostic!(
                "training.frozen_layers" => "every weight is frozen, so nothing would train";
                "leave one out"
            ));
        }
        let instructions = Instructions::from_environment()?;
        Ok(Self {
            network,
            dataset,
            partition,
            loss,
            trainable,
            seed,
            instructions,
            outline,
            functions,
        })
    }

    /// The same with no layer frozen, which is what `Op::TrainUnfrozen` trains.
    pub fn unfrozen(&self) -> Self {
        let mut unfrozen = self.clone();
        unfrozen.outline.frozen = Keys::default();
        unfrozen.trainable = unfrozen.outline.trained().runs().collect();
        unfrozen
    }

    /// Lets jobs call these functions.
    pub fn with_functions(self, functions: Functions) -> Self {
        Self { functions, ..self }
    }

    /// Computes on the CPU with these instructions, whatever the environment says.
    pub fn with_instructions(self, instructions: Instructions) -> Self {
        Self { instructions, ..self }
    }

    /// What the CPU computes with: at first, [`Instructions::from_environment`].
    pub fn instructions(&self) -> Instructions {
        self.instructions
    }

    /// The model.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// The model's [`Network::outline`].
    pub fn outline(&self) -> &ModelOutline {
        &self.outline
    }

    /// A passage's layers as if they were one. Layers that the model lacks are refused.
    pub fn part(
        &self,
        Passage { layers, samples, .. }: &Passage,
    ) -> Result<LayerOutline, JobError> {
        let part = self.outline.joined(layers.start as usize..layers.end as usize);
        part.filter(|_| samples.is_some() == (layers.start == 0)).ok_or_else(|| {
            JobError(format!(
                "a pass needs some of the model's {} layers, and samples only if they start it, but \
                 it has the layers {layers:?}",
                self.outline.layers.len()
            ))
        })
    }

    /// How many samples go through a passage that gets this many activations, if it takes any.
    pub fn passage_samples(
        &self,
        passage: &Passage,
        activations: usize,
    ) -> Result<usize, JobError> {
        match &passage.samples {
            Some(samples) => Ok(self.rows(samples)?.1.count()),
            None => Ok(activations / self.part(passage)?.inputs),
        }
    }

    /// The rows that enter a passage; none if it takes activations.
    pub fn passage_rows(&self, passage: &Passage) -> Result<(Split, Vec<u32>), JobError> {
        let Some(samples) = &passage.samples else { return Ok((Split::Train, Vec::new())) };
        self.rows(samples).map(|(split, rows)| (split, rows.iter().collect()))
    }

    /// The samples.
    pub fn dataset(&self) -> &Arc<Dataset> {
        &self.dataset
    }

    /// Who holds which samples.
    pub fn partition(&self) -> &Arc<Partition> {
        &self.partition
    }

    /// What training minimises.
    pub fn loss(&self) -> Loss {
        self.loss
    }

    /// The run's seed.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The weights that optimizers change, neither frozen nor running statistics: ascending ranges
    /// of whole tensors, with neighbours joined.
    pub fn trainable(&self) -> &[Range<usize>] {
        &self.trainable
    }

    /// Whether optimizers change the tensor at `place`.
    pub fn is_trainable(&self, place: &Range<usize>) -> bool {
        self.trainable.iter().any(|range| range.contains(&place.start))
    }

    /// The weights that `Op::Initialize` makes.
    pub fn initial_weights(&self, draw: Draw) -> Floats {
        self.network.layout().draw(Random::new(self.seed, "initial weights", draw))
    }

    /// The split and rows that `samples` stands for. Rows that the split lacks are refused.
    pub fn rows<'a>(&'a self, samples: &'a SampleSet) -> Result<(Split, Rows<'a>), JobError> {
        if let SampleSet::Rows(split, rows) = samples {
            let count = self.dataset.split(*split).count;
            if let Some(row) = rows.iter().find(|&&row| row as usize >= count) {
                return Err(JobError(format!(
                    "the {split:?} split has {count} rows, and no row {row}"
                )));
            }
        }
        Ok(self.partition.rows(&self.dataset, samples))
    }

    /// Fills `mask`, `[batch, …]` in PyTorch's element order, with what a dropout layer multiplies
    /// its input by in a job's [`Batch::step`]: zero or [`Dropout::scale`].
    ///
    /// Element `i` takes word `i` of the ChaCha8 stream with the key of [`Self::DROPOUT_PURPOSE`]
    /// and the nonce [`Dropout::substream`].
    pub fn dropout_mask(&self, draw: Draw, step: u64, dropout: Dropout, mask: &mut [f32]) {
        dropout.fill(&mut self.dropout_stream(draw, step, dropout), mask);
    }

    /// The stream of [`Workload::dropout_mask`], for drawing a mask in pieces.
    pub(crate) fn dropout_stream(&self, draw: Draw, step: u64, dropout: Dropout) -> Random {
        Random::new(self.seed, Self::DROPOUT_PURPOSE, draw).substream(dropout.substream(step))
    }
}

fn frozen_weights(network: &Network, frozen: &[String]) -> Result<Keys, Diagnostic> {
    let covers = |prefix: &str, name: &str| {
        name.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let parameters = || network.layout().tensors().filter(|(tensor, _)| !tensor.statistic);
    for prefix in frozen {
        if !parameters().any(|(tensor, _)| covers(prefix, &tensor.name)) {
            let mut layers: Vec<&str> = parameters()
                .map(|(tensor, _)| tensor.name.rsplit_once('.').map_or(&*tensor.name, |it| it.0))
                .collect();
            layers.dedup();
            return Err(diagnostic!(
                "training.frozen_layers" => "no layer or tensor with weights is called `{prefix}`; \
                 the layers with weights are {}", layers.join(", ")
            ));
        }
    }
    let is_frozen = |tensor: &Tensor| frozen.iter().any(|prefix| covers(prefix, &tensor.name));
    Ok(parameters().filter(|(tensor, _)| is_frozen(tensor)).map(|(_, place)| place).collect())
}
