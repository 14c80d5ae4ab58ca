//! The loss with its smoothing and weights, and its gradient at a model's outputs.

use device_api::{ClassWeights, Loss, Training};
use diagnostic::{Diagnostic, diagnostic};
use models::data::{Dataset, Goal, NO_TARGET, Targets};

/// An output this far below the highest gets no probability. It would get under 10⁻¹⁷, and
/// products of such numbers are subnormal, which is very slow on many processors.
const NEGLIGIBLE_LOGIT: f32 = -40.0;

/// What training minimises, as PyTorch's losses define it.
#[derive(Clone, Debug)]
pub struct Objective {
    /// Its kind.
    pub loss: Loss,
    /// Zero is off.
    pub smoothing: f32,
    /// One for each output of a prediction, or none.
    pub class_weights: Vec<f32>,
    /// The predictions for one sample.
    pub steps: usize,
    /// The outputs in each.
    pub width: usize,
}

/// What one prediction should be, before smoothing.
#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Label(usize),
    /// One of two labels, for one output.
    Binary(usize),
    Values(&'a [f32]),
}

impl Target<'_> {
    pub fn at(self, output: usize) -> f32 {
        match self {
            Self::Label(label) => f32::from(u8::from(label == output)),
            Self::Binary(label) => label as f32,
            Self::Values(values) => values[output],
        }
    }
}

impl Objective {
    pub(super) fn new(
        training: &Training,
        loss: Loss,
        (dataset, genuine): (&Dataset, usize),
        outputs: usize,
    ) -> Result<Self, Diagnostic> {
        check(training, loss, dataset)?;
        let (steps, smoothing) =
            (dataset.goal.steps(), training.label_smoothing.unwrap_or(0.0) as f32);
        let plain =
            Self { loss, smoothing, class_weights: Vec::new(), steps, width: outputs / steps };
        let class_weights = match &training.class_weights {
            None => Vec::new(),
            Some(ClassWeights::Listed(listed))
                if listed.len() != plain.width || listed.iter().all(|&it| it == 0.0) =>
            {
                return Err(diagnostic!(
                    "training.class_weights" => "it has {}, and the model has {} outputs", listed.len(), plain.width;
                    "give one for each, in the order of the labels, and not only zeros"
                ));
            }
            Some(ClassWeights::Listed(listed)) => {
                listed.iter().map(|&weight| weight as f32).collect()
            }
            Some(_) => plain.balanced(dataset, genuine),
        };
        Ok(Self { class_weights, ..plain })
    }

    /// As scikit-learn's, or the ratio of negatives to positives. A label that no sample has gets 1.
    fn balanced(&self, Dataset { train, .. }: &Dataset, rows: usize) -> Vec<f32> {
        let (mut counts, mut total) = (vec![0.0; self.width], 0.0);
        for target in (0..rows as u32).flat_map(|row| self.targets(&train.targets, row)).flatten() {
            total += 1.0;
            match target {
                Target::Label(label) => counts[label] += 1.0,
                _ => (0..self.width).for_each(|at| counts[at] += f64::from(target.at(at))),
            }
        }
        let present = counts.iter().filter(|&&count| count > 0.0).count() as f64;
        let weight = |&count: &f64| match self.loss {
            _ if count == 0.0 || count == total => 1.0,
            Loss::CrossEntropy => total / (present * count),
            _ => (total - count) / count,
        };
        counts.iter().map(|count| weight(count) as f32).collect()
    }

    /// Whether it has neither smoothing nor weights.
    pub fn is_plain(&self) -> bool {
        self.smoothing == 0.0 && self.class_weights.is_empty()
    }

