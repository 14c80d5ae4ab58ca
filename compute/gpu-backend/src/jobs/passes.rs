//! Cuts a job that runs the model into passes: a batch, or as much of one as a slot holds.

use jobs::{JobError, Metric, Op, Optimizer, Passage, Phase, SampleSet, Split, Task};
use native::Workload;
use native::workload::{Batches, Shift};

use crate::device::Commands;
use crate::kernels::record::{self, Record};

/// The most samples that one step of `task` takes, or all that it takes.
pub(super) fn largest_batch(
    workload: &Workload,
    Task { op, inputs, .. }: &Task,
) -> Result<usize, JobError> {
    let (samples, batch_size) = match op {
        Op::Train(train) => {
            let sizes = train.phases.iter().map(|phase| phase.batch_size);
            (&train.samples, sizes.max().unwrap_or(0))
        }
        Op::Gradient { samples, batch_size, .. } => (samples, *batch_size),
        Op::Score { samples, .. } | Op::LossGradient(samples) => (samples, u32::MAX),
        Op::Forward(passage) | Op::Backward(passage) => {
            return workload.passage_samples(passage, inputs.get(1).map_or(0, |it| it.elements()));
        }
        Op::ClippedGradient(clipping) => return Ok(workload.poisson_rows(clipping)?.1.len()),
        Op::Softmax => return Ok(inputs[0].elements() / workload.network().outputs()),
        other => unreachable!("{other:?} has no program"),
    };
    Ok(workload.rows(samples)?.1.count().min(batch_size as usize))
}

/// What [`Passes`] borrows.
#[derive(Default)]
pub(super) struct Scratch {
    order: Vec<u32>,
    positions: Vec<u32>,
    phases: Vec<Phase>,
}

/// The passes of one job, in order.
pub(super) struct Passes<'a> {
    workload: &'a Workload,
    op: &'a Op,
    /// `None` for a job that is one batch.
    batches: Option<Batches<'a>>,
    /// The same batches of positions in its samples, if it has soft targets.
    of_positions: Option<Batches<'a>>,
    /// `None` if it takes no samples.
    pub split: Option<Split>,
    /// The current batch, of which `record.rows_before` are done.
    rows: Vec<u32>,
    shifts: Vec<Shift>,
    positions: Vec<u32>,
    record: Record,
    has_ties: bool,
}

impl<'a> Passes<'a> {
    /// `record` has the job's places, and as its `rows` the [`largest_batch`].
    pub fn new(
        workload: &'a Workload,
        has_ties: bool,
        op: &'a Op,
        record: Record,
        scratch: &'a mut Scratch,
    ) -> Result<Self, JobError> {
        let Scratch { order, positions, phases } = scratch;
        let (batches, of_positions, split, rows, shifts) = Default::default();
        let mut passes = Self {
            workload,
            op,
            batches,
            of_positions,
            split,
            rows,
            shifts,
            positions: Vec::new(),
            record,
            has_ties,
        };
        let (samples, draw, phases) = match op {
            Op::Train(train) => (&train.samples, train.draw, &train.phases[..]),
            Op::Gradient { samples, batch_size, draw } => {
                phases.extend(Batches::single(*batch_size));
                (samples, *draw, &phases[..])
            }
            Op::Score { samples, metrics } => {
                passes.record.flags =
                    record::COUNTS_LABELS * u32::from(metrics.contains(&Metric::MacroF1));
                return passes.of_one_batch(Some(samples));
            }
            Op::Forward(passage @ Passage { samples, draw, .. })
            | Op::Backward(passage @ Passage { samples, draw, .. }) => {
                passes.record.set_key(
                    workload.seed(),
                    Workload::DROPOUT_PURPOSE,
                    draw.unwrap_or_default(),
                );
                passes.shifts = workload.passage_shifts(passage, record.rows as usize);
                return passes.of_one_batch(samples.as_ref());
            }
            Op::LossGradient(samples) => return passes.of_one_batch(Some(samples)),
            Op::ClippedGradient(clipping) => {
                let ((split, rows), step) = (workload.poisson_rows(clipping)?, clipping.piece);
                workload.draw_shifts(clipping.draw, step.into(), rows.len(), &mut passes.shifts);
                let mut passes = passes.of_one_batch(Some(&SampleSet::Rows(split, rows.into())))?;
                passes.record.set_key(workload.seed(), Workload::DROPOUT_PURPOSE, clipping.draw);
                // Its gradient goes on from the noise, and each sample's loss counts whole.
                let (flags, clip_norm) = (record::CONTINUES, clipping.clip_norm);
                passes.record = Record { step, flags, clip_norm, divisor: 1.0, ..passes.record };
                return Ok(passes);
            }
            _ => return passes.of_one_batch(None),
        };
        passes.record.set_key(workload.seed(), Workload::DROPOUT_PURPOSE, draw);
        passes.split = Some(workload.rows(samples)?.0);
        passes.batches = Some(workload.batches(samples, phases, draw, order)?);
        if let Op::Train(train) = op
            && let Some(share) = train.terms.soft_targets
        {
            (passes.record.share, passes.record.flags) = (share, record::HAS_SOFT_TARGETS);
            passes.of_positions =
                Some(workload.batches(samples, phases, draw, positions)?.of_positions());
        }
        Ok(passes)
    }

