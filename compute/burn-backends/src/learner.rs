//! Gradients and scores of a model, wherever its tensors live.

use std::ops::Range;
use std::sync::Arc;

use burn::tensor::activation::{log_sigmoid, log_softmax};
use burn::tensor::{Device, Tensor, TensorData};
use jobs::{Draw, Floats, JobError, Metric, Op, SampleSet, Split};
use native::workload::{Batch, Objective, Shift};
use native::{Loss, Workload};

use crate::pass::{Mode, Pass};

/// Fixed, since the size of a batch chooses burn's kernels and so their rounding.
pub(crate) const SCORE_BATCH_SIZE: usize = 256;

/// A network as a function of its weights: one flat tensor for each entry of its layout.
pub(crate) trait Model: Send + Sync {
    /// A training pass replaces the running statistics in `weights`. The module's own loss is
    /// worked out only if there are `targets`.
    fn predict(
        &self,
        weights: &mut [Tensor<1>],
        samples: Tensor<2>,
        targets: Option<Tensor<2>>,
        pass: &mut Pass,
    ) -> Prediction;

    /// What leaves some of the layers, given their tensors alone. A module is one layer.
    fn run_layers(
        &self,
        _layers: Range<usize>,
        weights: &mut [Tensor<1>],
        input: Tensor<2>,
        pass: &mut Pass,
    ) -> Tensor<2> {
        self.predict(weights, input, None, pass).outputs
    }
}

pub(crate) struct Prediction {
    /// `[batch, outputs]`.
    pub outputs: Tensor<2>,
    pub own_loss: Option<Tensor<1>>,
}

/// Makes batches of the data set.
pub(crate) trait BatchSource {
    /// `[rows, features]` as the data set has them, if they need no upload.
    fn resident(&self, _split: Split, _rows: &[u32]) -> Option<Tensor<2>> {
        None
    }

    /// A table of so many rows.
    fn upload(&self, values: Vec<f32>, rows: usize) -> Tensor<2>;

    /// Copies a result to main memory.
    fn read(&self, tensor: Tensor<1>) -> Result<Vec<f32>, JobError> {
        download(tensor)
    }
}

/// What one training pass gives for one tensor of the layout.
pub(crate) enum Update {
    Gradient(Tensor<1>),
    /// The new value of a running statistic.
    Statistic(Tensor<1>),
    /// It is frozen, or this pass did not use it.
    Nothing,
}

pub(crate) struct Learner {
    pub workload: Arc<Workload>,
    pub model: Arc<dyn Model>,
    pub has_own_loss: bool,
}

impl Learner {
    /// The place of each tensor in the flat vector.
    pub fn places(&self) -> impl Iterator<Item = Range<usize>> {
        self.workload.network().layout().tensors().map(|(_, place)| place)
    }

    /// Refuses what a module with a loss of its own cannot do.
    pub fn check_loss(&self, op: &Op) -> Result<(), JobError> {
        if self.has_own_loss && matches!(op, Op::LossGradient(_)) {
            return Err(JobError(
                "this algorithm takes the loss apart from the model, which a module's own loss does \
                 not allow; remove the module's loss, and set training.loss"
                    .into(),
            ));
        }
        Ok(())
    }

    /// `[rows, features]`, as the model gets them.
    pub fn samples(
        &self,
        source: &dyn BatchSource,
        split: Split,
        rows: &[u32],
        shifts: &[Shift],
    ) -> Tensor<2> {
        let resident =
            self.workload.augmenter().is_none().then(|| source.resident(split, rows)).flatten();
        resident.unwrap_or_else(|| {
            source.upload(self.workload.features(split, rows, shifts), rows.len())
        })
    }

