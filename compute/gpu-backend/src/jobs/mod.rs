//! Runs a batch of tasks on one adapter.
//!
//! Tasks of one shape form a group. One dispatch copies the group's inputs from the heap into slots
//! of the workspace, each kernel then runs once for all of them, and one dispatch copies the outputs
//! back.

mod aggregation;
mod compression;
mod element_wise;
mod in_parts;
mod model_jobs;
mod non_finite;
mod passes;
mod reductions;
mod slices;
mod slots;
mod steps;
mod transfer;

use std::collections::BTreeMap;
use std::sync::Arc;

use jobs::{Backend, Floats, JobError, JobId, Op, Task, Value, Values};
use native::Workload;
use native::workload::NonFinite;
use smallvec::smallvec;

use crate::GpuError;
use crate::device::{Commands, Gpu, GpuValue, Heap, Page, Shards, WORD_BYTES};
use crate::kernels::{CompiledKernel, Pipelines, optimizer, vector};
use crate::program::{Mode, Program, clips_within_batches};
use compression::Scheme;
use non_finite::NonFiniteFlags;

/// The most jobs in one group; a grid can be 65,535 deep.
const GROUP_JOBS_MAX: usize = 4096;

/// What the tasks of a group have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum GroupKey {
    /// Combinations, products and choices of vectors of this length.
    ElementWise(usize),
    /// Functions of each element or pair.
    Function(usize),
    Norm(usize),
    /// Sums and dot products.
    Sum(usize),
    Step(usize),
    /// Picks, puts and joins of any length. Scalars are apart so that they can be read together.
    Slice {
        is_scalar: bool,
    },
    Model(Mode),
    Compress(Scheme, usize),
    Aggregation(aggregation::Shape),
}

/// How a task gets its outputs.
enum Route {
    /// It needs no arithmetic on the GPU.
    Done(Values),
    Group(GroupKey),
}

/// One adapter, and everything that is kept for it between batches.
pub(crate) struct Lane {
    /// What runs the jobs that have no kernel.
    fallback: Arc<dyn Backend>,
    workload: Arc<Workload>,
    gpu: Arc<Gpu>,
    commands: Commands,
    heap: Heap,
    shards: Shards,
    /// The model's frozen base.
    base: Option<Page>,
    compressors: BTreeMap<Scheme, Vec<CompiledKernel>>,
    /// Empty until a job needs them.
    aggregation: Vec<CompiledKernel>,
    /// What a group may take, unless a single job needs more.
    workspace_words: usize,
    pipelines: Pipelines,
    programs: BTreeMap<Mode, Arc<Program>>,
    copy: Vec<CompiledKernel>,
    element_wise: Vec<CompiledKernel>,
    functions: Vec<CompiledKernel>,
    norm: Vec<CompiledKernel>,
    sum: Vec<CompiledKernel>,
    step: Vec<CompiledKernel>,
    non_finite_flags: NonFiniteFlags,
    non_finite_on_cpu: NonFinite,
}

impl Lane {
    pub fn new(
        workload: Arc<Workload>,
        fallback: Arc<dyn Backend>,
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
        let weights = workload.network().base();
        gpu.check_fits(weights.len(), || "the frozen base".to_owned(), "use a smaller `model`")?;
        let base = (!weights.is_empty()).then(|| gpu.page(weights.len())).transpose()?;
        base.iter().for_each(|page| gpu.upload(page, 0, bytemuck::cast_slice(weights)));
        Ok(Self {
            base,
            compressors: BTreeMap::new(),
            aggregation: Vec::new(),
            fallback,
            workload,
            commands: Commands::new(Arc::clone(&gpu))?,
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
            non_finite_flags: NonFiniteFlags::default(),
            non_finite_on_cpu: NonFinite::default(),
        })
    }

