//! Whether a neighbour's labels are close enough to a device's goal.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How two label distributions are compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    /// Σ min(Q, P) must be at least the threshold.
    #[default]
    Overlap,
    /// The Jensen-Shannon divergence, from 0 to ln 2, must be at most the threshold.
    JensenShannon,
}

/// Lets three shares of 1/15 reach a threshold of 0.2.
const MARGIN: f64 = 1e-9;

impl Gate {
    pub(super) fn admits(self, threshold: Option<f64>, goal: &[u32], label_counts: &[u32]) -> bool {
        match self {
            Self::Overlap => overlap(goal, label_counts) + MARGIN >= threshold.unwrap_or(0.2),
            Self::JensenShannon => {
                divergence(goal, label_counts) - MARGIN <= threshold.unwrap_or(0.5)
            }
        }
    }
}

/// Q and P at each goal label, with Q uniform over `goal` and P in proportion to `label_counts`.
fn shares(goal: &[u32], label_counts: &[u32]) -> impl Iterator<Item = (f64, f64)> {
    let total = f64::from(label_counts.iter().sum::<u32>().max(1));
    let uniform = 1.0 / goal.len() as f64;
    goal.iter().map(move |&label| (uniform, f64::from(label_counts[label as usize]) / total))
}

fn overlap(goal: &[u32], label_counts: &[u32]) -> f64 {
    shares(goal, label_counts).map(|(q, p)| q.min(p)).sum()
}

/// Disjoint distributions are ln 2 apart, and only labels that both have take from that. So a
/// neighbour without samples is as far as any.
pub(super) fn divergence(goal: &[u32], label_counts: &[u32]) -> f64 {
    let in_common = shares(goal, label_counts).filter(|&(_, p)| p > 0.0);
    let terms = in_common.map(|(q, p)| q * libm::log(q / (q + p)) + p * libm::log(p / (q + p)));
    std::f64::consts::LN_2 + terms.sum::<f64>() / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOAL: [u32; 5] = [0, 1, 2, 3, 4];

    #[test]
    fn overlap_is_what_the_two_distributions_share() {
        assert_eq!(overlap(&GOAL, &[0, 0, 5, 5, 0, 0]), 0.4);
        assert_eq!(overlap(&GOAL, &[0, 0, 0, 0, 1, 9]), 0.1);
        assert_eq!(overlap(&GOAL, &[0, 0, 0, 0, 0, 9]), 0.0);
        assert_eq!(overlap(&GOAL, &[0; 6]), 0.0);
    }

    #[test]
    fn divergence_is_in_nats_and_passes_up_to_a_half() {
        for (label_counts, expected) in [
            ([0, 0, 9, 9, 0, 0, 0], 0.2744),
            ([0, 0, 0, 0, 9, 9, 0], 0.4838),
            ([0, 0, 0, 0, 0, 9, 9], std::f64::consts::LN_2),
            ([0, 0, 0, 9, 9, 9, 0], 0.3403),
            ([9, 9, 9, 9, 9, 0, 0], 0.0),
            ([0; 7], std::f64::consts::LN_2),
        ] {
            assert!((divergence(&GOAL, &label_counts) - expected).abs() < 5e-5, "{label_counts:?}");
            assert_eq!(Gate::JensenShannon.admits(None, &GOAL, &label_counts), expected < 0.5);
        }
    }
}