    /// One forward and backward pass.
    pub fn step(
        &self,
        weights: Vec<Tensor<1>>,
        source: &dyn BatchSource,
        batch: &Batch,
        draw: Draw,
        soft_targets: Option<&[f32]>,
    ) -> Vec<Update> {
        let workload = &*self.workload;
        let track = |(tensor, place): (Tensor<1>, _)| {
            tensor.autodiff().set_require_grad(workload.is_trainable(&place))
        };
        let mut weights: Vec<_> = weights.into_iter().zip(self.places()).map(track).collect();
        let (objective, all) =
            (workload.objective(), &workload.dataset().split(batch.split).targets);
        let mut targets =
            soft_targets.map_or_else(|| objective.dense_targets(all, batch.rows), <[f32]>::to_vec);
        objective.adjust(all, batch.rows, &mut targets);
        let samples = self.samples(source, batch.split, batch.rows, batch.shifts).autodiff();
        let targets = source.upload(targets, batch.rows.len()).autodiff();
        let pass = &mut Pass::new(Mode::Training { workload, draw, step: batch.step });
        let Prediction { outputs, own_loss } =
            self.model.predict(&mut weights, samples, Some(targets.clone()), pass);
        let loss = own_loss.unwrap_or_else(|| {
            loss(objective, outputs, targets, objective.divisor(all, batch.rows).0)
        });

        let mut gradients = loss.is_tracked().then(|| loss.backward());
        let tensors = workload.network().layout().tensors();
        let update = |(weight, statistic): (Tensor<1>, bool)| {
            if statistic {
                return Update::Statistic(weight.without_autodiff());
            }
            let gradient = gradients.as_mut().and_then(|all| weight.grad_remove(all));
            gradient.map_or(Update::Nothing, Update::Gradient)
        };
        weights.into_iter().zip(tensors.map(|(tensor, _)| tensor.statistic)).map(update).collect()
    }

    /// The output of an `Op::Score`.
    pub fn score(
        &self,
        mut weights: Vec<Tensor<1>>,
        source: &dyn BatchSource,
        samples: &SampleSet,
        metrics: &[Metric],
    ) -> Result<Floats, JobError> {
        let (split, rows) = self.workload.rows(samples)?;
        let rows: Vec<u32> = rows.iter().collect();
        let wants_own_loss = self.has_own_loss && metrics.contains(&Metric::Loss);
        let (mut scorer, mut own_loss_sum) = (self.workload.scorer(split, metrics), 0.0);
        for rows in rows.chunks(SCORE_BATCH_SIZE) {
            let dense = || {
                self.workload
                    .objective()
                    .dense_targets(&self.workload.dataset().split(split).targets, rows)
            };
            let targets = wants_own_loss.then(|| source.upload(dense(), rows.len()));
            let pass = &mut Pass::new(Mode::Inference);
            let Prediction { outputs, own_loss } = self.model.predict(
                &mut weights,
                self.samples(source, split, rows, &[]),
                targets,
                pass,
            );
            scorer.add(rows.iter().copied(), &source.read(outputs.flatten(0, 1))?);
            if let Some(loss) = own_loss {
                own_loss_sum += f64::from(source.read(loss)?[0]) * rows.len() as f64;
            }
        }
        let mut scores = scorer.finish();
        for (score, metric) in scores.iter_mut().zip(metrics) {
            if wants_own_loss && *metric == Metric::Loss && !rows.is_empty() {
                *score = (own_loss_sum / rows.len() as f64) as f32;
            }
        }
        Ok(scores)
    }
}

fn loss(objective: &Objective, outputs: Tensor<2>, targets: Tensor<2>, divisor: f32) -> Tensor<1> {
    let shape = [outputs.dims()[0] * objective.steps, objective.width];
    match objective.loss {
        Loss::CrossEntropy => {
            let each = (log_softmax(outputs.reshape(shape), 1) * targets.reshape(shape)).sum_dim(1);
            each.mean().mul_scalar(-(shape[0] as f32) / divisor)
        }
        Loss::Mse => (outputs - targets).square().mean(),
        Loss::BinaryCrossEntropy => {
            let mut positive = log_sigmoid(outputs.clone()) * targets.clone();
            if !objective.class_weights.is_empty() {
                positive = positive
                    * upload(objective.class_weights.clone(), [1, shape[1]], &outputs.device());
            }
            (positive + log_sigmoid(outputs.neg()) * targets.neg().add_scalar(1.0)).mean().neg()
        }
        other => unreachable!("{other:?} is missing from this backend"),
    }
}

pub(crate) fn upload<const D: usize>(
    values: Vec<f32>,
    shape: [usize; D],
    device: &Device,
) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

pub(crate) fn download(tensor: Tensor<1>) -> Result<Vec<f32>, JobError> {
    tensor.try_into_vec_as().map_err(|error| JobError(format!("burn could not compute: {error}")))
}
