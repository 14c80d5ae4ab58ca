//! Cuts a job that runs the model into passes: a batch, or as much of one as a slot holds.

use jobs::{JobError, Metric, Op, Optimizer, Phase, Split};
use native::Workload;
use native::workload::Batches;

use crate::device::Commands;
use crate::kernels::record::{self, Record};

/// The most samples that one step of `op` takes, or that it scores.
pub(super) fn largest_batch(workload: &Workload, op: &Op) -> Result<usize, JobError> {
    let (samples, batch_size) = match op {
        Op::Train(train) => {
            let sizes = train.phases.iter().map(|phase| phase.batch_size);
            (&train.samples, sizes.max().unwrap_or(0))
        }
        Op::Gradient { samples, batch_size, .. } => (samples, *batch_size),
        Op::Score { samples, .. } => (samples, u32::MAX),
        other => unreachable!("{other:?} has no program"),
    };
    Ok(workload.rows(samples)?.1.count().min(batch_size as usize))
}

/// What [`Passes`] borrows.
#[derive(Default)]
pub(super) struct Scratch {
    order: Vec<u32>,
    phases: Vec<Phase>,
}

/// The passes of one job, in order.
pub(super) struct Passes<'a> {
    op: &'a Op,
    /// `None` for a score, which is one batch.
    batches: Option<Batches<'a>>,
    pub split: Split,
    /// The current batch, of which `record.rows_before` are done.
    rows: Vec<u32>,
    record: Record,
}

impl<'a> Passes<'a> {
    pub fn new(
        workload: &Workload,
        op: &'a Op,
        slot: usize,
        scratch: &'a mut Scratch,
    ) -> Result<Self, JobError> {
        let Scratch { order, phases } = scratch;
        let mut record = Record { slot: slot as u32, ..Record::default() };
        let (samples, draw, phases) = match op {
            Op::Train(train) => (&train.samples, train.draw, &train.phases[..]),
            Op::Gradient { samples, batch_size, draw } => {
                phases.extend(Batches::single(*batch_size));
                (samples, *draw, &phases[..])
            }
            Op::Score { samples, metrics } => {
                let (split, rows) = workload.rows(samples)?;
                record.flags =
                    record::COUNTS_LABELS * u32::from(metrics.contains(&Metric::MacroF1));
                return Ok(Self { op, batches: None, split, rows: rows.iter().collect(), record });
            }
            _ => return Err(JobError("this job does not run the model".to_owned())),
        };
        let key = keyed_random::key(workload.seed(), Workload::DROPOUT_PURPOSE, draw);
        record.key = std::array::from_fn(|word| u32::from_le_bytes(key.as_chunks().0[word]));
        let batches = Some(workload.batches(samples, phases, draw, order)?);
        Ok(Self { op, batches, split: workload.rows(samples)?.0, rows: Vec::new(), record })
    }

    /// The record of the next pass of at most `rows_max` rows, whose numbers go into the table.
    pub fn next(&mut self, rows_max: usize, commands: &mut Commands) -> Option<Record> {
        if self.record.rows_before as usize == self.rows.len() {
            let batch = self.batches.as_mut()?.next_batch()?;
            batch.rows.clone_into(&mut self.rows);
            (self.record.rows_before, self.record.step) = (0, batch.step as u32);
            if let Op::Train(train) = self.op {
                self.record.set_step(&batch.optimizer_step(train));
                self.record.proximal = train.terms.proximal.unwrap_or_default();
            }
        }
        let rest = &self.rows[self.record.rows_before as usize..];
        let rows = &rest[..rest.len().min(rows_max)];
        let (is_first, is_last) = (rest.len() == self.rows.len(), rows.len() == rest.len());
        let stepping = match self.op {
            Op::Train(train) if is_last => {
                let extras = (record::CLIPS * u32::from(train.clip_norm.is_some()))
                    | (record::HAS_PROXIMAL * u32::from(train.terms.proximal.is_some()))
                    | (record::HAS_CORRECTION * u32::from(train.terms.correction));
                let is_plain = extras == 0 && is_first && train.optimizer == Optimizer::Sgd;
                if is_plain { record::DESCENDS } else { record::OPTIMIZES | extras }
            }
            _ => 0,
        };
        let pass = Record {
            rows: rows.len() as u32,
            list: commands.add_to_table(rows) as u32,
            flags: self.record.flags | stepping | if is_first { 0 } else { record::CONTINUES },
            ..self.whole()
        };
        self.record.rows_before += pass.rows;
        Some(pass)
    }

    /// The record of the current batch as a whole.
    pub fn whole(&self) -> Record {
        Record { split: self.split as u32, batch_rows: self.rows.len() as u32, ..self.record }
    }
}
