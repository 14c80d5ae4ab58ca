//! Metrics from a model's outputs.

use jobs::{Floats, Metric, Split};

use super::{Loss, Workload};
use models::data::Targets;

/// Adds up an `Op::Score`. Sums run in sample order in double precision, so the size of the
/// pieces that it is fed in changes no bit.
#[derive(Debug)]
pub struct Scorer<'a> {
    targets: &'a Targets,
    metrics: &'a [Metric],
    loss: Loss,
    width: usize,
    samples: usize,
    hits: usize,
    /// Whether an output was NaN. No label is then the highest, so there is no accuracy.
    has_nan: bool,
    /// `None` where no metric needs it, since exponentials cost as much as a small model.
    cross_entropy: Option<f64>,
    /// The squared and the absolute error.
    errors: Option<[f64; 2]>,
    /// Empty unless macro-F1 is wanted.
    labels: Vec<LabelCounts>,
}

#[derive(Clone, Copy, Debug, Default)]
struct LabelCounts {
    hits: usize,
    /// Times that it occurs, plus times that it is predicted.
    mentions: usize,
}

impl Workload {
    /// Starts to score samples of this split.
    pub fn scorer<'a>(&'a self, split: Split, metrics: &'a [Metric]) -> Scorer<'a> {
        let wants = |metric| metrics.contains(&metric);
        let wants_loss = |loss| wants(Metric::Loss) && self.loss == loss;
        let width = self.network.outputs();
        Scorer {
            targets: &self.dataset.split(split).targets,
            metrics,
            loss: self.loss,
            width,
            samples: 0,
            hits: 0,
            has_nan: false,
            cross_entropy: wants_loss(Loss::CrossEntropy).then_some(0.0),
            errors: (wants_loss(Loss::Mse) || wants(Metric::Mse) || wants(Metric::Mae))
                .then_some([0.0; 2]),
            labels: vec![LabelCounts::default(); if wants(Metric::MacroF1) { width } else { 0 }],
        }
    }
}

impl Scorer<'_> {
    /// Adds these rows, for which the model gave `outputs`, `[rows, outputs]`.
    pub fn add(&mut self, rows: impl IntoIterator<Item = u32>, outputs: &[f32]) {
        for (row, outputs) in rows.into_iter().zip(outputs.chunks_exact(self.width)) {
            let row = row as usize;
            self.samples += 1;
            match self.targets {
                Targets::Labels(labels) => self.add_labelled(outputs, labels[row] as usize),
                Targets::Values(values) => {
                    self.add_errors(outputs, |at| values[row * outputs.len() + at])
                }
            }
        }
    }

    fn add_labelled(&mut self, outputs: &[f32], label: usize) {
        let predicted = (1..outputs.len())
            .fold(0, |best, at| if outputs[at] > outputs[best] { at } else { best });
        self.has_nan |= outputs.iter().any(|output| output.is_nan());
        self.hits += usize::from(predicted == label);
        if !self.labels.is_empty() {
            self.labels[label].hits += usize::from(predicted == label);
            self.labels[label].mentions += 1;
            self.labels[predicted].mentions += 1;
        }
        if let Some(sum) = &mut self.cross_entropy {
            let highest = outputs[predicted];
            let total: f32 = outputs.iter().map(|output| libm::expf(output - highest)).sum();
            *sum += f64::from(libm::logf(total)) + f64::from(highest - outputs[label]);
        }
        self.add_errors(outputs, |at| f32::from(u8::from(at == label)));
    }

    fn add_errors(&mut self, outputs: &[f32], target: impl Fn(usize) -> f32) {
        let Some([squared, absolute]) = &mut self.errors else { return };
        for (at, &output) in outputs.iter().enumerate() {
            let error = f64::from(output) - f64::from(target(at));
            *squared += error * error;
            *absolute += error.abs();
        }
    }

    /// The job's output: one element for each metric.
    pub fn finish(self) -> Floats {
        let samples = self.samples as f64;
        let [mse, mae] =
            self.errors.unwrap_or_default().map(|sum| sum / (samples * self.width as f64));
        let value = |metric: &Metric| match (metric, self.loss) {
            (Metric::Accuracy | Metric::MacroF1, _)
                if self.has_nan || matches!(self.targets, Targets::Values(_)) =>
            {
                f64::NAN
            }
            (Metric::Accuracy, _) => self.hits as f64 / samples,
            (Metric::MacroF1, _) => self.macro_f1(),
            (Metric::Loss, Loss::CrossEntropy) => self.cross_entropy.unwrap_or_default() / samples,
            (Metric::Loss, Loss::Mse) | (Metric::Mse, _) => mse,
            (Metric::Mae, _) => mae,
            other => unreachable!("{other:?} is missing from this backend"),
        };
        // Processors differ in the sign that they give a NaN.
        let narrow = |value: f64| if value.is_nan() { f32::NAN } else { value as f32 };
        Floats::appended(self.metrics.len(), |out| {
            out.extend(self.metrics.iter().map(value).map(narrow))
        })
    }

    fn macro_f1(&self) -> f64 {
        let seen = || self.labels.iter().filter(|label| label.mentions > 0);
        let sum: f64 = seen().map(|label| 2.0 * label.hits as f64 / label.mentions as f64).sum();
        sum / seen().count() as f64
    }
}
