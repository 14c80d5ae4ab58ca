//! One step of training with each change to the loss, worked out from the plain gradient.

use std::sync::Arc;

use diagnostic::diagnostic;
use jobs::{
    Metric, Observation, Op, Optimizer, OptimizerState, Passage, Phase, SampleSet, Step, Task,
    Terms, Train, Tuned,
};
use native::NativeBackend;

use crate::chain::{host, read, results, sgd, start, task};
use crate::compare::close;
use crate::fixtures::draw;
use crate::{Checked, Subject, purity};

const SAMPLES: SampleSet = SampleSet::Share(0);
const BATCH_SIZE: u32 = 5;
const RATE: f32 = 0.5;

fn one_step(optimizer: Optimizer, terms: Terms, inputs: &[&[f32]]) -> Task {
    let phase = Phase { steps: 1, batch_size: BATCH_SIZE, learning_rate: RATE };
    let train = Train { optimizer, terms, ..sgd(SAMPLES, &[phase], draw(0)) };
    Task { job: None, op: Op::Train(train), inputs: inputs.iter().copied().map(host).collect() }
}

fn model_and_gradient(subject: &Subject) -> Checked<[Vec<f32>; 2]> {
    let model = read(&[start(subject, subject.backend)?])?.remove(0);
    let op = Op::Gradient { samples: SAMPLES, batch_size: BATCH_SIZE, draw: draw(0) };
    let gradient = results(subject.backend, task(op, [host(&model)]))?.remove(0);
    Ok([model, gradient])
}

/// Expects each trainable weight to move against `direction`, and no other to move.
fn expect_step(subject: &Subject, task: &Task, direction: impl Fn(usize) -> f32) -> Checked {
    let mut expected = read(&task.inputs)?.remove(0);
    for at in subject.workload.trainable().iter().cloned().flatten() {
        expected[at] -= RATE * direction(at);
    }
    close(&results(subject.backend, task.clone())?[0], &expected)
}

pub(crate) fn anchor_and_correction(subject: &Subject) -> Checked {
    let [model, gradient] = model_and_gradient(subject)?;
    let sawtooth = |teeth| (0..model.len()).map(|at| (at % teeth) as f32 / 4.0).collect::<Vec<_>>();
    let (anchor, shift) = (sawtooth(3), sawtooth(5));
    let mut tasks = Vec::new();
    for (proximal, correction) in [(Some(0.3), false), (None, true), (Some(0.7), true)] {
        let inputs = [Some(&model[..]), proximal.map(|_| &*anchor), correction.then_some(&*shift)];
        let inputs: Vec<_> = inputs.into_iter().flatten().collect();
        let terms = Terms { proximal, correction, soft_targets: None };
        let task = one_step(Optimizer::Sgd, terms, &inputs);
        expect_step(subject, &task, |at| {
            let pull = proximal.unwrap_or(0.0) * (model[at] - anchor[at]);
            gradient[at] + pull + if correction { shift[at] } else { 0.0 }
        })
        .map_err(|problem| diagnostic!("{terms:?}: {problem}"))?;
        tasks.push(task);
    }
    tasks.push(one_step(Optimizer::Sgd, Terms::default(), &[&model]));
    purity::check(subject.backend, tasks, false)
}

/// A model's own predictions pull it nowhere, so a quarter of them leave 3/4 of the gradient.
pub(crate) fn soft_targets(subject: &Subject) -> Checked {
    let [model, gradient] = model_and_gradient(subject)?;
    let layers = 0..subject.workload.outline().layers.len() as u32;
    let predict = Op::Forward(Passage { layers, samples: Some(SAMPLES), draw: None });
    let mut targets = results(subject.backend, task(predict, [host(&model)]))?.remove(0);
    if subject.workload.objective().loss == native::Loss::CrossEntropy {
        targets = results(subject.backend, task(Op::Softmax, [host(&targets)]))?.remove(0);
    }
    let terms = Terms { soft_targets: Some(0.25), ..Terms::default() };
    let task = one_step(Optimizer::Sgd, terms, &[&model, &targets]);
    expect_step(subject, &task, |at| 0.75 * gradient[at])?;
    purity::check(subject.backend, [task], false)
}

/// A step with a given gradient is a step of training, on the whole model and on its end.
pub(crate) fn given_gradient(subject: &Subject) -> Checked {
    let [model, gradient] = model_and_gradient(subject)?;
    let optimizer = Optimizer::Adadelta { rho: 0.9, epsilon: 0.01 };
    let trained = results(subject.backend, one_step(optimizer, Terms::default(), &[&model]))?;
    for from in [0, model.len() / 2] {
        let step = Step {
            start: from as u32,
            optimizer,
            learning_rate: RATE,
            weight_decay: 0.0,
            clip_norm: None,
            state: OptimizerState::Start,
        };
        let task = task(Op::Step(step), [host(&model[from..]), host(&gradient[from..])]);
        close(&results(subject.backend, task)?[0], &trained[0][from..]).map_err(|problem| {
            diagnostic!("a step from weight {from} against training: {problem}")
        })?;
    }
    Ok(())
}

/// As plain training of the same model with no layer frozen, which moves more than it does here.
pub(crate) fn unfrozen(subject: &Subject) -> Checked {
    let model = read(&[start(subject, subject.backend)?])?.remove(0);
    let plain = one_step(Optimizer::Sgd, Terms::default(), &[&model]);
    let native = NativeBackend::new(Arc::new(subject.workload.unfrozen()))?;
    let expected = results(&native, plain.clone())?.remove(0);
    if close(&results(subject.backend, plain.clone())?[0], &expected).is_ok() {
        return Err("freezing made no difference".into());
    }
    let Op::Train(train) = plain.op else { unreachable!("one_step trains") };
    let task = Task { op: Op::TrainUnfrozen(train), ..plain };
    close(&results(subject.backend, task.clone())?[0], &expected)?;
    purity::check(subject.backend, [task], false)
}

pub(crate) fn tuned(subject: &Subject) -> Checked {
    let [model, _] = model_and_gradient(subject)?;
    let step = one_step(Optimizer::Sgd, Terms::default(), &[&model]);
    let Op::Train(train) = step.op.clone() else { unreachable!("it is a training") };
    let (trained, observation) = (
        results(subject.backend, step)?.remove(0),
        Observation::Score(SAMPLES, [Metric::Loss][..].into()),
    );
    let expected = results(subject.backend, task(observation.clone().into(), [host(&trained)]))?;
    let at_once = task(Op::Tuned(Box::new(Tuned { train, observation })), [host(&model)]);
    close(&results(subject.backend, at_once)?[0], &expected[0])
}