    /// Starts `tasks`, and returns their outputs without waiting for them.
    pub fn run(&mut self, tasks: Vec<Task>) -> Result<Vec<Values>, JobError> {
        self.gpu.check()?;
        let mut outputs = vec![Values::new(); tasks.len()];
        let mut groups: BTreeMap<GroupKey, (Vec<usize>, Vec<Task>)> = BTreeMap::new();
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
                GroupKey::ElementWise(len) => self.run_element_wise(len, tasks)?,
                GroupKey::Function(_) => {
                    self.run_in_slots(tasks, slots::inputs_len, Self::run_element_wise_group)?
                }
                GroupKey::Norm(_) | GroupKey::Sum(_) => {
                    self.run_in_slots(tasks, reductions::slot_len, Self::run_reductions)?
                }
                GroupKey::Step(_) => self.run_in_slots(tasks, steps::slot_len, Self::run_steps)?,
                GroupKey::Slice { .. } => {
                    self.run_in_slots(tasks, slices::slot_len, Self::run_slices)?
                }
                GroupKey::Compress(..) => {
                    self.run_in_slots(tasks, compression::slot_len, Self::run_compression)?
                }
                GroupKey::Aggregation(_) => {
                    self.run_in_slots(tasks, aggregation::slot_len, Self::run_aggregation)?
                }
                GroupKey::Model(mode) => self.run_model_jobs(mode, tasks)?,
            };
            for (position, values) in positions.into_iter().zip(results) {
                outputs[position] = values;
            }
        }
        Ok(outputs)
    }

    /// Checks `task`, and leaves each of its inputs on this adapter or in main memory.
    fn route(&mut self, task: &mut Task) -> Result<Route, JobError> {
        for input in &mut task.inputs {
            if GpuValue::on(&self.gpu, input).is_none() {
                *input = Value::Host(input.to_host()?);
            }
        }
        let lengths: Vec<usize> = task.inputs.iter().map(Value::elements).collect();
        let elements = self.workload.output_elements(&task.op, &lengths)?;
        let is_on_host = |input: &Value| matches!(input, Value::Host(_));
        // The adapter's limit and never the budget, since the CPU rounds differently.
        let fits = |slot_len: usize| slot_len <= self.gpu.words_max;
        Ok(match &task.op {
            Op::Score { samples, metrics }
                if metrics.is_empty() || self.workload.rows(samples)?.1.count() == 0 =>
            {
                Route::Done(smallvec![Floats::filled(metrics.len(), f32::NAN).into()])
            }
            Op::Tuned(tuned) => {
                Route::Done(self.run_tuned(*tuned.clone(), std::mem::take(&mut task.inputs))?)
            }
            Op::ClippedGradient(clipping) if !clips_within_batches(&self.workload) => {
                Route::Done(self.clip_by_samples(clipping, task)?)
            }
            Op::Distances { .. } | Op::Mix | Op::Ranked(_) if fits(aggregation::slot_len(task)) => {
                Route::Group(GroupKey::Aggregation(aggregation::Shape::of(task).expect("it fits")))
            }
            Op::Train(_)
            | Op::Gradient { .. }
            | Op::ClippedGradient(_)
            | Op::Score { .. }
            | Op::Forward(_)
            | Op::Backward(_)
            | Op::LossGradient(_)
            | Op::Softmax => {
                let rows = passes::largest_batch(&self.workload, task)?;
                if self.has_program(task, rows)? {
                    Route::Group(GroupKey::Model(Mode::of(&task.op, rows)))
                } else {
                    self.run_on_cpu(task)?
                }
            }
            &Op::Compress(compressor, _) if lengths[0] > 0 && fits(compression::slot_len(task)) => {
                Route::Group(GroupKey::Compress(Scheme::of(compressor), lengths[0]))
            }
            Op::Combine(_) | Op::Multiply => Route::Group(GroupKey::ElementWise(lengths[0])),
            Op::Norm => {
                self.check_vector_fits(lengths[0], reductions::slot_len(task))?;
                Route::Group(GroupKey::Norm(lengths[0]))
            }
            Op::ChooseIfLess => {
                let is_known = task.inputs[..2].iter().all(is_on_host);
                // The CPU must know the length of every value.
                if is_known || lengths[2] != lengths[3] {
                    let (left, right) = (task.inputs[0].to_host()?, task.inputs[1].to_host()?);
                    Route::Done(smallvec![task.inputs[Op::choice(left[0], right[0])].clone()])
                } else {
                    Route::Group(GroupKey::ElementWise(lengths[2]))
                }
            }
            Op::Map(_) | Op::Zip(_) if fits(slots::inputs_len(task)) => {
                Route::Group(GroupKey::Function(lengths[0]))
            }
            Op::Sum | Op::Dot if fits(reductions::slot_len(task)) => {
                Route::Group(GroupKey::Sum(lengths[0]))
            }
            Op::Step(_) if fits(steps::slot_len(task)) => Route::Group(GroupKey::Step(lengths[0])),
            // A copy has the same bits anywhere, so what is all in main memory stays there.
            Op::Pick(_) | Op::Put(_) | Op::Join
                if !task.inputs.iter().all(is_on_host) && fits(slices::slot_len(task)) =>
            {
                Route::Group(GroupKey::Slice { is_scalar: elements == 1 })
            }
            // The CPU computes every kind of job, so a new one needs no kernel.
            _ => self.run_on_cpu(task)?,
        })
    }

    fn has_program(&self, task: &Task, rows: usize) -> Result<bool, JobError> {
        let network = self.workload.network();
        let fits = |words: &[usize]| words.iter().sum::<usize>() <= self.gpu.words_max / 2;
        let areas = self.area_words(task, rows)?;
        Ok(match &task.op {
            Op::Train(_) | Op::Gradient { .. } | Op::Score { .. } => fits(&areas[2..]),
            // No kernel writes the gradient of tokens.
            Op::Backward(passage)
                if passage.samples.is_none()
                    && network.takes_tokens_from(passage.layers.start as usize) =>
            {
                false
            }
            _ => rows > 0 && fits(&areas),
        })
    }

    fn run_on_cpu(&self, task: &mut Task) -> Result<Route, JobError> {
        let inputs = std::mem::take(&mut task.inputs);
        let outputs = self.fallback.run(Task { job: None, op: task.op.clone(), inputs })?;
        for output in &outputs {
            self.non_finite_on_cpu.inspect(task.job, &task.op, &output.to_host()?);
        }
        Ok(Route::Done(outputs))
    }

    /// Waits for all work, and returns the earliest job that made a NaN or an infinity.
    pub fn first_non_finite(&self) -> Result<Option<JobId>, GpuError> {
        let on_gpu = self.non_finite_flags.first(&self.commands.read_non_finite()?);
        Ok(on_gpu.into_iter().chain(self.non_finite_on_cpu.first()).min())
    }
}
