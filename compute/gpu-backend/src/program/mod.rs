//! A model as a list of kernels, and the layout of the slot in which one job runs them.
//!
//! A slot starts with the weights and any frozen base, so a place in the model is also a place in the slot.
//! The optimizer's state and three areas come last, since jobs differ in them. Those hold an anchor, a
//! correction and soft targets; or what enters a passage, the gradient of its output, and its result.

mod attention;
mod builder;
mod clipping;
mod depthwise;
mod element_wise;
mod head;
mod linear;
mod loop_limit;
mod moving;
mod normalization;
mod pool;
mod recurrent;

pub(crate) use clipping::clips_within_batches;
pub(crate) use loop_limit::too_long_for_software;

use std::ops::Range;

use jobs::Op;
use native::Workload;

use crate::GpuError;
use crate::device::Gpu;
use crate::kernels::{CompiledKernel, Pipelines, Place, vector};
use builder::Builder;

/// The most rows in one pass.
const PASS_ROWS_MAX: usize = 2048;

/// Which kernels a job runs. The job alone decides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mode {
    pub purpose: Purpose,
    /// Whether its tiles are those for large batches.
    pub is_wide: bool,
}

/// A passage has its first layer, and the one after its last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purpose {
    /// Steps, or a gradient.
    Train,
    /// A sum of samples' clipped gradients.
    Clip,
    Score,
    Forward {
        layers: [usize; 2],
        is_training: bool,
    },
    Backward {
        layers: [usize; 2],
    },
    LossGradient,
    Probabilities,
}

impl Mode {
    /// For a job whose largest batch has so many rows.
    pub fn of(op: &Op, rows: usize) -> Self {
        let ends = |layers: &Range<u32>| [layers.start as usize, layers.end as usize];
        let purpose = match op {
            Op::Score { .. } => Purpose::Score,
            Op::Forward(it) => {
                Purpose::Forward { layers: ends(&it.layers), is_training: it.draw.is_some() }
            }
            Op::Backward(it) => Purpose::Backward { layers: ends(&it.layers) },
            Op::LossGradient(_) => Purpose::LossGradient,
            Op::Softmax => Purpose::Probabilities,
            Op::ClippedGradient(_) => Purpose::Clip,
            _ => Purpose::Train,
        };
        Self { purpose, is_wide: purpose == Purpose::Score || rows > 64 }
    }
}

/// What one pass of up to [`Program::pass_rows_max`] samples runs, for any number of jobs.
pub(crate) struct Program {
    /// Fetches samples from one shard, unless it takes none.
    pub samples: Vec<CompiledKernel>,
    /// Goes through the layers, and then back or on to the totals.
    pub pass: Vec<CompiledKernel>,
    /// Takes the optimizer's step and, second, adds its terms; or turns the totals into metrics.
    pub finish: Vec<CompiledKernel>,
    /// What passes add up: the gradient, or a score's totals.
    pub sums: Place,
    pub sums_len: usize,
    /// The gradient's norm followed by scratch space for it, or every metric.
    pub summary: Place,
    /// Where the optimizer's state starts.
    pub end: Place,
    /// Larger batches are cut into passes of this many rows.
    pub pass_rows_max: usize,
    /// If so, no kernel may take a step, since an earlier node may still need the weights.
    pub has_ties: bool,
}

impl Program {
    pub fn new(
        workload: &Workload,
        mode: Mode,
        gpu: &Gpu,
        pipelines: &mut Pipelines,
    ) -> Result<Self, GpuError> {
        let (network, mut samples, mut finish) = (workload.network(), Vec::new(), Vec::new());
        let (weights, outputs) = (network.len(), network.outputs());
        let [first, end] = match mode.purpose {
            Purpose::Forward { layers, .. } | Purpose::Backward { layers } => layers,
            _ => [0, network.layers().len()],
        };
        let graph = network.graph_of(first..end);
        let mut builder = Builder::new(workload, mode, gpu.wants_compact_tiles);
        let (sums, sums_len) = (builder.sums, builder.sums_len);
        let summary = builder.fixed(head::METRICS.max(1 + vector::norm_sums_len(weights)));
        let mut fetch = |builder: &mut Builder, with_features| {
            let (kernel, input, targets) = builder.samples(with_features);
            samples.push(kernel);
            (input, targets)
        };
        let (input, targets) = match mode.purpose {
            Purpose::LossGradient => (builder.enter(outputs, true), fetch(&mut builder, false).1),
            Purpose::Probabilities => (builder.enter(outputs, false), Place::default()),
            _ if first == 0 => fetch(&mut builder, true),
            _ => (
                builder
                    .enter(network.layers()[first].input.iter().product(), builder.has_gradients()),
                Place::default(),
            ),
        };
        let output = if builder.runs_model() { builder.graph(&graph, input) } else { input };
        match mode.purpose {
            Purpose::Train | Purpose::Clip | Purpose::LossGradient => builder.loss(output, targets),
            Purpose::Score => finish.push(builder.score(output, targets, summary)),
            Purpose::Forward { .. } => builder.leave(output.values, output.len),
            Purpose::Backward { .. } => builder.enter_gradient(output),
            Purpose::Probabilities => {
                let probabilities = builder.probabilities(output);
                builder.leave(probabilities, outputs);
            }
        }
        if builder.has_gradients() {
            builder.build_backward();
            builder.finish_clipping();
        }
        input.gradient.into_iter().for_each(|gradient| builder.leave(gradient, input.len));
        if mode.purpose == Purpose::Train {
            finish = builder.optimizer(summary);
        }

        let (end, has_ties) = (builder.end, builder.has_ties);
        // Half is left for the areas of a job that is no training.
        let free = if matches!(mode.purpose, Purpose::Train | Purpose::Score) {
            gpu.words_max
        } else {
            gpu.words_max / 2
        };
        let pass_words = free.saturating_sub(end.fixed + 2 * weights).min(if builder.trains() {
            1 << 24
        } else {
            1 << 23
        });
        let pass_rows_max = match builder.needs_whole_batch {
            true => usize::MAX,
            false => (pass_words / end.per_row).clamp(1, PASS_ROWS_MAX),
        };
        let [samples, pass, finish] = pipelines.compile([samples, builder.kernels, finish])?;
        Ok(Self { samples, pass, finish, sums, sums_len, summary, end, pass_rows_max, has_ties })
    }
}
