//! The `native` backend: a model's graph on our own kernels, with the same bits on every processor.

mod activation;
mod cells;
mod clipping;
mod convolution;
mod dense;
mod dropout;
mod embedding;
mod lowering;
mod maps;
mod moving;
mod normalization;
mod pass;
mod passage;
mod pooling;
mod products;
mod program;
mod recurrent;
mod scratch;
mod softmax;

use std::ops::Range;
use std::sync::{Arc, Mutex};

use diagnostic::{Diagnostic, diagnostic};
use jobs::{
    Backend, Draw, Floats, JobError, JobId, Metric, Op, Optimizer, OptimizerState, SampleSet, Task,
    Train, Value, Values,
};
use smallvec::smallvec;

use crate::workload::{Batches, HostValues, NonFinite, Workload};
use lowering::lower;
use pass::{GradientSink, Pass};
use program::Program;
use scratch::Scratch;

/// Scoring keeps nothing for a backward pass, so its pieces only have to stay in cache.
const SCORE_BATCH_SIZE: usize = 60;

/// Computes jobs on the calling thread.
#[derive(Debug)]
pub struct NativeBackend {
    workload: Arc<Workload>,
    program: Program,
    /// If so, no stage may change a weight, since an earlier one may still need it.
    has_ties: bool,
    /// For the few ranges of layers that passages have named.
    part_programs: Mutex<Vec<(Range<u32>, Arc<Program>)>>,
    non_finite: NonFinite,
}

impl NativeBackend {
    /// Prepares to run `workload` on its [instruction set](Workload::instructions).
    pub fn new(workload: Arc<Workload>) -> Result<Self, Diagnostic> {
        if let Some(name) = workload.network().module() {
            return Err(diagnostic!(
                "model (module `{name}`): the native backend cannot run a burn module"
            ));
        }
        let program = lower(&workload, 0..workload.network().layers().len());
        Ok(Self {
            has_ties: workload.network().graph().has_ties(),
            workload,
            program,
            part_programs: Mutex::default(),
            non_finite: NonFinite::default(),
        })
    }

    fn train(
        &self,
        train: &Train,
        weights: &mut [f32],
        state: &mut [f32],
        [anchor, correction, targets]: [Option<&[f32]>; 3],
        scratch: &mut Scratch,
    ) -> Result<(), JobError> {
        let Scratch { layers, order, gradient, .. } = scratch;
        let plain = train.optimizer == Optimizer::Sgd
            && train.weight_decay == 0.0
            && train.clip_norm.is_none()
            && anchor.or(correction).is_none()
            && !self.has_ties;
        let positions = &mut Vec::new();
        let mut soft_targets = self.workload.soft_targets(train, targets, positions)?;
        let mut pass = Pass::new(&self.workload, &self.program, layers);
        let mut batches =
            self.workload.batches(&train.samples, &train.phases, train.draw, order)?;
        while let Some(batch) = batches.next_batch() {
            let targets = soft_targets.as_mut().map(|all| all.next_batch(&batch));
            if plain && batch.rows.len() <= self.program.piece_len(true) {
                let sink = GradientSink::InPlace { weights, rate: batch.learning_rate };
                pass.train_step(&batch, train.draw, targets, sink);
            } else {
                let gradient = gradient.zeroed(weights.len());
                pass.train_step(
                    &batch,
                    train.draw,
                    targets,
                    GradientSink::Gradient { weights, gradient },
                );
                self.workload.add_terms(train, [anchor, correction], weights, gradient);
                self.workload.optimize(&batch.optimizer_step(train), weights, gradient, state);
            }
            pass.update_statistics(weights, batch.rows.len());
        }
        Ok(())
    }

    /// Turns the inputs of a training job into its outputs.
    fn train_values(&self, train: &Train, values: &mut HostValues) -> Result<(), JobError> {
        let terms = train.terms.take(|| values.pop());
        let terms = terms.each_ref().map(|term| term.as_deref().map(|term| &term[..]));
        let state_len = values[0].len() * train.optimizer.state_vectors();
        if train.state == OptimizerState::Start {
            values.push(Arc::new(Floats::filled(state_len, 0.0)));
        }
        if self.workload.rows(&train.samples)?.1.count() == 0 || train.steps() == 0 {
            return Ok(());
        }
        let mut values = values.iter_mut().map(Arc::make_mut);
        let weights = values.next().expect("the inputs were checked");
        Scratch::with(|scratch| match values.next() {
            Some(state) => self.train(train, weights, state, terms, scratch),
            None => {
                let mut state = std::mem::take(&mut scratch.optimizer_state);
                let result = self.train(train, weights, state.zeroed(state_len), terms, scratch);
                scratch.optimizer_state = state;
                result
            }
        })
    }

