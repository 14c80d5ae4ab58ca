//! Runs a batch of tasks on one adapter.
//!
//! Tasks of one shape form a group. One dispatch copies the group's inputs from the heap into slots
//! of the workspace, each kernel then runs once for all of them, and one dispatch copies the outputs
//! back.

mod cuts;
mod functions;
mod marks;
mod model_jobs;
mod passes;
mod slots;
mod steps;
mod sums;
mod transfer;
mod vector_jobs;

use std::collections::BTreeMap;
use std::sync::Arc;

use jobs::{Backend, Floats, JobError, JobId, Op, Task, Value, Values};
use native::Workload;
use native::workload::NonFinite;
use smallvec::smallvec;

use crate::GpuError;
use crate::device::{Gpu, GpuValue, Heap, Recorder, Shards, WORD_BYTES};
use crate::kernels::{Pipelines, Step, optimizer, vector};
use crate::program::{Mode, Program};
use marks::Marks;

/// The most jobs in one group; a grid can be 65,535 deep.
const GROUP_JOBS_MAX: usize = 4096;

/// What the tasks of a group have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    /// Combinations, products and choices of vectors of this length.
    ElementWise(usize),
    /// Functions of each element or pair.
    Function(usize),
    Norm(usize),
    /// Sums and dot products.
    Sum(usize),
    Step(usize),
    /// Picks, puts and joins of any length. Scalars are apart so that they can be read together.
    Cut {
        is_scalar: bool,
    },
    Model(Mode),
}

/// How a task gets its outputs.
enum Route {
    /// It needs no arithmetic on the GPU.
    Done(Values),
    Group(Shape),
}

/// One adapter, and everything that is kept for it between batches.
pub(crate) struct Lane {
    /// What runs the jobs that have no kernel.
    host: Arc<dyn Backend>,
    workload: Arc<Workload>,
    gpu: Arc<Gpu>,
    recorder: Recorder,
    heap: Heap,
    shards: Shards,
    /// What a group may take, unless a single job needs more.
    workspace_words: usize,
    pipelines: Pipelines,
    programs: BTreeMap<Mode, Arc<Program>>,
    copy: Vec<Step>,
    element_wise: Vec<Step>,
    functions: Vec<Step>,
    norm: Vec<Step>,
    sum: Vec<Step>,
    step: Vec<Step>,
    marks: Marks,
    non_finite_on_host: NonFinite,
}

impl Lane {
    pub fn new(
        workload: Arc<Workload>,
        host: Arc<dyn Backend>,
        gpu: Gpu,
        memory_bytes: u64,
    ) -> Result<Self, GpuError> {
        let gpu = Arc::new(gpu);
        let words = usize::try_from(memory_bytes / WORD_BYTES).unwrap_or(usize::MAX);
        let workspace_words = (words / 4).min(gpu.words_max);
        let mut pipelines = Pipelines::new(Arc::clone(&gpu));
        let [copy, element_wise, functions, norm, sum, step] = pipelines.compile([
            vec![vector::copy()],
            vec![vector::element_wise()],
            vec![vector::functions()],
            vector::norm(),
            vector::sum(),
            vec![optimizer::given_gradient(&workload)],
        ])?;
        Ok(Self {
            host,
            workload,
            recorder: Recorder::new(Arc::clone(&gpu))?,
            heap: Heap::new(Arc::clone(&gpu), words - workspace_words),
            shards: Shards::default(),
            gpu,
            workspace_words,
            pipelines,
            programs: BTreeMap::new(),
            copy,
            element_wise,
            functions,
            norm,
            sum,
            step,
            marks: Marks::default(),
            non_finite_on_host: NonFinite::default(),
        })
    }

