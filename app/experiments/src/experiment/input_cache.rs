//! Keeps data sets and traces for the next scenario that names them.

use std::sync::Arc;

use diagnostic::Diagnostic;
use run_store::Input;
use serde::Serialize;

use crate::Error;

/// Beyond this, what was used longest ago is dropped. The latest always stays.
const CACHED_BYTES_MAX: usize = 2 << 30;

/// What the points of a sweep share. A file is read, and hashed, when it is first named.
#[derive(Default)]
pub struct InputCache {
    pub(super) contacts: Lru<sim_core::Contacts>,
    pub(super) data: Lru<datasets::LoadedData>,
    /// What a program has given in place of the scenario's `trace` and `data`.
    pub own_trace: Option<encounter_traces::Trace>,
    pub own_samples: Option<(Vec<Vec<f32>>, models::data::Targets)>,
    /// In place of the scenario's `partition`: the ids of each device's training and held-out samples.
    pub(crate) own_shares: Option<Vec<[Vec<u32>; 2]>>,
}

/// Something that was loaded, and what came with it.
pub(super) struct Loaded<T> {
    pub value: Arc<T>,
    pub inputs: Vec<Input>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    pub questions: Vec<Diagnostic>,
    /// Whether another seed would have given something else.
    pub is_drawn: bool,
    /// Roughly what it takes in memory.
    pub bytes: usize,
}

pub(super) struct Lru<T> {
    /// The one used last comes last.
    entries: Vec<Entry<T>>,
}

struct Entry<T> {
    settings: String,
    seed: u64,
    loaded: Loaded<T>,
}

impl<T> Default for Lru<T> {
    fn default() -> Self {
        Self { entries: Vec::new() }
    }
}

impl<T> Lru<T> {
    pub fn get_or_load(
        &mut self,
        settings: &impl Serialize,
        seed: u64,
        load: impl FnOnce() -> Result<Loaded<T>, Error>,
    ) -> Result<&Loaded<T>, Error> {
        let settings = serde_json::to_string(settings).map_err(|error| {
            Error::bad_input(format!("the scenario cannot be recorded: {error}"))
        })?;
        let serves = |entry: &Entry<T>| {
            entry.settings == settings && (entry.seed == seed || !entry.loaded.is_drawn)
        };
        let entry = match self.entries.iter().position(serves) {
            Some(position) => self.entries.remove(position),
            None => Entry { settings, seed, loaded: load()? },
        };
        let mut room = CACHED_BYTES_MAX.saturating_sub(entry.loaded.bytes);
        let overflow = self.entries.iter().rposition(|older| {
            room = room.saturating_sub(older.loaded.bytes);
            room == 0
        });
        self.entries.drain(..overflow.map_or(0, |position| position + 1));
        Ok(&self.entries.push_mut(entry).loaded)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The requests, as (settings, seed), that had to be loaded.
    fn loads(requests: &[(char, u64)], is_drawn: bool, bytes: usize) -> Vec<(char, u64)> {
        let (mut kept, mut loads) = (Lru::default(), Vec::new());
        for &(settings, seed) in requests {
            let load = || {
                loads.push((settings, seed));
                let (inputs, notes, warnings, questions) = Default::default();
                let value = Arc::new(());
                Ok(Loaded { value, inputs, notes, warnings, questions, is_drawn, bytes })
            };
            kept.get_or_load(&settings, seed, load).unwrap();
        }
        loads
    }

    #[test]
    fn another_seed_loads_again_only_what_it_draws() {
        let requests = [('a', 1), ('b', 1), ('a', 2), ('a', 1)];
        assert_eq!(loads(&requests, false, 1), [('a', 1), ('b', 1)]);
        assert_eq!(loads(&requests, true, 1), [('a', 1), ('b', 1), ('a', 2)]);
    }

    #[test]
    fn what_was_used_longest_ago_makes_room() {
        let requests = ['a', 'b', 'a', 'c', 'a', 'b'].map(|settings| (settings, 1));
        let expected = ['a', 'b', 'c', 'b'].map(|settings| (settings, 1));
        assert_eq!(loads(&requests, false, CACHED_BYTES_MAX * 2 / 5), expected);
    }
}
