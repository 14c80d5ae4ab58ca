//! Tables that can be read any number of times, batch by batch.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use experiments::Error;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList, PyString};
use run_store::{Cell, CellKind, Column, Store, Table, TableCursor};

use super::{RunAddress, arrow, with_store};
use crate::driving::call::Call;
use crate::errors::exception;

/// By NumPy's names.
const KINDS: [(&str, CellKind); 5] = [
    ("int64", CellKind::Integer),
    ("uint64", CellKind::Unsigned),
    ("float64", CellKind::Float),
    ("bool", CellKind::Flag),
    ("str", CellKind::Text),
];

/// Column by column.
pub type Batch = Vec<Vec<Cell>>;

/// Cells from memory, or else runs' tables one after another, each with its row of those cells in front.
#[pyclass(frozen, module = "swarm_sim._native")]
pub struct Rows(Arc<Source>);

struct Source {
    columns: Vec<Column>,
    given: Batch,
    recorded: Option<Recorded>,
}

struct Recorded {
    db: PathBuf,
    table: Table,
    runs: Vec<RunAddress>,
}

#[pymethods]
impl Rows {
    /// Each column is given as its name, its kind, whether it is optional, and its cells.
    #[new]
    fn new(
        py: Python<'_>,
        given: Vec<(String, String, bool, Vec<Py<PyAny>>)>,
        recorded: Option<(PathBuf, String, Vec<RunAddress>)>,
    ) -> PyResult<Self> {
        let rows = recorded.as_ref().map(|it| it.2.len()).or(given.first().map(|it| it.3.len()));
        let mut source = Source { columns: Vec::new(), given: Vec::new(), recorded: None };
        for (name, kind, is_optional, cells) in given {
            let known = KINDS.iter().find(|it| it.0 == kind && Some(cells.len()) == rows);
            let &(_, kind) = known
                .ok_or_else(|| PyValueError::new_err(format!("the column {name} does not fit")))?;
            let cells = cells.iter().map(|each| cell(each.bind(py), kind, is_optional));
            source.given.push(cells.collect::<PyResult<_>>()?);
            source.columns.push(Column { name, kind, is_optional });
        }
        if let Some((db, name, runs)) = recorded {
            let (table, checked) = (Table::named(&name).map_err(exception)?, runs.clone());
            with_store(py, db.clone(), move |store| {
                checked.iter().try_for_each(|run| Ok(table.check(&run.find(store)?)?))
            })?;
            source.columns.extend(table.columns());
            source.recorded = Some(Recorded { db, table, runs });
        }
        Ok(Self(Arc::new(source)))
    }

    fn columns(&self) -> Vec<(String, &'static str, bool)> {
        let describe = |column: &Column| {
            let kind = KINDS.iter().find(|it| it.1 == column.kind).expect("all are listed");
            (column.name.clone(), kind.0, column.is_optional)
        };
        self.0.columns.iter().map(describe).collect()
    }

    fn batches(&self) -> Batches {
        Batches(Arc::new(Mutex::new(self.reader())))
    }

    fn arrow_stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        arrow::stream(py, &self.0.columns, self.reader())
    }
}

impl Rows {
    fn reader(&self) -> Reader {
        Reader { source: Arc::clone(&self.0), parts_done: 0, cursor: None }
    }
}

fn cell(value: &Bound<PyAny>, kind: CellKind, is_optional: bool) -> PyResult<Cell> {
    Ok(match kind {
        _ if is_optional && value.is_none() => Cell::Null,
        CellKind::Integer => Cell::Integer(value.extract()?),
        CellKind::Unsigned => Cell::Unsigned(value.extract()?),
        CellKind::Float => Cell::Float(value.extract()?),
        CellKind::Flag => Cell::Flag(value.extract()?),
        CellKind::Text => Cell::Text(value.extract::<String>()?.into()),
    })
}

/// One pass over a table. It needs no Python.
pub struct Reader {
    source: Arc<Source>,
    parts_done: usize,
    cursor: Option<TableCursor>,
}

impl Reader {
    pub fn read(&mut self) -> Result<Option<Batch>, Error> {
        let Source { given, recorded, .. } = &*self.source;
        let Some(Recorded { db, table, runs }) = recorded else {
            let is_first = std::mem::replace(&mut self.parts_done, 1) == 0;
            return Ok(is_first.then(|| given.clone()));
        };
        let store = &mut Store::open(db)?;
        while let Some(address) = runs.get(self.parts_done) {
            let run = address.find(store)?;
            let mut cursor = match self.cursor.take() {
                Some(cursor) => cursor,
                None => table.cursor(store, &run)?,
            };
            if let Some(batch) = cursor.read(store)? {
                self.cursor = Some(cursor);
                let (part, rows) = (self.parts_done, batch[0].len());
                let front = given.iter().map(|column| vec![column[part].clone(); rows]);
                return Ok(Some(front.chain(batch).collect()));
            }
            // A run that was deleted just now has no more rows either.
            address.find(store)?;
            self.parts_done += 1;
        }
        Ok(None)
    }
}

/// Gives each batch as a list for each column.
#[pyclass(frozen, module = "swarm_sim._native")]
pub struct Batches(Arc<Mutex<Reader>>);

#[pymethods]
impl Batches {
    fn read<'py>(&self, py: Python<'py>) -> PyResult<Option<Vec<Bound<'py, PyList>>>> {
        let reader = Arc::clone(&self.0);
        let work = move |_: &Call| reader.lock().unwrap_or_else(PoisonError::into_inner).read();
        let batch = Call::begin(None)?.aside(py, work, || ())?;
        batch.map(|batch| batch.iter().map(|cells| list(py, cells)).collect()).transpose()
    }
}

/// Equal texts are one object, as most are a few labels.
fn list<'py>(py: Python<'py>, cells: &[Cell]) -> PyResult<Bound<'py, PyList>> {
    let (mut texts, list) = (HashMap::new(), PyList::empty(py));
    for cell in cells {
        list.append(match cell {
            Cell::Null => py.None().into_bound(py),
            Cell::Integer(number) => number.into_bound_py_any(py)?,
            Cell::Unsigned(number) => number.into_bound_py_any(py)?,
            Cell::Float(number) => number.into_bound_py_any(py)?,
            Cell::Flag(flag) => flag.into_bound_py_any(py)?,
            Cell::Text(text) => {
                texts.entry(&**text).or_insert_with(|| PyString::new(py, text)).clone().into_any()
            }
        })?;
    }
    Ok(list)
}
