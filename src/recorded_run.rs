//! Reads a run in a store.

use std::fmt;
use std::path::{Path, PathBuf};

use device_api::{Metric, Warning};
use experiments::Error;
use experiments::questions::{Rescoring, RescoringOptions};
use experiments::rebuild::Rebuilder;
use experiments::running::scenario_as_run;
use run_store::{MetricRow, Moment, Run, StateAt, Status, Store};
use serde_json::{Value, json};

use crate::App;

/// A run in a store, whoever recorded it. Its status and totals are those of when it was opened, and
/// the methods that can fail read the store anew.
#[derive(Clone)]
pub struct RecordedRun {
    pub(crate) app: App,
    pub(crate) store: PathBuf,
    pub(crate) run: Run,
}

impl RecordedRun {
    /// The run with this id.
    pub fn open(store: impl AsRef<Path>, id: u64) -> Result<Self, Error> {
        Self::named(store.as_ref(), &id.to_string())
    }

    /// The run that began last.
    pub fn latest(store: impl AsRef<Path>) -> Result<Self, Error> {
        Self::named(store.as_ref(), "latest")
    }

    /// All of a store's runs, by their ids.
    pub fn all(store: impl AsRef<Path>) -> Result<Vec<Self>, Error> {
        let (app, store) = (App::new(), store.as_ref());
        let runs = Store::open(store)?.runs()?;
        runs.into_iter().map(|run| Self::new(app.clone(), store, run)).collect()
    }

    fn named(store: &Path, name: &str) -> Result<Self, Error> {
        Self::new(App::new(), store, Store::open(store)?.run(name)?)
    }

    pub(crate) fn new(app: App, store: &Path, run: Run) -> Result<Self, Error> {
        // The working folder may change while this is kept.
        let store = std::path::absolute(store)
            .map_err(|error| Error::failed(format!("{}: {error}", store.display())))?;
        Ok(Self { app, store, run })
    }

    /// Knows the devices, modules, functions and metrics of your own that the run used.
    #[must_use]
    pub fn app(self, app: App) -> Self {
        Self { app, ..self }
    }

    /// Its id in the store.
    pub fn id(&self) -> u64 {
        self.run.id.0 as u64
    }

    /// Whether it has reached its end.
    pub fn is_finished(&self) -> bool {
        self.run.status == Status::Finished
    }

    /// The hash of its events and final models, once it has finished.
    pub fn digest(&self) -> Option<&str> {
        self.run.digest.as_deref()
    }

    /// The last evaluation's mean, or the server's score; `None` if it was not measured, or is NaN.
    pub fn metric(&self, metric: Metric) -> Option<f64> {
        *self.run.metrics.get(metric.name())?
    }

    /// Likewise by any score's name, such as `validation/loss` or that of a metric of yours.
    pub fn score(&self, name: &str) -> Option<f64> {
        *self.run.breakdown.all_metrics.get(&self.run.stored_name(name))?
    }

    /// Why its result should be doubted.
    pub fn warnings(&self) -> &[Warning] {
        &self.run.warnings
    }

    /// All that `swarm-sim run --json` prints of it.
    pub fn summary(&self) -> Value {
        json!(self.run)
    }

    /// Its scenario, with every default filled in.
    pub fn scenario(&self) -> Result<Value, Error> {
        Ok(scenario_as_run(&Store::open(&self.store)?.provenance(&self.run)?))
    }

    /// A row for each metric of each evaluation, in order.
    pub fn metrics(&self) -> Result<Vec<MetricRow>, Error> {
        let (mut store, run) = self.reopen()?;
        Ok(store.metrics(&run)?)
    }

    /// The fields of the device with this label, at any moment.
    pub fn state(&self, device: &str, moment: Moment) -> Result<Value, Error> {
        let (mut store, run) = self.reopen()?;
        Ok(state_at(&mut store, &run, device, moment)?.state)
    }

    /// That device's weights, bit for bit as they were, laid out as in
    /// [`Results::model`](crate::Results::model). It redoes the jobs since the checkpoint before, and so
    /// needs the run's input files.
    pub fn model(&self, device: &str, moment: Moment) -> Result<Vec<f32>, Error> {
        let (mut store, run) = self.reopen()?;
        let model = state_at(&mut store, &run, device, moment)?.whole_model()?;
        let rebuilt = Rebuilder::new(&self.app.0, &run).rebuild(&mut store, model)?;
        rebuilt.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        Ok(rebuilt.weights.to_vec())
    }

    /// Scores it again, as `swarm-sim evaluate` does. Like [`RecordedRun::model`], it needs the input files.
    pub fn evaluate(&self, options: &RescoringOptions) -> Result<Rescoring, Error> {
        let (mut store, run) = self.reopen()?;
        Rebuilder::new(&self.app.0, &run).rescore(&mut store, options)
    }

    /// The run may have gone on since it was opened.
    pub(crate) fn reopen(&self) -> Result<(Store, Run), Error> {
        let mut store = Store::open(&self.store)?;
        let run = store.run_by_id(self.run.id)?;
        Ok((store, run))
    }
}

fn state_at(store: &mut Store, run: &Run, label: &str, moment: Moment) -> Result<StateAt, Error> {
    let device = store.device(run, label)?;
    Ok(store.state(run, device, moment)?)
}

impl fmt::Debug for RecordedRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "run {} of {}", self.run.id, self.store.display())
    }
}
