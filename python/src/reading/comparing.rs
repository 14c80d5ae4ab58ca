//! What `swarm-sim report` computes.

use std::path::PathBuf;

use experiments::Error;
use experiments::bundle::BundleOptions;
use experiments::comparison::{Comparison, Group, ReportOptions, gather, split_by_inputs};
use experiments::export::Export;
use pyo3::prelude::*;
use run_store::Store;
use serde_json::{Value, json};

use super::{RunAddress, with_store};
use crate::json;

#[derive(FromPyObject)]
pub enum Selection {
    /// A sweep's cells, each with its label.
    Cells(Vec<(String, Vec<RunAddress>)>),
    Runs(Vec<RunAddress>),
}

impl Selection {
    /// Also gives notes on what was left out.
    fn groups(self, store: &mut Store) -> Result<(Vec<Group>, Vec<String>), Error> {
        let mut find = |runs: &[RunAddress]| {
            runs.iter().map(|run| run.find(store)).collect::<Result<Vec<_>, Error>>()
        };
        match self {
            Self::Runs(runs) => {
                let runs = find(&runs)?;
                gather(store, runs)
            }
            Self::Cells(cells) => {
                let cells =
                    cells.into_iter().map(|(label, runs)| Ok(Group { label, runs: find(&runs)? }));
                let cells = cells.collect::<Result<Vec<_>, Error>>()?;
                Ok((split_by_inputs(store, cells)?, Vec::new()))
            }
        }
    }
}

/// With `has_chart` it has the figure's axes and lines too.
#[pyfunction]
pub fn compare<'py>(
    py: Python<'py>,
    db: PathBuf,
    selection: Selection,
    options: &str,
    has_chart: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let options = json::parse(options)?;
    let compared = with_store(py, db, move |store| {
        let (groups, notes) = selection.groups(store)?;
        let comparison = Comparison::read(store, groups, &options)?;
        let chart = has_chart.then(|| chart(&comparison, &options)).transpose()?;
        let tables = Vec::from_iter(comparison.tables().into_iter().map(|it| (it.header, it.rows)));
        let rows = comparison.summaries();
        Ok(json!({
            "summary": { "metric": comparison.metric, "target": comparison.target, "rows": rows },
            "warning_kinds": Vec::from_iter(rows.iter().map(|row| &row.warning_kinds)),
            "tables": tables,
            "warnings": comparison.warnings(),
            "notes": ([notes, comparison.notes.clone()].concat()),
            "chart": chart,
        }))
    })?;
    json::to_python(py, &compared)
}

#[pyfunction]
pub fn save(
    py: Python,
    db: PathBuf,
    selection: Selection,
    options: &str,
    files: Vec<PathBuf>,
) -> PyResult<()> {
    let options: ReportOptions = json::parse(options)?;
    with_store(py, db, move |store| {
        let groups = selection.groups(store)?.0;
        options.compare(store, groups, &files).map(drop)
    })
}

#[pyfunction]
pub fn bundle<'py>(
    py: Python<'py>,
    db: PathBuf,
    selection: Selection,
    report: &str,
    options: &str,
    file: PathBuf,
) -> PyResult<Bound<'py, PyAny>> {
    let (report, options): (_, BundleOptions) = (json::parse(report)?, json::parse(options)?);
    let packed = with_store(py, db, move |store| {
        let groups = selection.groups(store)?.0;
        options.pack(store, groups, &report, &file)
    })?;
    json::to_python(py, &packed)
}

#[pyfunction]
pub fn export(
    py: Python,
    db: PathBuf,
    runs: Vec<RunAddress>,
    table: String,
    is_labelled: bool,
    file: PathBuf,
) -> PyResult<u64> {
    with_store(py, db, move |store| {
        let runs = runs.iter().map(|run| run.find(store)).collect::<Result<Vec<_>, _>>()?;
        Export::new(&table, &runs, is_labelled)?.save(store, &file)
    })
}

fn chart(comparison: &Comparison, options: &ReportOptions) -> Result<Value, Error> {
    let chart = comparison.chart(options)?;
    let lines = chart.series.iter().map(|series| {
        let points = series.points.iter().map(|point| {
            let [low, high] = point.band.unwrap_or([f64::NAN; 2]);
            [point.x, point.y, low, high]
        });
        json!({ "label": series.label, "points": Vec::from_iter(points) })
    });
    Ok(json!({
        "x_name": chart.x.name,
        "y_name": chart.y.name,
        "is_count": chart.x.is_count,
        "target": chart.target,
        "lines": Vec::from_iter(lines),
    }))
}
