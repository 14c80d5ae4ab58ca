//! Synchronous data-parallel SGD, with the all-reduces of Patarasuk and Yuan (2009) for the ring,
//! and of Thakur, Rabenseifner and Gropp (2005) for the butterfly.
//!
//! ```text
//! each step:  i ── chunks of Σ ni ∇i so far ──► j     reduce
//!             i ── chunks of the whole sum  ──► j     gather
//! ```

use std::rc::Rc;

use device_api::{Context, DeviceId, Tensor};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::data_parallel::{DataParallel, Exchange};
use super::reduction::{Pattern, Reduction, Tally, Transfer};
use super::routing::route;

/// All devices take every step together, with the mean of their gradients.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// How many times the scenario's training is done.
    #[schemars(range(min = 1))]
    pub rounds: u64,
    /// How the gradients are summed.
    pub pattern: Pattern,
}

impl Default for Settings {
    fn default() -> Self {
        Self { rounds: 10, pattern: Pattern::default() }
    }
}

pub struct AllReduce {
    team: Rc<[DeviceId]>,
    reduction: Reduction,
}

impl Exchange for AllReduce {
    type Settings = Settings;
    type Body = Transfer;

    fn rounds(settings: &Settings) -> u64 {
        settings.rounds
    }

    fn new(cx: &Context<DataParallel<Self>>) -> Self {
        let team = cx.component();
        let rank = team.partition_point(|&member| member < cx.id());
        Self { reduction: Reduction::new(cx.settings().pattern, team.len(), rank), team }
    }

    fn begin(&mut self, _: &mut Context<DataParallel<Self>>, gradient: &Tensor, tally: Tally) {
        self.reduction.begin(&(gradient * tally.samples as f32), tally);
    }

    fn take(&mut self, _: DeviceId, transfer: Transfer) {
        self.reduction.take(transfer);
    }

    fn advance(&mut self, cx: &mut Context<DataParallel<Self>>) -> Option<(Tensor, Tally)> {
        self.reduction.advance(cx, |cx, rank, sums| route(cx, self.team[rank], sums))
    }
}
