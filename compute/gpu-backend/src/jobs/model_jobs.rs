//! Training, gradients, scores, and passes through part of a model.

use std::mem::take;
use std::sync::Arc;

use jobs::{JobError, Op, OptimizerState, Split, Task, Value, Values};

use super::passes::{Passes, Scratch, largest_batch};
use super::transfer::{Inputs, Output};
use super::{GROUP_JOBS_MAX, Lane};
use crate::kernels::Launch;
use crate::kernels::record::{CLIPS, HAS_CORRECTION, HAS_PROXIMAL, OPTIMIZES, Record};
use crate::program::{Mode, Program, Purpose};

/// What a slot has room for.
#[derive(Clone, Copy, Debug, Default)]
struct Capacity {
    rows: usize,
    state_words: usize,
    /// After the state.
    area_words: [usize; 3],
}

impl Capacity {
    fn slot_len(self, program: &Program) -> usize {
        (self.areas(program)[2] + self.area_words[2]).next_multiple_of(32)
    }

    /// Where they start.
    fn areas(self, program: &Program) -> [usize; 3] {
        let first = program.end.with_room_for(self.rows) + self.state_words;
        [first, first + self.area_words[0], first + self.area_words[0] + self.area_words[1]]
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

    /// What `task`, which has so many rows, needs in each area.
    pub(super) fn area_words(&self, task: &Task, rows: usize) -> Result<[usize; 3], JobError> {
        let mut lengths = task.inputs.iter().map(Value::elements);
        Ok(match &task.op {
            Op::Train(train) => {
                train.terms.take(|| lengths.next_back()).map(Option::unwrap_or_default)
            }
            Op::Forward(passage) | Op::Backward(passage) => {
                let part = self.workload.part(passage)?;
                let entering = if passage.samples.is_some() { 0 } else { rows * part.inputs };
                let leaving = rows * part.outputs;
                if matches!(task.op, Op::Forward(_)) {
                    [entering, 0, leaving]
                } else {
                    [entering, leaving, entering]
                }
            }
            Op::LossGradient(_) | Op::Softmax => {
                [1, 0, 1].map(|count| count * task.inputs[0].elements())
            }
            _ => [0; 3],
        })
    }

    /// How many of `tasks` fit in the workspace together, and a slot that suits them all.
    fn next_group(&self, program: &Program, tasks: &[Task]) -> Result<(usize, Capacity), JobError> {
        let (mut count, mut room) = (0, Capacity::default());
        for task in tasks.iter().take(GROUP_JOBS_MAX) {
            let rows = largest_batch(&self.workload, task)?;
            let state_words = room.state_words.max(self.state_words(&task.op));
            let own = self.area_words(task, rows)?;
            let area_words = std::array::from_fn(|at| own[at].max(room.area_words[at]));
            let wider = Capacity {
                rows: room.rows.max(rows.min(program.pass_rows_max)),
                state_words,
                area_words,
            };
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
        let (mut inputs, mut outputs, mut records) = (Inputs::default(), Vec::new(), Vec::new());
        let areas = room.areas(program).map(|start| start as u32);
        for (task, slot) in tasks.iter_mut().zip((0..).step_by(slot_len)) {
            let rows = largest_batch(&self.workload, task)?;
            records.push(Record {
                slot: slot as u32,
                rows: rows as u32,
                areas,
                ..Record::default()
            });
            match mode.purpose {
                Purpose::Train | Purpose::Clip | Purpose::Score => {
                    self.lay_out(program, room, slot, task, &mut inputs, &mut outputs)
                }
                _ => self.lay_out_passage(
                    program,
                    room,
                    [slot, rows],
                    task,
                    &mut inputs,
                    &mut outputs,
                )?,
            }
        }
        self.gather(inputs)?;
        if tasks[0].op.describe().runs_model {
            self.gather_base(records.iter().map(|record| record.slot as usize));
        }

        let mut scratch: Vec<Scratch> = tasks.iter().map(|_| Scratch::default()).collect();
        let (workload, mut jobs) = (Arc::clone(&self.workload), Vec::new());
        for ((task, scratch), &record) in tasks.iter().zip(&mut scratch).zip(&records) {
            jobs.push(Passes::new(&workload, program.has_ties, &task.op, record, scratch)?);
        }
        let splits = [Split::Train, Split::Validation, Split::Test];
        let splits: Vec<Split> = splits
            .into_iter()
            .filter(|&split| jobs.iter().any(|job| job.split == Some(split)))
            .collect();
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
        let is_score = mode.purpose == Purpose::Score;
        if is_score {
            records.extend(jobs.iter().map(Passes::whole));
            let launch = self.launch(&records, room.rows);
            program.finish[0].run(&mut self.commands, launch);
        }

        let mut values = self.scatter(&outputs, is_score)?.into_iter();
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
            let terms = train.terms.take(|| task.inputs.pop()).into_iter().zip(room.areas(program));
            inputs.values.extend(terms.filter_map(|(term, start)| Some((term?, slot + start))));
        }
        if task.inputs.len() == 1 {
            inputs.zeros.push(state..state + state_words);
        }
        inputs.values.extend(take(&mut task.inputs).into_iter().zip([slot, state]));
        // No kernel writes the gradient of frozen weights, and only an optimizer skips them.
        match &task.op {
            Op::Train(train) if train.clip_norm.is_none() => {}
            Op::ClippedGradient(it) if it.deviation != 0.0 => {
                inputs.values.push((self.workload.noise(it).into(), sums))
            }
            _ => inputs.zeros.push(sums..sums + program.sums_len),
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
            Op::Gradient { .. } | Op::ClippedGradient(_) => {
                outputs.push(Output::new(task, sums, weights))
            }
            other => unreachable!("{other:?} has no program"),
        }
    }

    /// Likewise for a job of so many rows that goes through some layers, or through none.
    fn lay_out_passage(
        &self,
        program: &Program,
        room: Capacity,
        [slot, rows]: [usize; 2],
        task: &mut Task,
        inputs: &mut Inputs,
        outputs: &mut Vec<Output>,
    ) -> Result<(), JobError> {
        let (lengths, areas) =
            (self.area_words(task, rows)?, room.areas(program).map(|start| slot + start));
        if let Op::Forward(passage) | Op::Backward(passage) = &task.op {
            let weights = self.workload.part(passage)?.weights;
            inputs.values.push((task.inputs.remove(0), slot + weights.start));
            if let Op::Backward(_) = task.op {
                let gradient = slot + program.sums.with_room_for(room.rows) + weights.start;
                inputs.zeros.push(gradient..gradient + weights.len());
                inputs.values.extend(task.inputs.pop().map(|given| (given, areas[1])));
                outputs.push(Output::new(task, gradient, weights.len()));
            }
        }
        inputs.values.extend(task.inputs.pop().map(|entering| (entering, areas[0])));
        outputs.extend((lengths[2] > 0).then(|| Output::new(task, areas[2], lengths[2])));
        Ok(())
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
            program.finish[1].run_with(commands, launch, None, &room.areas(program)[..2]);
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
