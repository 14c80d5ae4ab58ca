//! Runs a scenario's variants over a grid of settings and seeds, on one pool.

mod grid;
mod identity;
mod shard;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

pub use grid::{GridOptions, Point};
use run_store::{Run, RunId, Status, Store, StoreError};
use serde::Serialize;
pub use shard::{Shard, deal};

use crate::destination::check_store;
use crate::experiment::InputCache;
use crate::loading::Source;
use crate::running::{CheckpointOptions, Ended, Progress, Runner, Watcher};
use crate::{BackendName, Cancel, Error, Experiment, Registry};

/// Each run holds its devices' models, and a few runs fill any pool.
const USUAL_LANES_MAX: usize = 4;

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
pub struct Fate {
    pub action: Action,
    pub run: Option<Run>,
    pub result: Result<(), Error>,
}

/// Hears from all of a sweep's threads. A point goes by its position.
pub trait Audience: Sync {
    fn prepared(&self, experiment: &Experiment);
    fn advanced(&self, progress: Progress);
    fn settled(&self, point: usize, fate: &Fate);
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
    pub audience: &'a dyn Audience,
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
    /// Kept open, so that no other host takes the store between two points.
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

enum Handled {
    Itself(Box<Fate>),
    SameAs(usize),
}

impl Sweep<'_> {
    /// The fate of each point, with `parallel` of them running at a time, or as many as suit the pool.
    pub fn run(&self, parallel: Option<usize>) -> Vec<Fate> {
        let lanes = parallel.unwrap_or(match self.runner.map(Runner::threads) {
            None => 1,
            _ if self.backend == BackendName::Wgpu => 1,
            Some(0) => USUAL_LANES_MAX,
            Some(threads) => threads.min(USUAL_LANES_MAX),
        });
        let queue = Mutex::default();
        let handled: BTreeMap<_, _> = std::thread::scope(|scope| {
            let lanes: Vec<_> = (0..lanes.min(self.points.len()))
                .map(|_| scope.spawn(|| self.work_through(&queue)))
                .collect();
            let results = lanes.into_iter().map(|lane| lane.join());
            results
                .flat_map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        let mut fates: Vec<Fate> = Vec::new();
        for position in 0..self.points.len() {
            fates.push(match handled.get(&position) {
                Some(Handled::Itself(fate)) => Fate::clone(fate),
                Some(&Handled::SameAs(first)) => {
                    let fate = Fate { action: Action::Skipped, ..fates[first].clone() };
                    self.audience.settled(position, &fate);
                    fate
                }
                None => Fate::not_started(Error::Interrupted),
            });
        }
        fates
    }

    fn work_through(&self, queue: &Mutex<Queue>) -> Vec<(usize, Handled)> {
        let mut all = Vec::new();
        loop {
            let mut turn = queue.lock().unwrap_or_else(PoisonError::into_inner);
            let position = turn.next;
            if position == self.points.len() || self.cancel.is_cancelled() {
                return all;
            }
            turn.next += 1;
            let handled = (self.handle(position, turn))
                .unwrap_or_else(|error| Handled::Itself(Box::new(Fate::not_started(error))));
            if let Handled::Itself(fate) = &handled {
                self.audience.settled(position, fate);
            }
            all.push((position, handled));
        }
    }

    fn handle(&self, position: usize, mut turn: MutexGuard<Queue>) -> Result<Handled, Error> {
        let (started, point) = (Instant::now(), &self.points[position]);
        let mut experiment = self.source.prepare(self.registry, &point.choice, &mut turn.cache)?;
        if self.is_dry {
            experiment = experiment.dry()?;
        }
        check_store(self.store, &experiment)?;
        (self.precondition)(&experiment)?;
        self.audience.prepared(&experiment);
        let label = point.label.clone().unwrap_or_else(|| experiment.name().to_owned());
        if point.label.is_some() {
            experiment.scenario.name = Some(format!("{}: {label}", experiment.name()));
        }
        // The scenario's file may be edited between sweeps; what it says of this point is what counts.
        let own_file = experiment.loaded_inputs.inputs.pop_if(|input| self.source.is_file(input));
        let identity = identity::of(&experiment)?;
        let first = *turn.firsts.entry(identity.clone()).or_insert(position);
        if first != position {
            return Ok(Handled::SameAs(first));
        }

        let earlier = self.earlier_run(&mut turn, &experiment, &identity, &label)?;
        let Some(runner) = self.runner else {
            return Ok(Handled::Itself(Box::new(Fate::found(earlier))));
        };
        let mut watcher = PointWatcher { sweep: self, turn: Some(turn), position, identity, label };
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
                let Self { store, checkpoints, .. } = self;
                (
                    Action::Started,
                    runner.start(&experiment, store, checkpoints, started, &mut watcher)?,
                )
            }
        };
        Ok(Handled::Itself(Box::new(Fate { action, run: Some(run), result })))
    }

    /// A sweep that computes also relabels it, since another grid calls the same point by another name.
    fn earlier_run(
        &self,
        turn: &mut Queue,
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
        let store = turn.store(|| match self.runner.map(|_| Store::create(self.store)) {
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

impl Fate {
    fn not_started(cause: Error) -> Self {
        Self { action: Action::NotStarted, run: None, result: Err(cause) }
    }

    fn found(run: Option<Run>) -> Self {
        let problem = match &run {
            Some(run) if run.status == Status::Finished => None,
            Some(run) => Some(
                run.error
                    .clone()
                    .unwrap_or_else(|| format!("it broke off at {:.0}%", run.progress * 100.0)),
            ),
            None => Some("it has no run".to_owned()),
        };
        match problem {
            None => Self { action: Action::Skipped, run, result: Ok(()) },
            Some(problem) => {
                Self { action: Action::Missing, run, result: Err(Error::failed(problem)) }
            }
        }
    }

    pub fn finished_run(&self) -> Option<&Run> {
        self.run.as_ref().filter(|run| run.status == Status::Finished)
    }
}

struct PointWatcher<'a> {
    sweep: &'a Sweep<'a>,
    turn: Option<MutexGuard<'a, Queue>>,
    position: usize,
    identity: String,
    label: String,
}

impl Watcher for PointWatcher<'_> {
    fn begun(&mut self, run: RunId, _: &str, _: Option<u32>) -> Result<(), Error> {
        let mut turn = self.turn.take().expect("a run begins once");
        let store = turn.store(|| Store::create(self.sweep.store))?;
        Ok(store.set_point(run, &self.identity, &self.label)?)
    }

    fn advanced(&mut self, progress: Progress) {
        self.sweep.audience.advanced(Progress { point: self.position, ..progress });
    }
}
