//! Runs a scenario's variants over a grid of settings and seeds, on one pool.

mod grid;
mod identity;
mod shard;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

pub use grid::{GridOptions, Point};
pub use identity::absolute_paths;
use run_store::{Run, RunId, Status, Store, StoreError};
use serde::Serialize;
pub use shard::{Shard, assign_shards};

use crate::destination::check_store;
use crate::experiment::InputCache;
use crate::loading::Source;
use crate::running::{CheckpointOptions, Ended, Progress, Runner, Watcher};
use crate::{BackendName, Cancel, Error, Experiment, Registry};

/// What a sweep did about a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Started,
    Resumed,
    /// It had a run already: from an earlier sweep, or as an equal point of this one.
    Skipped,
    /// Its inputs could not be read, or the sweep was interrupted before it.
    NotStarted,
    /// It has no finished run, and the sweep only compares.
    Missing,
}

#[derive(Clone)]
pub struct PointOutcome {
    pub action: Action,
    pub run: Option<Run>,
    pub result: Result<(), Error>,
}

/// Follows a sweep, from all of its threads. A point is named by its position.
pub trait SweepWatcher: Sync {
    fn prepared(&self, experiment: &Experiment) {
        experiment.log_inputs();
    }

    fn advanced(&self, _progress: Progress) {}

    fn ended(&self, _point: usize, _outcome: &PointOutcome) {}
}

impl<F: Fn(Progress) + Sync> SweepWatcher for F {
    fn advanced(&self, progress: Progress) {
        self(progress)
    }
}

pub struct Sweep<'a> {
    pub registry: &'a Registry,
    pub source: &'a Source<'a>,
    pub points: &'a [Point],
    /// Without one, nothing is computed, and a point fails unless it has a finished run.
    pub runner: Option<&'a Runner>,
    pub backend: BackendName,
    pub store: &'a Path,
    pub checkpoints: &'a CheckpointOptions,
    /// Whether the runs of earlier sweeps are passed over.
    pub is_afresh: bool,
    pub is_dry: bool,
    /// A point that fails this is not started.
    pub precondition: &'a (dyn Fn(&Experiment) -> Result<(), Error> + Sync),
    pub watcher: &'a dyn SweepWatcher,
    pub cancel: &'a Cancel,
}

/// Held by one thread from taking a point until its run has an id, so that ids follow the points'
/// order and no input is loaded twice.
#[derive(Default)]
struct Queue {
    next: usize,
    cache: InputCache,
    /// The first point with each identity.
    firsts: BTreeMap<String, usize>,
    /// Each later point with such an identity, and that first one.
    repeats: Vec<(usize, usize)>,
    /// Kept open, so that no other machine takes the store between two points.
    store: Option<Store>,
}

impl Queue {
    fn store(
        &mut self,
        open: impl FnOnce() -> Result<Store, StoreError>,
    ) -> Result<&mut Store, Error> {
        let store = self.store.take().map_or_else(open, Ok)?;
        Ok(self.store.insert(store))
    }
}

