//! burn reports a wrong shape or a lost GPU by panicking, and a user's module may too.

use std::sync::{Mutex, MutexGuard, PoisonError};

use jobs::catch_panic;

/// The result of `work`, or the message of its panic on one line.
pub(crate) fn caught<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_panic(work).map_err(|message| message.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Locks even after a caught panic, which has been reported as its own job's error.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
