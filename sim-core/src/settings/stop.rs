//! Ending a run before its algorithm does.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Ends the run, as finished, at the first of these that is reached.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Stop {
    /// After all that happens at this simulated time.
    #[schemars(range(min = 0, max = 9e9))]
    pub seconds: Option<f64>,
    /// Once this many bytes have been sent.
    #[schemars(range(min = 1))]
    pub bytes: Option<u64>,
    /// At the first evaluation whose mean accuracy is at least this or, in regression, whose mean
    /// mse is at most this. It goes by the validation split, if that is scored.
    #[schemars(range(min = 0))]
    pub score: Option<f64>,
}

/// The key of [`Stop`] that ended a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum StoppedBy {
    /// [`Stop::seconds`].
    Seconds,
    /// [`Stop::bytes`].
    Bytes,
    /// [`Stop::score`].
    Score,
}

impl StoppedBy {
    /// The key.
    pub fn name(self) -> &'static str {
        match self {
            Self::Seconds => "seconds",
            Self::Bytes => "bytes",
            Self::Score => "score",
        }
    }
}
