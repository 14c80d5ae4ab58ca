//! Which samples each step of a job takes.

use jobs::{Draw, JobError, OptimizerState, Phase, SampleSet, Split, Step, Train};
use keyed_random::Random;

use super::{Shift, Workload};
use models::data::Rows;

/// One step of training.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Batch<'a> {
    /// How many steps of this job came before.
    pub step: u64,
    /// The split that the rows are in.
    pub split: Split,
    /// The samples, at least one.
    pub rows: &'a [u32],
    /// One for each row, or none.
    pub shifts: &'a [Shift],
    /// The rate of the step's phase.
    pub learning_rate: f32,
}

impl Batch<'_> {
    /// What the optimizer of `train` does with this batch's gradient.
    pub fn optimizer_step(&self, train: &Train) -> Step {
        let (&Train { optimizer, weight_decay, clip_norm, .. }, learning_rate) =
            (train, self.learning_rate);
        let steps_before = train.state.steps_before().saturating_add(self.step);
        let state = OptimizerState::Continue { steps_before };
        Step { start: 0, optimizer, learning_rate, weight_decay, clip_norm, state }
    }
}

/// The steps of one job, in order.
#[derive(Debug)]
pub struct Batches<'a> {
    workload: &'a Workload,
    draw: Draw,
    shifts: Vec<Shift>,
    split: Split,
    order: &'a mut [u32],
    random: Random,
    phases: &'a [Phase],
    steps_in_phase: u32,
    step: u64,
    /// How much of `order` this pass has used.
    taken: usize,
}

impl Workload {
    /// The steps of an `Op::Train`; none if there are no samples. `order` is scratch space.
    ///
    /// An `Op::Gradient` takes the one step of [`Batches::single`].
    pub fn batches<'a>(
        &'a self,
        samples: &SampleSet,
        phases: &'a [Phase],
        draw: Draw,
        order: &'a mut Vec<u32>,
    ) -> Result<Batches<'a>, JobError> {
        let (split, rows) = self.rows(samples)?;
        order.clear();
        match rows {
            Rows::Listed(rows) => order.extend_from_slice(rows),
            Rows::Range(range) => order.extend(range),
        }
        let phases = if order.is_empty() { &[] } else { phases };
        if phases.iter().any(|phase| phase.batch_size == 0) {
            return Err(JobError("a batch needs at least one sample".into()));
        }
        let random = Random::new(self.seed, "batch order", draw);
        Ok(Batches {
            workload: self,
            draw,
            shifts: Vec::new(),
            split,
            order,
            random,
            phases,
            steps_in_phase: 0,
            step: 0,
            taken: 0,
        })
    }
}

impl Batches<'_> {
    /// The phases of an `Op::Gradient`.
    pub fn single(batch_size: u32) -> [Phase; 1] {
        [Phase { steps: 1, batch_size, learning_rate: 0.0 }]
    }

    /// The same steps, with each sample's position in the job's samples in place of its row.
    pub fn of_positions(self) -> Self {
        self.order.iter_mut().zip(0..).for_each(|(row, position)| *row = position);
        self
    }

    /// The next step.
    pub fn next_batch(&mut self) -> Option<Batch<'_>> {
        while self.steps_in_phase == self.phases.first()?.steps {
            (self.phases, self.steps_in_phase, self.taken) = (&self.phases[1..], 0, 0);
        }
        let Phase { batch_size, learning_rate, .. } = self.phases[0];
        if self.taken == self.order.len() {
            self.taken = 0;
        }
        // Shuffling a batch at a time spares a short job on many samples most of the draws, and
        // the last batch of a pass needs none: it is whatever is left.
        let left = &mut self.order[self.taken..];
        let rows = if left.len() > batch_size as usize {
            self.random.choose(left, batch_size as usize)
        } else {
            left
        };
        self.workload.draw_shifts(self.draw, self.step, rows.len(), &mut self.shifts);
        let batch =
            Batch { step: self.step, split: self.split, rows, shifts: &self.shifts, learning_rate };
        self.taken += batch.rows.len();
        self.steps_in_phase += 1;
        self.step += 1;
        Some(batch)
    }
}