impl Sweep<'_> {
    /// The outcome of each point, with `parallel` of them running at a time, or as many as suit the pool.
    pub fn run(&self, parallel: Option<usize>) -> Vec<PointOutcome> {
        let parallel =
            parallel.or(self.runner.map(|it| it.runs_at_once(self.backend))).unwrap_or(1);
        let (queue, outcomes) = (Mutex::default(), vec![OnceLock::new(); self.points.len()]);
        std::thread::scope(|scope| {
            for _ in 0..parallel.min(self.points.len()) {
                scope.spawn(|| self.work_through(&queue, &outcomes));
            }
        });
        let interrupted = || PointOutcome::not_started(Error::Interrupted);
        let mut outcomes: Vec<_> =
            outcomes.into_iter().map(|it| it.into_inner().unwrap_or_else(interrupted)).collect();
        for (position, first) in queue.into_inner().unwrap_or_else(PoisonError::into_inner).repeats
        {
            outcomes[position] =
                PointOutcome { action: Action::Skipped, ..outcomes[first].clone() };
            self.watcher.ended(position, &outcomes[position]);
        }
        outcomes
    }

    fn work_through(&self, queue: &Mutex<Queue>, outcomes: &[OnceLock<PointOutcome>]) {
        loop {
            let mut locked = queue.lock().unwrap_or_else(PoisonError::into_inner);
            let position = locked.next;
            if position == self.points.len() || self.cancel.is_cancelled() {
                return;
            }
            locked.next += 1;
            if let Some(result) = self.handle(position, locked).transpose() {
                let outcome = || result.unwrap_or_else(PointOutcome::not_started);
                self.watcher.ended(position, outcomes[position].get_or_init(outcome));
            }
        }
    }

    /// `None` if the point repeats an earlier one.
    fn handle(
        &self,
        position: usize,
        mut locked: MutexGuard<Queue>,
    ) -> Result<Option<PointOutcome>, Error> {
        let (started, point) = (Instant::now(), &self.points[position]);
        let mut experiment =
            self.source.prepare(self.registry, &point.choice, &mut locked.cache)?;
        if self.is_dry {
            experiment = experiment.dry()?;
        }
        check_store(self.store, &experiment)?;
        (self.precondition)(&experiment)?;
        self.watcher.prepared(&experiment);
        let label = point.label.clone().unwrap_or_else(|| experiment.name().to_owned());
        if point.label.is_some() {
            experiment.scenario.name = Some(format!("{}: {label}", experiment.name()));
        }
        // The scenario's file may be edited between sweeps; what it says of this point is what counts.
        let own_file = experiment.loaded_inputs.inputs.pop_if(|input| self.source.is_file(input));
        let identity = identity::of(&experiment)?;
        let first = *locked.firsts.entry(identity.clone()).or_insert(position);
        if first != position {
            locked.repeats.push((position, first));
            return Ok(None);
        }

        let earlier = self.earlier_run(&mut locked, &experiment, &identity, &label)?;
        let Some(runner) = self.runner else { return Ok(Some(PointOutcome::found(earlier))) };
        let mut watcher =
            PointWatcher { sweep: self, locked: Some(locked), position, identity, label };
        let (action, Ended { run, result, .. }) = match earlier {
            Some(run) if run.status == Status::Finished => {
                (Action::Skipped, Ended::untouched(run, Ok(())))
            }
            Some(run) => {
                let mut store = Store::open(self.store)?;
                // A replay must meet the checkpoints where the run made them.
                let recording = &store.provenance(&run)?.scenario["recording"];
                experiment.scenario.recording.checkpoint_every_steps =
                    recording["checkpoint_every_steps"].as_u64();
                let resumed = runner.resume(&experiment, store, &run, started, &mut watcher);
                (Action::Resumed, resumed.unwrap_or_else(|error| Ended::untouched(run, Err(error))))
            }
            None => {
                experiment.loaded_inputs.inputs.extend(own_file);
                let ended =
                    runner.start(&experiment, self.store, self.checkpoints, started, &mut watcher);
                (Action::Started, ended?)
            }
        };
        Ok(Some(PointOutcome { action, run: Some(run), result }))
    }

    /// A sweep that computes also relabels it, since another grid calls the same point by another name.
    fn earlier_run(
        &self,
        locked: &mut Queue,
        experiment: &Experiment,
        identity: &str,
        label: &str,
    ) -> Result<Option<Run>, Error> {
        if self.is_afresh || !self.store.exists() {
            return Ok(None);
        }
        let is_named = self.backend != BackendName::Auto && !self.is_dry;
        let named = is_named.then(|| self.backend.to_string());
        // Finished points can also be found in a store that cannot be written.
        let store = locked.store(|| match self.runner.map(|_| Store::create(self.store)) {
            Some(Ok(store)) => Ok(store),
            Some(Err(error)) => Store::open(self.store).map_err(|_| error),
            None => Store::open(self.store),
        })?;
        let mut runs = store.runs_of_point(identity, named.as_deref())?;
        if self.runner.is_none() {
            runs.sort_by_key(|run| run.status != Status::Finished);
        }
        for run in runs {
            if run.fingerprint == experiment.code.fingerprint(&run.backend)? {
                if self.runner.is_some() {
                    store.set_point(run.id, identity, label)?;
                }
                return Ok(Some(run));
            }
        }
        Ok(None)
    }
}

impl PointOutcome {
    fn not_started(cause: Error) -> Self {
        Self { action: Action::NotStarted, run: None, result: Err(cause) }
    }

    fn found(run: Option<Run>) -> Self {
        let problem = match &run {
            Some(Run { status: Status::Finished, .. }) => {
                return Self { action: Action::Skipped, run, result: Ok(()) };
            }
            Some(Run { error: Some(error), .. }) => error.clone(),
            Some(run) => format!("it broke off at {:.0}%", run.progress * 100.0),
            None => "it has no run".to_owned(),
        };
        Self { action: Action::Missing, run, result: Err(Error::failed(problem)) }
    }

    pub fn finished_run(&self) -> Option<&Run> {
        self.run.as_ref().filter(|run| run.status == Status::Finished)
    }
}

struct PointWatcher<'a> {
    sweep: &'a Sweep<'a>,
    locked: Option<MutexGuard<'a, Queue>>,
    position: usize,
    identity: String,
    label: String,
}

impl Watcher for PointWatcher<'_> {
    fn begun(&mut self, run: RunId, _: &str, _: Option<u32>) -> Result<(), Error> {
        let mut locked = self.locked.take().expect("a run begins once");
        let store = locked.store(|| Store::create(self.sweep.store))?;
        Ok(store.set_point(run, &self.identity, &self.label)?)
    }

    fn advanced(&mut self, progress: Progress) {
        self.sweep.watcher.advanced(Progress { point: self.position, ..progress });
    }
}
