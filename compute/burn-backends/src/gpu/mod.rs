//! Jobs on burn-wgpu, one at a time, with the data set and the models staying on the GPU.

mod adapter;
mod optimizer;
mod samples;
mod store;
mod sums;

use std::sync::{Arc, Mutex};

use burn::tensor::{Bool, Device, StreamId, Tensor};
use diagnostic::Diagnostic;
use jobs::{Draw, JobError, JobId, Op, OptimizerState, Task, Train, Value, Values};
use native::workload::{Batch, Batches, NonFinite};

use crate::cpu::Cpu;
use crate::learner::{Learner, Update};
use crate::panics::{caught, lock};
use optimizer::Trainee;
use samples::Samples;
use store::{Store, Vector};

/// How many outputs are looked through for NaNs with one read-back.
const PROBES_MAX: usize = 256;

pub(crate) struct Gpu {
    learner: Learner,
    /// What runs the jobs that are not written for a GPU.
    fallback: Cpu,
    store: Arc<Store>,
    samples: Samples,
    /// Which weights no optimizer moves, if there are any.
    fixed: Option<Tensor<1, Bool>>,
    description: String,
    non_finite: NonFinite,
    /// A number for each recent output that is zero if it is finite. A job holds this lock
    /// throughout, so that the GPU needs the working memory of only one.
    probes: Mutex<Vec<(JobId, Tensor<1>)>>,
}

/// burn gives each thread its own queue and memory pool unless it is told otherwise.
fn on_stream<T>(work: impl FnOnce() -> T) -> T {
    StreamId { value: 0 }.executes(work)
}

fn guarded<T>(work: impl FnOnce() -> Result<T, JobError>) -> Result<T, JobError> {
    caught(work).map_err(|panic| JobError(format!("reading from the GPU failed: {panic}")))?
}

impl Gpu {
    pub fn new(
        adapter: usize,
        memory_bytes: u64,
        learner: impl FnOnce(&Device) -> Result<Learner, Diagnostic>,
        fallback: Cpu,
    ) -> Result<Self, Diagnostic> {
        on_stream(|| {
            let adapter::Adapter { device, description } = adapter::open(adapter)?;
            let learner = learner(&device)?;
            let (workload, store) = (&learner.workload, Store::new(device, memory_bytes));
            let samples = Samples::new(Arc::clone(workload.dataset()), Arc::clone(&store));
            let len = workload.network().len();
            let mut fixed = vec![1.0; len];
            workload.trainable().iter().for_each(|range| fixed[range.clone()].fill(0.0));
            let fixed =
                fixed.contains(&1.0).then(|| store.upload(fixed, [len]).greater_scalar(0.5));
            let (non_finite, probes) = Default::default();
            Ok(Self { learner, fallback, store, samples, fixed, description, non_finite, probes })
        })
    }

    pub fn hardware(&self) -> String {
        self.description.clone()
    }

    pub fn counters(&self) -> Vec<(&'static str, u64)> {
        self.store.counters()
    }

    pub fn first_non_finite(&self) -> Result<Option<JobId>, JobError> {
        guarded(|| on_stream(|| self.read_probes(&mut lock(&self.probes))))?;
        Ok(self.non_finite.first())
    }

    pub fn run(&self, task: Task) -> Result<Values, JobError> {
        let mut probes = lock(&self.probes);
        on_stream(|| {
            let inputs = task.inputs.iter().map(|value| self.store.find(value));
            let inputs: Vec<Vector> = inputs.collect::<Result<_, _>>()?;
            let lengths: Vec<usize> = inputs.iter().map(Vector::len).collect();
            self.learner.workload.check_inputs(&task.op, &lengths)?;
            self.learner.check_loss(&task.op)?;
            if task.op == Op::ChooseIfLess {
                return self.choose(task, &inputs);
            }
            let mut outputs = Values::new();
            for output in self.compute(&task.op, &inputs)? {
                outputs.push(self.keep(&task, output, &mut probes)?);
            }
            Ok(outputs)
        })
    }

