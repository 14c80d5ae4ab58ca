//! Reads stores. It runs no code that a store names.
//!
//! No store stays open between calls: it would hold up writers, and its thread would not survive `fork`.

mod arrow;
mod comparing;
mod runs;
mod tables;

use std::path::PathBuf;

use experiments::Error;
use pyo3::prelude::*;
use run_store::{Run, RunId, Store};

use crate::driving::call::Call;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<tables::Batches>()?;
    module.add_class::<tables::Rows>()?;
    module.add_function(wrap_pyfunction!(comparing::bundle, module)?)?;
    module.add_function(wrap_pyfunction!(comparing::compare, module)?)?;
    module.add_function(wrap_pyfunction!(comparing::export, module)?)?;
    module.add_function(wrap_pyfunction!(comparing::save, module)?)?;
    module.add_function(wrap_pyfunction!(runs::read_model, module)?)?;
    module.add_function(wrap_pyfunction!(runs::read_provenance, module)?)?;
    module.add_function(wrap_pyfunction!(runs::read_runs, module)?)?;
    module.add_function(wrap_pyfunction!(runs::read_state, module)?)
}

/// A `swarm_sim.Run`.
#[derive(Clone, FromPyObject)]
pub struct RunAddress {
    id: i64,
    started_at: String,
}

impl RunAddress {
    /// The run as it is now.
    pub fn find(&self, store: &mut Store) -> Result<Run, Error> {
        let run = named(store, &self.id.to_string())?;
        if run.started_at == self.started_at {
            return Ok(run);
        }
        let (path, id) = (store.path().display(), self.id);
        Err(Error::bad_input(format!(
            "{path} has been replaced, and its run {id} is another one; open it anew"
        )))
    }
}

/// An id is first looked up by its index, since a sweep may ask for very many.
fn named(store: &mut Store, name: &str) -> Result<Run, Error> {
    let found = name.parse().ok().and_then(|id| store.run_by_id(RunId(id)).ok());
    Ok(found.map_or_else(|| store.run(name), Ok)?)
}

/// Opening can wait for a lock, so Ctrl-C is watched for meanwhile.
fn with_store<T: Send + 'static>(
    py: Python,
    db: PathBuf,
    work: impl FnOnce(&mut Store) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    Call::begin(None)?.aside(py, move |_| work(&mut Store::open(&db)?), || ())
}
