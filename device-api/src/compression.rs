//! The scenario's `compression` section, and what a message exempts from it.

use jobs::Compressor;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use crate::engine::content::uncompressed;

/// A part of a message that the scenario's `compression` leaves alone.
#[derive(Clone, Debug)]
pub struct Uncompressed<T>(pub T);

impl<T: Serialize> Serialize for Uncompressed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        uncompressed(|| self.0.serialize(serializer))
    }
}

/// How the tensors in messages are compressed.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Compression {
    /// Sends the elements of the largest magnitude, and their positions.
    #[non_exhaustive]
    TopK {
        /// The share of the elements, rounded to the nearest and at least one.
        #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
        fraction: f64,
        /// Gives updates and replies this momentum before they are compressed, as deep gradient
        /// compression does. It stands in place of the optimizer's.
        #[schemars(extend("exclusiveMinimum" = 0, "exclusiveMaximum" = 1))]
        momentum: Option<f64>,
        /// Which messages are compressed, where the algorithm has a server.
        #[serde(default, skip_serializing_if = "Direction::is_both")]
        direction: Direction,
    },
    /// Sends elements that are drawn at random, and the seed of their positions.
    #[non_exhaustive]
    RandomK {
        /// The share of the elements, rounded to the nearest and at least one.
        #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
        fraction: f64,
        /// As for `top_k`.
        #[schemars(extend("exclusiveMinimum" = 0, "exclusiveMaximum" = 1))]
        momentum: Option<f64>,
        /// Which messages are compressed, where the algorithm has a server.
        #[serde(default, skip_serializing_if = "Direction::is_both")]
        direction: Direction,
    },
    /// Rounds each element up or down at random, without bias, to evenly spaced levels.
    #[non_exhaustive]
    Quantize {
        /// The bits of one element.
        #[schemars(range(min = 1, max = 16))]
        bits: u8,
        /// Which messages are compressed, where the algorithm has a server.
        #[serde(default, skip_serializing_if = "Direction::is_both")]
        direction: Direction,
    },
    /// Sends each element's sign, and their mean magnitude.
    #[non_exhaustive]
    Sign {
        /// Which messages are compressed, where the algorithm has a server.
        #[serde(default, skip_serializing_if = "Direction::is_both")]
        direction: Direction,
    },
    /// Sends a count sketch, from which the receiver estimates the largest elements.
    #[non_exhaustive]
    Sketch {
        /// The number of counters, as a share of the elements.
        #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
        fraction: f64,
        /// How many counters each element is added to. Its estimate is their median.
        #[serde(default = "five")]
        #[schemars(range(min = 1, max = 15))]
        rows: u8,
        /// The share of the estimates that is kept; by default as many as a row has counters.
        #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
        kept_fraction: Option<f64>,
        /// Which messages are compressed, where the algorithm has a server.
        #[serde(default, skip_serializing_if = "Direction::is_both")]
        direction: Direction,
    },
    /// Sends what has changed by more than a threshold. The size depends on the values, so the event
    /// loop waits for them, and a dry run is refused.
    #[non_exhaustive]
    Threshold {
        /// The magnitude that an element must exceed.
        #[schemars(range(min = 0, max = 1e30))]
        threshold: f64,
        /// Which messages are compressed, where the algorithm has a server.
        #[serde(default, skip_serializing_if = "Direction::is_both")]
        direction: Direction,
    },
}

/// The way that compressed messages go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Direction {
    /// All.
    #[default]
    Both,
    /// Those towards the server.
    Up,
    /// Those from the server.
    Down,
}

impl Direction {
    fn is_both(&self) -> bool {
        *self == Self::Both
    }
}

fn five() -> u8 {
    5
}

impl Compression {
    /// Which messages are compressed.
    pub fn direction(&self) -> Direction {
        match *self {
            Self::TopK { direction, .. }
            | Self::RandomK { direction, .. }
            | Self::Quantize { direction, .. }
            | Self::Sign { direction }
            | Self::Sketch { direction, .. }
            | Self::Threshold { direction, .. } => direction,
        }
    }

    /// The job's rule for a tensor of `len` elements. Only this crate can match on every scheme.
    #[doc(hidden)]
    pub fn compressor(self, len: usize, is_for_weights: bool) -> Compressor {
        let share = |fraction: f64| (fraction * len as f64).round().max(1.0) as u32;
        match self {
            Self::TopK { fraction, .. } => Compressor::TopK(share(fraction)),
            Self::RandomK { fraction, .. } => Compressor::RandomK(share(fraction)),
            // Rounding at random to two levels errs by more than it carries, and each model would
            // inherit the error of the one before.
            Self::Quantize { bits: 1, .. } if is_for_weights => Compressor::Sign,
            Self::Quantize { bits, .. } => Compressor::Quantize { bits },
            Self::Sign { .. } => Compressor::Sign,
            Self::Sketch { fraction, rows, kept_fraction, .. } => {
                let columns = share(fraction / f64::from(rows));
                Compressor::Sketch { rows, columns, kept: kept_fraction.map_or(columns, share) }
            }
            Self::Threshold { threshold, .. } => Compressor::Threshold(threshold as f32),
        }
    }

    /// The momentum that updates are given, if any.
    pub fn momentum(&self) -> Option<f64> {
        match *self {
            Self::TopK { momentum, .. } | Self::RandomK { momentum, .. } => momentum,
            _ => None,
        }
    }
}
