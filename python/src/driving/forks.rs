//! `fork` copies one thread. If others were at work, the child may have locks that nobody will release.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use pyo3::prelude::*;

use crate::errors::Failed;

static AT_WORK: AtomicUsize = AtomicUsize::new(0);
static WAS_FORKED_AT_WORK: AtomicBool = AtomicBool::new(false);

pub const REFUSAL: &str = "this process was forked while swarm-sim was at work in its parent, and lacks \
    that work's threads; fork before or after a run, or use multiprocessing's \"spawn\"";

/// For `os.register_at_fork`.
#[pyfunction]
pub fn note_fork() {
    WAS_FORKED_AT_WORK.fetch_or(AT_WORK.load(SeqCst) > 0, SeqCst);
}

/// While there is one, threads of ours may hold locks.
pub struct AtWork(());

impl AtWork {
    pub fn begin() -> PyResult<Self> {
        if WAS_FORKED_AT_WORK.load(SeqCst) {
            return Err(Failed::new_err(REFUSAL));
        }
        AT_WORK.fetch_add(1, SeqCst);
        Ok(Self(()))
    }
}

impl Drop for AtWork {
    fn drop(&mut self) {
        AT_WORK.fetch_sub(1, SeqCst);
    }
}

/// Ends a child that a hook or a callback has forked and that returns from it. It would wait for
/// threads that it lacks, or write to its parent's store.
pub fn end_child(py: Python) {
    if WAS_FORKED_AT_WORK.load(SeqCst) {
        let _ = (py.import("swarm_sim._errors"))
            .and_then(|errors| errors.call_method1("exit_now", (REFUSAL,)));
    }
}
