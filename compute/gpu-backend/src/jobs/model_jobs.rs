//! Training, gradients and scores.

use std::mem::take;
use std::sync::Arc;

use jobs::{JobError, Op, OptimizerState, Split, Task, Values};

use super::passes::{Passes, Scratch, largest_batch};
use super::transfer::{Inputs, Output};
use super::{GROUP_JOBS_MAX, Lane};
use crate::kernels::Launch;
use crate::kernels::record::{CLIPS, HAS_CORRECTION, HAS_PROXIMAL, OPTIMIZES, Record};
use crate::program::{Mode, Program};

/// What a slot has room for.
#[derive(Clone, Copy, Debug, Default)]
struct Capacity {
    rows: usize,
    state_words: usize,
    /// For each of an anchor and a correction, after the state.
    term_words: usize,
}

impl Capacity {
    fn slot_len(self, program: &Program) -> usize {
        (self.terms(program)[1] + self.term_words).next_multiple_of(32)
    }

    /// Where the anchor and the correction start.
    fn terms(self, program: &Program) -> [usize; 2] {
        let anchor = program.end.with_room_for(self.rows) + self.state_words;
        [anchor, anchor + self.term_words]
    }
}

impl Lane {
    pub(super) fn run_model_jobs(
        &mut self,
        mode: Mode,
        mut tasks: Vec<Task>,
    ) -> Result<Vec<Values>, JobError> {
        let program = self.program(mode)?;
        let mut values = Vec::new();
        while values.len() < tasks.len() {
            let rest = &mut tasks[values.len()..];
            let (count, room) = self.next_group(&program, rest)?;
            values.extend(self.run_model_group(&program, mode, room, &mut rest[..count])?);
        }
        Ok(values)
    }

    fn program(&mut self, mode: Mode) -> Result<Arc<Program>, JobError> {
        if !self.programs.contains_key(&mode) {
            let program = Program::new(&self.workload, mode, &self.gpu, &mut self.pipelines)?;
            self.programs.insert(mode, Arc::new(program));
        }
        Ok(Arc::clone(&self.programs[&mode]))
    }

    fn state_words(&self, op: &Op) -> usize {
        match op {
            Op::Train(train) => train.optimizer.state_vectors() * self.workload.network().len(),
            _ => 0,
        }
    }

    /// How many of `tasks` fit in the workspace together, and a slot that suits them all.
    fn next_group(&self, program: &Program, tasks: &[Task]) -> Result<(usize, Capacity), JobError> {
        let (mut count, mut room) = (0, Capacity::default());
        for task in tasks.iter().take(GROUP_JOBS_MAX) {
            let rows = largest_batch(&self.workload, &task.op)?.min(program.pass_rows_max);
            let state_words = room.state_words.max(self.state_words(&task.op));
            let has_terms = matches!(&task.op, Op::Train(train) if train.terms.inputs() > 0);
            let term_words =
                if has_terms { self.workload.network().len() } else { room.term_words };
            let wider = Capacity { rows: room.rows.max(rows), state_words, term_words };
            if count > 0 && (count + 1) * wider.slot_len(program) > self.workspace_words {
                break;
            }
            (count, room) = (count + 1, wider);
        }
        let (what, remedy) = match room.rows {
            0 | 1 => ("this model".to_owned(), "use a smaller `model`"),
            rows => (
                format!("batch normalisation of {rows} samples at once"),
                "lower `training.batch_size`",
            ),
        };
        self.gpu.check_fits(room.slot_len(program), || what, remedy)?;
        Ok((count, room))
    }

