//! Keeps a pool's values within a memory budget, by moving those that are needed last to the disk.

mod budget;
mod file;

pub use budget::MemoryBudget;

use std::any::Any;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use jobs::{Floats, JobError, Resident, Task, Value, ValueId};
use sim_core::{Graph, RunError};

use self::budget::BudgetShare;
use self::file::{Extent, SpillFile};

/// Choosing what to spill takes a pass over the graph, so each choice covers this part of the budget.
const CHOICES_IN_A_BUDGET: u64 = 16;

/// One pool's share of a budget, and the file for what exceeds it.
pub struct Spill {
    share: BudgetShare,
    file: Arc<SpillFile>,
}

/// A value in the file.
#[derive(Debug)]
struct Spilled {
    id: ValueId,
    extent: Extent,
    /// Spares the second of two jobs that start together a reading of its own.
    read: Mutex<Weak<Floats>>,
}

impl Spill {
    /// The file is made in `folder` once it is needed, and vanishes with the process.
    pub fn new(budget: &MemoryBudget, folder: &Path) -> Self {
        Self { share: budget.share(), file: Arc::new(SpillFile::new(folder)) }
    }

    /// The pool's share of the budget, which changes as other pools open and close.
    pub fn budget_bytes(&self) -> u64 {
        self.share.bytes()
    }

    /// The next value to [`Spill::write`], if the graph holds too much. `chosen` lasts between calls.
    pub fn excess(
        &self,
        graph: &mut Graph,
        chosen: &mut std::vec::IntoIter<ValueId>,
    ) -> Option<(ValueId, Arc<Floats>)> {
        // The rest is for the allocator, which rounds sizes up, and for values on their way to a file.
        let budget = self.budget_bytes() / 4 * 3;
        let excess = graph.held_bytes().checked_sub(budget + 1)? + 1;
        loop {
            if let Some(found) = chosen.find_map(|id| Some((id, graph.give_up(id)?))) {
                return Some(found);
            }
            *chosen = graph.least_needed(excess + budget / CHOICES_IN_A_BUDGET).into_iter();
        }
    }

    /// What stands for the value from now on.
    pub fn write(&self, id: ValueId, floats: &Arc<Floats>) -> Result<Value, JobError> {
        let (extent, read) = (self.file.write(floats)?, Mutex::new(Arc::downgrade(floats)));
        Ok(Value::Resident(Arc::new(Spilled { id, extent, read })))
    }
}

/// Brings a task's spilled inputs into memory, and returns them.
pub fn reload(task: &mut Task) -> Result<Vec<(ValueId, Value)>, JobError> {
    let mut reloaded = Vec::new();
    for input in &mut task.inputs {
        let Value::Resident(resident) = &*input else { continue };
        let Some(spilled) = (&**resident as &dyn Any).downcast_ref::<Spilled>() else { continue };
        let (id, value) = (spilled.id, Value::Host(spilled.shared()?));
        reloaded.push((id, value.clone()));
        *input = value;
    }
    Ok(reloaded)
}

/// As with a store that is full, the run can be resumed.
pub fn disk_failure(error: JobError) -> RunError {
    RunError::Store(error.0)
}

impl Spilled {
    fn shared(&self) -> Result<Arc<Floats>, JobError> {
        let mut read = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        let floats = read.upgrade().map_or_else(|| self.extent.read().map(Arc::new), Ok)?;
        *read = Arc::downgrade(&floats);
        Ok(floats)
    }
}

impl Resident for Spilled {
    fn elements(&self) -> usize {
        self.extent.elements
    }

    fn read(&self) -> Result<Floats, JobError> {
        self.extent.read()
    }
}