    /// Starts `tasks`, and returns their outputs without waiting for them.
    pub fn run(&mut self, tasks: Vec<Task>) -> Result<Vec<Values>, JobError> {
        self.gpu.check()?;
        let mut outputs = vec![Values::new(); tasks.len()];
        let mut groups: BTreeMap<Shape, (Vec<usize>, Vec<Task>)> = BTreeMap::new();
        for (position, mut task) in tasks.into_iter().enumerate() {
            match self.route(&mut task)? {
                Route::Done(values) => outputs[position] = values,
                Route::Group(shape) => {
                    let (positions, tasks) = groups.entry(shape).or_default();
                    positions.push(position);
                    tasks.push(task);
                }
            }
        }
        for (shape, (positions, tasks)) in groups {
            let results = match shape {
                Shape::ElementWise(len) => self.run_element_wise(len, tasks)?,
                Shape::Norm(len) => self.run_norms(len, tasks)?,
                Shape::Function(len) => {
                    self.run_in_slots(tasks, slots::inputs_len, |lane, it| {
                        lane.run_functions(len, it)
                    })?
                }
                Shape::Sum(len) => {
                    self.run_in_slots(tasks, sums::slot_len, |lane, it| lane.run_sums(len, it))?
                }
                Shape::Step(len) => {
                    self.run_in_slots(tasks, steps::slot_len, |lane, it| lane.run_steps(len, it))?
                }
                Shape::Cut { .. } => self.run_in_slots(tasks, cuts::slot_len, Self::run_cuts)?,
                Shape::Model(mode) => self.run_model_jobs(mode, tasks)?,
            };
            for (position, values) in positions.into_iter().zip(results) {
                outputs[position] = values;
            }
        }
        Ok(outputs)
    }

    /// Checks `task`, and leaves each of its inputs on this adapter or on the host.
    fn route(&mut self, task: &mut Task) -> Result<Route, JobError> {
        for input in &mut task.inputs {
            if GpuValue::on(&self.gpu, input).is_none() {
                *input = Value::Host(input.to_host()?);
            }
        }
        let lengths: Vec<usize> = task.inputs.iter().map(Value::elements).collect();
        let elements = self.workload.output_elements(&task.op, &lengths)?;
        let is_on_host = |input: &Value| matches!(input, Value::Host(_));
        // The adapter's limit and never the budget, since the host rounds differently.
        let fits = |slot_len: usize| slot_len <= self.gpu.words_max;
        let host = |len, value| Route::Done(smallvec![Floats::filled(len, value).into()]);
        Ok(match &task.op {
            Op::Train(train) if train.terms.soft_targets.is_some() => self.run_on_host(task)?,
            Op::Score { samples, metrics }
                if metrics.is_empty() || self.workload.rows(samples)?.1.count() == 0 =>
            {
                host(metrics.len(), f32::NAN)
            }
            Op::Score { .. } => Route::Group(Shape::Model(Mode::Score)),
            Op::Train(_) | Op::Gradient { .. } => {
                let rows = passes::largest_batch(&self.workload, &task.op)?;
                Route::Group(Shape::Model(Mode::training(rows)))
            }
            Op::Combine(_) | Op::Multiply => Route::Group(Shape::ElementWise(lengths[0])),
            Op::Norm => Route::Group(Shape::Norm(lengths[0])),
            Op::ChooseIfLess => {
                let is_known = task.inputs[..2].iter().all(is_on_host);
                // The host must know the length of every value.
                if is_known || lengths[2] != lengths[3] {
                    Route::Done(smallvec![vector_jobs::choose_on_host(&task.inputs)?])
                } else {
                    Route::Group(Shape::ElementWise(lengths[2]))
                }
            }
            Op::Map(_) | Op::Zip(_) if fits(slots::inputs_len(task)) => {
                Route::Group(Shape::Function(lengths[0]))
            }
            Op::Sum | Op::Dot if fits(sums::slot_len(task)) => Route::Group(Shape::Sum(lengths[0])),
            Op::Step(_) if fits(steps::slot_len(task)) => Route::Group(Shape::Step(lengths[0])),
            // A copy has the same bits anywhere, so what is all on the host stays there.
            Op::Pick(_) | Op::Put(_) | Op::Join
                if !task.inputs.iter().all(is_on_host) && fits(cuts::slot_len(task)) =>
            {
                Route::Group(Shape::Cut { is_scalar: elements == 1 })
            }
            // The host computes every kind of job, so a new one needs no kernel.
            _ => self.run_on_host(task)?,
        })
    }

    fn run_on_host(&self, task: &mut Task) -> Result<Route, JobError> {
        let inputs = std::mem::take(&mut task.inputs);
        let outputs = self.host.run(Task { job: None, op: task.op.clone(), inputs })?;
        for output in &outputs {
            self.non_finite_on_host.inspect(task.job, &task.op, &output.to_host()?);
        }
        Ok(Route::Done(outputs))
    }

    /// Waits for all work, and returns the earliest job that made a NaN or an infinity.
    pub fn first_non_finite(&self) -> Result<Option<JobId>, GpuError> {
        let on_gpu = self.marks.first(&self.recorder.read_non_finite()?);
        Ok(on_gpu.into_iter().chain(self.non_finite_on_host.first()).min())
    }
}
