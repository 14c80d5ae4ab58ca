//! The forward and backward pass of a batch.

use std::ops::{Add, Mul, Range};

use jobs::{Draw, Split};

use models::Flow;

use super::activation::{relu, through_relu};
use super::maps;
use super::program::{Parameter, Program, SPARE, Stage, Step};
use super::scratch::{Buffer, Layers, Saved, Shared};
use crate::workload::{Batch, Shift};
use crate::{Instructions, Workload};
use models::data::Features;

/// Where the backward pass puts each tensor's gradient.
pub enum GradientSink<'a> {
    /// Straight into the weights, as a step of plain SGD. The batch must be one piece.
    InPlace { weights: &'a mut [f32], rate: f32 },
    /// Into a vector that starts as zeros.
    Gradient { weights: &'a [f32], gradient: &'a mut [f32] },
    /// Nowhere: each sample's squared norm is added here. See [`Program::measures_samples`]. Convolutions append
    /// the gradients that they have had to form to `held`, if there is one.
    SquaredNorms { weights: &'a [f32], norms: &'a mut [f32], held: Option<&'a mut Vec<f32>> },
}

impl GradientSink<'_> {
    pub fn weights(&self) -> &[f32] {
        match self {
            Self::InPlace { weights, .. } => weights,
            Self::Gradient { weights, .. } | Self::SquaredNorms { weights, .. } => weights,
        }
    }

    /// What the gradient of the tensor at `place` is added to, and times what. A stage must be
    /// done reading its weights before it asks.
    pub fn target(&mut self, place: Range<usize>) -> (&mut [f32], f32) {
        match self {
            Self::InPlace { weights, rate } => (&mut weights[place], -*rate),
            Self::Gradient { gradient, .. } => (&mut gradient[place], 1.0),
            Self::SquaredNorms { .. } => unreachable!("only stages that measure samples get it"),
        }
    }

    /// Adds the gradient of the tensor at `place`.
    pub fn add(&mut self, on: Instructions, place: Range<usize>, gradient: &[f32]) {
        let (target, factor) = self.target(place);
        on.add_scaled(target, factor, gradient);
    }

    /// Adds the sum of the rows of `later`, each as long as `tensor`, if that is trained.
    pub fn add_rows(
        &mut self,
        on: Instructions,
        tensor: &Parameter,
        later: &[f32],
        room: &mut Buffer,
    ) {
        if tensor.trained {
            let sums = room.zeroed(tensor.place.len());
            // A few rows at a time stay in cache while each of their columns is summed.
            later.chunks(64 * sums.len()).for_each(|rows| on.add_rows(sums, rows));
            self.add(on, tensor.place.clone(), sums);
        }
    }
}

/// What one stage gets for its forward pass.
pub struct Forward<'a> {
    pub on: Instructions,
    pub samples: usize,
    /// The first input, and the second. Each is empty if there is none.
    pub input: &'a [f32],
    pub other: &'a [f32],
    pub output: &'a mut [f32],
    pub saved: &'a mut Saved,
    pub shared: &'a mut Shared,
}

