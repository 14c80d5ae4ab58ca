//! Moves a group's inputs into the workspace and its outputs out of it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use jobs::{Floats, JobError, JobId, Task, Value};
use smallvec::{SmallVec, smallvec};

use super::{GROUP_JOBS_MAX, Lane};
use crate::device::{Block, GpuValue, Page};
use crate::kernels::Launch;
use crate::kernels::record::{Record, Rule};

/// The most copies in one dispatch.
pub(super) const COPIES_MAX: usize = 8 * GROUP_JOBS_MAX;

/// What the workspace must hold before a group runs.
#[derive(Default)]
pub(super) struct Inputs {
    /// Each value, and the word that it goes to.
    pub values: Vec<(Value, usize)>,
    /// Likewise for a stretch of a value.
    pub pieces: Vec<(Value, Range<usize>, usize)>,
    pub zeros: Vec<Range<usize>>,
}

/// A result in the workspace.
pub(super) struct Output {
    /// The words that make it up, in order.
    pub parts: SmallVec<[Range<usize>; 1]>,
    /// The job to name if it is not finite.
    pub job: Option<JobId>,
}

impl Output {
    pub fn new(task: &Task, start: usize, len: usize) -> Self {
        let job = task.job.filter(|_| task.op.describe().can_diverge);
        Self { parts: smallvec![start..start + len], job }
    }

    pub fn len(&self) -> usize {
        self.parts.iter().map(Range::len).sum()
    }
}

/// The copies to or from each page of the heap, by its number.
type Copies = BTreeMap<usize, (Page, Vec<Record>)>;

fn copies_of<'a>(copies: &'a mut Copies, block: &Block) -> &'a mut Vec<Record> {
    &mut copies.entry(block.page_number).or_insert_with(|| (block.page.clone(), Vec::new())).1
}

fn copy(rule: Rule, in_workspace: Range<usize>, in_page: usize) -> Record {
    Record { list: in_page as u32, ..Record::new(rule, in_workspace.start, in_workspace.len()) }
}

impl Lane {
    /// Records the copies of `inputs` and lets go of them, so that outputs can take their room.
    pub(super) fn gather(&mut self, inputs: Inputs) -> Result<(), JobError> {
        let mut copies = Copies::new();
        let mut uploads: HashMap<*const Floats, (usize, &Floats)> = HashMap::default();
        let (mut from_host, mut upload_words) = (Vec::new(), 0);
        let wholes =
            inputs.values.iter().map(|(value, start)| (value, 0..value.elements(), *start));
        let pieces =
            inputs.pieces.iter().map(|(value, piece, start)| (value, piece.clone(), *start));
        for (value, piece, start) in wholes.chain(pieces) {
            let place = start..start + piece.len();
            if let Value::Host(floats) = value {
                let (in_page, _) = *uploads.entry(Arc::as_ptr(floats)).or_insert_with(|| {
                    upload_words += floats.len();
                    (upload_words - floats.len(), floats)
                });
                from_host.push(copy(Rule::Gather, place, in_page + piece.start));
            } else if let Some(GpuValue { block, range, .. }) = GpuValue::on(&self.gpu, value) {
                let record = copy(Rule::Gather, place, block.start + range.start + piece.start);
                copies_of(&mut copies, block).push(record);
            }
        }
        let mut pages: Vec<_> = copies.into_values().collect();
        if pages.is_empty() || !from_host.is_empty() {
            let page = self.gpu.page(upload_words)?;
            for (start, floats) in uploads.into_values() {
                self.gpu.upload(&page, start, bytemuck::cast_slice(floats));
            }
            pages.push((page, from_host));
        }
        pages[0].1.extend(inputs.zeros.into_iter().map(|place| copy(Rule::Clear, place, 0)));
        pages.iter().for_each(|(page, records)| self.run_copies(page, records));
        Ok(())
    }

    /// Records a copy of the frozen base into each of these slots, after the weights.
    pub(super) fn gather_base(&mut self, slots: impl Iterator<Item = usize>) {
        let (Some(page), network) = (self.base.clone(), self.workload.network()) else { return };
        let starts = slots.map(|slot| slot + network.len());
        let records = Vec::from_iter(
            starts.map(|start| copy(Rule::Gather, start..start + network.base().len(), 0)),
        );
        self.run_copies(&page, &records);
    }

    /// Makes a value of each output and starts the group's work. Outputs that are small and likely
    /// to be read can be `read_together`. Those that the heap has no room for go to main memory.
    pub(super) fn scatter(
        &mut self,
        outputs: &[Output],
        read_together: bool,
    ) -> Result<Vec<Value>, JobError> {
        let mut copies = Copies::new();
        let (mut to_host, mut spilled_words) = (Vec::new(), 0);
        let mut homes: Vec<Result<GpuValue, Range<usize>>> = Vec::new();
        for neighbours in outputs.chunks(if read_together { outputs.len() } else { 1 }) {
            let block = self.heap.allocate(neighbours.iter().map(Output::len).sum())?.map(Arc::new);
            let fetched = read_together.then(Arc::default);
            let mut used = 0;
            for output in neighbours {
                let (records, mut in_page) = if let Some(block) = &block {
                    let (range, fetched) = (used..used + output.len(), fetched.clone());
                    homes.push(Ok(GpuValue { block: Arc::clone(block), range, fetched }));
                    (copies_of(&mut copies, block), block.start + used)
                } else {
                    homes.push(Err(spilled_words..spilled_words + output.len()));
                    spilled_words += output.len();
                    self.gpu.counters.spills.fetch_add(1, Relaxed);
                    (&mut to_host, spilled_words - output.len())
                };
                let mark = self.non_finite_flags.of(output.job)?;
                for part in &output.parts {
                    records.push(Record { mark, ..copy(Rule::Scatter, part.clone(), in_page) });
                    in_page += part.len();
                }
                used += output.len();
            }
        }
        copies.values().for_each(|(page, records)| self.run_copies(page, records));
        let spilled = if spilled_words == 0 {
            self.commands.submit()?;
            Floats::default()
        } else {
            let page = self.gpu.page(spilled_words)?;
            self.run_copies(&page, &to_host);
            self.commands.submit()?;
            self.gpu.read(&page.buffer, 0, spilled_words)?
        };
        let value = |home| match home {
            Ok(held) => Value::Resident(Arc::new(held)),
            Err(range) => Floats::from(&spilled[range]).into(),
        };
        Ok(homes.into_iter().map(value).collect())
    }

    fn run_copies(&mut self, page: &Page, records: &[Record]) {
        for records in records.chunks(COPIES_MAX) {
            let launch = self.launch(records, 0);
            self.copy[0].run_with(&mut self.commands, launch, Some(page), &[]);
        }
    }

    /// Tabulates `records` for dispatches over slots with `room` for so many rows.
    pub(super) fn launch(&mut self, records: &[Record], room: usize) -> Launch {
        let rows = records.iter().map(|record| record.rows as usize).max().unwrap_or(0);
        Launch { records: self.commands.add_to_table(records), jobs: records.len(), rows, room }
    }
}
