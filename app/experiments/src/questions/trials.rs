//! Runs variations of a run for their final scores alone, on one pool, and keeps those with the run.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use device_api::{DeviceId, WarningKind};
use run_store::{Store, TrialScores};
use serde_json::{Value, json};
use sim_core::{Cadence, Evaluation};

use super::Inquiry;
use crate::experiment::InputCache;
use crate::running::{Progress, Tally};
use crate::{BackendName, Error};

/// The most that one question may take.
pub(super) const TRIALS_MAX: usize = 100_000;

/// The run's scenario with another seed for its training, or without some devices' data.
#[derive(Clone)]
pub(super) struct Trial {
    /// What is added to the run's seed.
    seed: u64,
    /// The first `count` of these have no data. Many trials share one list.
    order: Arc<[DeviceId]>,
    count: usize,
    /// The same for any order of those devices.
    set_hash: u128,
}

impl Trial {
    /// With all the data. Each [`Trial::and_next`] takes away that of one more device of `order`.
    pub fn new(seed: u64, order: Arc<[DeviceId]>) -> Self {
        Self { seed, order, count: 0, set_hash: 0 }
    }

    pub fn and_next(&self) -> Option<Self> {
        let hash = blake3::hash(&self.order.get(self.count)?.0.to_le_bytes());
        let hash =
            u128::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes"));
        Some(Self { count: self.count + 1, set_hash: self.set_hash ^ hash, ..self.clone() })
    }

    /// What it is kept under.
    pub fn name(&self) -> String {
        format!("{} {:x}", self.seed, self.set_hash)
    }

    /// Whether it is the recorded run itself.
    pub fn is_the_run(&self) -> bool {
        self.seed == 0 && self.count == 0
    }
}

/// What the threads share.
struct Board<'a> {
    store: Store,
    due: Vec<&'a Trial>,
    scores: BTreeMap<String, TrialScores>,
    /// How far each trial under way has come.
    shares: BTreeMap<String, f64>,
    error: Option<Error>,
}

impl Inquiry<'_> {
    /// The scores of each trial by its name, and how many had to be computed. `further` runs follow them.
    pub(super) fn try_all(
        &self,
        scenario: &Value,
        labels: &[String],
        trials: &[Trial],
        cache: &mut InputCache,
        further: usize,
    ) -> Result<(BTreeMap<String, TrialScores>, usize), Error> {
        let (mut store, mut scores, mut due) =
            (Store::open(self.store)?, BTreeMap::new(), Vec::new());
        let distinct = BTreeMap::from_iter(trials.iter().map(|trial| (trial.name(), trial)));
        for (name, &trial) in &distinct {
            match trial.is_the_run() {
                true => scores.extend([(name.clone(), store.final_scores(self.run)?)]),
                false => match store.trial(self.run, name)? {
                    Some(kept) => scores.extend([(name.clone(), kept)]),
                    None => due.push(trial),
                },
            }
        }
        let (computed, own) = (due.len(), usize::from(trials.iter().any(Trial::is_the_run)));
        let board = Mutex::new(Board { store, due, scores, shares: BTreeMap::new(), error: None });
        let tell = |board: &Board| {
            let (ended, all) = (board.scores.len() - own, distinct.len() - own + further);
            let share = (ended as f64 + board.shares.values().sum::<f64>()) / all as f64;
            (self.progress)(Tally { ended, all, share });
        };
        let cache = Mutex::new(cache);
        let work = || loop {
            let Some(trial) = ({
                let mut board = locked(&board);
                if board.error.is_none() { board.due.pop() } else { None }
            }) else {
                return;
            };
            let name = trial.name();
            let result =
                self.try_one(scenario, labels, trial, &cache, &mut |progress: Progress| {
                    let mut board = locked(&board);
                    board.shares.insert(name.clone(), progress.share);
                    tell(&board);
                });
            let mut board = locked(&board);
            board.shares.remove(&name);
            match result
                .and_then(|it| Ok(board.store.keep_trial(self.run, &name, &it).map(|()| it)?))
            {
                Ok(scores) => _ = board.scores.insert(name, scores),
                Err(error) => _ = board.error.get_or_insert(error),
            }
            tell(&board);
        };
        let backend = BackendName::named(&self.run.backend).unwrap_or_default();
        std::thread::scope(|scope| {
            (0..self.runner.runs_at_once(backend).min(computed))
                .for_each(|_| _ = scope.spawn(work));
        });
        let board = board.into_inner().unwrap_or_else(PoisonError::into_inner);
        board.error.map_or(Ok((board.scores, computed)), Err)
    }

    fn try_one(
        &self,
        scenario: &Value,
        labels: &[String],
        trial: &Trial,
        cache: &Mutex<&mut InputCache>,
        watcher: &mut impl FnMut(Progress),
    ) -> Result<TrialScores, Error> {
        if self.runner.cancel.is_cancelled() {
            return Err(Error::Interrupted);
        }
        let data_of = trial.order[..trial.count].iter().map(|device| json!(labels[device.index()]));
        let experiment =
            self.varied(scenario, &[("data_of", data_of.collect())], &mut locked(cache))?;
        let seed = experiment.scenario.seed.wrapping_add(trial.seed);
        let mut experiment = experiment.reseeded(seed);
        if experiment.scenario.stop.is_none_or(|stop| stop.score.is_none()) {
            experiment.evaluation_plan.cadence = Cadence::AtEnd;
        }
        let outcome = self.runner.try_out(&experiment, self.run, self.store, watcher)?;
        // A mean without the devices that diverged is no match for one with them.
        let is_sound = outcome.warnings.iter().all(|it| it.kind != WarningKind::Diverged);
        let Evaluation { columns, .. } = outcome.evaluation.expect("a run ends with an evaluation");
        let mut scores = TrialScores::default();
        for column in columns {
            // Only the spread over seeds is given for each device.
            let devices = column.scores.iter().filter(|_| trial.count == 0);
            let devices = BTreeMap::from_iter(
                devices.map(|(device, score)| (device.0, Some(*score).filter(|it| it.is_finite()))),
            );
            scores.devices.extend((!devices.is_empty()).then(|| (column.name.clone(), devices)));
            scores.means.insert(
                column.name,
                Some(column.spread.mean).filter(|it| is_sound && it.is_finite()),
            );
        }
        Ok(scores)
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
