//! burn reports a wrong shape or a lost GPU by panicking, and a user's module may too.

use std::sync::{Mutex, MutexGuard, PoisonError};

use diagnostic::Diagnostic;
use jobs::catch_panic;

/// The result of `work`, or the message of its panic on one line.
pub(crate) fn caught<T>(work: impl FnOnce() -> T) -> Result<T, Diagnostic> {
    let one_line = |message: String| message.split_whitespace().collect::<Vec<_>>().join(" ");
    catch_panic(work).map_err(|message| one_line(message).into())
}

/// Locks even after a caught panic, which has been reported as its own job's error.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
