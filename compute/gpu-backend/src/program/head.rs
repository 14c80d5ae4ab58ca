//! What comes before and after the layers: samples, loss, optimizer and metrics.

use models::data::Goal;
use native::{Loss, Workload};

use super::builder::{Builder, Tensor};
use crate::kernels::optimizer::trainable_test;
use crate::kernels::{Kernel, Place, THREADS, wgsl};

/// How many metrics `metrics.wgsl` writes.
pub(super) const METRICS: usize = 6;

fn has_labels(workload: &Workload) -> bool {
    !matches!(workload.dataset().goal, Goal::Values(_))
}

/// The number of labels that are counted apart; none in regression.
fn labels(workload: &Workload) -> usize {
    match (has_labels(workload), workload.objective()) {
        (true, objective) => objective.width.max(2),
        (false, objective) if objective.loss == Loss::BinaryCrossEntropy => objective.width,
        (false, _) => 0,
    }
}

/// The words in which `metric_sums.wgsl` adds up a score.
pub(super) fn totals_len(workload: &Workload) -> usize {
    4 * (2 + labels(workload))
}

impl Builder<'_> {
    /// The kernel that fetches samples, and where it puts their features and their targets.
    pub(super) fn samples(&mut self, with_features: bool) -> (Kernel, Tensor, Place) {
        let (dataset, augmenter) = (self.workload.dataset(), self.workload.augmenter());
        let input = self.tensor(if with_features { dataset.width() } else { 0 }, false, None);
        let (targets, targets_len) = (self.per_row(dataset.goal.targets()), dataset.goal.targets());
        let kernel = (Kernel::new("samples", wgsl!("samples")).each(input.len.max(targets_len)))
            .count("FEATURES", input.len)
            .count("TARGETS", targets_len)
            .flag("HAS_LABELS", has_labels(self.workload))
            .flag("AUGMENTS", augmenter.is_some())
            .pair("SIDES", augmenter.map_or([1, 1], |it| it.sides))
            .argument("output", input.values)
            .argument("targets", targets)
            .late_arguments(&["split", "first_row", "row_count", "features_start", "has_bytes"]);
        (kernel, input, targets)
    }

    /// Copies this pass's rows out of the job's first area.
    pub(super) fn enter(&mut self, len: usize, has_gradient: bool) -> Tensor {
        let input = self.tensor(len, has_gradient, None);
        let kernel = area_kernel(0, len, "save(args.output + at, load(in_area(at)));");
        self.kernels.push(kernel.argument("output", input.values));
        input
    }

    /// Takes the gradient at `output` from the second.
    pub(super) fn enter_gradient(&mut self, output: Tensor) {
        self.write_input_gradient(
            area_kernel(1, output.len, "put_input_gradient(at, load(in_area(at)));"),
            output,
        );
    }

    /// Copies rows of this length into the third.
    pub(super) fn leave(&mut self, place: Place, len: usize) {
        let kernel = area_kernel(2, len, "save(in_area(at), load(args.input + at));");
        self.kernels.push(kernel.argument("input", place));
    }

    fn head_kernel(&self, name: &'static str, code: &str, targets: Place) -> Kernel {
        let objective = self.workload.objective();
        Kernel::new(name, code)
            .count("OUTPUTS", objective.width)
            .count("STEPS", objective.steps)
            .count("LABELS", labels(self.workload))
            .flag("HAS_LABELS", has_labels(self.workload))
            .flag("HAS_WEIGHTS", !objective.class_weights.is_empty())
            .flag("CROSS_ENTROPY", objective.loss == Loss::CrossEntropy)
            .flag("BINARY", objective.loss == Loss::BinaryCrossEntropy)
            .number("SMOOTHING", objective.smoothing)
            .argument("targets", targets)
    }

    fn each_prediction(&self, name: &'static str, code: &str, targets: Place) -> Kernel {
        self.head_kernel(name, code, targets)
            .code(wgsl!("prediction"))
            .each(self.workload.objective().steps)
    }

    pub(super) fn loss(&mut self, output: Tensor, targets: Place) {
        self.write_input_gradient(self.each_prediction("loss", wgsl!("loss"), targets), output);
    }

    pub(super) fn probabilities(&mut self, outputs: Tensor) -> Place {
        let place = self.per_row(outputs.len);
        let kernel =
            self.each_prediction("probabilities", wgsl!("probabilities"), Place::default());
        self.kernels.push(kernel.argument("input", outputs.values).argument("output", place));
        place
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
        let sample_metrics = self.per_row(6 * self.workload.objective().steps);
        let placed = |kernel: Kernel| {
            kernel
                .argument("input", output.values)
                .argument("sample_metrics", sample_metrics)
                .argument("totals", self.sums)
        };
        let each = placed(self.each_prediction("sample_metrics", wgsl!("sample_metrics"), targets));
        let sums = placed(self.head_kernel("metric_sums", wgsl!("metric_sums"), targets))
            .code(wgsl!("prediction"));
        let finish = (placed(self.head_kernel("metrics", wgsl!("metrics"), targets))
            .summing(labels))
        .argument("nan_bits", f32::NAN.to_bits() as usize)
        .argument("output", metrics);
        self.kernels.extend([each, sums.summing(256).groups(move |_| 2 + labels)]);
        finish
    }
}

fn area_kernel(area: usize, len: usize, statement: &str) -> Kernel {
    let kernel = Kernel::new("area", wgsl!("area")).count("AREA", area).each(len);
    kernel.code(&format!("fn element(at: u32) {{ {statement} }}"))
}
