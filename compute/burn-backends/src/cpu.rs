//! Jobs on burn's CPU backends. Values stay in main memory, under the shared update rules.

use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use jobs::{Draw, Floats, JobError, Op, Task, Train, Value, Values};

use native::workload::{Batch, Batches, NonFinite};

use crate::learner::{BatchSource, Learner, Update, download, upload};

pub(crate) struct Cpu {
    pub learner: Learner,
    pub device: Device,
    pub non_finite: NonFinite,
}

impl Cpu {
    pub fn run(&self, Task { job, op, inputs }: Task) -> Result<Values, JobError> {
        let outputs = self.compute(&op, inputs)?;
        for output in &outputs {
            self.non_finite.inspect(job, &op, &output.to_host()?);
        }
        Ok(outputs)
    }

    fn compute(&self, op: &Op, inputs: Values) -> Result<Values, JobError> {
        let workload = &self.learner.workload;
        self.learner.check_loss(op)?;
        let checked = |inputs: Values| {
            let inputs: Vec<Floats> =
                inputs.into_iter().map(Value::into_floats).collect::<Result<_, _>>()?;
            workload.check_inputs(op, &inputs.iter().map(|it| it.len()).collect::<Vec<_>>())?;
            Ok::<_, JobError>(inputs)
        };
        let output = match op {
            Op::Train(train) => return self.train(train, checked(inputs)?),
            Op::TrainUnfrozen(train) => {
                let (workload, device) = (Arc::new(workload.unfrozen()), self.device.clone());
                let learner =
                    Learner { workload, model: self.learner.model.clone(), ..self.learner };
                let unfrozen = Self { learner, device, non_finite: NonFinite::default() };
                return unfrozen.train(train, checked(inputs)?);
            }
            Op::Gradient { samples, batch_size, draw } => {
                let mut weights = checked(inputs)?.remove(0);
                let mut gradient = Floats::filled(weights.len(), 0.0);
                let (phases, order) = (Batches::single(*batch_size), &mut Vec::new());
                if let Some(batch) = workload.batches(samples, &phases, *draw, order)?.next_batch()
                {
                    self.step(&mut weights, &mut gradient, &batch, *draw, None)?;
                }
                gradient.into()
            }
            Op::Score { samples, metrics } => {
                let weights = self.tensors(&checked(inputs)?[0]);
                self.learner.score(weights, self, samples, metrics)?.into()
            }
            Op::Forward(passage) | Op::Backward(passage) => {
                let (inputs, is_backward) = (checked(inputs)?, matches!(op, Op::Backward(_)));
                let outputs =
                    self.learner.run_passage((&self.device, self), passage, inputs, is_backward)?;
                return Ok(outputs.into_iter().map(Value::from).collect());
            }
            _ => return workload.run_vector_op(op, inputs),
        };
        Ok(Values::from_iter([output]))
    }

    fn train(&self, train: &Train, inputs: Vec<Floats>) -> Result<Values, JobError> {
        self.learner.workload.train(train, inputs, |weights, gradient, batch, targets| {
            self.step(weights, gradient, batch, train.draw, targets)
        })
    }

    /// Writes one batch's gradient, and the running statistics that it leaves in `weights`.
    fn step(
        &self,
        weights: &mut [f32],
        gradient: &mut [f32],
        batch: &Batch,
        draw: Draw,
        soft_targets: Option<&[f32]>,
    ) -> Result<(), JobError> {
        let updates = self.learner.step(self.tensors(weights), self, batch, draw, soft_targets);
        for (update, place) in updates.into_iter().zip(self.learner.places()) {
            match update {
                Update::Gradient(tensor) => gradient[place].copy_from_slice(&download(tensor)?),
                Update::Statistic(tensor) => weights[place].copy_from_slice(&download(tensor)?),
                Update::Nothing => gradient[place].fill(0.0),
            }
        }
        Ok(())
    }

    fn tensors(&self, weights: &[f32]) -> Vec<Tensor<1>> {
        let tensor = |values: &[f32]| upload(values.to_vec(), [values.len()], &self.device);
        self.learner.places().map(|place| tensor(&weights[place])).collect()
    }
}

impl BatchSource for Cpu {
    fn upload(&self, values: Vec<f32>, rows: usize) -> Tensor<2> {
        let shape = [rows, values.len() / rows];
        upload(values, shape, &self.device)
    }
}
