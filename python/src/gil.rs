//! Python's lock. It is held for hooks and callbacks alone, since the pool's threads need it for
//! users' functions.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use pyo3::ffi;
use pyo3::prelude::*;

/// Runs `code` without the lock, on this thread. It must not capture a `Bound` or a `Python`.
pub fn released<T>(py: Python, code: impl FnOnce() -> T) -> T {
    struct Here<T>(T);
    // SAFETY: `detach` stays on this thread. It asks for `Send` only to keep out what needs the lock.
    unsafe impl<T> Send for Here<T> {}

    let code = Here(code);
    py.detach(move || Here({ code }.0())).0
}

/// Keeps Python's state for a thread that Rust has started. Otherwise each hook would make a new
/// one, which takes longer than the hook.
pub struct ThreadState(ffi::PyGILState_STATE);

impl ThreadState {
    pub fn keep(_py: Python) -> Rc<Self> {
        thread_local!(static KEPT: RefCell<Weak<ThreadState>> = const { RefCell::new(Weak::new()) });
        KEPT.with_borrow(Weak::upgrade).unwrap_or_else(|| {
            // SAFETY: the lock is held, so this only counts one more user of the state.
            let state = Rc::new(Self(unsafe { ffi::PyGILState_Ensure() }));
            KEPT.set(Rc::downgrade(&state));
            state
        })
    }
}

impl Drop for ThreadState {
    fn drop(&mut self) {
        // SAFETY: it undoes that count, with the lock held again, and an `Rc` stays on its thread.
        Python::try_attach(|_| unsafe { ffi::PyGILState_Release(self.0) });
    }
}