/// What one stage gets for its backward pass.
pub struct Backward<'a> {
    pub on: Instructions,
    pub samples: usize,
    /// A stage is called for each input whose gradient is wanted: this one, at this position.
    pub input: &'a [f32],
    pub position: usize,
    /// The other of two inputs.
    pub other: &'a [f32],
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
        if scratch.activations.len() < program.widths.len() {
            scratch.saved.resize_with(program.steps.len(), Default::default);
            scratch.activations.resize_with(program.widths.len(), Default::default);
            scratch.gradients.resize_with(program.widths.len() + 1, Default::default);
        }
        Self { workload, program, scratch }
    }

    /// The outputs for at most [`Program::samples_max`] rows, in inference mode.
    pub fn predict(&mut self, weights: &[f32], split: Split, rows: &[u32]) -> &[f32] {
        self.gather(split, rows, &[]);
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
        let (width, samples_max) =
            (self.workload.network().outputs(), self.program.piece_len(true));
        let (objective, all) =
            (self.workload.objective(), &self.workload.dataset().split(batch.split).targets);
        let (divisor, _) = objective.divisor(all, batch.rows);
        for (piece, rows) in batch.rows.chunks(samples_max).enumerate() {
            let first = piece * samples_max;
            self.gather(batch.split, rows, batch.shifts.get(first..).unwrap_or_default());
            let len = self.forward(sink.weights(), rows.len(), true).len();
            let output = self.program.output();
            let gradient = self.scratch.gradients[self.program.gradient_buffers[output]].sized(len);
            gradient.copy_from_slice(self.scratch.activations[output].written(len));
            objective.to_gradient(
                all,
                rows,
                soft_targets.map(|it| &it[first * width..]),
                divisor,
                gradient,
            );
            self.backward(0, rows.len(), &mut sink);
        }
    }

    /// Moves the running statistics by the last training step, which had so many samples.
    pub fn update_statistics(&self, weights: &mut [f32], samples: usize) {
        for (index, step) in self.program.steps.iter().enumerate() {
            if let Stage::Normalization(stage) = &step.stage {
                let elements = samples * self.program.widths[index + 1];
                stage.update_statistics(weights, &self.scratch.saved[index], elements);
            }
        }
    }

    /// Starts the dropout masks of a job's step.
    pub fn open_streams(&mut self, draw: Draw, step: u64) {
        for (Step { stage, .. }, saved) in self.program.steps.iter().zip(&mut self.scratch.saved) {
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
        self.backward_to(0, gradient, sink);
        if let Some(gradient) = input_gradient {
            gradient.copy_from_slice(
                self.scratch.gradients[self.program.gradient_buffers[0]].written(gradient.len()),
            );
        }
    }

    /// Leaves out the steps before the `first`.
    pub fn backward_to(&mut self, first: usize, gradient: &[f32], sink: &mut GradientSink) {
        let (buffers, output) = (&self.program.gradient_buffers, self.program.output());
        self.scratch.gradients[buffers[output]].sized(gradient.len()).copy_from_slice(gradient);
        self.backward(first, gradient.len() / self.program.widths[output], sink);
    }

    /// Makes these activations the input of the next forward pass.
    pub fn enter(&mut self, activations: &[f32]) {
        self.scratch.activations[0].sized(activations.len()).copy_from_slice(activations);
    }

    /// Makes these rows the input of the next forward pass.
    pub fn gather(&mut self, split: Split, rows: &[u32], shifts: &[Shift]) {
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
        self.workload.augmenter().into_iter().for_each(|augmenter| augmenter.apply(shifts, inputs));
    }

    /// Returns the last stage's output.
    pub fn forward(&mut self, weights: &[f32], samples: usize, training: bool) -> &[f32] {
        let (on, program) = (self.workload.instructions(), self.program);
        let Layers { activations, saved, shared, .. } = &mut *self.scratch;
        let len = |value: usize| samples * program.widths[value];
        for (index, (Step { stage, inputs, .. }, saved)) in
            program.steps.iter().zip(saved).enumerate()
        {
            let (before, after) = activations.split_at_mut(index + 1);
            let taken = |position: usize| {
                inputs.get(position).map_or(&[][..], |&it| before[it].written(len(it)))
            };
            let (input, other, output) = (taken(0), taken(1), after[0].sized(len(index + 1)));
            let io = Forward { on, samples, input, other, output, saved, shared };
            match stage {
                Stage::Dense(dense) => dense.forward(weights, io),
                Stage::Convolution(convolution) => convolution.forward(weights, io),
                Stage::Tiled(stage) => stage.forward(weights, io),
                Stage::Pooling(pooling) => pooling.forward(io),
                Stage::Activation(function) => function.forward(io),
                Stage::Dropout(stage) if training => stage.forward(io),
                Stage::Dropout(_) => io.output.copy_from_slice(input),
                Stage::Normalization(stage) => stage.forward(weights, training, io),
                Stage::Recurrent(stage) => stage.forward(weights, io),
                Stage::Depthwise(stage) => stage.forward(weights, io),
                Stage::Projection(stage) => stage.forward(weights, io),
                Stage::Product(stage) => stage.forward(io),
                Stage::Softmax(stage) => stage.forward(io),
                Stage::Embedding(stage) => stage.forward(weights, io),
                Stage::Movement(stage) => stage.forward(io, taken),
                Stage::Add { rectifies: false } => on.join(io.output, input, other, f32::add),
                Stage::Add { rectifies: true } => {
                    on.join(io.output, input, other, |a, b| relu(a + b))
                }
                Stage::Multiply => on.join(io.output, input, other, f32::mul),
                &Stage::Map(map) => maps::forward(map, io),
                Stage::Constant(numbers) => io
                    .output
                    .iter_mut()
                    .zip(numbers.iter().cycle())
                    .for_each(|(y, &number)| *y = number),
                Stage::Parameter(tensor) => {
                    let copies = io.output.chunks_exact_mut(tensor.place.len());
                    copies.for_each(|copy| copy.copy_from_slice(tensor.of(weights)));
                }
            }
        }
        activations[program.output()].written(len(program.output()))
    }

    fn backward(&mut self, first: usize, samples: usize, sink: &mut GradientSink) {
        let (on, program) = (self.workload.instructions(), self.program);
        let Layers { activations, saved, shared, gradients } = &mut *self.scratch;
        let (buffers, len) =
            (&program.gradient_buffers, |value: usize| samples * program.widths[value]);
        for (index, Step { stage, inputs, trains }) in
            program.steps.iter().enumerate().skip(first).rev()
        {
            let (own, flows) = (buffers[index + 1], program.backward.flows(index));
            if let Stage::Parameter(tensor) = stage
                && *trains
            {
                sink.add_rows(
                    on,
                    tensor,
                    gradients[own].written(len(index + 1)),
                    &mut shared.bias_sums,
                );
            }
            if let Stage::Add { rectifies: true } = stage
                && program.backward.has_gradient(index + 1)
            {
                let output = activations[index + 1].written(len(index + 1));
                on.update(gradients[own].sized(output.len()), output, through_relu);
            }
            for (position, (&input, &flow)) in inputs.iter().zip(flows).enumerate() {
                if flow == Flow::None && !trains {
                    continue;
                }
                if let Stage::Add { .. } = stage {
                    pass_on(on, gradients, [own, buffers[input]], len(input), flow);
                    continue;
                }
                let written = if flow == Flow::Write { buffers[input] } else { SPARE };
                let [later, earlier] =
                    gradients.get_disjoint_mut([own, written]).expect("they are planned apart");
                let value = |value: usize| activations[value].written(len(value));
                let io = Backward {
                    on,
                    samples,
                    input: value(input),
                    position,
                    other: inputs.get(position ^ 1).map_or(&[], |&other| value(other)),
                    output: value(index + 1),
                    output_gradient: later.written(len(index + 1)),
                    input_gradient: (flow != Flow::None).then(|| earlier.sized(len(input))),
                    saved: &saved[index],
                    shared,
                };
                go_back_through(stage, sink, io);
                pass_on(on, gradients, [written, buffers[input]], len(input), flow);
            }
        }
    }
}

