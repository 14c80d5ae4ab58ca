//! Norms, sums and dot products. A slot holds the result, the sums of each span, and the inputs.

use jobs::{JobError, Op, Task, Value};

use super::Lane;
use super::slots::{Group, inputs_len};
use super::transfer::{Inputs, Output};
use crate::kernels::record::{Record, Rule};
use crate::kernels::vector;

fn inputs_start(task: &Task) -> usize {
    let len = task.inputs[0].elements();
    1 + if task.op == Op::Norm { vector::norm_sums_len(len) } else { vector::span_sums_len(len) }
}

pub(super) fn slot_len(task: &Task) -> usize {
    inputs_start(task) + inputs_len(task)
}

impl Lane {
    /// The group has only norms, or none.
    pub(super) fn run_reductions(&mut self, group: Group) -> Result<Vec<Value>, JobError> {
        let (first, _) = &group[0];
        let (is_norm, len) = (first.op == Op::Norm, first.inputs[0].elements());
        let (output, sums, input) = (0, 1, inputs_start(first));
        let (mut inputs, mut records, mut outputs) = (Inputs::default(), Vec::new(), Vec::new());
        for (task, slot) in group {
            let rule = if task.op == Op::Dot { Rule::Multiply } else { Rule::Add };
            records.push(Record::new(rule, slot, len));
            outputs.push(Output::new(&task, slot + output, 1));
            inputs.values.extend(task.inputs.into_iter().zip([slot + input, slot + input + len]));
        }
        self.gather(inputs)?;
        let launch = self.launch(&records, 0);
        for half in if is_norm { &self.norm } else { &self.sum } {
            half.run_with(&mut self.commands, launch, None, &[input, len, sums, output]);
        }
        self.scatter(&outputs, true)
    }
}
