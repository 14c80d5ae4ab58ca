//! How far a run has come.

use device_api::Time;
use run_store::RunId;
use sim_core::Position;

use crate::Experiment;

/// How far a run is computed. It is reported several times a second.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The run's id, if it is recorded.
    pub run: Option<u64>,
    /// Its place among the points of a sweep; else 0.
    pub point: usize,
    /// From 0 to 1, by its encounters, rounds or `stop`. It stays 0 where none of them tells.
    pub share: f64,
    /// The simulated time.
    pub time: Time,
    /// The encounters that have opened.
    pub encounter_index: u32,
    /// The rounds that are over, if the algorithm counts them.
    pub round: Option<u64>,
}

impl Progress {
    pub(super) fn of(experiment: &Experiment, run: Option<RunId>, computed: &Position) -> Self {
        let &Position { time, encounter_index, round, .. } = computed;
        let share = computed.share_of(&experiment.extent());
        Self { run: run.map(|id| id.0 as u64), point: 0, share, time, encounter_index, round }
    }
}

/// How far something that takes several runs has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tally {
    pub ended: usize,
    pub all: usize,
    /// From 0 to 1, with the runs under way.
    pub share: f64,
}

#[doc(hidden)]
impl From<Tally> for Progress {
    fn from(Tally { ended, share, .. }: Tally) -> Self {
        Self { run: None, point: ended, share, time: Time::ZERO, encounter_index: 0, round: None }
    }
}