fn go_back_through(stage: &Stage, sink: &mut GradientSink, io: Backward) {
    let Backward { on, other, output_gradient: later, .. } = io;
    match stage {
        Stage::Dense(stage) => stage.backward(sink, io),
        Stage::Convolution(stage) => stage.backward(sink, io),
        Stage::Tiled(stage) => stage.backward(sink, io),
        Stage::Pooling(stage) => stage.backward(io),
        Stage::Activation(stage) => stage.backward(io),
        Stage::Dropout(stage) => stage.backward(io),
        Stage::Normalization(stage) => stage.backward(sink, io),
        Stage::Recurrent(stage) => stage.backward(sink, io),
        Stage::Depthwise(stage) => stage.backward(sink, io),
        Stage::Projection(stage) => stage.backward(sink, io),
        Stage::Product(stage) => stage.backward(io),
        Stage::Softmax(stage) => stage.backward(io),
        Stage::Embedding(stage) => stage.backward(sink, io),
        Stage::Movement(stage) => stage.backward(io),
        Stage::Multiply => {
            io.input_gradient.into_iter().for_each(|it| on.join(it, later, other, f32::mul))
        }
        &Stage::Map(map) => maps::backward(map, io),
        Stage::Add { .. } | Stage::Constant(_) | Stage::Parameter(_) => {
            unreachable!("they compute no input's gradient")
        }
    }
}

/// Takes part of a gradient from one buffer to another, unless it is there already.
#[inline]
fn pass_on(
    on: Instructions,
    gradients: &mut [Buffer],
    buffers: [usize; 2],
    len: usize,
    flow: Flow,
) {
    match (flow, gradients.get_disjoint_mut(buffers)) {
        (Flow::Write, Ok([from, to])) => to.sized(len).copy_from_slice(from.written(len)),
        (Flow::Add, Ok([from, to])) => on.update(to.sized(len), from.written(len), f32::add),
        _ => {}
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
