//! Metrics from a model's outputs.

use jobs::{Floats, Metric, Split};
use models::data::Targets;

use super::objective::{Objective, Target};
use super::{Loss, Workload};

/// Adds up an `Op::Score`. Sums run in sample order in double precision, so the size of the
/// pieces that it is fed in changes no bit.
#[derive(Debug)]
pub struct Scorer<'a> {
    targets: &'a Targets,
    metrics: &'a [Metric],
    objective: &'a Objective,
    predictions: usize,
    /// One for each prediction, or with several labels for each output; none in regression.
    decisions: usize,
    hits: usize,
    /// Whether an output was NaN. No label is then the highest, so there is no accuracy.
    has_nan: bool,
    /// `None` where no metric needs them, since exponentials cost as much as a small model.
    entropies: Option<Entropies>,
    /// The squared and the absolute error.
    errors: Option<[f64; 2]>,
    /// Empty unless macro-F1 is wanted.
    labels: Vec<LabelCounts>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Entropies {
    plain: f64,
    /// With smoothing and weights.
    loss: f64,
    divisor: f64,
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
        let (wants, objective) = (|metric| metrics.contains(&metric), &self.objective);
        let is_mse = objective.loss == Loss::Mse;
        Scorer {
            targets: &self.dataset.split(split).targets,
            metrics,
            objective,
            predictions: 0,
            decisions: 0,
            hits: 0,
            has_nan: false,
            entropies: (!is_mse && (wants(Metric::Loss) || wants(Metric::Perplexity)))
                .then(Entropies::default),
            errors: (is_mse && wants(Metric::Loss) || wants(Metric::Mse) || wants(Metric::Mae))
                .then_some([0.0; 2]),
            labels: vec![
                LabelCounts::default();
                if wants(Metric::MacroF1) { objective.width.max(2) } else { 0 }
            ],
        }
    }
}

impl Scorer<'_> {
    /// Adds these rows, for which the model gave `outputs`, `[rows, outputs]`.
    pub fn add(&mut self, rows: impl IntoIterator<Item = u32>, outputs: &[f32]) {
        let (objective, all) = (self.objective, self.targets);
        let targets = rows.into_iter().flat_map(|row| objective.targets(all, row));
        for (outputs, target) in outputs.chunks_exact(objective.width).zip(targets) {
            let Some(target) = target else { continue };
            self.predictions += 1;
            self.has_nan |= outputs.iter().any(|output| output.is_nan());
            let highest = (1..outputs.len())
                .fold(0, |best, at| if outputs[at] > outputs[best] { at } else { best });
            match target {
                Target::Label(label) => self.decide(Some(highest), Some(label)),
                Target::Binary(label) => {
                    self.decide(Some(usize::from(outputs[0] > 0.0)), Some(label))
                }
                Target::Values(values) if objective.loss == Loss::BinaryCrossEntropy => {
                    for (at, (&output, &value)) in outputs.iter().zip(values).enumerate() {
                        self.decide((output > 0.0).then_some(at), (value > 0.5).then_some(at));
                    }
                }
                Target::Values(_) => {}
            }
            self.entropies
                .iter_mut()
                .for_each(|sums| sums.add(objective, target, outputs, outputs[highest]));
            self.add_errors(outputs, target);
        }
    }

    fn decide(&mut self, predicted: Option<usize>, label: Option<usize>) {
        self.decisions += 1;
        self.hits += usize::from(predicted == label);
        if !self.labels.is_empty() {
            label
                .into_iter()
                .for_each(|it| self.labels[it].hits += usize::from(predicted == label));
            label.into_iter().chain(predicted).for_each(|it| self.labels[it].mentions += 1);
        }
    }

    fn add_errors(&mut self, outputs: &[f32], target: Target) {
        let Some([squared, absolute]) = &mut self.errors else { return };
        for (at, &output) in outputs.iter().enumerate() {
            let error = f64::from(output) - f64::from(target.at(at));
            *squared += error * error;
            *absolute += error.abs();
        }
    }

    /// The job's output: one element for each metric.
    pub fn finish(self) -> Floats {
        let (predictions, entropies) =
            (self.predictions as f64, self.entropies.unwrap_or_default());
        let [mse, mae] = self
            .errors
            .unwrap_or_default()
            .map(|sum| sum / (predictions * self.objective.width as f64));
        let value = |metric: &Metric| match (metric, self.objective.loss) {
            (Metric::Accuracy | Metric::MacroF1, _) if self.has_nan => f64::NAN,
            (Metric::Accuracy, _) => self.hits as f64 / self.decisions as f64,
            (Metric::MacroF1, _) => self.macro_f1(),
            (Metric::Loss, Loss::Mse) | (Metric::Mse, _) => mse,
            (Metric::Loss, _) => entropies.loss / entropies.divisor,
            (Metric::Mae, _) => mae,
            (Metric::Perplexity, Loss::CrossEntropy) => libm::exp(entropies.plain / predictions),
            (Metric::Perplexity, _) => f64::NAN,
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

impl Entropies {
    fn add(&mut self, objective: &Objective, target: Target, outputs: &[f32], highest: f32) {
        self.divisor += objective.mass(target);
        let wanted = |at| f64::from(objective.wanted(target.at(at), at));
        let (Loss::CrossEntropy, Target::Label(label)) = (objective.loss, target) else {
            let softplus = |x: f32| f64::from(x.max(0.0) + libm::log1pf(libm::expf(-x.abs())));
            let term = |(at, &logit): (usize, &f32)| {
                f64::from(objective.weight(at)) * wanted(at) * softplus(-logit)
                    + (1.0 - wanted(at)) * softplus(logit)
            };
            self.loss += outputs.iter().enumerate().map(term).sum::<f64>() / outputs.len() as f64;
            return;
        };
        let total =
            f64::from(libm::logf(outputs.iter().map(|output| libm::expf(output - highest)).sum()));
        let surprise = |at: usize| total + f64::from(highest - outputs[at]);
        self.plain += surprise(label);
        self.loss += match objective.is_plain() {
            true => surprise(label),
            false => (0..outputs.len()).map(|at| wanted(at) * surprise(at)).sum(),
        };
    }
}