    fn of_one_batch(mut self, samples: Option<&SampleSet>) -> Result<Self, JobError> {
        (self.split, self.rows) =
            match samples.map(|samples| self.workload.rows(samples)).transpose()? {
                Some((split, rows)) => (Some(split), rows.iter().collect()),
                None => (None, vec![0; self.record.rows as usize]),
            };
        self.begin_batch();
        Ok(self)
    }

    fn begin_batch(&mut self) {
        (self.record.rows_before, self.record.batch_rows) = (0, self.rows.len() as u32);
        if let Some(split) = self.split {
            let (divisor, counted) = self
                .workload
                .objective()
                .divisor(&self.workload.dataset().split(split).targets, &self.rows);
            (self.record.split, self.record.divisor, self.record.counted) =
                (split as u32, divisor, counted as u32);
        }
    }

    /// The record of the next pass of at most `rows_max` rows, whose numbers go into the table.
    pub fn next(&mut self, rows_max: usize, commands: &mut Commands) -> Option<Record> {
        if self.record.rows_before as usize == self.rows.len() {
            let batch = self.batches.as_mut()?.next_batch()?;
            batch.rows.clone_into(&mut self.rows);
            batch.shifts.clone_into(&mut self.shifts);
            self.record.step = batch.step as u32;
            if let Op::Train(train) = self.op {
                self.record.set_step(&batch.optimizer_step(train));
                self.record.proximal = train.terms.proximal.unwrap_or_default();
            }
            if let Some(batch) = self.of_positions.as_mut().and_then(Batches::next_batch) {
                batch.rows.clone_into(&mut self.positions);
            }
            self.begin_batch();
        }
        let first = self.record.rows_before as usize;
        let taken = first..self.rows.len().min(first.saturating_add(rows_max));
        let stepping = match self.op {
            Op::Train(train) if taken.end == self.rows.len() => {
                let extras = (record::CLIPS * u32::from(train.clip_norm.is_some()))
                    | (record::HAS_PROXIMAL * u32::from(train.terms.proximal.is_some()))
                    | (record::HAS_CORRECTION * u32::from(train.terms.correction));
                let is_plain = !self.has_ties
                    && extras == 0
                    && first == 0
                    && train.optimizer == Optimizer::Sgd;
                if is_plain { record::DESCENDS } else { record::OPTIMIZES | extras }
            }
            _ => 0,
        };
        let shifts = self.shifts.get(taken.clone()).unwrap_or_default().iter();
        let shifts = Vec::from_iter(shifts.map(|it| [it.down, it.across, it.is_flipped.into()]));
        let lists = [
            commands.add_to_table(&self.workload.objective().class_weights),
            commands.add_to_table(self.workload.augmenter().map_or(&[][..], |it| &it.channels)),
            commands.add_to_table(&shifts),
            commands.add_to_table(self.positions.get(taken.clone()).unwrap_or_default()),
        ];
        let flags = (record::CONTINUES * u32::from(first > 0))
            | (record::HAS_SHIFTS * u32::from(!shifts.is_empty()));
        let pass = Record {
            rows: taken.len() as u32,
            list: commands.add_to_table(&self.rows[taken]) as u32,
            lists: lists.map(|start| start as u32),
            flags: self.record.flags | stepping | flags,
            ..self.record
        };
        self.record.rows_before += pass.rows;
        Some(pass)
    }

    /// The record of the current batch as a whole.
    pub fn whole(&self) -> Record {
        self.record
    }
}
