//! The batch and the noise of a step of DP-SGD, and the jobs that a backend can make of simpler ones.

use jobs::{Backend, Clipping, Floats, JobError, Op, SampleSet, Split, Task, Value, Values};
use keyed_random::Random;
use models::data::Rows;
use smallvec::smallvec;

use super::Workload;

impl Workload {
    /// The rows of a piece of a Poisson batch.
    pub fn poisson_rows(&self, clipping: &Clipping) -> Result<(Split, Vec<u32>), JobError> {
        let &Clipping { ref samples, rate, piece, pieces, draw, .. } = clipping;
        let ((split, all), mut random) =
            (self.rows(samples)?, Random::new(self.seed, "Poisson batch", draw));
        // The gaps between taken samples are geometric, so a small batch of many needs few draws.
        let mut gap =
            || if rate < 1.0 { (random.exponential() / -libm::log1p(-rate)) as usize } else { 0 };
        let (mut rows, mut next) = (Vec::new(), gap());
        while next < all.count() {
            rows.push(match &all {
                Rows::Listed(listed) => listed[next],
                Rows::Range(range) => range.start + next as u32,
            });
            next = (next + 1).saturating_add(gap());
        }
        let start = |piece: u32| rows.len() * piece as usize / pieces as usize;
        Ok((split, rows[start(piece)..start(piece + 1)].to_vec()))
    }

    /// What the clipped gradients are added to.
    pub fn noise(&self, &Clipping { deviation, piece, draw, .. }: &Clipping) -> Floats {
        let mut noise = Floats::filled(self.network.len(), 0.0);
        let mut random = Random::new(self.seed, "gradient noise", draw).substream(piece.into());
        for range in self.trainable.iter().filter(|_| deviation != 0.0) {
            for pair in noise[range.clone()].chunks_mut(2) {
                pair.iter_mut()
                    .zip(random.normal_pair())
                    .for_each(|(out, it)| *out = deviation * it);
            }
        }
        noise
    }

    /// The gradient of each sample of a piece alone, for layers that cannot clip within a batch.
    pub fn sample_gradients(&self, clipping: &Clipping) -> Result<Vec<Op>, JobError> {
        let (split, rows) = self.poisson_rows(clipping)?;
        let gradient = |row: u32| Op::Gradient {
            samples: SampleSet::Rows(split, [row].into()),
            batch_size: 1,
            draw: clipping.draw.part(row.into()),
        };
        Ok(rows.into_iter().map(gradient).collect())
    }

    /// Has `backend` compute an [`Op::Tuned`] or an [`Op::ClippedGradient`] as several jobs. That holds one
    /// sample's gradient at a time.
    pub fn run_in_parts(
        &self,
        backend: &dyn Backend,
        Task { job, op, inputs }: Task,
    ) -> Result<Values, JobError> {
        self.check_inputs(&op, &Vec::from_iter(inputs.iter().map(Value::elements)))?;
        match op {
            Op::Tuned(tuned) => {
                let inputs = backend.run(Task { job: None, op: Op::Train(tuned.train), inputs })?;
                backend.run(Task { job: None, op: tuned.observation.into(), inputs })
            }
            Op::ClippedGradient(clipping) => {
                let mut sum = self.noise(&clipping);
                for op in self.sample_gradients(&clipping)? {
                    let gradient =
                        backend.run(Task { job, op, inputs: inputs.clone() })?[0].to_host()?;
                    let squared = self.instructions.sum_of_squares(&gradient) as f32;
                    self.instructions.add_scaled(
                        &mut sum,
                        clip_factor(clipping.clip_norm, squared),
                        &gradient,
                    );
                }
                Ok(smallvec![sum.into()])
            }
            other => unreachable!("{other:?} has no parts"),
        }
    }
}

pub(crate) fn clip_factor(clip_norm: f32, squared_norm: f32) -> f32 {
    (clip_norm / (squared_norm.sqrt() + 1e-6)).min(1.0)
}