    fn run_model_group(
        &mut self,
        program: &Program,
        mode: Mode,
        room: Capacity,
        tasks: &mut [Task],
    ) -> Result<Vec<Values>, JobError> {
        let slot_len = room.slot_len(program);
        self.commands.reserve(tasks.len() * slot_len, self.workspace_words)?;
        let (mut inputs, mut outputs) = (Inputs::default(), Vec::new());
        for (task, slot) in tasks.iter_mut().zip((0..).step_by(slot_len)) {
            self.lay_out(program, room, slot, task, &mut inputs, &mut outputs);
        }
        self.gather(inputs)?;

        let mut scratch: Vec<Scratch> = tasks.iter().map(|_| Scratch::default()).collect();
        let mut jobs = Vec::new();
        for ((task, scratch), slot) in tasks.iter().zip(&mut scratch).zip((0..).step_by(slot_len)) {
            jobs.push(Passes::new(&self.workload, &task.op, slot, scratch)?);
        }
        let splits = [Split::Train, Split::Validation, Split::Test];
        let splits: Vec<Split> =
            splits.into_iter().filter(|&split| jobs.iter().any(|job| job.split == split)).collect();
        let mut records = Vec::new();
        loop {
            let next = |job: &mut Passes| job.next(program.pass_rows_max, &mut self.commands);
            records.clear();
            records.extend(jobs.iter_mut().filter_map(next));
            if records.is_empty() {
                break;
            }
            self.run_pass(program, room, &splits, &records)?;
            self.commands.submit_if_long()?;
        }
        if mode == Mode::Score {
            records.extend(jobs.iter().map(Passes::whole));
            let launch = self.launch(&records, room.rows);
            program.finish[0].run(&mut self.commands, launch);
        }

        let mut values = self.scatter(&outputs, mode == Mode::Score)?.into_iter();
        Ok(tasks.iter().map(|task| values.by_ref().take(task.op.outputs()).collect()).collect())
    }

    /// Notes what `task` needs in its slot at the start, and where its outputs are at the end.
    fn lay_out(
        &self,
        program: &Program,
        room: Capacity,
        slot: usize,
        task: &mut Task,
        inputs: &mut Inputs,
        outputs: &mut Vec<Output>,
    ) {
        let [sums, summary, state] = [program.sums, program.summary, program.end]
            .map(|place| slot + place.with_room_for(room.rows));
        let (weights, state_words) = (self.workload.network().len(), self.state_words(&task.op));
        if let Op::Train(train) = &task.op {
            let terms = train.terms.take(|| task.inputs.pop()).into_iter().zip(room.terms(program));
            inputs.values.extend(terms.filter_map(|(term, start)| Some((term?, slot + start))));
        }
        if task.inputs.len() == 1 {
            inputs.zeros.push(state..state + state_words);
        }
        inputs.values.extend(take(&mut task.inputs).into_iter().zip([slot, state]));
        // No kernel writes the gradient of frozen weights, and only an optimizer skips them.
        if !matches!(&task.op, Op::Train(train) if train.clip_norm.is_none()) {
            inputs.zeros.push(sums..sums + program.sums_len);
        }
        match &task.op {
            Op::Train(train) => {
                outputs.push(Output::new(task, slot, weights));
                if train.state != OptimizerState::Discard {
                    outputs.push(Output::new(task, state, state_words));
                }
            }
            Op::Score { metrics, .. } => {
                let places = metrics.iter().map(|&metric| summary + metric as usize);
                outputs.push(Output { parts: places.map(|at| at..at + 1).collect(), job: None });
            }
            Op::Gradient { .. } => outputs.push(Output::new(task, sums, weights)),
            other => unreachable!("{other:?} has no program"),
        }
    }

    fn run_pass(
        &mut self,
        program: &Program,
        room: Capacity,
        splits: &[Split],
        records: &[Record],
    ) -> Result<(), JobError> {
        let launch = self.launch(records, room.rows);
        let commands = &mut self.commands;
        for &split in splits {
            for shard in self.shards.of(&self.gpu, self.workload.dataset(), split)? {
                let (rows, has_bytes) = (&shard.rows, usize::from(shard.has_bytes));
                let late =
                    [split as usize, rows.start, rows.len(), shard.features_start, has_bytes];
                program.samples[0].run_with(commands, launch, Some(&shard.page), &late);
            }
        }
        program.pass.iter().for_each(|step| step.run(commands, launch));

        let flags = records.iter().fold(0, |flags, record| flags | record.flags);
        if flags & (HAS_PROXIMAL | HAS_CORRECTION) != 0 {
            program.finish[1].run_with(commands, launch, None, &room.terms(program));
        }
        if flags & CLIPS != 0 {
            let [gradient, norm] =
                [program.sums, program.summary].map(|place| place.with_room_for(room.rows));
            let late = [gradient, program.sums_len, norm + 1, norm];
            for half in &self.norm {
                half.run_with(commands, Launch { rows: program.sums_len, ..launch }, None, &late);
            }
        }
        if flags & OPTIMIZES != 0 {
            program.finish[0].run(commands, launch);
        }
        Ok(())
    }
}
