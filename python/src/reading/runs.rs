//! Runs' results, and their devices at any moment.

use std::collections::BTreeMap;
use std::path::PathBuf;

use device_api::Time;
use experiments::Error;
use experiments::rebuild::Rebuilder;
use experiments::running::scenario_as_run;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use run_store::{Moment, Run, StateAt, Store};
use serde_json::json;

use super::{RunAddress, named, with_store};
use crate::driving::call::Call;
use crate::{devices, json};

/// The metrics cross by themselves, since JSON has no infinity.
type Record<'py> = (Bound<'py, PyAny>, BTreeMap<String, Option<f64>>);

/// The runs with these ids or `latest`, or else all.
#[pyfunction]
pub fn read_runs(
    py: Python<'_>,
    db: PathBuf,
    names: Option<Vec<String>>,
) -> PyResult<Vec<Record<'_>>> {
    let records = with_store(py, db, move |store| {
        let runs: Vec<Run> = match names {
            Some(names) => names.iter().map(|name| named(store, name)).collect::<Result<_, _>>()?,
            None => store.runs()?,
        };
        let record = |run: Run| {
            let scenario = store.provenance(&run)?.scenario;
            let record = json!({
                "summary": run,
                "facts": cli::describe_run(&run, store.servers(&run)? as usize, None),
                "algorithm": scenario["algorithm"]["kind"],
                "seed": scenario["seed"],
                "label": store.point_label(&run)?,
            });
            Ok((record, run.breakdown.all_metrics))
        };
        runs.into_iter().map(record).collect::<Result<Vec<_>, Error>>()
    })?;
    records
        .into_iter()
        .map(|(record, metrics)| Ok((json::to_python(py, &record)?, metrics)))
        .collect()
}

#[pyfunction]
pub fn read_provenance(py: Python<'_>, db: PathBuf, run: RunAddress) -> PyResult<Bound<'_, PyAny>> {
    let provenance = with_store(py, db, move |store| {
        let run = run.find(store)?;
        let provenance = store.provenance(&run)?;
        Ok(json!({
            "scenario": scenario_as_run(&provenance),
            "labels": provenance.labels,
            "devices": store.device_labels(&run)?,
        }))
    })?;
    json::to_python(py, &provenance)
}

/// A `_results.Place`: a device, and at most one moment.
#[derive(FromPyObject)]
pub struct Place {
    device: String,
    at: Option<u64>,
    after: Option<u64>,
    time: Option<f64>,
    round: Option<u64>,
}

impl Place {
    fn state(&self, store: &mut Store, run: &Run) -> Result<StateAt, Error> {
        let by_index = self.at.map(Moment::At).or(self.after.map(Moment::After));
        let time = self.time.map(|seconds| Moment::Time(Time::from_seconds(seconds)));
        let moment = by_index.or(time).or(self.round.map(Moment::Round)).unwrap_or(Moment::End);
        let device = store.device(run, &self.device)?;
        Ok(store.state(run, device, moment)?)
    }
}

#[pyfunction]
pub fn read_state(
    py: Python<'_>,
    db: PathBuf,
    run: RunAddress,
    place: Place,
) -> PyResult<Bound<'_, PyAny>> {
    let state = with_store(py, db, move |store| {
        let run = run.find(store)?;
        place.state(store, &run)
    })?;
    json::to_python(py, &state)
}

/// A safetensors file, and the order of its weights, which that format does not keep.
#[pyfunction]
pub fn read_model<'py>(
    db: PathBuf,
    run: RunAddress,
    place: Place,
    functions: &Bound<'py, PyAny>,
    moved: Vec<String>,
    adapters: Vec<usize>,
    is_trusted: bool,
) -> PyResult<(Bound<'py, PyBytes>, Vec<String>)> {
    let (py, call) = (functions.py(), Call::begin(None)?);
    let functions = devices::functions(functions, &call.raised)?;
    let work = move |call: &Call| {
        let store = &mut Store::open(&db)?;
        let run = run.find(store)?;
        let model = place.state(store, &run)?.whole_model()?;
        let registry = call.registry.clone().with_functions_for(&run, functions)?;
        let progress = |_: usize, _: usize| !call.raised.is_cancelled();
        let usual = Rebuilder::new(&registry, &run);
        let rebuilder = Rebuilder {
            moved: &moved,
            adapters: &adapters,
            is_trusted,
            progress: &progress,
            ..usual
        };
        let rebuilt = rebuilder.rebuild(store, model)?;
        rebuilt
            .warnings
            .iter()
            .for_each(|warning| tracing::warn!(target: "experiments", "{warning}"));
        let order: Vec<String> =
            rebuilt.layout.with_base().map(|(it, _)| it.name.clone()).collect();
        Ok((rebuilt.to_safetensors(), order))
    };
    let (exported, order) = call.aside(py, work, || ())?;
    Ok((PyBytes::new(py, &exported), order))
}
