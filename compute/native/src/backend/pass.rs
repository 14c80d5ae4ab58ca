//! The forward and backward pass of a batch.

use std::ops::Range;

use jobs::{Draw, Split};

use super::program::{Program, Stage};
use super::scratch::{Layers, Saved, Shared};
use crate::workload::Batch;
use crate::workload::loss::{self, LossTargets};
use crate::{Instructions, Workload};
use models::data::Features;

/// Where the backward pass puts each tensor's gradient.
pub enum GradientSink<'a> {
    /// Straight into the weights, as a step of plain SGD. The batch must be one piece.
    InPlace { weights: &'a mut [f32], rate: f32 },
    /// Into a vector that starts as zeros.
    Gradient { weights: &'a [f32], gradient: &'a mut [f32] },
}

impl GradientSink<'_> {
    pub fn weights(&self) -> &[f32] {
        match self {
            Self::InPlace { weights, .. } => weights,
            Self::Gradient { weights, .. } => weights,
        }
    }

    /// What the gradient of the tensor at `place` is added to, and times what. A stage must be
    /// done reading its weights before it asks.
    pub fn target(&mut self, place: Range<usize>) -> (&mut [f32], f32) {
        match self {
            Self::InPlace { weights, rate } => (&mut weights[place], -*rate),
            Self::Gradient { gradient, .. } => (&mut gradient[place], 1.0),
        }
    }

    /// Adds the gradient of the tensor at `place`.
    pub fn add(&mut self, on: Instructions, place: Range<usize>, gradient: &[f32]) {
        let (target, factor) = self.target(place);
        on.add_scaled(target, factor, gradient);
    }
}

/// What one stage gets for its forward pass.
pub struct Forward<'a> {
    pub on: Instructions,
    pub samples: usize,
    pub input: &'a [f32],
    pub output: &'a mut [f32],
    pub saved: &'a mut Saved,
    pub shared: &'a mut Shared,
}

/// What one stage gets for its backward pass.
pub struct Backward<'a> {
    pub on: Instructions,
    pub samples: usize,
    pub input: &'a [f32],
    pub output: &'a [f32],
    pub output_gradient: &'a [f32],
    /// To overwrite; `None` where nothing earlier is trained.
    pub input_gradient: Option<&'a mut [f32]>,
    pub saved: &'a Saved,
    pub shared: &'a mut Shared,
}

/// Runs a program in one thread's scratch.
pub struct Pass<'a> {
    workload: &'a Workload,
    program: &'a Program,
    scratch: &'a mut Layers,
}

impl<'a> Pass<'a> {
    pub fn new(workload: &'a Workload, program: &'a Program, scratch: &'a mut Layers) -> Self {
        if scratch.saved.len() < program.stages.len() {
            scratch.saved.resize_with(program.stages.len(), Default::default);
            scratch.activations.resize_with(program.widths.len(), Default::default);
        }
        Self { workload, program, scratch }
    }

    /// The outputs for at most [`Program::samples_max`] rows, in inference mode.
    pub fn predict(&mut self, weights: &[f32], split: Split, rows: &[u32]) -> &[f32] {
        self.gather(split, rows);
        self.forward(weights, rows.len(), false)
    }

    /// Hands `sink` the gradient of the batch's mean loss, against `soft_targets` if there are any.
    pub fn train_step(
        &mut self,
        batch: &Batch,
        draw: Draw,
        soft_targets: Option<&[f32]>,
        mut sink: GradientSink,
    ) {
        self.open_streams(draw, batch.step);
        let (width, samples_max) = (self.workload.network().outputs(), self.program.samples_max);
        for (piece, rows) in batch.rows.chunks(samples_max).enumerate() {
            self.gather(batch.split, rows);
            let len = self.forward(sink.weights(), rows.len(), true).len();
            let gradient = self.scratch.gradients[0].sized(len);
            gradient
                .copy_from_slice(self.scratch.activations[self.program.stages.len()].written(len));
            let targets = match soft_targets {
                Some(targets) => LossTargets::Soft(&targets[piece * samples_max * width..]),
                None => LossTargets::Rows(batch.split, rows),
            };
            loss::to_gradient(self.workload, targets, batch.rows.len(), gradient);
            self.backward(rows.len(), &mut sink, None);
        }
    }

    /// Starts the dropout masks of a job's step.
    pub fn open_streams(&mut self, draw: Draw, step: u64) {
        for (stage, saved) in self.program.stages.iter().zip(&mut self.scratch.saved) {
            if let Stage::Dropout(stage) = stage {
                saved.random = Some(self.workload.dropout_stream(draw, step, stage.dropout));
            }
        }
    }

