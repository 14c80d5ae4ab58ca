//! Devices without samples, inputs that do not fit, and models that diverge.

use diagnostic::diagnostic;
use jobs::{
    Backend, JobId, Metric, Op, Optimizer, OptimizerState, Phase, SampleSet, Split, Task, Train,
};
use smallvec::smallvec;

use crate::chain::{compute, describe, host, read, results, sgd, start, task};
use crate::compare::all_identical;
use crate::fixtures::draw;
use crate::{Checked, Subject, purity};

const SHARE: SampleSet = SampleSet::Share(0);
const MOMENTUM: Optimizer = Optimizer::Momentum { momentum: 0.9, nesterov: false };
/// Three steps at this rate overflow a squared error.
const DIVERGING_RATE: f32 = 1e25;

fn train(samples: SampleSet, learning_rate: f32, state: OptimizerState) -> Train {
    let plain = sgd(samples, &[Phase { steps: 3, batch_size: 4, learning_rate }], draw(0));
    Train { optimizer: MOMENTUM, weight_decay: 0.1, state, ..plain }
}

fn train_at(learning_rate: f32) -> Op {
    Op::Train(train(SHARE, learning_rate, OptimizerState::Discard))
}

fn gradient(samples: SampleSet) -> Op {
    Op::Gradient { samples, batch_size: 4, draw: draw(0) }
}

fn score(samples: SampleSet) -> Op {
    Op::Score { samples, metrics: smallvec![Metric::Loss, Metric::Mse, Metric::Mae] }
}

pub(crate) fn no_samples(subject: &Subject) -> Checked {
    let model = start(subject, subject.backend)?;
    let weights = read(std::slice::from_ref(&model))?.remove(0);
    let (zeros, velocity) = (vec![0.0; weights.len()], vec![0.5; weights.len()]);
    let (device, server) = (SampleSet::Share(2), SampleSet::Share(4));
    let mut tasks = vec![task(train_at(0.1), [model.clone()])];
    for samples in [device, server, SampleSet::HeldOut(3), SampleSet::Rows(Split::Test, [].into())]
    {
        let idle =
            |state| Op::Train(Train { phases: smallvec![], ..train(samples.clone(), 0.1, state) });
        let resumed = idle(OptimizerState::Continue { steps_before: 7 });
        let table = [
            (task(idle(OptimizerState::Discard), [model.clone()]), vec![weights.clone()]),
            (
                task(idle(OptimizerState::Start), [model.clone()]),
                vec![weights.clone(), zeros.clone()],
            ),
            (
                task(resumed, [model.clone(), host(&velocity)]),
                vec![weights.clone(), velocity.clone()],
            ),
            (task(gradient(samples.clone()), [model.clone()]), vec![zeros.clone()]),
            (task(score(samples.clone()), [model.clone()]), vec![vec![f32::NAN; 3]]),
        ];
        for (task, expected) in table {
            all_identical(&results(subject.backend, task.clone())?, &expected)
                .map_err(|problem| diagnostic!("{} on {samples:?}: {problem}", describe(&task)))?;
            tasks.push(task);
        }
    }
    purity::check(subject.backend, tasks, true)
}

/// Each is an error rather than a panic, and the backend works afterwards.
pub(crate) fn wrong_inputs(subject: &Subject) -> Checked {
    let (model, short) = (start(subject, subject.backend)?, host(&[1.0, 2.0]));
    let resumed = Op::Train(train(SHARE, 0.1, OptimizerState::Continue { steps_before: 1 }));
    let beyond = SampleSet::Rows(Split::Validation, [0, 5].into());
    let tasks = [
        task(train_at(0.1), []),
        task(train_at(0.1), [short.clone()]),
        task(resumed.clone(), [model.clone()]),
        task(resumed, [model.clone(), short.clone()]),
        task(Op::Train(train(beyond.clone(), 0.1, OptimizerState::Discard)), [model.clone()]),
        task(gradient(SHARE), [short.clone()]),
        task(gradient(beyond.clone()), [model.clone()]),
        task(score(SHARE), [short.clone()]),
        task(score(beyond), [model.clone()]),
        task(Op::Combine(smallvec![]), []),
        task(Op::Combine(smallvec![0.5, 0.5]), [model.clone()]),
        task(Op::Combine(smallvec![0.5, 0.5]), [model.clone(), short.clone()]),
        task(Op::Multiply, [short.clone(), model.clone()]),
        task(Op::Norm, []),
        task(Op::ChooseIfLess, [short.clone(), short.clone(), short.clone(), short]),
    ];
    for (row, task) in tasks.into_iter().enumerate() {
        let name = describe(&task);
        if subject.backend.run(task).is_ok() {
            return Err(diagnostic!("row {row} ({name}) was not refused"));
        }
    }
    results(subject.backend, task(train_at(0.1), [model])).map(drop)
}

