//! What each device spent and logged.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Run, StoreError};

/// All that the devices logged under one name. A number that is not finite is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Logged {
    /// How many numbers there are.
    pub count: u64,
    /// The mean of those that are not NaN.
    pub mean: Option<f64>,
    /// The last that any device logged.
    pub last: Option<f64>,
}

impl Run {
    pub(super) fn check_usage(&self) -> Result<(), StoreError> {
        if self.report.is_none() {
            return Err(StoreError::BadRequest(format!(
                "run {} is {}, and usage is summed up only when a run finishes",
                self.id,
                self.status.name()
            )));
        }
        Ok(())
    }
}
