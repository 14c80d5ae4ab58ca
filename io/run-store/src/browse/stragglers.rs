//! Why a device takes longer than the median one.

use schemars::JsonSchema;
use serde::Serialize;

/// A reason for which a device holds others up.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Straggling {
    /// Which.
    pub cause: Cause,
    /// How many times as long as the median device it takes for that reason.
    pub factor: f64,
}

/// What makes a device take longer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// It is at least twice as slow at the same work.
    Hardware,
    /// Its pieces of work are at least three times as large, as with more samples.
    Work,
    /// Its transfers take at least three times as long.
    Transfers,
}

/// Each cause, and the least factor that is worth a mark.
const CAUSES: [(Cause, f64); 3] =
    [(Cause::Hardware, 2.0), (Cause::Work, 3.0), (Cause::Transfers, 3.0)];

/// One device, by the mean lengths of what it did.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    /// How long its hardware takes for a unit of work.
    pub cost: f64,
    pub piece_of_work: Option<f64>,
    pub transfer: Option<f64>,
}

impl Pace {
    /// In the order of [`CAUSES`], and last the length of a piece of work.
    fn measures(self) -> [Option<f64>; 4] {
        let size = self.piece_of_work.map(|length| length / self.cost);
        [Some(self.cost), size, self.transfer, self.piece_of_work]
    }
}

/// The median of each measure.
pub(super) struct UsualPace([Option<f64>; 4]);

impl UsualPace {
    pub fn of(all: &[Pace]) -> Self {
        Self(std::array::from_fn(|measure| {
            let mut numbers = Vec::from_iter(all.iter().filter_map(|it| it.measures()[measure]));
            numbers.sort_unstable_by(f64::total_cmp);
            numbers.get(numbers.len().saturating_sub(1) / 2).copied()
        }))
    }

    /// By its pieces of work or by its transfers, whatever the cause.
    pub fn slowness(&self, pace: Pace) -> Option<f64> {
        let [.., transfer, piece_of_work] = self.factors(pace);
        transfer.into_iter().chain(piece_of_work).reduce(f64::max)
    }

    pub fn straggling(&self, pace: Pace) -> Vec<Straggling> {
        let marked = |((cause, least), factor): ((Cause, f64), Option<f64>)| {
            Some(Straggling { cause, factor: factor.filter(|&it| it >= least - 1e-9)? })
        };
        CAUSES.into_iter().zip(self.factors(pace)).filter_map(marked).collect()
    }

    fn factors(&self, pace: Pace) -> [Option<f64>; 4] {
        std::array::from_fn(|measure| Some(pace.measures()[measure]? / self.0[measure]?))
    }
}
