//! What a training job adds to its loss.

use jobs::{JobError, Train};

use super::{Batch, Batches, Workload};
use models::data::Targets;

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
        let (width, own) =
            (self.workload.network.outputs(), &self.workload.dataset.split(batch.split).targets);
        self.blended.clear();
        for (&position, &row) in positions.iter().zip(batch.rows) {
            for (at, given) in self.given[position as usize * width..][..width].iter().enumerate() {
                let own = match own {
                    Targets::Labels(labels) => {
                        f32::from(u8::from(labels[row as usize] as usize == at))
                    }
                    Targets::Values(values) => values[row as usize * width + at],
                };
                self.blended.push(self.share * given + (1.0 - self.share) * own);
            }
        }
        &self.blended
    }
}
