//! A model as a list of kernels, and the layout of the slot in which one job runs them.
//!
//! A slot starts with the weights, so a place in the model is also a place in the slot. The
//! optimizer's state, an anchor and a correction come last, since jobs differ in them.

mod builder;
mod element_wise;
mod head;
mod linear;
mod loop_limit;
mod lstm;
mod normalization;
mod pool;

pub(crate) use loop_limit::too_long_for_software;

use native::Workload;

use crate::GpuError;
use crate::device::Gpu;
use crate::kernels::{CompiledKernel, Pipelines, Place, vector};
use builder::Builder;

/// The most rows in one pass.
const PASS_ROWS_MAX: usize = 2048;

/// Which kernels a job runs. The job alone decides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mode {
    /// Training with tiles for small batches.
    Narrow,
    /// Training with tiles for large batches.
    Wide,
    /// Inference.
    Score,
}

impl Mode {
    pub fn training(batch_rows: usize) -> Self {
        if batch_rows <= 64 { Self::Narrow } else { Self::Wide }
    }
}

/// What one pass of up to [`Program::pass_rows_max`] samples runs, for any number of jobs.
pub(crate) struct Program {
    /// Fetches samples from one shard.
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
}

impl Program {
    pub fn new(
        workload: &Workload,
        mode: Mode,
        gpu: &Gpu,
        pipelines: &mut Pipelines,
    ) -> Result<Self, GpuError> {
        let weights = workload.network().len();
        let mut builder = Builder::new(workload, mode, gpu.wants_compact_tiles);
        let (sums, sums_len) = (builder.sums, builder.sums_len);
        let summary = builder.fixed(head::METRICS.max(1 + vector::norm_sums_len(weights)));
        let (samples, input, targets) = builder.samples();
        let output = builder.graph(workload.network().graph(), input);
        let (finish, pass_words) = if builder.trains() {
            builder.loss(output, targets);
            builder.build_backward();
            (builder.optimizer(summary), 1 << 24)
        } else {
            (vec![builder.score(output, targets, summary)], 1 << 23)
        };

        let end = builder.end;
        let pass_words = gpu.words_max.saturating_sub(end.fixed + 2 * weights).min(pass_words);
        let pass_rows_max = match builder.needs_whole_batch {
            true => usize::MAX,
            false => (pass_words / end.per_row).clamp(1, PASS_ROWS_MAX),
        };
        let [samples, pass, finish] =
            pipelines.compile([vec![samples], builder.kernels, finish])?;
        Ok(Self { samples, pass, finish, sums, sums_len, summary, end, pass_rows_max })
    }
}
