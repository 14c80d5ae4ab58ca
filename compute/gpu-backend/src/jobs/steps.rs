//! Steps of an optimizer with a given gradient.
//!
//! A slot holds the weights, the gradient, its norm, the norm's sums and the optimizer's state.

use jobs::{JobError, Op, OptimizerState, Step, Task, Value};

use super::Lane;
use super::slots::Group;
use super::transfer::{Inputs, Output};
use crate::kernels::record::{CLIPS, OPTIMIZES, Record};
use crate::kernels::vector;

fn step_of(task: &Task) -> Step {
    let Op::Step(step) = task.op else { unreachable!("{:?} is not a step", task.op) };
    step
}

/// Where the gradient, the norm, the sums and the state start.
fn places(len: usize) -> [usize; 4] {
    [len, 2 * len, 2 * len + 1, 2 * len + 1 + vector::norm_sums_len(len)]
}

pub(super) fn slot_len(task: &Task) -> usize {
    let len = task.inputs[0].elements();
    let [.., state] = places(len);
    state + len * step_of(task).optimizer.state_vectors()
}

impl Lane {
    pub(super) fn run_steps(&mut self, group: Group) -> Result<Vec<Value>, JobError> {
        let len = group[0].0.inputs[0].elements();
        let [gradient, norm, sums, state] = places(len);
        let (mut inputs, mut records, mut outputs) = (Inputs::default(), Vec::new(), Vec::new());
        for (mut task, slot) in group {
            let step = step_of(&task);
            let mut record = Record {
                slot: slot as u32,
                rows: len as u32,
                list: step.start,
                flags: OPTIMIZES | (CLIPS * u32::from(step.clip_norm.is_some())),
                ..Record::default()
            };
            record.set_step(&step);
            records.push(record);

            let state_len = len * step.optimizer.state_vectors();
            outputs.push(Output::new(&task, slot, len));
            if step.state != OptimizerState::Discard {
                outputs.push(Output::new(&task, slot + state, state_len));
            }
            self.lay_out_gradient(&step, task.inputs.remove(1), slot + gradient, &mut inputs);
            if task.inputs.len() == 1 {
                inputs.zeros.push(slot + state..slot + state + state_len);
            }
            inputs.values.extend(task.inputs.into_iter().zip([slot, slot + state]));
        }
        self.gather(inputs)?;
        let launch = self.launch(&records, 0);
        if records.iter().any(|record| record.flags & CLIPS != 0) {
            for half in &self.norm {
                half.run_with(&mut self.commands, launch, None, &[gradient, len, sums, norm]);
            }
        }
        let late = [gradient, norm, state, state + len];
        self.step[0].run_with(&mut self.commands, launch, None, &late);
        self.scatter(&outputs, false)
    }

    /// Puts zeros where weights are not trainable, since those do not count towards the norm.
    fn lay_out_gradient(&self, step: &Step, gradient: Value, start: usize, inputs: &mut Inputs) {
        let len = gradient.elements();
        let within = |at: usize| at.saturating_sub(step.start as usize).min(len);
        let ranges = self.workload.trainable().iter().map(|it| within(it.start)..within(it.end));
        let mut done = 0;
        for range in ranges.filter(|range| !range.is_empty()).chain(std::iter::once(len..len)) {
            if done < range.start {
                inputs.zeros.push(start + done..start + range.start);
            }
            done = range.end;
            if !range.is_empty() {
                inputs.pieces.push((gradient.clone(), range.clone(), start + range.start));
            }
        }
    }
}
