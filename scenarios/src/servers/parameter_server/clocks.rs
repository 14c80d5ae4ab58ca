//! Who may pull: all that the seven modes differ in, but for dropping, restarting and local steps.
//!
//! The workers of *the group* may be at most a bound ahead of its slowest; the others never wait.
//!
//! | mode | the group | the bound |
//! |---|---|---|
//! | `bsp`, `dsp` | all | 0 |
//! | `ssp`, `fssp` | all | `staleness` |
//! | `async`, `specsync` | nobody | |
//! | `a2s` | those whose last step took at most `slow_factor` times the mean | 0 |

use std::collections::{BTreeMap, BTreeSet};

use device_api::{DeviceId, Time};

use super::{Settings, SyncMode};

#[derive(Default)]
pub(super) struct Clocks {
    /// The steps that each worker of the group has finished.
    steps: BTreeMap<DeviceId, u64>,
    /// The same, slowest first.
    group: BTreeSet<(u64, DeviceId)>,
    /// Those of the group that are between two steps.
    waiting: BTreeSet<(u64, DeviceId)>,
    /// The others that are.
    free: Vec<DeviceId>,
    step_times: StepTimes,
    has_released: bool,
}

/// How long each worker's last step took: from its pull to its push, or as it reports with `dsp`.
#[derive(Default)]
struct StepTimes {
    of: BTreeMap<DeviceId, Time>,
    sorted: BTreeSet<(Time, DeviceId)>,
    total_nanos: u128,
}

impl StepTimes {
    fn set(&mut self, worker: DeviceId, time: Option<Time>) {
        if let Some(old) = self.of.remove(&worker) {
            self.sorted.remove(&(old, worker));
            self.total_nanos -= u128::from(old.nanos());
        }
        if let Some(time) = time {
            self.of.insert(worker, time);
            self.sorted.insert((time, worker));
            self.total_nanos += u128::from(time.nanos());
        }
    }

    fn longest(&self) -> Time {
        self.sorted.last().map_or(Time::ZERO, |&(time, _)| time)
    }

    fn is_slow(&self, worker: DeviceId, factor: f64) -> bool {
        let mean = self.total_nanos as f64 / self.of.len() as f64;
        self.of.get(&worker).is_some_and(|time| time.nanos() as f64 > factor * mean)
    }
}

impl Clocks {
    pub fn leave(&mut self, worker: DeviceId) {
        self.withdraw(worker);
        self.free.retain(|&other| other != worker);
        self.step_times.set(worker, None);
    }

    /// Counts a worker's step, and notes how long it took unless that says nothing of its speed.
    pub fn finish(&mut self, settings: &Settings, worker: DeviceId, took: Option<Time>) {
        if took.is_some() && settings.sync != SyncMode::Dsp {
            self.step_times.set(worker, took);
        }
        let steps = self.withdraw(worker);
        self.enter(settings, worker, steps.map(|steps| steps + 1));
    }

    /// For `dsp`: gives the steps that a worker this fast is to take between two barriers.
    pub fn report_step_time(&mut self, settings: &Settings, worker: DeviceId, took: Time) -> u64 {
        self.step_times.set(worker, Some(took));
        let fitting = self.step_times.longest().nanos() as f64 / took.nanos().max(1) as f64;
        (fitting.round() as u64).clamp(1, settings.staleness() + 1)
    }

    /// Makes a worker ready to do its step again.
    pub fn repeat(&mut self, settings: &Settings, worker: DeviceId) {
        let steps = self.withdraw(worker);
        self.enter(settings, worker, steps);
    }

    /// Takes back a waiting worker's last step, to which it has more to add.
    pub fn reopen(&mut self, worker: DeviceId) {
        if let Some(steps) = self.withdraw(worker) {
            self.steps.insert(worker, steps - 1);
            self.group.insert((steps - 1, worker));
        }
    }

    /// Whether `worker` waits, and `other` has finished fewer steps.
    pub fn waits_for(&self, worker: DeviceId, other: DeviceId) -> bool {
        let steps = self.steps.get(&worker).zip(self.steps.get(&other));
        steps.is_some_and(|(&own, &theirs)| theirs < own && self.waiting.contains(&(own, worker)))
    }

    /// The workers that may start a step now. They no longer count as waiting.
    pub fn release(&mut self, settings: &Settings) -> Vec<DeviceId> {
        let is_stale = matches!(settings.sync, SyncMode::Ssp | SyncMode::Fssp);
        let limit = self.slowest() + if is_stale { settings.staleness() } else { 0 };
        let mut released = std::mem::take(&mut self.free);
        while let Some(&(steps, worker)) = self.waiting.first()
            && steps <= limit
        {
            self.waiting.pop_first();
            released.push(worker);
        }
        self.has_released |= !released.is_empty();
        released
    }

    fn slowest(&self) -> u64 {
        self.group.first().map_or(0, |&(steps, _)| steps)
    }

    fn withdraw(&mut self, worker: DeviceId) -> Option<u64> {
        let steps = self.steps.remove(&worker)?;
        self.group.remove(&(steps, worker));
        self.waiting.remove(&(steps, worker));
        Some(steps)
    }

    /// Adds a worker that is ready for a step; `steps` is `None` for a newcomer.
    pub fn enter(&mut self, settings: &Settings, worker: DeviceId, steps: Option<u64>) {
        let is_free = match settings.sync {
            SyncMode::Async | SyncMode::SpecSync => true,
            SyncMode::A2s => self.step_times.is_slow(worker, settings.slow_factor.unwrap_or(1.5)),
            _ => false,
        };
        if is_free {
            return self.free.push(worker);
        }
        // A newcomer sits out the step that the slowest has under way.
        let steps = steps.unwrap_or_else(|| self.slowest() + u64::from(self.has_released));
        self.steps.insert(worker, steps);
        self.group.insert((steps, worker));
        self.waiting.insert((steps, worker));
    }
}
