//! Which tasks wait for which values: for a local pool, a worker and the workers' scheduler alike.

use std::collections::HashMap;
use std::hash::BuildHasher;

use jobs::ValueId;
use smallvec::SmallVec;

/// Counts the missing inputs of tasks that go by keys of type `K`. Its owner keeps the tasks and the
/// values, and with each value its [`Uses`].
pub struct Dependencies<K> {
    /// Each task's key, and its missing inputs, once for each time that it names them.
    tasks: Vec<(K, u32)>,
    vacant: Vec<Dependent>,
}

/// A task's place in [`Dependencies`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependent(u32);

/// The tasks that have one value as an input.
#[derive(Default)]
pub struct Uses {
    count: u32,
    waiters: SmallVec<[Dependent; 4]>,
}

impl<K> Default for Dependencies<K> {
    fn default() -> Self {
        Self { tasks: Vec::new(), vacant: Vec::new() }
    }
}

impl<K: Copy> Dependencies<K> {
    /// Adds a task. `look` says whether a value is there, and gives its uses.
    ///
    /// # Panics
    /// If an input is not among the `values`.
    pub fn add<V>(
        &mut self,
        task: K,
        inputs: &[ValueId],
        values: &mut HashMap<ValueId, V, impl BuildHasher>,
        look: impl Fn(&mut V) -> (bool, &mut Uses),
    ) -> Dependent {
        let dependent = self.vacant.pop().unwrap_or(Dependent(self.tasks.len() as u32));
        let mut missing = 0;
        for id in inputs {
            let (exists, uses) = look(values.get_mut(id).expect("a task names an unknown value"));
            uses.count += 1;
            if !exists {
                uses.waiters.push(dependent);
                missing += 1;
            }
        }
        match self.tasks.get_mut(dependent.0 as usize) {
            Some(place) => *place = (task, missing),
            None => self.tasks.push((task, missing)),
        }
        dependent
    }

    /// The task's key.
    pub fn task(&self, dependent: Dependent) -> K {
        self.tasks[dependent.0 as usize].0
    }

    /// Whether all its inputs are there.
    pub fn is_ready(&self, dependent: Dependent) -> bool {
        self.tasks[dependent.0 as usize].1 == 0
    }

    /// For each of [`Uses::take_waiters`]: gives the task, and whether that was its last missing input.
    pub fn satisfy(&mut self, waiter: Dependent) -> (K, bool) {
        let (task, missing) = &mut self.tasks[waiter.0 as usize];
        *missing -= 1;
        (*task, *missing == 0)
    }

    /// Forgets a task, whose use of each input must [end](Uses::end) before another is added.
    pub fn remove(&mut self, dependent: Dependent) {
        self.vacant.push(dependent);
    }
}

impl Uses {
    /// How often tasks name the value.
    pub fn count(&self) -> u32 {
        self.count
    }

    /// Those that count it as missing, oldest first.
    pub fn waiters(&self) -> &[Dependent] {
        &self.waiters
    }

    /// For a value that has come.
    pub fn take_waiters(&mut self) -> SmallVec<[Dependent; 4]> {
        std::mem::take(&mut self.waiters)
    }

    /// Ends one use by a task, which may still have been waiting.
    pub fn end(&mut self, dependent: Dependent) {
        self.count -= 1;
        if !self.waiters.is_empty() {
            self.waiters.retain(|waiter| *waiter != dependent);
        }
    }
}