    /// One for each step of a row; `None` where it does not count.
    pub(super) fn targets<'a>(
        &self,
        all: &'a Targets,
        row: u32,
    ) -> impl Iterator<Item = Option<Target<'a>>> + use<'a> {
        let (&Self { steps, width, .. }, row) = (self, row as usize);
        let is_binary = self.loss == Loss::BinaryCrossEntropy && width == 1;
        (0..steps).map(move |step| match all {
            Targets::Values(values) => Some(Target::Values(&values[row * width..][..width])),
            Targets::Labels(labels) => match labels[row * steps + step] {
                NO_TARGET => None,
                label if is_binary => Some(Target::Binary(label as usize)),
                label => Some(Target::Label(label as usize)),
            },
        })
    }

    /// `[rows, outputs]`: one-hot for labels, and zeros at a step that does not count.
    pub fn dense_targets(&self, all: &Targets, rows: &[u32]) -> Vec<f32> {
        let targets = rows.iter().flat_map(|&row| self.targets(all, row));
        targets
            .flat_map(|it| (0..self.width).map(move |at| it.map_or(0.0, |it| it.at(at))))
            .collect()
    }

    /// Turns those, or soft targets, into what the loss of these rows compares with.
    pub fn adjust(&self, all: &Targets, rows: &[u32], dense: &mut [f32]) {
        let targets = rows.iter().flat_map(|&row| self.targets(all, row));
        for (own, numbers) in targets.zip(dense.chunks_exact_mut(self.width)) {
            for (at, number) in numbers.iter_mut().enumerate() {
                *number = own.map_or(0.0, |_| self.wanted(*number, at));
            }
        }
    }

    /// A target after smoothing and, in a cross-entropy, its label's weight.
    pub(super) fn wanted(&self, target: f32, output: usize) -> f32 {
        let smoothed =
            |labels: usize| (1.0 - self.smoothing) * target + self.smoothing / labels as f32;
        match self.loss {
            _ if self.is_plain() => target,
            Loss::CrossEntropy => smoothed(self.width) * self.weight(output),
            _ => smoothed(2),
        }
    }

    pub(super) fn weight(&self, output: usize) -> f32 {
        self.class_weights.get(output).copied().unwrap_or(1.0)
    }

    /// What one prediction adds to the divisor of a mean loss.
    pub(super) fn mass(&self, target: Target) -> f64 {
        match (self.loss, target) {
            (Loss::CrossEntropy, Target::Label(label)) => self.weight(label).into(),
            _ => 1.0,
        }
    }

    /// What the summed loss of these rows' predictions is divided by, and how many of those count.
    pub fn divisor(&self, all: &Targets, rows: &[u32]) -> (f32, usize) {
        let targets = rows.iter().flat_map(|&row| self.targets(all, row)).flatten();
        let (mass, count) =
            targets.fold((0.0, 0), |(mass, count), it| (mass + self.mass(it), count + 1));
        (if mass > 0.0 { mass as f32 } else { 1.0 }, count)
    }

    /// Turns the `outputs` for these rows, which may be a piece of a batch, into the gradient of its mean loss.
    /// `soft` is `[rows, outputs]`, and stands in place of their own targets.
    pub fn to_gradient(
        &self,
        all: &Targets,
        rows: &[u32],
        soft: Option<&[f32]>,
        divisor: f32,
        outputs: &mut [f32],
    ) {
        let (targets, width) = (rows.iter().flat_map(|&row| self.targets(all, row)), self.width);
        for (at, (own, errors)) in targets.zip(outputs.chunks_exact_mut(width)).enumerate() {
            match own {
                Some(own) => self.to_errors(
                    soft.map_or(own, |it| Target::Values(&it[at * width..][..width])),
                    errors,
                ),
                None => errors.fill(0.0),
            }
        }
        let scale = match self.loss {
            Loss::CrossEntropy => 1.0 / divisor,
            Loss::Mse => 2.0 / (divisor * width as f32),
            _ => 1.0 / (divisor * width as f32),
        };
        outputs.iter_mut().for_each(|error| *error *= scale);
    }

    fn to_errors(&self, target: Target, errors: &mut [f32]) {
        if self.loss == Loss::CrossEntropy {
            softmax(errors);
        }
        let wanted = |at| self.wanted(target.at(at), at);
        match (self.loss, target) {
            (Loss::BinaryCrossEntropy, _) => {
                for (at, error) in errors.iter_mut().enumerate() {
                    let positive = self.weight(at) * wanted(at);
                    *error = (positive + (1.0 - wanted(at))) * sigmoid(*error) - positive;
                }
            }
            (_, Target::Label(label)) if self.is_plain() => errors[label] -= 1.0,
            (loss, _) => {
                // Soft or weighted targets need not add up to one.
                let mass = if loss == Loss::CrossEntropy {
                    (0..self.width).map(wanted).sum()
                } else {
                    1.0
                };
                errors
                    .iter_mut()
                    .enumerate()
                    .for_each(|(at, error)| *error = *error * mass - wanted(at));
            }
        }
    }

    /// What `Op::Softmax` makes of whole samples' outputs.
    pub(super) fn to_probabilities(&self, outputs: &mut [f32]) {
        match self.loss {
            Loss::BinaryCrossEntropy => {
                outputs.iter_mut().for_each(|output| *output = sigmoid(*output))
            }
            _ => outputs.chunks_exact_mut(self.width).for_each(softmax),
        }
    }
}

fn check(training: &Training, loss: Loss, dataset: &Dataset) -> Result<(), Diagnostic> {
    let splits = [&dataset.train, &dataset.validation, &dataset.test];
    let mut values = splits.into_iter().flat_map(|samples| match &samples.targets {
        Targets::Values(values) => &values[..],
        Targets::Labels(_) => &[],
    });
    let options = [
        ("label_smoothing", training.label_smoothing.is_some()),
        ("class_weights", training.class_weights.is_some()),
    ];
    match (loss, &dataset.goal, options.into_iter().find(|(_, is_set)| *is_set)) {
        (Loss::CrossEntropy, Goal::Values(_), _) => Err(diagnostic!(
            "training.loss" => "cross_entropy needs labels, and this data set's target is a number"; "use \"mse\""
        )),
        (Loss::Mse | Loss::BinaryCrossEntropy, Goal::Tokens { .. }, _) => {
            Err(diagnostic!("training.loss" => "tokens take only cross_entropy"; "remove it"))
        }
        (Loss::Mse, _, Some((key, _))) => Err(diagnostic!(
            "training.{key}" => "does not apply to the loss mse"; "remove it, or choose a cross-entropy"
        )),
        (Loss::BinaryCrossEntropy, ..) => values.find(|it| !(0.0..=1.0).contains(*it)).map_or(Ok(()), |value| {
            Err(diagnostic!(
                "training.loss" => "binary_cross_entropy needs targets from 0 to 1, and one is {value}";
                "give 1 for each label that a sample has, and 0 for the others"
            ))
        }),
        _ => Ok(()),
    }
}

fn sigmoid(logit: f32) -> f32 {
    if logit < NEGLIGIBLE_LOGIT { 0.0 } else { 1.0 / (1.0 + libm::expf(-logit)) }
}

fn softmax(values: &mut [f32]) {
    let highest =
        values.iter().fold(values[0], |best, &value| if value > best { value } else { best });
    let mut total = 0.0;
    for value in values.iter_mut() {
        let logit = *value - highest;
        *value = if logit < NEGLIGIBLE_LOGIT { 0.0 } else { libm::expf(logit) };
        total += *value;
    }
    values.iter_mut().for_each(|value| *value /= total);
}
