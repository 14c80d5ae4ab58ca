//! The hook that is running on this thread, and the way from Python back into the engine.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ptr::NonNull;

use device_api::engine::{JobLog, Simulator};
use jobs::catch_panic_apart;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use super::algorithm::Dynamic;
use super::table::{self, Held, Key};
use crate::errors::RunEnded;

pub type Cx<'a> = device_api::Context<'a, Dynamic>;

struct Running {
    serial: u64,
    /// `None` while the engine is at work for the hook, which may call Python in turn.
    simulator: Option<NonNull<dyn Simulator>>,
    job_log: JobLog,
    made: Vec<Key>,
    /// Whether each of those is kept once.
    keeps_all: bool,
}

thread_local!(static RUNNING: RefCell<Option<Running>> = const { RefCell::new(None) });

/// Ends a hook, even after a panic. A hook can start a run of its own, so they nest.
struct Scope(Option<Running>);

impl Drop for Scope {
    fn drop(&mut self) {
        if let Some(Running { made, keeps_all, .. }) = RUNNING.replace(self.0.take()) {
            made.into_iter().for_each(if keeps_all {
                Key::release
            } else {
                Key::remove_unless_kept
            });
        }
    }
}

/// Runs `code` as a hook, with its serial number. The handles that no device keeps then die.
pub fn run<T>(simulator: &mut dyn Simulator, keeps_all: bool, code: impl FnOnce(u64) -> T) -> T {
    let (serial, job_log) = (table::next_serial(), simulator.learner().job_log.clone());
    type Pointer<'a> = NonNull<dyn Simulator + 'a>;
    // SAFETY: only the lifetime changes, and the scope takes the pointer away before that ends.
    let simulator = unsafe { std::mem::transmute::<Pointer, Pointer<'static>>(simulator.into()) };
    let running =
        Running { serial, simulator: Some(simulator), job_log, made: Vec::new(), keeps_all };
    let _scope = Scope(RUNNING.replace(Some(running)));
    code(serial)
}

/// Calls the engine, which refuses a misuse by a panic. That must not unwind through Python.
/// `serial` is that of the hook which must be running, if it matters.
pub fn enter<T>(serial: Option<u64>, code: impl FnOnce(&mut Cx) -> T) -> PyResult<T> {
    let taken = RUNNING.with_borrow_mut(|running| {
        let running = running.as_mut().filter(|it| serial.is_none_or(|own| own == it.serial));
        running?.simulator.take()
    });
    let Some(mut pointer) = taken else {
        return Err(match serial {
            Some(_) => PyRuntimeError::new_err(
                "this cx belongs to a hook that has ended, or that runs on another thread; do not keep \
                 it, but use the one that each hook is given",
            ),
            None => outside_hooks(),
        });
    };
    // SAFETY: `run` has lent it for as long as it is there to take, and nobody else has it now.
    let simulator = unsafe { pointer.as_mut() };
    let result = match simulator.is_unwinding() {
        true => Err(Default::default()),
        false => catch_panic_apart(|| code(&mut Cx::new(simulator, &()))),
    };
    let is_unwinding = simulator.is_unwinding();
    RUNNING.with_borrow_mut(|running| running.as_mut().map(|it| it.simulator = Some(pointer)));
    result.map_err(|(text, _)| match is_unwinding {
        true => RunEnded::new_err(()),
        false => PyValueError::new_err(text),
    })
}

/// Puts it in the table until the hook ends.
pub fn lend(held: Held) -> PyResult<Key> {
    RUNNING.with_borrow_mut(|running| {
        let running = running.as_mut().ok_or_else(outside_hooks)?;
        let key = table::insert(held, running.job_log.clone());
        if running.keeps_all {
            key.keep();
        }
        Ok(*running.made.push_mut(key))
    })
}

/// What a hook that keeps all has made so far. The caller must release it.
pub fn take_kept() -> Vec<Key> {
    RUNNING.with_borrow_mut(|running| {
        let running = running.as_mut().filter(|it| it.keeps_all);
        running.map(|it| std::mem::take(&mut it.made)).unwrap_or_default()
    })
}

/// Whether a hook of another run than this log's is running.
pub fn is_of_another_run(job_log: &JobLog) -> bool {
    RUNNING.with_borrow(|running| running.as_ref().is_some_and(|it| !it.job_log.is(job_log)))
}

fn outside_hooks() -> PyErr {
    PyRuntimeError::new_err(
        "handles compute only within a device's hooks, on the thread that calls those; elsewhere, get \
         arrays from run.model(device), or in a test from run.numbers(tensor)",
    )
}
