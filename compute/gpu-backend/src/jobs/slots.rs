//! Cuts jobs on vectors into groups that fit in the workspace.

use jobs::{JobError, Task, Value, Values};

use super::{GROUP_JOBS_MAX, Lane};

/// Tasks that run together, each with the word at which its slot starts.
pub(super) type Group = Vec<(Task, usize)>;

/// The words that all inputs of `task` take, end to end.
pub(super) fn inputs_len(task: &Task) -> usize {
    task.inputs.iter().map(Value::elements).sum()
}

impl Lane {
    /// Hands each group to `run`, which returns the outputs of its tasks in order.
    pub(super) fn run_in_slots(
        &mut self,
        tasks: Vec<Task>,
        slot_len: fn(&Task) -> usize,
        run: impl Fn(&mut Self, Group) -> Result<Vec<Value>, JobError>,
    ) -> Result<Vec<Values>, JobError> {
        let counts: Vec<usize> = tasks.iter().map(|task| task.op.outputs()).collect();
        let (mut tasks, mut values) = (tasks.into_iter().peekable(), Vec::new());
        while let Some(first) = tasks.next() {
            let mut words = slot_len(&first);
            let mut group = vec![(first, 0)];
            while group.len() < GROUP_JOBS_MAX
                && let Some(task) = tasks.next_if(|it| words + slot_len(it) <= self.workspace_words)
            {
                let slot = words;
                words += slot_len(&task);
                group.push((task, slot));
            }
            self.commands.reserve(words, self.workspace_words)?;
            values.extend(run(self, group)?);
        }
        let mut values = values.into_iter();
        Ok(counts.into_iter().map(|count| values.by_ref().take(count).collect()).collect())
    }
}
