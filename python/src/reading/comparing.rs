//! What `swarm-sim report` computes.

use std::path::PathBuf;

use diagnostic::diagnostic;
use experiments::Error;
use experiments::comparison::{Comparison, FigureOptions, Group, gather, split_by_inputs};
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
pub fn compare(
    py: Python<'_>,
    db: PathBuf,
    selection: Selection,
    metric: Option<String>,
    target: Option<f64>,
    has_chart: bool,
    against: Option<String>,
) -> PyResult<Bound<'_, PyAny>> {
    let compared = with_store(py, db, move |store| {
        let (groups, notes) = selection.groups(store)?;
        let comparison = Comparison::read(store, groups, metric.as_deref(), target)?;
        let chart = has_chart.then(|| chart(&comparison, against)).transpose()?;
        let tables = Vec::from_iter(comparison.tables().into_iter().map(|it| (it.header, it.rows)));
        let rows = comparison.summaries();
        Ok(json!({
            "summary": { "metric": comparison.metric, "target": comparison.target, "rows": rows },
            "warning_kinds": Vec::from_iter(rows.iter().map(|row| &row.warning_kinds)),
            "tables": tables,
            "warnings": comparison.warnings(),
            "notes": notes,
            "chart": chart,
        }))
    })?;
    json::to_python(py, &compared)
}

fn chart(comparison: &Comparison, against: Option<String>) -> Result<Value, Error> {
    let axis = serde_json::from_value(json!(against)).map_err(|_| {
        diagnostic!(
            "against" => "there is no axis {}", json!(against);
            "choose time, encounters, rounds, bytes, steps or wall"
        )
    })?;
    let chart = comparison.chart(&FigureOptions { against: axis, ..FigureOptions::default() })?;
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
