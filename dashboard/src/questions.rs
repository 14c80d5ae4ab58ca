//! What only the program can work out, so that the dashboard and the commands share one answer.

use run_store::{Run, Store, StoreError};
use serde_json::Value;

/// Answers with the JSON of the command that asks the same. It must only read.
pub type Answerer = fn(&mut Store, Question) -> Result<Value, StoreError>;

/// A question about a store's runs.
pub enum Question<'a> {
    /// That of `report`.
    Compare(&'a CompareQuery),
    /// The `difference` of `what-if`, for the run that it made and by this metric.
    Difference(&'a Run, Option<&'a str>),
    /// What `contributions` has found for a run, by this metric: a list with an entry for each method.
    Contributions(&'a Run, Option<&'a str>),
}

/// Which runs to compare, and how.
#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CompareQuery {
    /// Ids, ranges such as 1-12, or `latest`, with commas between them.
    pub runs: String,
    /// The score; by default accuracy, or mse in regression.
    pub metric: Option<String>,
    /// A score to reach; by default the runs' `stop.score`.
    pub target: Option<f64>,
    /// Whether each seed has a row of its own.
    pub apart: Option<bool>,
    /// Whether to add `overview`, with each row's curve and the settings that differ.
    pub overview: Option<bool>,
    /// The axis of those curves, as for `report --against`.
    pub against: Option<String>,
}

pub(crate) fn unanswered(_: &mut Store, _: Question) -> Result<Value, StoreError> {
    Err(StoreError::Failed("this program compares no runs; use `swarm-sim dashboard`".to_owned()))
}
