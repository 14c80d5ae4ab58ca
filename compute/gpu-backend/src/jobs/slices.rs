//! Picks, puts and joins. They only copy: gathering the pieces of a result end to end makes it.

use std::ops::Range;

use jobs::{JobError, Op, Task, Value};

use super::Lane;
use super::slots::{Group, inputs_len};
use super::transfer::{COPIES_MAX, Inputs, Output};
use crate::kernels::vector::COPY_SPAN;

pub(super) fn slot_len(task: &Task) -> usize {
    match &task.op {
        Op::Pick(places) => places.iter().map(Range::len).sum(),
        _ => inputs_len(task),
    }
}

/// The stretches of its inputs that make up the result of `task`, in order.
fn pieces(task: &Task) -> Vec<(&Value, Range<usize>)> {
    let widen = |place: &Range<u32>| place.start as usize..place.end as usize;
    match (&task.op, &task.inputs[..]) {
        (Op::Pick(places), [tensor]) => places.iter().map(|it| (tensor, widen(it))).collect(),
        (Op::Put(places), [tensor, values]) => {
            let (mut pieces, mut done, mut used) = (Vec::new(), 0, 0);
            for place in places.iter().map(widen) {
                pieces.extend([(tensor, done..place.start), (values, used..used + place.len())]);
                (done, used) = (place.end, used + place.len());
            }
            pieces.push((tensor, done..tensor.elements()));
            pieces
        }
        (Op::Join, inputs) => inputs.iter().map(|input| (input, 0..input.elements())).collect(),
        (other, _) => unreachable!("{other:?} is not a pick, a put or a join"),
    }
}

impl Lane {
    pub(super) fn run_slices(&mut self, group: Group) -> Result<Vec<Value>, JobError> {
        let (mut placed, mut outputs, mut words) = (Vec::new(), Vec::new(), 0);
        for (task, slot) in &group {
            let mut len = 0;
            for (input, range) in pieces(task) {
                placed.push((input, range.clone(), slot + len));
                len += range.len();
            }
            outputs.push(Output::new(task, *slot, len));
            words += len;
        }
        // Each copy gets as many workgroups as the longest needs, so none may be far above the mean.
        let longest = words.div_ceil(placed.len().max(1)).max(1).next_multiple_of(COPY_SPAN);
        let mut inputs = Inputs::default();
        for (input, range, start) in placed {
            for (from, start) in range.clone().step_by(longest).zip((start..).step_by(longest)) {
                if inputs.pieces.len() == COPIES_MAX {
                    self.gather(std::mem::take(&mut inputs))?;
                    self.commands.submit_if_long()?;
                }
                inputs.pieces.push((input.clone(), from..range.end.min(from + longest), start));
            }
        }
        drop(group);
        self.gather(inputs)?;
        self.scatter(&outputs, outputs.iter().all(|output| output.len() == 1))
    }
}
