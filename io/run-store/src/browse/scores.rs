//! All the means of one evaluation.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Place, RunView};
use crate::{Breakdown, Means, StoreError};

/// The last evaluation up to a moment, by split, group and class.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Scores {
    /// The moment.
    #[serde(rename = "moment")]
    pub place: Place,
    /// Its means. One that is NaN or infinite is null.
    #[serde(flatten)]
    pub breakdown: Breakdown,
}

impl RunView {
    /// They are empty before the first evaluation.
    pub fn scores(&mut self, place: Place) -> Result<Scores, StoreError> {
        let sql = "SELECT metric, mean FROM metrics WHERE run = ?1 AND evaluation = ?2";
        let means = Means::from_iter(self.rows(sql, &[place.evaluation.unwrap_or(-1)], &[])?);
        Ok(Scores { place, breakdown: Breakdown::of(means, &self.run.scored_on.split) })
    }
}
