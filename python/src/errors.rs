//! The driver's errors as exceptions, and exceptions on their way through the driver.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use diagnostic::Diagnostic;
use experiments::Error;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::import_exception;
use pyo3::prelude::*;

import_exception!(swarm_sim._errors, BadInput);
import_exception!(swarm_sim._errors, Failed);
import_exception!(swarm_sim._errors, RunEnded);

pub fn exception(error: impl Into<Error>) -> PyErr {
    let parts = |fault: &Diagnostic| {
        (fault.to_string(), fault.key().map(str::to_owned), fault.remedy().map(str::to_owned))
    };
    match error.into() {
        Error::BadInput(fault) => BadInput::new_err(parts(&fault)),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        other => Failed::new_err(other.to_string()),
    }
}

/// What users' code has raised during one call of the driver, which knows errors only as text.
#[derive(Clone, Default)]
pub struct Raised(Arc<Shared>);

#[derive(Default)]
struct Shared {
    first: Mutex<Option<PyErr>>,
    is_cancelled: AtomicBool,
}

impl Raised {
    /// Keeps it, with a note of `place`, and gives its text and traceback.
    pub fn keep(&self, py: Python, error: PyErr, place: Option<String>) -> String {
        let error = error.into_value(py).into_bound(py).into_any();
        let text = (py.import("swarm_sim._errors"))
            .and_then(|errors| errors.call_method1("placed", (&error, place))?.extract());
        self.set_first(PyErr::from_value(error));
        text.unwrap_or_else(|error| error.to_string())
    }

    /// A `BadInput` speaks of the scenario, and gets its place there. Anything else is kept.
    pub fn diagnostic(&self, py: Python, error: PyErr) -> Diagnostic {
        if !error.is_instance_of::<BadInput>(py) {
            return self.keep(py, error, None).into();
        }
        let error = error.value(py);
        let text = |name| error.getattr(name).and_then(|it| it.extract::<String>()).ok();
        Diagnostic::worded(error, text("key").as_deref(), text("remedy").as_deref())
    }

    /// Ends the call's runs so that they can be resumed. `cause` is raised once they have.
    pub fn cancel(&self, cause: Option<PyErr>) {
        cause.into_iter().for_each(|cause| self.set_first(cause));
        self.0.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Ordering::Relaxed)
    }

    pub fn take(&self) -> PyResult<()> {
        self.0.first.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }

    fn set_first(&self, error: PyErr) {
        let mut first = self.0.first.lock().unwrap_or_else(PoisonError::into_inner);
        // A later one is freed after the mutex, since that can run any code.
        let _later = if first.is_none() { first.replace(error) } else { Some(error) };
        drop(first);
    }
}
