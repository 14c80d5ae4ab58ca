//! The gradient of the loss with respect to a model's outputs.

use jobs::Split;

use crate::{Loss, Workload};
use models::data::Targets;

/// An output this far below the highest gets no probability. It would get under 10⁻¹⁷, and
/// products of such numbers are subnormal, which is very slow on many processors.
const NEGLIGIBLE_LOGIT: f32 = -40.0;

/// The targets of a piece of a batch.
#[derive(Clone, Copy)]
pub enum LossTargets<'a> {
    /// The targets of these rows.
    Rows(Split, &'a [u32]),
    /// These `[rows, outputs]` numbers.
    Soft(&'a [f32]),
}

/// Turns `outputs`, a piece of a batch of `batch_len` samples, into the gradient of its mean loss.
pub fn to_gradient(
    workload: &Workload,
    targets: LossTargets,
    batch_len: usize,
    outputs: &mut [f32],
) {
    let width = workload.network().outputs();
    let is_cross_entropy = workload.loss() == Loss::CrossEntropy;
    for (at, errors) in outputs.chunks_exact_mut(width).enumerate() {
        if is_cross_entropy {
            softmax(errors);
        }
        let values = match targets {
            LossTargets::Soft(values) => &values[at * width..][..width],
            LossTargets::Rows(split, rows) => match &workload.dataset().split(split).targets {
                Targets::Values(values) => &values[rows[at] as usize * width..][..width],
                Targets::Labels(labels) => {
                    errors[labels[rows[at] as usize] as usize] -= 1.0;
                    continue;
                }
            },
        };
        // Soft targets need not add up to one.
        let mass = if is_cross_entropy { values.iter().sum() } else { 1.0 };
        errors.iter_mut().zip(values).for_each(|(error, value)| *error = *error * mass - value);
    }
    let scale =
        if is_cross_entropy { 1.0 / batch_len as f32 } else { 2.0 / (batch_len * width) as f32 };
    outputs.iter_mut().for_each(|error| *error *= scale);
}

pub fn softmax(values: &mut [f32]) {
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
