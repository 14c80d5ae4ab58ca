//! Hands what the driver logs to Python's `logging`. Its threads only queue it, and never wait for Python.

use std::fmt;
use std::sync::{Mutex, Once, PoisonError};

use pyo3::prelude::*;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;

static QUEUE: Mutex<Vec<(&'static str, String)>> = Mutex::new(Vec::new());

struct Queue;

impl<S: Subscriber> Layer<S> for Queue {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let method = if *event.metadata().level() <= Level::WARN { "warning" } else { "info" };
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            if field.name() == "message" {
                let line = (method, format!("{value:?}"));
                QUEUE.lock().unwrap_or_else(PoisonError::into_inner).push(line);
            }
        });
    }
}

pub fn start() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let ours = Targets::new().with_targets(cli::OUR_CRATES.map(|name| (name, Level::INFO)));
        let _ = tracing_subscriber::registry().with(Queue).with(ours).try_init();
    });
}

pub fn flush(py: Python) -> PyResult<()> {
    let lines = std::mem::take(&mut *QUEUE.lock().unwrap_or_else(PoisonError::into_inner));
    for (method, line) in lines {
        let logger = py.import("logging")?.call_method1("getLogger", ("swarm_sim",))?;
        logger.call_method1(method, ("%s", line))?;
    }
    Ok(())
}