    /// Takes the gradient of the last forward pass's output back, into `input_gradient` too.
    pub fn backward_from(
        &mut self,
        gradient: &[f32],
        sink: &mut GradientSink,
        input_gradient: Option<&mut [f32]>,
    ) {
        self.scratch.gradients[0].sized(gradient.len()).copy_from_slice(gradient);
        let samples = gradient.len() / self.program.widths[self.program.stages.len()];
        self.backward(samples, sink, input_gradient);
    }

    /// Makes these activations the input of the next forward pass.
    pub fn enter(&mut self, activations: &[f32]) {
        self.scratch.activations[0].sized(activations.len()).copy_from_slice(activations);
    }

    /// Makes these rows the input of the next forward pass.
    pub fn gather(&mut self, split: Split, rows: &[u32]) {
        let (on, width) = (self.workload.instructions(), self.program.widths[0]);
        let inputs = self.scratch.activations[0].sized(rows.len() * width);
        match &self.workload.dataset().split(split).features {
            Features::Bytes(bytes) => {
                gather_rows(on, bytes, width, rows, inputs, |row, input| {
                    on.scale_bytes(row, input)
                });
            }
            Features::Floats(floats) => {
                gather_rows(on, floats, width, rows, inputs, |row, input| {
                    input.copy_from_slice(row)
                });
            }
        }
    }

    /// Returns the last stage's output.
    pub fn forward(&mut self, weights: &[f32], samples: usize, training: bool) -> &[f32] {
        let on = self.workload.instructions();
        let Layers { activations, saved, shared, .. } = &mut *self.scratch;
        for (index, (stage, saved)) in self.program.stages.iter().zip(saved).enumerate() {
            let (before, after) = activations.split_at_mut(index + 1);
            let input = before[index].written(samples * self.program.widths[index]);
            let output = after[0].sized(samples * self.program.widths[index + 1]);
            let io = Forward { on, samples, input, output, saved, shared };
            match stage {
                Stage::Dense(dense) => dense.forward(weights, io),
                Stage::Convolution(convolution) => convolution.forward(weights, io),
                Stage::Pooling(pooling) => pooling.forward(io),
                Stage::Activation(function) => function.forward(io),
                Stage::Dropout(stage) if training => stage.forward(io),
                Stage::Dropout(_) => io.output.copy_from_slice(input),
                Stage::Transpose(shape) => on.transpose_each(input, *shape, io.output),
            }
        }
        let last = self.program.stages.len();
        activations[last].written(samples * self.program.widths[last])
    }

    fn backward(
        &mut self,
        samples: usize,
        sink: &mut GradientSink,
        input_gradient: Option<&mut [f32]>,
    ) {
        let (on, program) = (self.workload.instructions(), self.program);
        let Layers { activations, saved, shared, gradients: [later, earlier] } = &mut *self.scratch;
        let (mut later, mut earlier) = (later, earlier);
        let first = if input_gradient.is_some() { 0 } else { program.first_trained };
        for index in (first..program.stages.len()).rev() {
            let [input_len, output_len] = [index, index + 1].map(|at| samples * program.widths[at]);
            let io = Backward {
                on,
                samples,
                input: activations[index].written(input_len),
                output: activations[index + 1].written(output_len),
                output_gradient: later.written(output_len),
                input_gradient: (index > first || input_gradient.is_some())
                    .then(|| earlier.sized(input_len)),
                saved: &saved[index],
                shared,
            };
            match &program.stages[index] {
                Stage::Dense(dense) => dense.backward(sink, io),
                Stage::Convolution(convolution) => convolution.backward(sink, io),
                Stage::Pooling(pooling) => pooling.backward(io),
                Stage::Activation(function) => function.backward(io),
                Stage::Dropout(stage) => stage.backward(io),
                &Stage::Transpose([rows, columns]) => {
                    let Some(gradient) = io.input_gradient else { return };
                    on.transpose_each(io.output_gradient, [columns, rows], gradient);
                }
            }
            std::mem::swap(&mut later, &mut earlier);
        }
        if let Some(gradient) = input_gradient {
            gradient.copy_from_slice(later.written(gradient.len()));
        }
    }
}

fn gather_rows<T>(
    on: Instructions,
    features: &[T],
    width: usize,
    rows: &[u32],
    inputs: &mut [f32],
    convert: impl Fn(&[T], &mut [f32]),
) {
    // Shuffled rows are far apart, where the processor does not look ahead by itself.
    const AHEAD: usize = 4;
    let row = |row: u32| &features[row as usize * width..][..width];
    rows.iter().take(AHEAD).for_each(|&first| on.prefetch(row(first)));
    for (at, &next) in rows.iter().enumerate() {
        if let Some(&later) = rows.get(at + AHEAD) {
            on.prefetch(row(later));
        }
        convert(row(next), &mut inputs[at * width..][..width]);
    }
}
