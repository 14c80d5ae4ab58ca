//! Runs jobs on a backend, feeding it its own outputs as the engine would.

use diagnostic::diagnostic;
use jobs::{
    Backend, Draw, Floats, JobId, Op, Optimizer, OptimizerState, Phase, SampleSet, Task, Train,
    Value, Values,
};

use crate::fixtures::{Job, draw};
use crate::{Checked, Subject};

/// One job of a case, and what it gave.
pub(crate) struct Completed {
    pub task: Task,
    pub outputs: Vec<Vec<f32>>,
}

/// Runs the case's jobs on `backend`.
pub(crate) fn run(subject: &Subject, backend: &dyn Backend) -> Checked<Vec<Completed>> {
    let mut model = start(subject, backend)?;
    let mut kept: Option<(Value, u64)> = None;
    let mut completed = Vec::new();
    for (counter, job) in (0..).zip(&subject.case.jobs) {
        let mut inputs = Values::from_iter([model.clone()]);
        let op = op_of(job, counter, kept.as_ref().map(|(_, steps)| *steps));
        if let Op::Train(Train { state: OptimizerState::Continue { .. }, .. }) = op {
            inputs.extend(kept.iter().map(|(state, _)| state.clone()));
        }
        let task = Task { job: Some(JobId(counter)), op, inputs };
        let outputs = compute(backend, task.clone())?;
        if let Op::Train(train) = &task.op {
            let steps = kept.map_or(0, |(_, steps)| steps) + train.steps();
            (model, kept) = (outputs[0].clone(), outputs.get(1).map(|it| (it.clone(), steps)));
        }
        completed.push(Completed { task, outputs: read(&outputs)? });
    }
    Ok(completed)
}

/// The model that the case starts from.
pub(crate) fn start(subject: &Subject, backend: &dyn Backend) -> Checked<Value> {
    if subject.case.drawn {
        return Ok(compute(backend, task(Op::Initialize(draw(0)), []))?.remove(0));
    }
    let file = subject.fixtures.start(subject.case);
    let weights = subject.workload.network().layout().from_safetensors(&file);
    Ok(host(&weights.map_err(|error| diagnostic!("PyTorch's start does not load: {error}"))?))
}

fn op_of(job: &Job, counter: u64, steps_kept: Option<u64>) -> Op {
    let draw = draw(counter);
    match *job {
        Job::Gradient { ref samples, batch_size } => {
            Op::Gradient { samples: samples.clone(), batch_size, draw }
        }
        Job::Score { ref samples, ref metrics } => {
            Op::Score { samples: samples.clone(), metrics: metrics.clone() }
        }
        Job::Train { ref samples, ref phases, optimizer, weight_decay, clip_norm, keep_state } => {
            let state = match (keep_state, steps_kept) {
                (false, _) => OptimizerState::Discard,
                (true, None) => OptimizerState::Start,
                (true, Some(steps_before)) => OptimizerState::Continue { steps_before },
            };
            let plain = sgd(samples.clone(), phases, draw);
            Op::Train(Train { optimizer, weight_decay, clip_norm, state, ..plain })
        }
    }
}

/// Plain SGD, for backends' tests to vary.
pub fn sgd(samples: SampleSet, phases: &[Phase], draw: Draw) -> Train {
    Train {
        samples,
        phases: phases.into(),
        optimizer: Optimizer::Sgd,
        weight_decay: 0.0,
        clip_norm: None,
        state: OptimizerState::Discard,
        draw,
        terms: Default::default(),
    }
}

/// A task that is no part of the lineage.
pub(crate) fn task<const N: usize>(op: Op, inputs: [Value; N]) -> Task {
    Task { job: None, op, inputs: inputs.into_iter().collect() }
}

pub(crate) fn host(values: &[f32]) -> Value {
    Floats::from(values).into()
}

/// Names a task in a failure.
pub(crate) fn describe(task: &Task) -> String {
    let kind = task.op.describe().name;
    task.job.map_or_else(|| kind.to_owned(), |job| format!("job {} ({kind})", job.0))
}

/// Runs a task that must succeed, with as many outputs as its kind has.
pub(crate) fn compute(backend: &dyn Backend, task: Task) -> Checked<Values> {
    let (name, count) = (describe(&task), task.op.outputs());
    match backend.run(task) {
        Ok(outputs) if outputs.len() == count => Ok(outputs),
        Ok(outputs) => Err(diagnostic!("{name} has {} outputs, not {count}", outputs.len())),
        Err(error) => Err(diagnostic!("{name} failed: {error}")),
    }
}

pub(crate) fn read(values: &[Value]) -> Checked<Vec<Vec<f32>>> {
    let read = |value: &Value| value.to_host().map(|floats| floats.to_vec());
    let values: Result<_, _> = values.iter().map(read).collect();
    values.map_err(|error| diagnostic!("reading a value back failed: {error}"))
}

/// The outputs of a task that must succeed.
pub(crate) fn results(backend: &dyn Backend, task: Task) -> Checked<Vec<Vec<f32>>> {
    read(&compute(backend, task)?)
}
