//! The clock of devices that take each step together.

use std::ops::Range;

use device_api::Training;
use serde::Serialize;

/// Counts what is over. A round is one of the scenario's trainings, as in `centralized`:
/// `training.epochs` epochs, or `training.steps` steps.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Progress {
    pub rounds: u64,
    pub epochs: u64,
    steps: u64,
    #[serde(skip)]
    steps_in_epoch: usize,
    /// In the unit in which a round is measured.
    #[serde(skip)]
    done_in_round: u32,
}

impl Progress {
    pub(super) fn begins_epoch(&self) -> bool {
        self.steps_in_epoch == 0
    }

    /// The positions of this step's batch among so many samples. It may reach beyond them.
    pub(super) fn batch(&self, training: &Training, samples: usize) -> Range<usize> {
        let size = training.batch_at(samples, self.epochs as f64);
        self.steps_in_epoch * size..(self.steps_in_epoch + 1) * size
    }

    /// Counts a step, and says whether it ends a round.
    pub(super) fn advance(&mut self, training: &Training, ends_epoch: bool) -> bool {
        self.steps += 1;
        self.epochs += u64::from(ends_epoch);
        self.steps_in_epoch = if ends_epoch { 0 } else { self.steps_in_epoch + 1 };
        self.done_in_round += u32::from(ends_epoch || training.steps.is_some());
        let ends_round = self.done_in_round == training.steps.or(training.epochs).unwrap_or(1);
        if ends_round {
            (self.rounds, self.done_in_round) = (self.rounds + 1, 0);
        }
        ends_round
    }
}