pub(crate) fn expect_first_non_finite(
    backend: &dyn Backend,
    job: Option<u64>,
    after: &str,
) -> Checked {
    match backend.first_non_finite() {
        Ok(first) if first == job.map(JobId) => Ok(()),
        other => Err(diagnostic!("after {after}, first_non_finite is {other:?}, not {job:?}")),
    }
}

/// Each kind of job is reported, and the earliest wins in whatever order they run.
pub(crate) fn non_finite_is_reported(subject: &Subject) -> Checked {
    let model = start(subject, subject.backend)?;
    let huge = host(&vec![3e38; subject.workload.network().len()]);
    let tasks = [
        task(Op::Literal([0.0, 1.0, f32::NAN].into()), []),
        task(Op::Fill { len: 3, value: f32::NEG_INFINITY }, []),
        task(Op::Combine(smallvec![1.0, 1.0]), [huge.clone(), huge.clone()]),
        task(Op::Multiply, [huge.clone(), huge.clone()]),
        task(Op::Norm, [huge.clone()]),
        task(gradient(SHARE), [huge]),
        task(train_at(DIVERGING_RATE), [model]),
    ];
    // Ids beyond 32 bits, falling.
    for (job, task) in (0..(1 << 33)).rev().zip(tasks) {
        let name = describe(&task);
        compute(subject.backend, Task { job: Some(JobId(job + 100)), ..task.clone() })?;
        compute(subject.backend, Task { job: Some(JobId(job)), ..task.clone() })?;
        compute(subject.backend, Task { job: Some(JobId(job + 50)), ..task })?;
        expect_first_non_finite(subject.backend, Some(job), &format!("a non-finite {name}"))?;
    }
    Ok(())
}

/// Scores, choices and evaluations do not count.
pub(crate) fn non_finite_is_passed_on(subject: &Subject) -> Checked {
    let broken = host(&vec![f32::NAN; subject.workload.network().len()]);
    let choice =
        task(Op::ChooseIfLess, [host(&[0.0]), host(&[1.0]), broken.clone(), broken.clone()]);
    let shares =
        Op::Score { samples: SHARE, metrics: smallvec![Metric::Accuracy, Metric::MacroF1] };
    let tasks = [
        Task { job: Some(JobId(1)), ..task(score(SHARE), [broken.clone()]) },
        task(shares, [broken.clone()]),
        Task { job: Some(JobId(2)), ..choice },
        task(Op::Combine(smallvec![1.0]), [broken]),
    ];
    for task in tasks {
        let name = describe(&task);
        if !results(subject.backend, task)?[0].iter().all(|it| it.is_nan()) {
            return Err(diagnostic!("{name} made numbers of NaNs"));
        }
        expect_first_non_finite(subject.backend, None, &name)?;
    }
    Ok(())
}

/// Neither a batch's neighbours nor reused scratch space catch a diverged job's NaNs.
pub(crate) fn divergence_stays_in_its_job(subject: &Subject) -> Checked {
    let model = start(subject, subject.backend)?;
    let tasks = [0.1, DIVERGING_RATE, 0.1].map(|rate| task(train_at(rate), [model.clone()]));
    let numbered = (0..).zip(tasks).map(|(job, task)| Task { job: Some(JobId(job)), ..task });
    purity::check(subject.backend, numbered, false)?;
    expect_first_non_finite(subject.backend, Some(1), "one of three jobs diverged")
}
