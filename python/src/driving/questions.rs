//! Scores a recorded run again, runs it with something left out, and reproduces bundles.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use device_api::Time;
use diagnostic::diagnostic;
use experiments::Error;
use experiments::questions::{Inquiry, RescoringOptions};
use experiments::rebuild::Rebuilder;
use experiments::running::{Runner, Tally, default_threads};
use pyo3::prelude::*;
use run_store::{Moment, Store};
use serde_json::{Value, json};

use super::call::Call;
use super::request::Compute;
use super::runs::tell;
use crate::reading::RunAddress;
use crate::{devices, json};

/// A `_questions.Question`.
#[derive(FromPyObject)]
pub struct Question {
    db: PathBuf,
    run: RunAddress,
    moved: Vec<String>,
    compute: Compute,
    /// As JSON.
    options: String,
}

/// Runs `work` beside this thread, which shows its progress.
fn observed<'py>(
    importer: Py<PyAny>,
    observer: &Bound<'py, PyAny>,
    work: impl FnOnce(&Call, &(dyn Fn(Tally) + Sync)) -> Result<Value, Error> + Send + 'static,
) -> PyResult<Bound<'py, PyAny>> {
    let (call, share) = (Call::begin(Some(importer))?, Arc::new(AtomicU64::new(0)));
    let told = Arc::clone(&share);
    let work =
        move |call: &Call| work(call, &|it| told.store(it.share.to_bits(), Ordering::Relaxed));
    let (py, observer) = (observer.py(), observer.as_unbound());
    let show = || tell(observer, &call.raised, f64::from_bits(share.load(Ordering::Relaxed)));
    json::to_python(py, &call.aside(py, work, show)?)
}

impl Question {
    fn inquire(
        &self,
        call: &Call,
        progress: &(dyn Fn(Tally) + Sync),
        ask: impl FnOnce(&Inquiry) -> Result<Value, Error>,
    ) -> Result<Value, Error> {
        let (run, runner) = (
            &self.run.find(&mut Store::open(&self.db)?)?,
            &Runner::new(&self.compute.options()?, call.cancel())?,
        );
        ask(&Inquiry {
            registry: &call.registry,
            runner,
            store: &self.db,
            run,
            moved: &self.moved,
            progress,
        })
    }
}

#[pyfunction]
pub fn what_if<'py>(
    question: Question,
    importer: Py<PyAny>,
    observer: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let options = json::parse(&question.options)?;
    observed(importer, observer, move |call, progress| {
        question.inquire(call, progress, |inquiry| {
            let answer = inquiry.what_if(&options, &question.compute.checkpoints()?)?;
            Ok(json!({ "text": cli::describe_difference(&answer.difference), "summary": answer }))
        })
    })
}

#[pyfunction]
pub fn contributions<'py>(
    question: Question,
    importer: Py<PyAny>,
    observer: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let options = json::parse(&question.options)?;
    observed(importer, observer, move |call, progress| {
        question.inquire(call, progress, |inquiry| {
            let answer = inquiry.contributions(&options)?;
            Ok(json!({ "text": cli::describe_contributions(&answer), "summary": answer }))
        })
    })
}

#[pyfunction]
pub fn reproduce<'py>(
    bundle: PathBuf,
    options: &str,
    compute: Compute,
    importer: Py<PyAny>,
    observer: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let options = json::parse(options)?;
    observed(importer, observer, move |call, progress| {
        let answer = call.registry.reproduce(
            &bundle,
            &options,
            (&compute.options()?, &call.cancel()),
            progress,
        )?;
        Ok(json!({ "text": cli::describe_reproduction(&answer), "summary": answer }))
    })
}

#[derive(serde::Deserialize)]
struct Asked {
    on: Vec<String>,
    metrics: Vec<String>,
    by_class: bool,
    device_models: bool,
    in_full: bool,
    at: Vec<u64>,
    after: Vec<u64>,
    time: Vec<f64>,
    round: Vec<u64>,
    curve: bool,
    trust: bool,
}

#[pyfunction]
pub fn evaluate<'py>(
    question: Question,
    importer: Py<PyAny>,
    functions: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, call) = (functions.py(), Call::begin(Some(importer))?);
    let (functions, asked): (_, Asked) =
        (devices::functions(functions, &call.raised)?, json::parse(&question.options)?);
    let work = move |call: &Call| {
        let Asked {
            on,
            metrics,
            by_class,
            device_models,
            in_full,
            at,
            after,
            time,
            round,
            curve,
            trust,
        } = asked;
        let on = serde_json::from_value(json!(on)).map_err(|_| diagnostic!("on" => "{on:?} are not all splits"; "choose from test, validation, held_out and train"))?;
        let moments = (at.into_iter().map(Moment::At))
            .chain(after.into_iter().map(Moment::After))
            .chain(time.into_iter().map(|it| Moment::Time(Time::from_seconds(it))))
            .chain(round.into_iter().map(Moment::Round))
            .collect();
        let (store, compute) = (&mut Store::open(&question.db)?, question.compute.options()?);
        let run = question.run.find(store)?;
        let registry = call.registry.clone().with_functions_for(&run, functions)?;
        let rebuilder = Rebuilder {
            moved: &question.moved,
            adapters: &compute.backend.adapters,
            threads: compute.threads.and_then(NonZeroUsize::new).unwrap_or_else(default_threads),
            is_trusted: trust,
            progress: &|_, _| !call.raised.is_cancelled(),
            ..Rebuilder::new(&registry, &run)
        };
        rebuilder.rescore(
            store,
            &RescoringOptions { on, metrics, by_class, device_models, in_full, moments, curve },
        )
    };
    json::to_python(py, &call.aside(py, work, || ())?)
}
