//! Marsit: a ring all-reduce at one bit an element (Wu et al., 2022). No public implementation was found to check it
//! against, so it has only its identities: the signs are unbiased, and the compensation loses nothing.
//!
//! ```text
//! u = ∇ + c        each hop keeps the sign of its own u with the chance of its share of the samples so far
//! every device: θ ← step(θ, s × signs)        c ← u − s × signs
//! every K-th step: a whole all-reduce of u, and c ← 0
//! ```
//!
//! The paper's two rates are the scenario's, and that times s.

use std::rc::Rc;

use device_api::{Context, Device, DeviceId, Outline, Tensor};
use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::data_parallel::{DataParallel, Exchange};
use super::reduction::{Arithmetic, Pattern, Reduction, Tally, Transfer};
use super::routing::route;
use crate::unsuited;

/// All devices take every step together, with signs that go round a ring, and now and then whole gradients.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// How many times the scenario's training is done.
    #[schemars(range(min = 1))]
    pub rounds: u64,
    /// K: the first step, and one in so many from there, sends whole numbers.
    #[schemars(range(min = 1))]
    pub full_every_steps: u64,
    /// s, the gradient that a sign stands for.
    #[schemars(range(max = 1e30), extend("exclusiveMinimum" = 0))]
    pub sign_scale: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { rounds: 10, full_every_steps: 10, sign_scale: 0.02 }
    }
}

struct Signs;

impl Arithmetic for Signs {
    fn add<D: Device>(
        cx: &mut Context<D>,
        own: (&Tensor, usize),
        theirs: (&Tensor, usize),
    ) -> Tensor {
        let chance = own.0.filled_like(own.1 as f32 / (own.1 + theirs.1).max(1) as f32);
        theirs.0 + &(&chance.greater(&cx.uniform_like(own.0)) * &(own.0 - theirs.0))
    }

    fn encode<D: Device>(_: &mut Context<D>, chunks: &Tensor, _: bool) -> Tensor {
        chunks.signs()
    }
}

pub struct Marsit {
    team: Rc<[DeviceId]>,
    reduction: Reduction,
    steps: u64,
    /// u within a step of signs, and c between two steps.
    owed: Option<Tensor>,
}

impl Exchange for Marsit {
    type Settings = Settings;
    type Body = Transfer;

    fn rounds(settings: &Settings) -> u64 {
        settings.rounds
    }

    fn check(outline: &Outline) -> Result<(), Diagnostic> {
        if outline.compression.is_some() {
            return Err(
                diagnostic!("compression" => "Marsit has a compression scheme of its own"; "remove it"),
            );
        }
        if outline.model.has_running_statistics {
            return Err(
                diagnostic!("model" => "signs cannot carry the running statistics of batch normalisation"; "use group or layer normalisation"),
            );
        }

        unsuited::refuse_private_layers(outline, "Marsit's signs are of all weights")
    }

    fn new(cx: &Context<DataParallel<Self>>) -> Self {
        let team = cx.component();
        let rank = team.partition_point(|&member| member < cx.id());
        Self {
            reduction: Reduction::new(Pattern::Ring, team.len(), rank),
            team,
            steps: 0,
            owed: None,
        }
    }

    fn begin(&mut self, cx: &mut Context<DataParallel<Self>>, gradient: &Tensor, tally: Tally) {
        let owed = self.owed.take().map_or_else(|| gradient.clone(), |left| gradient + &left);
        if self.steps.is_multiple_of(cx.settings().full_every_steps) {
            self.reduction.begin(&(&owed * tally.samples as f32), tally);
        } else {
            self.reduction.begin(&self.owed.insert(owed).signs(), tally);
        }
    }

    fn take(&mut self, _: DeviceId, transfer: Transfer) {
        self.reduction.take(transfer);
    }

    fn advance(&mut self, cx: &mut Context<DataParallel<Self>>) -> Option<(Tensor, Tally)> {
        let send = |cx: &mut Context<_>, rank: usize, chunks| route(cx, self.team[rank], chunks);
        let (direction, tally) = match &mut self.owed {
            None => self.reduction.advance(cx, send)?,
            Some(owed) => {
                let (signs, tally) = self.reduction.advance_by::<Signs, _>(cx, send)?;
                let direction = (&signs * cx.settings().sign_scale as f32).as_update();
                *owed = &*owed - &direction;
                (direction, tally)
            }
        };
        self.steps += 1;
        Some((direction, tally))
    }
}
