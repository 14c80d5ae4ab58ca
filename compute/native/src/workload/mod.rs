//! What every backend shares, so that all of them compute the same thing: the data, the draws, the
//! metrics, the update rules and the jobs that need no model.

mod augmenter;
mod batches;
mod checks;
mod clipping;
mod compressors;
mod element_wise;
mod functions;
mod non_finite;
mod objective;
mod optimizer;
mod robust;
mod scorer;
mod terms;
mod tokens;
mod vector_ops;
mod weighing;

use std::ops::Range;
use std::sync::Arc;

use device_api::{Keys, LayerOutline, ModelOutline, Training};
use diagnostic::{Diagnostic, diagnostic};
use jobs::{Draw, Floats, JobError, Passage, SampleSet, Split};
use keyed_random::Random;
use models::data::{Dataset, Partition, Rows};
use models::{Dropout, Network, Outputs};

pub use augmenter::{Augmenter, Shift};
pub use batches::{Batch, Batches};
pub(crate) use clipping::clip_factor;
pub use device_api::Loss;
pub use functions::{Function, Functions};
pub use non_finite::NonFinite;
pub use objective::Objective;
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
    objective: Objective,
    augmenter: Option<Augmenter>,
    trainable: Vec<Range<usize>>,
    seed: u64,
    instructions: Instructions,
    outline: ModelOutline,
    functions: Functions,
}

impl Workload {
    /// The purpose, in [`keyed_random::key`], of dropout masks.
    pub const DROPOUT_PURPOSE: &str = "dropout";
    /// That of the draws of compression.
    pub const COMPRESSION_PURPOSE: &str = "compression";

    /// As [`Workload::for_training`], with only a loss and `training.frozen_layers`.
    pub fn new(
        network: Network,
        dataset: Arc<Dataset>,
        partition: Arc<Partition>,
        loss: Loss,
        frozen: &[String],
        seed: u64,
    ) -> Result<Self, Diagnostic> {
        let mut training = Training::default();
        training.frozen_layers = frozen.to_vec();
        Self::for_training(network, dataset, partition, loss, &training, seed)
    }

    /// Joins a network to its data. Of `training` it takes what all devices share, but for the loss.
    pub fn for_training(
        network: Network,
        dataset: Arc<Dataset>,
        partition: Arc<Partition>,
        loss: Loss,
        training: &Training,
        seed: u64,
    ) -> Result<Self, Diagnostic> {
        let fits = Outputs::of(&dataset.goal, Some(loss)).check(network.outputs()).is_ok();
        if !fits || network.input().iter().product::<usize>() != dataset.width() {
            return Err(diagnostic!("model" => "it was fitted to another data set"));
        }
        let genuine = dataset.train.count.saturating_sub(partition.made_rows as usize);
        let objective = Objective::new(training, loss, (&dataset, genuine), network.outputs())?;
        let augmenter = Augmenter::new(&training.augmentation, &dataset, genuine)?;
        if augmenter.is_some() && network.vocabulary().is_some() {
            return Err(
                diagnostic!("training.augmentation" => "the model takes tokens, not images"; "remove it"),
            );
        }
        network.vocabulary().map_or(Ok(()), |known| tokens::check(&dataset, known))?;
        let (mut outline, functions) = (network.outline(), Functions::default());
        outline.frozen = frozen_weights(&network, &outline, &training.frozen_layers)?;
        outline.set_private(&training.private_layers)?;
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
            objective,
            augmenter,
            trainable,
            seed,
            instructions,
            outline,
            functions,
        })
    }

    /// The same with nothing frozen but the base, which is what `Op::TrainUnfrozen` trains.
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
    pub fn objective(&self) -> &Objective {
        &self.objective
    }

    /// What is done to images as they are fetched, if anything.
    pub fn augmenter(&self) -> Option<&Augmenter> {
        self.augmenter.as_ref()
    }

    /// Fills `shifts` for the images of a job's step, or empties it if they are not moved.
    pub fn draw_shifts(&self, draw: Draw, step: u64, count: usize, shifts: &mut Vec<Shift>) {
        if let Some(augmenter) = &self.augmenter {
            augmenter.draw(
                Random::new(self.seed, "augmentation", draw).substream(step),
                count,
                shifts,
            );
        }
    }

    /// Those of so many samples in a passage.
    pub fn passage_shifts(&self, passage: &Passage, count: usize) -> Vec<Shift> {
        let mut shifts = Vec::new();
        if let (Some(_), Some(draw)) = (&passage.samples, passage.draw) {
            self.draw_shifts(draw, 0, count, &mut shifts);
        }
        shifts
    }

    /// `[rows, features]`, as the model gets them.
    pub fn features(&self, split: Split, rows: &[u32], shifts: &[Shift]) -> Vec<f32> {
        let (samples, width) = (self.dataset.split(split), self.dataset.width());
        let mut features = vec![0.0; rows.len() * width];
        rows.iter()
            .zip(features.chunks_exact_mut(width))
            .for_each(|(&row, out)| samples.copy_features(row, out));
        self.augmenter.iter().for_each(|augmenter| augmenter.apply(shifts, &mut features));
        features
    }

    /// The run's seed.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The same with other draws.
    pub fn with_seed(&self, seed: u64) -> Self {
        Self { seed, ..self.clone() }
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

fn frozen_weights(
    network: &Network,
    outline: &ModelOutline,
    names: &[String],
) -> Result<Keys, Diagnostic> {
    for name in names {
        let keys = outline.keys(name).map_err(|fault| fault.at_key("training.frozen_layers"))?;
        if keys.runs().all(|run| outline.statistics.within(run.clone()).len() == run.len()) {
            return Err(
                diagnostic!("training.frozen_layers" => "`{name}` is a running statistic, which cannot be frozen"; "remove it"),
            );
        }
    }
    let tensors =
        network.layout().tensors().zip(&outline.tensors).filter(|((tensor, _), named)| {
            !tensor.statistic
                && (tensor.frozen.is_some() || names.iter().any(|name| named.is_within(name)))
        });
    Ok(tensors.map(|((_, place), _)| place).collect())
}
