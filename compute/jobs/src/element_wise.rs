//! The rules of jobs that treat each element alone.

use serde::{Deserialize, Serialize};

/// What [`Op::Map`](crate::Op::Map) makes of each element x. A NaN stays one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Unary {
    /// |x|.
    Abs,
    /// −1, 0 or 1.
    Sign,
    /// √x.
    Sqrt,
    /// eˣ.
    Exp,
    /// The natural logarithm.
    Ln,
    /// x to this power.
    Power(f32),
    /// x plus this.
    Plus(f32),
    /// The nearest number within these bounds.
    Clamp {
        /// The lowest result.
        low: f32,
        /// The highest result.
        high: f32,
    },
}

/// What [`Op::Zip`](crate::Op::Zip) makes of each pair of elements a and b.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Binary {
    /// a × b.
    Times,
    /// a / b.
    Over,
    /// The lesser, or NaN if either is.
    Min,
    /// The greater, or NaN if either is.
    Max,
    /// 1 if a > b, else 0.
    Greater,
}
