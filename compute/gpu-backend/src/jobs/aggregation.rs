//! Distances, mixes and ranked means. `aggregation.wgsl` has the layout of a slot.

use jobs::{JobError, Op, Ranking, Task, Value};

use super::Lane;
use super::slots::{Group, inputs_len};
use super::transfer::{Inputs, Output};
use crate::kernels::record::Record;
use crate::kernels::{Kernel, Launch, THREADS, wgsl};

/// Mesa's software driver cuts longer loops short.
const TURNS_MAX: usize = 60_000;

/// What the jobs of one dispatch share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shape {
    /// Its place in [`kernels`].
    kernel: usize,
    len: usize,
    shares: usize,
    output: usize,
}

impl Shape {
    /// `None` if a thread's loops would be too long.
    pub fn of(Task { op, inputs, .. }: &Task) -> Option<Self> {
        let (len, count) = (inputs[inputs.len() - 1].elements(), inputs.len());
        let (kernel, shares, output, turns) = match op {
            &Op::Distances { from } => (0, 0, from as usize * count, len / THREADS),
            Op::Mix => (1, count - 1, len, count),
            _ => (2, count - 1, len, 3 * count * count),
        };
        (turns < TURNS_MAX && len > 0).then_some(Self { kernel, len, shares, output })
    }
}

fn kernels() -> Vec<Kernel> {
    let kernel = |name: &'static str, each: usize| {
        (Kernel::new(name, concat!(wgsl!("floats"), wgsl!("total"), wgsl!("aggregation"))))
            .code(&format!("fn run(group: u32) {{ {name}(group); }}"))
            .late_arguments(&["len", "shares", "output"])
            .groups(move |output| output.div_ceil(each))
    };
    vec![kernel("distances", 1), kernel("mixed", THREADS), kernel("ranked", THREADS)]
}

pub(super) fn slot_len(task: &Task) -> usize {
    Shape::of(task).map_or(usize::MAX, |shape| shape.output + inputs_len(task))
}

impl Lane {
    pub(super) fn run_aggregation(&mut self, group: Group) -> Result<Vec<Value>, JobError> {
        if self.aggregation.is_empty() {
            [self.aggregation] = self.pipelines.compile([kernels()])?;
        }
        let Shape { kernel, len, shares, output } =
            Shape::of(&group[0].0).expect("it was routed here");
        let (mut inputs, mut records, mut outputs) = (Inputs::default(), Vec::new(), Vec::new());
        for (task, slot) in group {
            let (list, flags) = match task.op {
                Op::Ranked(Ranking::Trimmed(each)) => (each, 0),
                Op::Ranked(Ranking::AroundMedian(dropped)) => (dropped, 1),
                _ => (0, 0),
            };
            let rows = if shares > 0 { shares } else { task.inputs.len() } as u32;
            records.push(Record { slot: slot as u32, rows, list, flags, ..Record::default() });
            outputs.push(Output::new(&task, slot, output));
            let mut end = slot + output;
            for input in task.inputs {
                let start = end;
                end += input.elements();
                inputs.values.push((input, start));
            }
        }
        self.gather(inputs)?;
        let launch = Launch { rows: output, ..self.launch(&records, 0) };
        self.aggregation[kernel].run_with(&mut self.commands, launch, None, &[len, shares, output]);
        self.scatter(&outputs, kernel == 0)
    }
}
