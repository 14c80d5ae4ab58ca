//! The final scores of variations of a run, which are kept with it and are no runs of their own.

use std::collections::{BTreeMap, BTreeSet};

use device_api::DeviceId;
use pollster::block_on;
use serde::{Deserialize, Serialize};

use crate::{Means, Run, Store, StoreError};

/// What a variation of a run came to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrialScores {
    /// Every mean, by its whole name.
    pub means: Means,
    /// Under the same names, each device's number and score, if they are kept.
    pub devices: BTreeMap<String, BTreeMap<u32, Option<f32>>>,
}

impl Store {
    /// Those of the run itself.
    pub fn final_scores(&mut self, run: &Run) -> Result<TrialScores, StoreError> {
        let finite =
            |(device, score): (DeviceId, f32)| (device.0, score.is_finite().then_some(score));
        let devices = self
            .scores(run.id, None)?
            .into_iter()
            .map(|(name, all)| (name, all.into_iter().map(finite).collect()));
        Ok(TrialScores { means: run.breakdown.all_metrics.clone(), devices: devices.collect() })
    }
    /// Those that were kept under this name. The store is opened for writing, as for keeping more.
    pub fn trial(&mut self, run: &Run, trial: &str) -> Result<Option<TrialScores>, StoreError> {
        self.make_writable()?;
        self.kept_trial(run, trial)
    }

    /// The names of all that are kept with the run. This only reads.
    pub fn trial_names(&mut self, run: &Run) -> Result<BTreeSet<String>, StoreError> {
        if self.is_of_earlier_release() {
            return Ok(BTreeSet::new());
        }
        let query = sqlx::query_scalar("SELECT trial FROM trials WHERE run = ?").bind(run.id.0);
        let names: Vec<String> = block_on(query.fetch_all(self.sql()))?;
        Ok(names.into_iter().collect())
    }

    /// One of those. This only reads.
    pub fn kept_trial(
        &mut self,
        run: &Run,
        trial: &str,
    ) -> Result<Option<TrialScores>, StoreError> {
        let query = sqlx::query_scalar("SELECT scores FROM trials WHERE run = ? AND trial = ?");
        let text: Option<String> =
            block_on(query.bind(run.id.0).bind(trial).fetch_optional(self.sql()))?;
        Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
    }

    /// Keeps them for as long as the run is kept.
    pub fn keep_trial(
        &mut self,
        run: &Run,
        trial: &str,
        scores: &TrialScores,
    ) -> Result<(), StoreError> {
        self.make_writable()?;
        let query = sqlx::query("REPLACE INTO trials SELECT id, ?, ? FROM runs WHERE id = ?");
        let query = query.bind(trial).bind(serde_json::json!(scores).to_string()).bind(run.id.0);
        block_on(query.execute(self.sql()))?;
        Ok(())
    }
}
