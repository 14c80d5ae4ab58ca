//! The steps of a training job, and what it adds to its loss.

use jobs::{Floats, JobError, OptimizerState, Train, Value, Values};

use super::{Batch, Batches, Workload};

/// The soft targets of a training job, batch by batch.
#[derive(Debug)]
pub struct SoftTargets<'a> {
    workload: &'a Workload,
    given: &'a [f32],
    share: f32,
    /// The job's batches again, of positions in its samples rather than rows.
    positions: Batches<'a>,
    blended: Vec<f32>,
}

impl Workload {
    /// An `Op::Train` on checked inputs, for a backend whose `step` writes one batch's gradient and moves the
    /// running statistics. That gets the weights, the gradient, the batch and any soft targets.
    pub fn train<E: From<JobError>>(
        &self,
        train: &Train,
        mut inputs: Vec<Floats>,
        mut step: impl FnMut(&mut [f32], &mut [f32], &Batch, Option<&[f32]>) -> Result<(), E>,
    ) -> Result<Values, E> {
        let terms = train.terms.take(|| inputs.pop());
        let [anchor, correction, targets] = terms.each_ref().map(Option::as_deref);
        let (mut weights, positions) = (inputs.remove(0), &mut Vec::new());
        let mut soft_targets = self.soft_targets(train, targets, positions)?;
        let zeros = |vectors| Floats::filled(self.network.len() * vectors, 0.0);
        let mut state = inputs.pop().unwrap_or_else(|| zeros(train.optimizer.state_vectors()));
        let (mut gradient, order) = (zeros(1), &mut Vec::new());
        let mut batches = self.batches(&train.samples, &train.phases, train.draw, order)?;
        while let Some(batch) = batches.next_batch() {
            step(
                &mut weights,
                &mut gradient,
                &batch,
                soft_targets.as_mut().map(|all| all.next_batch(&batch)),
            )?;
            self.add_terms(train, [anchor, correction], &weights, &mut gradient);
            self.optimize(&batch.optimizer_step(train), &mut weights, &gradient, &mut state);
        }
        let state = (train.state != OptimizerState::Discard).then_some(state);
        Ok([weights].into_iter().chain(state).map(Value::from).collect())
    }

    /// Adds the proximal term and the correction to a step's gradient.
    pub fn add_terms(
        &self,
        train: &Train,
        [anchor, correction]: [Option<&[f32]>; 2],
        weights: &[f32],
        gradient: &mut [f32],
    ) {
        if let Some((mu, anchor)) = train.terms.proximal.zip(anchor) {
            self.instructions.vectorized(
                #[inline(always)]
                || {
                    for ((gradient, weight), anchor) in gradient.iter_mut().zip(weights).zip(anchor)
                    {
                        *gradient = mu.mul_add(weight - anchor, *gradient);
                    }
                },
            );
        }
        if let Some(correction) = correction {
            self.instructions.add_scaled(gradient, 1.0, correction);
        }
    }

    /// `None` if the job has no soft targets. `order` is scratch space.
    pub fn soft_targets<'a>(
        &'a self,
        train: &'a Train,
        given: Option<&'a [f32]>,
        order: &'a mut Vec<u32>,
    ) -> Result<Option<SoftTargets<'a>>, JobError> {
        let Some((share, given)) = train.terms.soft_targets.zip(given) else { return Ok(None) };
        let positions =
            self.batches(&train.samples, &train.phases, train.draw, order)?.of_positions();
        Ok(Some(SoftTargets { workload: self, given, share, positions, blended: Vec::new() }))
    }
}

impl SoftTargets<'_> {
    /// The `[rows, outputs]` targets of the job's next batch, which is `batch`.
    pub fn next_batch(&mut self, batch: &Batch) -> &[f32] {
        let positions = self.positions.next_batch().map_or(&[][..], |batch| batch.rows);
        let (Workload { network, dataset, objective, .. }, share) = (self.workload, self.share);
        self.blended = objective.dense_targets(&dataset.split(batch.split).targets, batch.rows);
        for (own, &position) in self.blended.chunks_exact_mut(network.outputs()).zip(positions) {
            let given = &self.given[position as usize * own.len()..];
            own.iter_mut()
                .zip(given)
                .for_each(|(own, given)| *own = share * given + (1.0 - share) * *own);
        }
        &self.blended
    }
}