    fn keep(
        &self,
        task: &Task,
        output: Vector,
        probes: &mut Vec<(JobId, Tensor<1>)>,
    ) -> Result<Value, JobError> {
        match output {
            Vector::Gpu(tensor) => {
                probes.extend(task.job.map(|job| (job, sums::total(tensor.clone() * 0.0))));
                if probes.len() >= PROBES_MAX {
                    self.read_probes(probes)?;
                }
                self.store.keep(tensor)
            }
            // A GPU buffer cannot be empty, and scores are wanted in main memory.
            Vector::Host(floats) if floats.is_empty() || !task.op.describe().can_diverge => {
                Ok(Value::Host(floats))
            }
            Vector::Host(ref floats) => {
                self.non_finite.inspect(task.job, &task.op, floats);
                self.store.keep(self.store.tensor(&output))
            }
        }
    }

    fn read_probes(&self, probes: &mut Vec<(JobId, Tensor<1>)>) -> Result<(), JobError> {
        let (jobs, tensors): (Vec<_>, Vec<_>) = probes.drain(..).unzip();
        if !jobs.is_empty() {
            let probes = jobs.into_iter().zip(self.store.read(Tensor::cat(tensors, 0))?);
            probes
                .filter(|(_, probe)| *probe != 0.0)
                .for_each(|(job, _)| self.non_finite.record(job));
        }
        Ok(())
    }

    /// Decides on the CPU, so that the chosen value is passed on and not copied.
    fn choose(&self, mut task: Task, inputs: &[Vector]) -> Result<Values, JobError> {
        let [left, right] = [self.store.floats(&inputs[0])?, self.store.floats(&inputs[1])?];
        Ok(Values::from_iter([task.inputs.swap_remove(Op::choice(left[0], right[0]))]))
    }

    fn compute(&self, op: &Op, inputs: &[Vector]) -> Result<Vec<Vector>, JobError> {
        let workload = &self.learner.workload;
        let input = |position: usize| self.store.tensor(&inputs[position]);
        let has_elements = inputs.first().is_some_and(|first| first.len() > 0);
        let output = match op {
            Op::Train(train) => return self.train(train, inputs),
            Op::Score { samples, metrics } => {
                let scores =
                    self.learner.score(self.split(&input(0)), &self.samples, samples, metrics)?;
                return Ok(vec![Vector::Host(scores.into())]);
            }
            Op::Gradient { samples, batch_size, draw } => {
                let (phases, order) = (Batches::single(*batch_size), &mut Vec::new());
                match workload.batches(samples, &phases, *draw, order)?.next_batch() {
                    Some(batch) => self.step(&mut input(0), &batch, *draw, None)?,
                    None => self.zeros(inputs[0].len()),
                }
            }
            Op::Combine(weights) if has_elements => (1..weights.len())
                .fold(input(0) * weights[0], |sum, at| sum + input(at) * weights[at]),
            Op::Multiply if has_elements => input(0) * input(1),
            Op::Norm if has_elements => sums::norm(input(0)),
            Op::Forward(passage) | Op::Backward(passage) => {
                if passage.draw.is_some() {
                    self.check_batch(
                        workload.passage_samples(passage, inputs.get(1).map_or(0, Vector::len))?,
                    )?;
                }
                let inputs = inputs
                    .iter()
                    .map(|input| self.store.floats(input))
                    .collect::<Result<_, _>>()?;
                let (place, is_backward) =
                    ((&self.store.device, &self.samples as _), matches!(op, Op::Backward(_)));
                let outputs = self.learner.run_passage(place, passage, inputs, is_backward)?;
                return Ok(outputs.into_iter().map(|output| Vector::Host(output.into())).collect());
            }
            _ => {
                let inputs = inputs.iter().map(|input| self.store.floats(input).map(Value::from));
                let inputs = inputs.collect::<Result<_, _>>()?;
                let outputs = self.fallback.run(Task { job: None, op: op.clone(), inputs })?;
                return outputs.iter().map(|output| output.to_host().map(Vector::Host)).collect();
            }
        };
        Ok(vec![Vector::Gpu(output)])
    }

