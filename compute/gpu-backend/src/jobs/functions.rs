//! Functions of each element, and of each pair of elements.

use jobs::{Binary, JobError, Op, Unary, Value};

use super::Lane;
use super::slots::Group;
use super::transfer::{Inputs, Output};
use crate::kernels::Launch;
use crate::kernels::record::{Record, Rule};

/// The kernel's branch for `op`, and its two settings.
fn rule_of(op: &Op) -> (Rule, f32, f32) {
    let plain = |rule| (rule, 0.0, 0.0);
    match *op {
        Op::Map(Unary::Abs) => plain(Rule::Abs),
        Op::Map(Unary::Sign) => plain(Rule::Sign),
        Op::Map(Unary::Sqrt) => plain(Rule::Sqrt),
        Op::Map(Unary::Exp) => plain(Rule::Exp),
        Op::Map(Unary::Ln) => plain(Rule::Ln),
        Op::Map(Unary::Power(exponent)) => (Rule::Power, exponent, 0.0),
        Op::Map(Unary::Plus(number)) => (Rule::Add, number, 0.0),
        Op::Map(Unary::Clamp { low, high }) => (Rule::Clamp, low, high),
        Op::Zip(Binary::Times) => plain(Rule::Multiply),
        Op::Zip(Binary::Over) => plain(Rule::Divide),
        Op::Zip(Binary::Min) => plain(Rule::Min),
        Op::Zip(Binary::Max) => plain(Rule::Max),
        Op::Zip(Binary::Greater) => plain(Rule::Greater),
        _ => unreachable!("{op:?} is not a function of elements"),
    }
}

impl Lane {
    pub(super) fn run_functions(
        &mut self,
        len: usize,
        group: Group,
    ) -> Result<Vec<Value>, JobError> {
        let (mut inputs, mut records, mut outputs) = (Inputs::default(), Vec::new(), Vec::new());
        for (task, slot) in group {
            let (rule, first, second) = rule_of(&task.op);
            records.push(Record {
                slot: slot as u32,
                rows: task.inputs.get(1).map_or(0, Value::elements) as u32,
                rule: rule as u32,
                settings: [first, second, 0.0, 0.0, 0.0],
                ..Record::default()
            });
            outputs.push(Output::new(&task, slot, len));
            inputs.values.extend(task.inputs.into_iter().zip([slot, slot + len]));
        }
        self.gather(inputs)?;
        let launch = Launch { rows: len, ..self.launch(&records, 0) };
        self.functions[0].run_with(&mut self.recorder, launch, None, &[len]);
        self.scatter(&outputs, len == 1)
    }
}
