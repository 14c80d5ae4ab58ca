//! Compares a backend's numbers with a reference's, tensor by tensor.

use diagnostic::diagnostic;
use jobs::{Op, Task};
use models::Layout;
use safetensors::SafeTensors;

use crate::chain::{Completed, describe, read};
use crate::fixtures::floats_of;
use crate::{Checked, Subject};

/// "Within rounding": this share of the largest magnitude in the tensor, plus [`ABSOLUTE`].
const RELATIVE: f32 = 1e-4;
/// For tensors that are sums of terms that cancel, such as the gradient of a normalised bias.
const ABSOLUTE: f32 = 1e-6;
/// Of a tensor with n elements, the fixtures keep every (n / `THINNING` + 1)-th.
const THINNING: usize = 200;

/// One result of a job, under its name in the fixtures, as named tensors in PyTorch's order.
struct Part {
    name: String,
    tensors: Vec<(String, Vec<f32>)>,
}

pub(crate) fn with_pytorch(subject: &Subject, completed: &[Completed]) -> Checked {
    for (counter, done) in completed.iter().enumerate() {
        for Part { name, tensors } in parts(subject, done)? {
            let expected =
                subject.fixtures.floats(&format!("{}/{counter}/{name}", subject.case.name));
            let mut expected = expected.into_iter();
            for (tensor, values) in tensors {
                let stride = values.len() / THINNING + 1;
                let found: Vec<f32> = values.into_iter().step_by(stride).collect();
                let expected: Vec<f32> = expected.by_ref().take(found.len()).collect();
                close(&found, &expected).map_err(|problem| {
                    let job = describe(&done.task);
                    diagnostic!(
                        "{job}, {name}, `{tensor}` (stride {stride}) against PyTorch: {problem}"
                    )
                })?;
            }
        }
    }
    Ok(())
}

/// Compares every element with another backend's.
pub(crate) fn with_native(
    subject: &Subject,
    completed: &[Completed],
    native: &[Completed],
) -> Checked {
    for (done, reference) in completed.iter().zip(native) {
        for (part, reference) in parts(subject, done)?.iter().zip(parts(subject, reference)?) {
            for ((tensor, found), (_, expected)) in part.tensors.iter().zip(&reference.tensors) {
                close(found, expected).map_err(|problem| {
                    let job = describe(&done.task);
                    diagnostic!("{job}, {}, `{tensor}` against native: {problem}", part.name)
                })?;
            }
        }
    }
    Ok(())
}

/// Frozen weights keep their bits. They and running statistics have no gradient and no state.
pub(crate) fn untrainable_weights_stay(subject: &Subject, completed: &[Completed]) -> Checked {
    let layout = subject.workload.network().layout();
    for Completed { task, outputs } in completed {
        let (model, zero_there) = match task.op {
            Op::Train(_) => (Some(&outputs[0]), outputs.get(1)),
            Op::Gradient { .. } => (None, outputs.first()),
            _ => continue,
        };
        let before = read(&task.inputs)?.remove(0);
        for (tensor, place) in layout.tensors().filter(|it| !subject.workload.is_trainable(&it.1)) {
            let complain = |what| Err(diagnostic!("{}: `{}` {what}", describe(task), tensor.name));
            let moved = |model: &Vec<f32>| model[place.clone()] != before[place.clone()];
            if !tensor.statistic && model.is_some_and(moved) {
                return complain("is frozen, but moved");
            }
            let mut vectors = zero_there.iter().flat_map(|it| it.chunks(layout.len()));
            if vectors.any(|vector| vector[place.clone()].iter().any(|&it| it != 0.0)) {
                return complain("is not trainable, but has a gradient or an optimizer's state");
            }
        }
    }
    Ok(())
}

fn parts(subject: &Subject, Completed { task, outputs }: &Completed) -> Checked<Vec<Part>> {
    let layout = subject.workload.network().layout();
    let lengths = match &task.op {
        Op::Score { metrics, .. } => [metrics.len(), 0],
        Op::Train(train) => [layout.len(), layout.len() * train.optimizer.state_vectors()],
        _ => [layout.len(), 0],
    };
    expect_lengths(task, outputs, &lengths)?;
    if let Op::Score { metrics, .. } = &task.op {
        let scores =
            metrics.iter().zip(&outputs[0]).map(|(it, &score)| (it.name().into(), vec![score]));
        return Ok(vec![Part { name: "scores".into(), tensors: scores.collect() }]);
    }
    let first = if matches!(task.op, Op::Train(_)) { "model" } else { "gradient" };
    let names = std::iter::once(first.into()).chain((0..).map(|it| format!("state {it}")));
    let vectors = outputs.iter().flat_map(|output| output.chunks(layout.len()));
    Ok(names.zip(vectors).map(|(name, it)| Part { name, tensors: named(layout, it) }).collect())
}

fn expect_lengths(task: &Task, outputs: &[Vec<f32>], lengths: &[usize]) -> Checked {
    match outputs.iter().zip(lengths).find(|(output, len)| output.len() != **len) {
        None => Ok(()),
        Some((output, len)) => {
            Err(diagnostic!("{} gave {} elements, not {len}", describe(task), output.len()))
        }
    }
}

fn named(layout: &Layout, vector: &[f32]) -> Vec<(String, Vec<f32>)> {
    let bytes = layout.to_safetensors(vector);
    let file = SafeTensors::deserialize(&bytes).expect("an export is a safetensors file");
    let values = |name| floats_of(&file.tensor(name).expect("an export has every tensor"));
    layout.tensors().map(|(tensor, _)| (tensor.name.clone(), values(&tensor.name))).collect()
}

/// Equal within rounding, with NaN where the reference has it.
pub(crate) fn close(found: &[f32], expected: &[f32]) -> Checked {
    let largest = expected.iter().fold(0.0, |largest, it| it.abs().max(largest));
    let tolerance = RELATIVE * largest + ABSOLUTE;
    agree(found, expected, |a, b| (a - b).abs() <= tolerance)
}

/// The same bits, except that all NaNs are alike.
pub(crate) fn identical(found: &[f32], expected: &[f32]) -> Checked {
    agree(found, expected, |a, b| a.to_bits() == b.to_bits())
}

/// [`identical`] for each output of a job.
pub(crate) fn all_identical(found: &[Vec<f32>], expected: &[Vec<f32>]) -> Checked {
    if found.len() != expected.len() {
        return Err(diagnostic!("{} values, not {}", found.len(), expected.len()));
    }
    found.iter().zip(expected).enumerate().try_for_each(|(position, (found, expected))| {
        identical(found, expected).map_err(|problem| diagnostic!("value {position}: {problem}"))
    })
}

fn agree(found: &[f32], expected: &[f32], alike: impl Fn(f32, f32) -> bool) -> Checked {
    if found.len() != expected.len() {
        return Err(diagnostic!("{} elements, not {}", found.len(), expected.len()));
    }
    let differs = |&at: &usize| {
        !(alike(found[at], expected[at]) || found[at].is_nan() && expected[at].is_nan())
    };
    let mut wrong = (0..found.len()).filter(differs);
    let Some(at) = wrong.next() else { return Ok(()) };
    Err(diagnostic!(
        "element {at} is {:e}, not {:e}; {} of {} differ",
        found[at],
        expected[at],
        wrong.count() + 1,
        found.len()
    ))
}