    fn gradient(
        &self,
        weights: &[f32],
        samples: &SampleSet,
        batch_size: u32,
        draw: Draw,
    ) -> Result<Floats, JobError> {
        let (mut gradient, phases) =
            (Floats::filled(weights.len(), 0.0), Batches::single(batch_size));
        Scratch::with(|Scratch { layers, order, .. }| {
            if let Some(batch) = self.workload.batches(samples, &phases, draw, order)?.next_batch()
            {
                let sink = GradientSink::Gradient { weights, gradient: &mut gradient };
                Pass::new(&self.workload, &self.program, layers)
                    .train_step(&batch, draw, None, sink);
            }
            Ok(gradient)
        })
    }

    fn clips_within_batches(&self) -> bool {
        !self.has_ties && self.workload.objective().steps == 1 && self.program.measures_samples()
    }

    fn score(
        &self,
        weights: &[f32],
        samples: &SampleSet,
        metrics: &[Metric],
    ) -> Result<Floats, JobError> {
        let (split, rows) = self.workload.rows(samples)?;
        let mut scorer = self.workload.scorer(split, metrics);
        Scratch::with(|Scratch { layers, order, .. }| {
            order.clear();
            order.extend(rows.iter());
            let mut pass = Pass::new(&self.workload, &self.program, layers);
            for rows in order.chunks(self.program.samples_max.min(SCORE_BATCH_SIZE)) {
                scorer.add(rows.iter().copied(), pass.predict(weights, split, rows));
            }
        });
        Ok(scorer.finish())
    }
}

impl Backend for NativeBackend {
    fn name(&self) -> &'static str {
        "native"
    }

    fn hardware(&self) -> String {
        self.workload.instructions().name().to_owned()
    }

    fn run(&self, Task { job, op, inputs }: Task) -> Result<Values, JobError> {
        if matches!(op, Op::Tuned(_))
            || matches!(op, Op::ClippedGradient(_)) && !self.clips_within_batches()
        {
            return self.workload.run_in_parts(self, Task { job, op, inputs });
        }
        let mut values = self.workload.host_inputs(&op, inputs)?;
        match &op {
            Op::Train(train) => self.train_values(train, &mut values)?,
            Op::TrainUnfrozen(train) => {
                let unfrozen = Self::new(Arc::new(self.workload.unfrozen()));
                let unfrozen = unfrozen.map_err(|cause| JobError(cause.into()))?;
                unfrozen.train_values(train, &mut values)?;
            }
            Op::Gradient { samples, batch_size, draw } => {
                values[0] = Arc::new(self.gradient(&values[0], samples, *batch_size, *draw)?);
            }
            Op::ClippedGradient(clipping) => {
                values[0] = Arc::new(clipping::clipped_gradient(
                    &self.workload,
                    &self.program,
                    &values[0],
                    clipping,
                )?)
            }
            Op::Score { samples, metrics } => {
                return Ok(smallvec![self.score(&values[0], samples, metrics)?.into()]);
            }
            Op::Forward(passage) => values = self.run_passage(passage, &values, None)?,
            Op::Backward(passage) => {
                let gradient = values.pop().expect("the inputs were checked");
                values = self.run_passage(passage, &values, Some(&gradient))?;
            }
            _ => values = self.workload.compute_vector_op(&op, values)?,
        }
        let can_diverge = op.describe().can_diverge;
        for output in &mut values {
            if can_diverge && !self.workload.instructions().all_finite(output) {
                job.into_iter().for_each(|job| self.non_finite.record(job));
                // Processors differ in the sign and payload that they give a NaN.
                let nans = Arc::make_mut(output).iter_mut().filter(|value| value.is_nan());
                nans.for_each(|nan| *nan = f32::NAN);
            }
        }
        Ok(values.into_iter().map(Value::Host).collect())
    }

    fn first_non_finite(&self) -> Result<Option<JobId>, JobError> {
        Ok(self.non_finite.first())
    }
}
