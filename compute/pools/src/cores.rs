//! Limits how many threads of several runs compute at once.

use std::num::NonZeroUsize;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

/// A fair semaphore, with a permit for each core. Clones share it.
#[derive(Clone)]
pub struct Cores(Arc<Shared>);

struct Shared {
    count: NonZeroUsize,
    turns: Mutex<Turns>,
    freed: Condvar,
}

#[derive(Default)]
struct Turns {
    asked: usize,
    ended: usize,
}

/// One core, until it is dropped.
pub(crate) struct Core<'a>(&'a Shared);

impl Cores {
    /// How many threads may compute at once.
    pub fn count(&self) -> usize {
        self.0.count.get()
    }

    /// Waits for a free one.
    pub(crate) fn take(&self) -> Core<'_> {
        let mut turns = self.0.turns.lock().unwrap_or_else(PoisonError::into_inner);
        let place = turns.asked;
        turns.asked += 1;
        drop(self.0.freed.wait_while(turns, |turns| place >= turns.ended + self.count()));
        Core(&self.0)
    }
}

impl From<NonZeroUsize> for Cores {
    fn from(count: NonZeroUsize) -> Self {
        Self(Arc::new(Shared { count, turns: Mutex::default(), freed: Condvar::new() }))
    }
}

impl Drop for Core<'_> {
    fn drop(&mut self) {
        let mut turns = self.0.turns.lock().unwrap_or_else(PoisonError::into_inner);
        let is_awaited = turns.asked > turns.ended + self.0.count.get();
        turns.ended += 1;
        if is_awaited {
            self.0.freed.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn no_more_threads_compute_than_there_are_cores() {
        let (cores, at_work) = (Cores::from(NonZeroUsize::new(2).unwrap()), AtomicUsize::new(0));
        std::thread::scope(|scope| {
            for _ in 0..6 {
                scope.spawn(|| {
                    for _ in 0..20 {
                        let _core = cores.take();
                        assert!(at_work.fetch_add(1, Ordering::SeqCst) < 2);
                        std::thread::sleep(std::time::Duration::from_micros(100));
                        at_work.fetch_sub(1, Ordering::SeqCst);
                    }
                });
            }
        });
    }
}
