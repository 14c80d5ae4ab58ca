//! The small jobs that robust aggregation rules are made of.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// How [`Op::Weigh`](crate::Op::Weigh) gives each of some points its share of their aggregate.
///
/// The first point is the centre, which keeps whatever share the others do not get. A point that is
/// infinitely far from it gets none. `byzantine` is lowered to what the number of the rest allows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Weighing {
    /// From the distances to the centre: equal shares.
    Equal,
    /// Likewise: shares in inverse proportion to the distance, as in a step of Weiszfeld's method.
    Inverse,
    /// Likewise: each one's weight, times the factor that clips its difference from the centre.
    Clipped {
        /// The longest difference that stays as it is.
        radius: f32,
        /// One for each point but the centre.
        weights: Arc<[f32]>,
    },
    /// Likewise, and from a scalar: equal shares for those within a multiple of it.
    Near {
        /// The multiple.
        bound: f32,
        /// What they get together.
        share: f32,
    },
    /// From the distances of all pairs: equal shares for those with the lowest Krum scores.
    Krum {
        /// How many may be bad.
        byzantine: u32,
        /// How many are chosen.
        kept: u32,
    },
    /// Likewise: for the winners of Krum again and again, until twice `byzantine` are left.
    Bulyan {
        /// How many may be bad.
        byzantine: u32,
    },
    /// Likewise: for all but the `byzantine` that are furthest from one point.
    Nearest {
        /// Its position.
        point: u32,
        /// How many may be bad.
        byzantine: u32,
    },
    /// Likewise: all for the one that is furthest along the direction of most variance.
    Outlier,
}

impl Weighing {
    /// The number of points, if inputs of these lengths suit it.
    pub fn points(&self, lengths: &[usize]) -> Option<usize> {
        let paired = |len: usize| Some(len.isqrt()).filter(|points| points * points == len);
        let points = match (self, lengths) {
            (Self::Equal | Self::Inverse, &[len]) | (Self::Near { .. }, &[len, 1]) => Some(len),
            (Self::Clipped { weights, .. }, &[len]) => (weights.len() + 1 == len).then_some(len),
            (Self::Krum { .. } | Self::Bulyan { .. } | Self::Outlier, &[len]) => paired(len),
            (&Self::Nearest { point, .. }, &[len]) => {
                paired(len).filter(|&it| (point as usize) < it)
            }
            _ => None,
        };
        points.filter(|&points| points > 0)
    }
}

/// Which of each coordinate's values [`Op::Ranked`](crate::Op::Ranked) averages. At least one stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ranking {
    /// All but so many at each end.
    Trimmed(u32),
    /// All but so many that are furthest from their median.
    AroundMedian(u32),
}

impl Ranking {
    /// The middle one, or the middle two.
    pub const MEDIAN: Self = Self::Trimmed(u32::MAX);
}
