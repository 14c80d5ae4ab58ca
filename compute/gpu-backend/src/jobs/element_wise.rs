//! Combinations, products, choices, and functions of each element or pair.

use jobs::{Binary, JobError, Op, Task, Unary, Value, Values};

use super::Lane;
use super::slots::{Group, inputs_len};
use super::transfer::{Inputs, Output};
use crate::kernels::Launch;
use crate::kernels::record::{Record, Rule};

/// The most inputs that one dispatch sums. Mesa's software driver cuts long loops short.
const TERMS_MAX: usize = 4096;

/// The kernel's branch for `op`, and its two settings.
fn rule_of(op: &Op) -> (Rule, f32, f32) {
    let plain = |rule| (rule, 0.0, 0.0);
    match *op {
        Op::Combine(_) => plain(Rule::Combine),
        Op::ChooseIfLess => plain(Rule::Choose),
        Op::Map(Unary::Abs) => plain(Rule::Abs),
        Op::Map(Unary::Sign) => plain(Rule::Sign),
        Op::Map(Unary::Sqrt) => plain(Rule::Sqrt),
        Op::Map(Unary::Exp) => plain(Rule::Exp),
        Op::Map(Unary::Ln) => plain(Rule::Ln),
        Op::Map(Unary::Power(exponent)) => (Rule::Power, exponent, 0.0),
        Op::Map(Unary::Plus(number)) => (Rule::Add, number, 0.0),
        Op::Map(Unary::Clamp { low, high }) => (Rule::Clamp, low, high),
        Op::Multiply | Op::Zip(Binary::Times) => plain(Rule::Multiply),
        Op::Zip(Binary::Over) => plain(Rule::Divide),
        Op::Zip(Binary::Min) => plain(Rule::Min),
        Op::Zip(Binary::Max) => plain(Rule::Max),
        Op::Zip(Binary::Greater) => plain(Rule::Greater),
        _ => unreachable!("{op:?} is not element-wise"),
    }
}

impl Lane {
    pub(super) fn run_element_wise(
        &mut self,
        len: usize,
        mut tasks: Vec<Task>,
    ) -> Result<Vec<Values>, JobError> {
        self.check_vector_fits(len, 2 * len + 2)?;
        for task in &mut tasks {
            self.shorten_combination(len, task)?;
        }
        self.run_in_slots(tasks, inputs_len, Self::run_element_wise_group)
    }

    /// Replaces the first inputs of a combination by their sum until the rest fit in the workspace.
    /// Taking that sum once is exact, so the result keeps its bits.
    fn shorten_combination(&mut self, len: usize, task: &mut Task) -> Result<(), JobError> {
        let Op::Combine(weights) = &mut task.op else { return Ok(()) };
        let terms_max = (self.workspace_words / len.max(1)).clamp(2, TERMS_MAX);
        while weights.len() > terms_max {
            let op = Op::Combine(weights.drain(..terms_max).collect());
            let first = Task { job: None, op, inputs: task.inputs.drain(..terms_max).collect() };
            task.inputs.insert_many(0, self.run_element_wise(len, vec![first])?.remove(0));
            weights.insert(0, 1.0);
        }
        Ok(())
    }

    /// The group has only functions, or none.
    pub(super) fn run_element_wise_group(&mut self, group: Group) -> Result<Vec<Value>, JobError> {
        let (Task { op, inputs, .. }, _) = &group[0];
        let is_function = matches!(op, Op::Map(_) | Op::Zip(_));
        let len = inputs[if *op == Op::ChooseIfLess { 2 } else { 0 }].elements();
        let (mut inputs, mut records, mut outputs) = (Inputs::default(), Vec::new(), Vec::new());
        for (mut task, mut end) in group {
            let (rule, first, second) = rule_of(&task.op);
            let (rows, list) = match &task.op {
                Op::Combine(weights) => (weights.len(), self.commands.add_to_table(weights) as u32),
                _ => (task.inputs.get(1).map_or(0, Value::elements), 0),
            };
            if task.op == Op::ChooseIfLess {
                // The result replaces the first input, which cannot be a scalar that all read.
                task.inputs.rotate_left(2);
            }
            let settings = [first, second, 0.0, 0.0, 0.0];
            records.push(Record { list, settings, ..Record::new(rule, end, rows) });
            outputs.push(Output::new(&task, end, len));
            for input in task.inputs {
                let start = end;
                end += input.elements();
                inputs.values.push((input, start));
            }
        }
        self.gather(inputs)?;
        let launch = Launch { rows: len, ..self.launch(&records, 0) };
        let kernel = if is_function { &self.functions } else { &self.element_wise };
        kernel[0].run_with(&mut self.commands, launch, None, &[len]);
        self.scatter(&outputs, len == 1)
    }

    pub(super) fn check_vector_fits(&self, len: usize, words: usize) -> Result<(), JobError> {
        let what = || format!("arithmetic on tensors of {len} elements");
        Ok(self.gpu.check_fits(words, what, "use smaller tensors")?)
    }
}
