//! What comes before and after the layers: samples, loss, optimizer and metrics.

use models::data::Goal;
use native::{Loss, Workload};

use super::builder::{Builder, Tensor};
use crate::kernels::optimizer::trainable_test;
use crate::kernels::{Kernel, Place, THREADS, wgsl};

/// How many metrics `metrics.wgsl` writes.
pub(super) const METRICS: usize = 5;

/// The number of labels; none in regression.
fn labels(workload: &Workload) -> usize {
    match &workload.dataset().goal {
        Goal::Classes(names) => names.len(),
        Goal::Values(_) => 0,
    }
}

/// The words in which `metric_sums.wgsl` adds up a score.
pub(super) fn totals_len(workload: &Workload) -> usize {
    4 * (1 + labels(workload))
}

impl Builder<'_> {
    /// The kernel that fetches samples, and where it puts their features and their targets.
    pub(super) fn samples(&mut self) -> (Kernel, Tensor, Place) {
        let has_labels = labels(self.workload) > 0;
        let targets_len = if has_labels { 1 } else { self.workload.network().outputs() };
        let input = self.tensor(self.workload.dataset().width(), false, None);
        let targets = self.per_row(targets_len);
        let kernel = (Kernel::new("samples", wgsl!("samples")).each(input.len.max(targets_len)))
            .count("FEATURES", input.len)
            .count("TARGETS", targets_len)
            .flag("HAS_LABELS", has_labels)
            .argument("output", input.values)
            .argument("targets", targets)
            .late_arguments(&["split", "first_row", "row_count", "features_start", "has_bytes"]);
        (kernel, input, targets)
    }

    fn head_kernel(&self, name: &'static str, code: &str, targets: Place) -> Kernel {
        Kernel::new(name, code)
            .count("OUTPUTS", self.workload.network().outputs())
            .count("LABELS", labels(self.workload))
            .flag("HAS_LABELS", labels(self.workload) > 0)
            .flag("CROSS_ENTROPY", self.workload.loss() == Loss::CrossEntropy)
            .argument("targets", targets)
    }

    pub(super) fn loss(&mut self, output: Tensor, targets: Place) {
        let kernel = self.head_kernel("loss", wgsl!("loss"), targets).code(wgsl!("prediction"));
        self.write_input_gradient(kernel.each(1), output);
    }

    /// The kernel that takes a step, and the one that adds a job's terms to the gradient before
    /// that. They must be the last to be built, since the state is at the end.
    pub(super) fn optimizer(&self, norm: Place) -> Vec<Kernel> {
        let weights = self.workload.network().len();
        let is_trainable = trainable_test("is_trainable", self.workload);
        let kernel = |name, code| {
            let kernel =
                Kernel::new(name, code).code(&is_trainable).argument("gradient", self.sums);
            kernel.groups(move |_| weights.div_ceil(THREADS))
        };
        let step =
            kernel("optimize", wgsl!("optimize")).argument("second_state", self.end + weights);
        let terms = kernel("terms", wgsl!("terms")).late_arguments(&["anchor", "correction"]);
        vec![step.argument("norm", norm).argument("state", self.end), terms]
    }

    /// Adds the kernels that add to the totals, and returns the one that makes `metrics` of those.
    pub(super) fn score(&mut self, output: Tensor, targets: Place, metrics: Place) -> Kernel {
        let labels = labels(self.workload);
        let sample_metrics = self.per_row(4);
        let kernel = |name, code| {
            let kernel = self.head_kernel(name, code, targets);
            kernel.argument("sample_metrics", sample_metrics).argument("totals", self.sums)
        };
        let sample_metrics =
            kernel("sample_metrics", wgsl!("sample_metrics")).code(wgsl!("prediction")).each(1);
        let metric_sums =
            kernel("metric_sums", wgsl!("metric_sums")).summing(256).groups(move |_| 1 + labels);
        let finish = (kernel("metrics", wgsl!("metrics")).summing(labels))
            .argument("nan_bits", f32::NAN.to_bits() as usize)
            .argument("output", metrics);
        self.kernels.extend([sample_metrics.argument("input", output.values), metric_sums]);
        finish
    }
}
