//! A table behind Arrow's C stream interface, which any thread may read, with or without Python's lock.

use std::sync::Arc;
use std::thread::{self, ThreadId};

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, LargeStringArray, RecordBatch,
    RecordBatchIterator, UInt64Array,
};
use arrow_schema::{ArrowError, Field, Schema};
use experiments::Error;
use jobs::catch_panic;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use run_store::{Cell, CellKind, Column};

use super::tables::Reader;
use crate::driving::forks::{AtWork, REFUSAL};

pub fn stream<'py>(
    py: Python<'py>,
    columns: &[Column],
    mut reader: Reader,
) -> PyResult<Bound<'py, PyCapsule>> {
    let field =
        |it: &Column| Field::new(&it.name, array(it.kind, &[]).data_type().clone(), it.is_optional);
    let schema = Arc::new(Schema::new(Vec::from_iter(columns.iter().map(field))));
    let kinds = Vec::from_iter(columns.iter().map(|column| column.kind));
    let (caller, own_schema) = (thread::current().id(), Arc::clone(&schema));
    let mut read = move || -> Result<Option<RecordBatch>, Error> {
        check_signals(caller)?;
        let _at_work = AtWork::begin().map_err(|_| Error::failed(REFUSAL.to_owned()))?;
        let Some(batch) = reader.read()? else { return Ok(None) };
        let arrays = kinds.iter().zip(&batch).map(|(&kind, cells)| array(kind, cells));
        let batch = RecordBatch::try_new(Arc::clone(&own_schema), arrays.collect());
        batch.map(Some).map_err(|error| Error::failed(error.to_string()))
    };
    let batches = std::iter::from_fn(move || {
        // It must not unwind into the consumer's C.
        let batch = catch_panic(&mut read).unwrap_or_else(|panic| Err(Error::failed(panic)));
        batch.map_err(|error| ArrowError::ExternalError(error.into())).transpose()
    });
    let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(batches, schema)));
    PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
}

/// Only on the thread that asked for the stream. That may hold Python's lock while it waits for others.
fn check_signals(caller: ThreadId) -> Result<(), Error> {
    let check = |py: Python| {
        py.check_signals().map_err(|error| {
            // The stream can pass on only a text, so Ctrl-C is pressed again for the caller's code.
            if error.is_instance_of::<PyKeyboardInterrupt>(py) {
                let _ = py.import("_thread").and_then(|it| it.call_method0("interrupt_main"));
                return Error::Interrupted;
            }
            Error::failed(error.to_string())
        })
    };
    (thread::current().id() == caller)
        .then(|| Python::try_attach(check))
        .flatten()
        .unwrap_or(Ok(()))
}

fn array(kind: CellKind, cells: &[Cell]) -> ArrayRef {
    macro_rules! of {
        ($array:ty, $variant:ident, $value:ident => $converted:expr) => {
            Arc::new(<$array>::from_iter(cells.iter().map(|cell| match cell {
                Cell::$variant($value) => Some($converted),
                _ => None,
            })))
        };
    }
    match kind {
        CellKind::Integer => of!(Int64Array, Integer, number => *number),
        CellKind::Unsigned => of!(UInt64Array, Unsigned, number => *number),
        CellKind::Float => of!(Float64Array, Float, number => *number),
        CellKind::Flag => of!(BooleanArray, Flag, flag => *flag),
        CellKind::Text => of!(LargeStringArray, Text, text => &**text),
    }
}
