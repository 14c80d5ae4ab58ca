//! A coefficient of the swarm step, which may change as a device goes on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A number, or a schedule over the swarm steps that a device's particles have taken.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Coefficient {
    /// The same in every step.
    Constant(#[schemars(range(min = 0, max = 1e30))] f64),
    /// One that changes.
    Scheduled(CoefficientSchedule),
}

/// How a coefficient changes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum CoefficientSchedule {
    /// Follows a straight line, as Shi and Eberhart's inertia does, and then stays at its end.
    Linear {
        /// Its value in the first swarm step.
        #[schemars(range(min = 0, max = 1e30))]
        from: f64,
        /// Its last value.
        #[schemars(range(min = 0, max = 1e30))]
        to: f64,
        /// The swarm steps after which it has that.
        #[schemars(range(min = 1))]
        steps: u64,
    },
    /// Is multiplied every so many swarm steps.
    Step {
        /// Its value in the first swarm step.
        #[schemars(range(min = 0, max = 1e30))]
        from: f64,
        /// The swarm steps between two changes.
        #[schemars(range(min = 1))]
        every_steps: u64,
        /// What each change multiplies it by.
        #[schemars(range(min = 0, max = 1e6))]
        factor: f64,
    },
}

impl Coefficient {
    /// Its value after this many swarm steps.
    pub(super) fn after(self, taken: u64) -> f64 {
        match self {
            Self::Constant(value) => value,
            Self::Scheduled(CoefficientSchedule::Linear { from, to, steps }) => {
                from + (to - from) * (taken.min(steps) as f64 / steps as f64)
            }
            Self::Scheduled(CoefficientSchedule::Step { from, every_steps, factor }) => {
                from * libm::pow(factor, (taken / every_steps) as f64)
            }
        }
    }
}

impl From<f64> for Coefficient {
    fn from(value: f64) -> Self {
        Self::Constant(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn schedules_begin_at_their_first_value() {
        let values =
            |schedule| [0, 1, 2, 4, 5].map(|it| Coefficient::Scheduled(schedule).after(it));
        let line = CoefficientSchedule::Linear { from: 1.0, to: 0.5, steps: 4 };
        assert_eq!(values(line), [1.0, 0.875, 0.75, 0.5, 0.5]);
        let halving = CoefficientSchedule::Step { from: 2.0, every_steps: 2, factor: 0.5 };
        assert_eq!(values(halving), [2.0, 2.0, 1.0, 0.5, 0.5]);
    }
}
