//! This thread's table of the engine's handles, to which Python has only keys.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};

use device_api::engine::JobLog;
use device_api::{ForwardPass, Part, Samples, Scalar, Stepper, Tensor};

#[derive(Clone)]
pub enum Held {
    Tensor(Tensor),
    Scalar(Scalar),
    Samples(Samples),
    Part(Part),
    ForwardPass(Box<ForwardPass>),
    Stepper(Stepper),
}

/// It finds nothing once its entry has gone, nor on another thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key {
    slot: usize,
    serial: u64,
}

pub struct Entry {
    pub held: Held,
    /// That of its run.
    pub job_log: JobLog,
    serial: u64,
    /// How often devices' attributes lead to it.
    keepers: u32,
}

#[derive(Default)]
struct Table {
    entries: Vec<Option<Entry>>,
    vacant: Vec<usize>,
}

thread_local!(static TABLE: RefCell<Table> = RefCell::default());

/// No two calls give the same.
pub fn next_serial() -> u64 {
    static SERIALS: AtomicU64 = AtomicU64::new(0);
    SERIALS.fetch_add(1, Ordering::Relaxed)
}

pub fn insert(held: Held, job_log: JobLog) -> Key {
    TABLE.with_borrow_mut(|table| {
        let slot = table.vacant.pop().unwrap_or_else(|| {
            table.entries.push(None);
            table.entries.len() - 1
        });
        let serial = next_serial();
        table.entries[slot] = Some(Entry { held, job_log, serial, keepers: 0 });
        Key { slot, serial }
    })
}

impl Key {
    /// `code` must not call Python, whose collector may come back to the table.
    pub fn with<T>(self, code: impl FnOnce(&mut Entry) -> T) -> Option<T> {
        let found = TABLE.try_with(|table| {
            let mut table = table.borrow_mut();
            let entry = table.entries.get_mut(self.slot)?.as_mut()?;
            (entry.serial == self.serial).then(|| code(entry))
        });
        found.ok().flatten()
    }

    pub fn keep(self) {
        self.with(|entry| entry.keepers += 1);
    }

    /// Undoes one [`Key::keep`].
    pub fn release(self) {
        self.with(|entry| entry.keepers -= 1);
        self.remove_unless_kept();
    }

    pub fn remove_unless_kept(self) {
        self.remove_if(|entry| entry.keepers == 0);
    }

    /// Frees a hook's temporary before that hook ends, where no result can tell when that was.
    /// Compression asks whether a tensor's provenance is still held.
    pub fn remove_early(self) {
        self.remove_if(|entry| match &entry.held {
            Held::Tensor(tensor) => entry.keepers == 0 && tensor.provenance().is_none(),
            _ => false,
        });
    }

    fn remove_if(self, condition: impl FnOnce(&mut Entry) -> bool) {
        if self.with(condition) == Some(true) {
            TABLE.with_borrow_mut(|table| {
                table.entries[self.slot] = None;
                table.vacant.push(self.slot);
            });
        }
    }
}
