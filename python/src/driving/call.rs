//! One call from Python into the driver. It installs no signal handler, and asks Python for signals.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use experiments::{Cancel, Error, Registry, python_devices};
use jobs::catch_panic;
use pyo3::prelude::*;

use super::forks::{self, AtWork};
use super::logging;
use crate::devices::PythonImporter;
use crate::errors::{Raised, exception};
use crate::gil::released;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// After Ctrl-C, a thread that has not ended by then is left to itself. It is reading an input, or stuck
/// in a user's code.
const PATIENCE: Duration = Duration::from_millis(700);

#[derive(Clone)]
pub struct Call {
    pub raised: Raised,
    /// It imports no code unless it was given an importer.
    pub registry: Registry,
    _at_work: Arc<AtWork>,
}

impl Call {
    /// `importer` is an `_importing.Importer`.
    pub fn begin(importer: Option<Py<PyAny>>) -> PyResult<Self> {
        let (_at_work, raised) = (Arc::new(AtWork::begin()?), Raised::default());
        logging::start();
        let mut registry = Python::attach(registry)?;
        if let Some(importer) = importer {
            registry =
                registry.importer(Arc::new(PythonImporter { importer, raised: raised.clone() }));
        }
        Ok(Self { raised, registry, _at_work })
    }

    /// Goes on with what an earlier call has begun.
    pub fn raising(self, raised: &Raised) -> Self {
        Self { raised: raised.clone(), ..self }
    }

    /// Polls Python now and then, when the driver asks it.
    pub fn cancel(&self) -> Cancel {
        let (raised, last) = (self.raised.clone(), Mutex::new(Instant::now()));
        Cancel::polling(move || {
            let mut last = last.lock().unwrap_or_else(PoisonError::into_inner);
            if last.elapsed() >= POLL_INTERVAL {
                *last = Instant::now();
                drop(last);
                poll(&raised);
            }
            raised.is_cancelled()
        })
    }

    /// Runs `work` on this thread, where Ctrl-C and a debugger reach a hook.
    pub fn here<T>(&self, py: Python, work: impl FnOnce() -> Result<T, Error>) -> PyResult<T> {
        let result = released(py, || catch_panic(work));
        self.conclude(py, result.unwrap_or_else(|panic| Err(Error::failed(panic))))
    }

    /// Runs `work` on a thread of its own, for what does not ask whether it is cancelled. This thread
    /// calls `meanwhile` now and then, without Python's lock.
    pub fn aside<T: Send + 'static>(
        &self,
        py: Python,
        work: impl FnOnce(&Self) -> Result<T, Error> + Send + 'static,
        mut meanwhile: impl FnMut(),
    ) -> PyResult<T> {
        let (call, (sender, receiver)) = (self.clone(), channel());
        let thread = std::thread::Builder::new().stack_size(8 << 20).spawn(move || {
            let result = catch_panic(|| work(&call));
            let _ = sender.send(result.unwrap_or_else(|panic| Err(Error::failed(panic))));
        })?;
        self.here(py, || {
            let mut deadline = None;
            loop {
                let received = receiver.recv_timeout(POLL_INTERVAL);
                meanwhile();
                if !matches!(received, Err(RecvTimeoutError::Timeout)) {
                    let _ = thread.join();
                    return received.expect("the thread sends its result");
                }
                poll(&self.raised);
                deadline =
                    deadline.or(self.raised.is_cancelled().then(|| Instant::now() + PATIENCE));
                if deadline.is_some_and(|deadline| deadline < Instant::now()) {
                    return Err(Error::Interrupted);
                }
            }
        })
    }

    /// What users' code has raised comes before the driver's account of it.
    fn conclude<T>(&self, py: Python, result: Result<T, Error>) -> PyResult<T> {
        logging::flush(py)?;
        self.raised.take()?;
        result.map_err(exception)
    }
}

/// One that can start this interpreter again, for PyTorch.
pub fn registry(py: Python) -> PyResult<Registry> {
    let (program, search_path, source) =
        py.import("swarm_sim._pytorch")?.call_method0("interpreter")?.extract()?;
    Ok(Registry::new().python_for_modules(python_devices::Python { program, search_path, source }))
}

fn poll(raised: &Raised) {
    callback(raised, |py| py.check_signals().and_then(|()| logging::flush(py)));
}

/// Runs Python for the driver. An exception cancels the call.
pub fn callback(raised: &Raised, code: impl FnOnce(Python) -> PyResult<()>) {
    Python::try_attach(|py| {
        let result = code(py);
        forks::end_child(py);
        result.unwrap_or_else(|error| raised.cancel(Some(error)));
    });
}
