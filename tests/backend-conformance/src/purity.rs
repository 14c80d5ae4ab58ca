//! A task's outputs depend on that task alone.

use std::thread;

use diagnostic::diagnostic;
use jobs::{Backend, Op, SampleSet, Task, Values};

use crate::Checked;
use crate::chain::{compute, describe, host, read, results, task};
use crate::compare::all_identical;

const THREADS: usize = 3;

/// A task, with its inputs and outputs as first seen.
struct Known {
    task: Task,
    inputs: Vec<Vec<f32>>,
    outputs: Vec<Vec<f32>>,
}

impl Known {
    fn expect(&self, outputs: &Values, how: &str) -> Checked {
        all_identical(&read(outputs)?, &self.outputs).map_err(|problem| {
            diagnostic!("{} gives other bits {how}: {problem}", describe(&self.task))
        })
    }
}

/// Runs `tasks`, and one more like each, in every way that a pool might. `costly` ones get no threads.
pub(crate) fn check(
    backend: &dyn Backend,
    tasks: impl IntoIterator<Item = Task>,
    costly: bool,
) -> Checked {
    let mut all = Vec::new();
    for task in tasks.into_iter().flat_map(|task| [sibling(&task), Ok(task)]) {
        let task = task?;
        let inputs = read(&task.inputs)?;
        all.push(Known { outputs: results(backend, task.clone())?, task, inputs });
    }
    for known in &all {
        with_sole_ownership(backend, known, costly)?;
    }
    in_batches(backend, &all)?;
    if !costly {
        on_threads(backend, &all)?;
    }
    all.iter().try_for_each(|Known { task, inputs, .. }| {
        all_identical(&read(&task.inputs)?, inputs).map_err(|problem| {
            diagnostic!("{} overwrote a shared input: {problem}", describe(task))
        })
    })
}

/// A task of the same shape on other numbers, which a backend may compute together with `task`.
fn sibling(task: &Task) -> Checked<Task> {
    let mut op = task.op.clone();
    match &mut op {
        Op::Train(train) => {
            train.draw.device += 1;
            train.phases.iter_mut().for_each(|phase| phase.learning_rate *= 0.5);
        }
        Op::Gradient { draw, .. } | Op::Uniform { draw, .. } | Op::Initialize(draw) => {
            draw.device += 1
        }
        Op::Score { samples, .. } => *samples = SampleSet::Share(1),
        _ => {}
    }
    let scaled = |input: &Vec<f32>| host(&input.iter().map(|it| it * 0.75).collect::<Vec<_>>());
    Ok(Task { job: None, op, inputs: read(&task.inputs)?.iter().map(scaled).collect() })
}

/// A backend may work in the buffer of an input that nothing else holds, wherever that lives.
fn with_sole_ownership(backend: &dyn Backend, known: &Known, costly: bool) -> Checked {
    let inputs = known.inputs.iter().map(|input| host(input)).collect();
    let outputs = compute(backend, Task { inputs, ..known.task.clone() })?;
    known.expect(&outputs, "on host inputs that nothing shares")?;
    if costly {
        return Ok(());
    }
    let mut inputs = Values::new();
    for input in &known.inputs {
        inputs.extend(compute(backend, task(Op::Literal(input[..].into()), []))?);
    }
    let outputs = compute(backend, Task { inputs, ..known.task.clone() })?;
    known.expect(&outputs, "on inputs of its own making that nothing shares")
}

fn in_batches(backend: &dyn Backend, all: &[Known]) -> Checked {
    let (lanes, tasks_max) =
        backend.batching().map_or((1, all.len()), |it| (it.lanes, it.tasks_max));
    let reversed: Vec<&Known> = all.iter().rev().collect();
    for lane in 0..lanes {
        for batch in reversed.chunks(tasks_max) {
            let tasks = batch.iter().map(|known| known.task.clone()).collect();
            let outputs = backend
                .run_batch(lane, tasks)
                .map_err(|error| diagnostic!("a batch failed: {error}"))?;
            if outputs.len() != batch.len() {
                return Err(diagnostic!("{} tasks gave {} results", batch.len(), outputs.len()));
            }
            for (known, outputs) in batch.iter().zip(&outputs) {
                known.expect(outputs, &format!("in a batch on lane {lane}"))?;
            }
        }
    }
    Ok(())
}

fn on_threads(backend: &dyn Backend, all: &[Known]) -> Checked {
    let from = |first: usize| {
        all.iter().cycle().skip(first).take(all.len()).try_for_each(|known| {
            known.expect(&compute(backend, known.task.clone())?, "beside other threads")
        })
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|first| scope.spawn(move || from(first))).collect();
        threads.into_iter().try_for_each(|it| it.join().map_err(|_| "a thread panicked")?)
    })
}