    fn train(&self, train: &Train, inputs: &[Vector]) -> Result<Vec<Vector>, JobError> {
        let mut inputs: Vec<&Vector> = inputs.iter().collect();
        let [anchor, correction, targets] = train.terms.take(|| inputs.pop());
        let [anchor, correction] =
            [anchor, correction].map(|it| it.map(|it| self.store.tensor(it)));
        let (targets, positions) =
            (targets.map(|it| self.store.floats(it)).transpose()?, &mut Vec::new());
        let mut soft_targets =
            self.learner.workload.soft_targets(train, targets.as_deref(), positions)?;
        let (len, vectors) = (inputs[0].len(), train.optimizer.state_vectors());
        let state = match inputs.get(1).filter(|_| vectors > 0) {
            Some(state) => self.store.tensor(state).split(len, 0),
            None => (0..vectors).map(|_| self.zeros(len)).collect(),
        };
        let mut trainee = Trainee { weights: self.store.tensor(inputs[0]), state };
        let order = &mut Vec::new();
        let mut batches =
            self.learner.workload.batches(&train.samples, &train.phases, train.draw, order)?;
        while let Some(batch) = batches.next_batch() {
            let targets = soft_targets.as_mut().map(|all| all.next_batch(&batch));
            let mut gradient = self.step(&mut trainee.weights, &batch, train.draw, targets)?;
            let pull = train.terms.proximal.zip(anchor.clone());
            let pull = pull.map(|(mu, anchor)| (trainee.weights.clone() - anchor) * mu);
            for term in pull.into_iter().chain(correction.clone()) {
                gradient = gradient
                    + self
                        .fixed
                        .iter()
                        .fold(term, |term, fixed| term.mask_fill(fixed.clone(), 0.0));
            }
            trainee.optimize(train, &batch, gradient, self.fixed.as_ref());
        }
        let state = match (train.state, vectors) {
            (OptimizerState::Discard, _) => None,
            (_, 0) => Some(Vector::Host(Arc::default())),
            _ => Some(Vector::Gpu(Tensor::cat(trainee.state, 0))),
        };
        Ok([Vector::Gpu(trainee.weights)].into_iter().chain(state).collect())
    }

    /// One batch's gradient. The running statistics in `weights` move on.
    fn step(
        &self,
        weights: &mut Tensor<1>,
        batch: &Batch,
        draw: Draw,
        soft_targets: Option<&[f32]>,
    ) -> Result<Tensor<1>, JobError> {
        self.check_batch(batch.rows.len())?;
        let updates =
            self.learner.step(self.split(weights), &self.samples, batch, draw, soft_targets);
        let mut gradient = self.zeros(weights.dims()[0]);
        for (update, place) in updates.into_iter().zip(self.learner.places()) {
            match update {
                Update::Gradient(part) => gradient.inplace(|all| all.slice_assign(place, part)),
                Update::Statistic(part) => weights.inplace(|all| all.slice_assign(place, part)),
                Update::Nothing => {}
            }
        }
        Ok(gradient)
    }

    fn check_batch(&self, samples: usize) -> Result<(), JobError> {
        if !self.description.contains("llvmpipe") {
            return Ok(());
        }
        sums::check_software_batch(self.learner.workload.network(), samples)
    }

    fn split(&self, weights: &Tensor<1>) -> Vec<Tensor<1>> {
        self.learner.places().map(|place| weights.clone().slice(place)).collect()
    }

    fn zeros(&self, len: usize) -> Tensor<1> {
        Tensor::zeros([len], &self.store.device)
    }
}
