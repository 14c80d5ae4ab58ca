//! Sums and dot products. A slot holds the result, the sums of each span, and the inputs.

use jobs::{JobError, Op, Task, Value};

use super::Lane;
use super::slots::{Group, inputs_len};
use super::transfer::{Inputs, Output};
use crate::kernels::record::{Record, Rule};
use crate::kernels::vector;

fn inputs_start(len: usize) -> usize {
    1 + vector::span_sums_len(len)
}

pub(super) fn slot_len(task: &Task) -> usize {
    inputs_start(task.inputs[0].elements()) + inputs_len(task)
}

impl Lane {
    pub(super) fn run_sums(&mut self, len: usize, group: Group) -> Result<Vec<Value>, JobError> {
        let (output, sums, input) = (0, 1, inputs_start(len));
        let (mut inputs, mut records, mut outputs) = (Inputs::default(), Vec::new(), Vec::new());
        for (task, slot) in group {
            let rule = if task.op == Op::Dot { Rule::Multiply } else { Rule::Add } as u32;
            records.push(Record { slot: slot as u32, rows: len as u32, rule, ..Record::default() });
            outputs.push(Output::new(&task, slot + output, 1));
            inputs.values.extend(task.inputs.into_iter().zip([slot + input, slot + input + len]));
        }
        self.gather(inputs)?;
        let launch = self.launch(&records, 0);
        for half in &self.sum {
            half.run_with(&mut self.recorder, launch, None, &[input, len, sums, output]);
        }
        self.scatter(&outputs, true)
    }
}
