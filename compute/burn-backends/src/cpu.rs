//! Jobs on burn's CPU backends. Values stay in main memory, under the shared update rules.

use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use jobs::{Draw, Floats, JobError, Op, OptimizerState, Split, Task, Train, Value, Values};
use models::data::Targets;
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

    fn train(&self, train: &Train, mut inputs: Vec<Floats>) -> Result<Values, JobError> {
        let workload = &self.learner.workload;
        let terms = train.terms.take(|| inputs.pop());
        let [anchor, correction, targets] = terms.each_ref().map(Option::as_deref);
        let (mut weights, positions) = (inputs.remove(0), &mut Vec::new());
        let mut soft_targets = workload.soft_targets(train, targets, positions)?;
        let zeros = |vectors| Floats::filled(workload.network().len() * vectors, 0.0);
        let mut state = inputs.pop().unwrap_or_else(|| zeros(train.optimizer.state_vectors()));
        let (mut gradient, order) = (zeros(1), &mut Vec::new());
        let mut batches = workload.batches(&train.samples, &train.phases, train.draw, order)?;
        while let Some(batch) = batches.next_batch() {
            let targets = soft_targets.as_mut().map(|all| all.next_batch(&batch));
            self.step(&mut weights, &mut gradient, &batch, train.draw, targets)?;
            workload.add_terms(train, [anchor, correction], &weights, &mut gradient);
            workload.optimize(&batch.optimizer_step(train), &mut weights, &gradient, &mut state);
        }
        let state = (train.state != OptimizerState::Discard).then_some(state);
        Ok([weights].into_iter().chain(state).map(Value::from).collect())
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

    fn table(&self, rows: &[u32], width: usize, fill: impl Fn(u32, &mut [f32])) -> Tensor<2> {
        let mut values = vec![0.0; rows.len() * width];
        rows.iter().zip(values.chunks_exact_mut(width)).for_each(|(&row, out)| fill(row, out));
        upload(values, [rows.len(), width], &self.device)
    }
}

impl BatchSource for Cpu {
    fn samples(&self, split: Split, rows: &[u32]) -> Tensor<2> {
        let dataset = self.learner.workload.dataset();
        self.table(rows, dataset.width(), |row, out| dataset.split(split).copy_features(row, out))
    }

    fn targets(&self, split: Split, rows: &[u32]) -> Tensor<2> {
        let dataset = self.learner.workload.dataset();
        let width = dataset.goal.outputs();
        self.table(rows, width, |row, out| match &dataset.split(split).targets {
            Targets::Labels(labels) => out[labels[row as usize] as usize] = 1.0,
            Targets::Values(values) => {
                out.copy_from_slice(&values[row as usize * width..][..width])
            }
        })
    }
}
