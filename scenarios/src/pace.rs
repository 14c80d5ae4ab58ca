//! When a peer-to-peer algorithm acts: at each encounter, or once a period.

use device_api::{Context, Device, Outline, Plan, Time};
use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Acting by the clock. With neither key set, a device acts at each encounter.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Pace {
    /// Act once a period instead of at each encounter. On a topology it is 1 by default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1e-9, max = 1e9))]
    pub period_seconds: Option<f64>,
    /// The number of periods. A topology needs it; on a trace it is by default as many as fit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub rounds: Option<u64>,
}

impl Pace {
    pub(crate) fn plan(&self, outline: &Outline) -> Result<Plan, Diagnostic> {
        let rounds = match (outline.trace_end, self.period_seconds, self.rounds) {
            (Some(_), None, None) => return Ok(Plan::default()),
            (Some(_), None, Some(_)) => {
                return Err(diagnostic!(
                    "algorithm.rounds" => "on a trace, devices act at each encounter and count no \
                     rounds"; "remove it, or set algorithm.period_seconds too"
                ));
            }
            (None, _, None) => {
                return Err(diagnostic!(
                    "algorithm.rounds" => "a topology has no encounters to act at, so say for how \
                     many periods devices act, as in \"rounds\": 100"
                ));
            }
            (_, _, Some(rounds)) => rounds,
            (Some(end), Some(_), None) => end.nanos().div_ceil(self.period().nanos()).max(1),
        };
        if self.period() * rounds == Time::NEVER {
            return Err(diagnostic!(
                "algorithm.rounds" => "so many periods last more than 292 years"; "use fewer"
            ));
        }
        Ok(Plan::default().with_rounds(rounds).with_period(self.period()))
    }

    /// For an algorithm that cannot act at an encounter.
    pub(crate) fn plan_by_clock(&self, outline: &Outline) -> Result<Plan, Diagnostic> {
        if outline.trace_end.is_some() && self.period_seconds.is_none() {
            return Err(diagnostic!(
                "algorithm.period_seconds" => "on a trace, this algorithm needs a clock";
                "say how often devices send to whoever is near, as in \"period_seconds\": 60"
            ));
        }
        self.plan(outline)
    }

    pub(crate) fn is_periodic(&self) -> bool {
        self.period_seconds.is_some() || self.rounds.is_some()
    }

    fn period(&self) -> Time {
        Time::from_seconds(self.period_seconds.unwrap_or(1.0))
    }

    /// When the last period ends; never without periods.
    pub(crate) fn end<D: Device>(&self, cx: &Context<D>) -> Time {
        cx.planned_rounds().map_or(Time::NEVER, |rounds| self.period() * rounds)
    }

    /// For `on_start`.
    pub(crate) fn start<D: Device>(&self, cx: &mut Context<D>) {
        if self.is_periodic() {
            cx.set_timer(Time::ZERO, 0);
        }
    }

    /// For `on_timer`: says whether a period begins. Tag 2k begins period k, and 2k + 1 ends it.
    /// They are two hooks because a round that a hook ends includes that hook's work.
    pub(crate) fn tick<D: Device>(&self, cx: &mut Context<D>, tag: u64) -> bool {
        let (next_period, begins) = (tag / 2 + 1, tag.is_multiple_of(2));
        if begins {
            // A device that was busy for longer than a period catches up.
            cx.set_timer_at((self.period() * next_period).max(cx.now()), tag + 1);
        } else {
            cx.end_round();
            if Some(next_period) < cx.planned_rounds() {
                cx.set_timer(Time::ZERO, tag + 1);
            }
        }
        begins
    }
}

/// Rounds that follow each other as fast as a device can go, unless a period holds them back.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Rounds {
    /// Begin at most one round a period; by default each begins when the last has ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1e-9, max = 1e9))]
    pub period_seconds: Option<f64>,
    /// The number of rounds. A topology needs it; on a trace it is by default the periods that fit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub rounds: Option<u64>,
}

impl Rounds {
    /// On a trace without a period, the plan counts no rounds.
    pub(crate) fn plan(&self, outline: &Outline) -> Result<Plan, Diagnostic> {
        let plan =
            Pace { period_seconds: self.period_seconds, rounds: self.rounds }.plan(outline)?;
        Ok(plan.with_period(self.period_seconds.map(Time::from_seconds)))
    }
}

/// Sets a timer with the tag 0 for the round after `ended`, if the plan has one.
pub(crate) fn await_next_round<D: Device>(
    cx: &mut Context<D>,
    period_seconds: Option<f64>,
    ended: u64,
) {
    if Some(ended) < cx.planned_rounds() {
        let due = Time::from_seconds(period_seconds.unwrap_or(0.0)) * ended;
        cx.set_timer_at(due.max(cx.now()), 0);
    }
}
