//! Combinations, products, choices and norms.

use jobs::{JobError, Op, Task, Value, Values};
use smallvec::smallvec;

use super::slots::{Group, inputs_len};
use super::transfer::{Inputs, Output};
use super::{GROUP_JOBS_MAX, Lane};
use crate::kernels::record::{Record, Rule};
use crate::kernels::{Launch, vector};

/// The most inputs that one dispatch sums. Mesa's software driver cuts long loops short.
const TERMS_MAX: usize = 4096;

/// `Op::ChooseIfLess`, reading only the scalars.
pub(super) fn choose_on_host(inputs: &[Value]) -> Result<Value, JobError> {
    Ok(inputs[Op::choice(inputs[0].to_host()?[0], inputs[1].to_host()?[0])].clone())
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
        self.run_in_slots(tasks, inputs_len, |lane, group| lane.run_element_wise_group(len, group))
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

    fn run_element_wise_group(&mut self, len: usize, group: Group) -> Result<Vec<Value>, JobError> {
        let (mut inputs, mut records, mut outputs) = (Inputs::default(), Vec::new(), Vec::new());
        for (mut task, mut end) in group {
            let (rule, list) = match &task.op {
                Op::Combine(weights) => (Rule::Combine, self.recorder.tabulate(weights)),
                Op::Multiply => (Rule::Multiply, 0),
                Op::ChooseIfLess => {
                    // The result replaces the first input, which cannot be a scalar that all read.
                    task.inputs.rotate_left(2);
                    (Rule::Choose, 0)
                }
                other => unreachable!("{other:?} is not element-wise"),
            };
            let [slot, rows, list] = [end, task.inputs.len(), list].map(|it| it as u32);
            records.push(Record { slot, rows, list, rule: rule as u32, ..Record::default() });
            outputs.push(Output::new(&task, end, len));
            for input in task.inputs {
                let start = end;
                end += input.elements();
                inputs.values.push((input, start));
            }
        }
        self.gather(inputs)?;
        let launch = Launch { rows: len, ..self.launch(&records, 0) };
        self.element_wise[0].run_with(&mut self.recorder, launch, None, &[len]);
        self.scatter(&outputs, len == 1)
    }

    pub(super) fn run_norms(
        &mut self,
        len: usize,
        mut tasks: Vec<Task>,
    ) -> Result<Vec<Values>, JobError> {
        let (output, sums) = (len, len + 1);
        let slot_len = sums + vector::norm_sums_len(len);
        self.check_vector_fits(len, slot_len)?;
        let mut values = Vec::new();
        for group in tasks.chunks_mut((self.workspace_words / slot_len).clamp(1, GROUP_JOBS_MAX)) {
            self.recorder.reserve(group.len() * slot_len, self.workspace_words)?;
            let (mut inputs, mut records, mut outputs) = (Inputs::default(), vec![], vec![]);
            for (task, slot) in group.iter_mut().zip((0..).step_by(slot_len)) {
                inputs.values.extend(task.inputs.pop().map(|input| (input, slot)));
                records.push(Record { slot: slot as u32, ..Record::default() });
                outputs.push(Output::new(task, slot + output, 1));
            }
            self.gather(inputs)?;
            let launch = Launch { rows: len, ..self.launch(&records, 0) };
            for half in &self.norm {
                half.run_with(&mut self.recorder, launch, None, &[0, len, sums, output]);
            }
            values.extend(self.scatter(&outputs, true)?);
        }
        Ok(values.into_iter().map(|value| smallvec![value]).collect())
    }

    fn check_vector_fits(&self, len: usize, words: usize) -> Result<(), JobError> {
        let what = || format!("arithmetic on tensors of {len} elements");
        Ok(self.gpu.check_fits(words, what, "use smaller tensors")?)
    }
}
