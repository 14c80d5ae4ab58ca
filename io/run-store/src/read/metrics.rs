//! A run's evaluations.

use std::collections::BTreeMap;

use device_api::DeviceId;
use jobs::ValueId;
use pollster::block_on;
use schemars::JsonSchema;
use serde::Serialize;
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::seconds;
use crate::{Moment, Run, Store, StoreError};

/// One metric of one evaluation, over the devices. A number that is NaN is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MetricRow {
    /// When it was taken.
    pub sim_seconds: f64,
    /// The rounds that were over, if the algorithm counts rounds.
    pub round: Option<u64>,
    /// The metric's name.
    pub metric: String,
    /// The mean.
    pub mean: Option<f64>,
    /// The least.
    pub min: Option<f64>,
    /// The greatest.
    pub max: Option<f64>,
    /// The 10th percentile.
    pub p10: Option<f64>,
    /// The lower quartile.
    pub p25: Option<f64>,
    /// The median.
    pub median: Option<f64>,
    /// The upper quartile.
    pub p75: Option<f64>,
    /// The 90th percentile.
    pub p90: Option<f64>,
    /// The encounters that had opened.
    pub encounter_index: u64,
    /// The bytes that had been sent.
    pub bytes_sent: u64,
    /// The training steps that had been done.
    pub train_steps: u64,
}

/// One device's results in one evaluation.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Score {
    /// When it was taken.
    pub sim_seconds: f64,
    /// The encounters that had opened.
    pub encounter_index: u64,
    /// The rounds that were over, if the algorithm counts rounds.
    pub round: Option<u64>,
    /// The id of the model that was scored, which the device may have replaced since.
    #[schemars(with = "Option<u64>")]
    pub model: Option<ValueId>,
    /// Each metric; `None` for one that is not a number.
    pub metrics: BTreeMap<String, Option<f64>>,
}

impl Store {
    /// Every evaluation of the run, in order.
    pub fn metrics(&mut self, run: &Run) -> Result<Vec<MetricRow>, StoreError> {
        let query = "SELECT * FROM evaluations JOIN metrics USING (run, evaluation) WHERE run = ? ORDER BY evaluation, metric";
        block_on(sqlx::query(query).bind(run.id.0).fetch_all(self.sql()))?
            .iter()
            .map(metric_row)
            .collect()
    }

    /// The number of the last evaluation that does not lie after `moment`.
    pub(crate) fn evaluation_at(
        &mut self,
        run: &Run,
        moment: Moment,
    ) -> Result<Option<i64>, StoreError> {
        macro_rules! last_where {
            ($bound:literal) => {
                concat!(
                    "SELECT evaluation FROM evaluations WHERE run = ?1 AND ",
                    $bound,
                    " ORDER BY evaluation DESC LIMIT 1"
                )
            };
        }
        let (query, key) = match moment {
            Moment::End => (last_where!("?2"), 1),
            Moment::At(index) => (last_where!("encounter_index <= ?2"), index),
            Moment::Time(time) => (last_where!("time_ns <= ?2"), time.nanos()),
            Moment::After(index) => (
                last_where!(
                    "(time_ns, changes) <= \
                     (SELECT end_ns, changes_at_close FROM encounters WHERE run = ?1 AND encounter = ?2)"
                ),
                index,
            ),
            Moment::Round(round) => (
                last_where!(
                    "(round, time_ns, changes) <= \
                     (SELECT round, time_ns, changes FROM rounds WHERE run = ?1 AND round = ?2)"
                ),
                round,
            ),
        };
        let query = sqlx::query_scalar(query).bind(run.id.0).bind(key.min(i64::MAX as u64) as i64);
        Ok(block_on(query.fetch_optional(self.sql()))?)
    }

    /// The device's scores in that evaluation.
    pub(super) fn latest_score(
        &mut self,
        run: &Run,
        device: DeviceId,
        moment: Moment,
    ) -> Result<Option<Score>, StoreError> {
        let query = "SELECT time_ns, encounter_index, round, metric, score, \
                (SELECT model FROM states WHERE run = ?1 AND device = ?2 \
                    AND block IN (SELECT block FROM blocks WHERE run = ?1) \
                    AND change < (SELECT changes FROM evaluations WHERE run = ?1 AND evaluation = ?3) \
                    ORDER BY block DESC, change DESC LIMIT 1) AS model \
            FROM evaluations JOIN scores USING (run, evaluation) \
            WHERE run = ?1 AND device = ?2 AND evaluation = ?3";
        let evaluation = self.evaluation_at(run, moment)?;
        let query = sqlx::query(query).bind(run.id.0).bind(device.0).bind(evaluation);
        let rows = block_on(query.fetch_all(self.sql()))?;
        let Some(first) = rows.first() else { return Ok(None) };
        let metrics = rows.iter().map(|row| Ok((row.try_get("metric")?, row.try_get("score")?)));
        Ok(Some(Score {
            sim_seconds: seconds(first, "time_ns")?,
            encounter_index: first.try_get("encounter_index")?,
            round: first.try_get("round")?,
            model: first.try_get::<Option<u64>, _>("model")?.map(ValueId),
            metrics: metrics.collect::<sqlx::Result<_>>()?,
        }))
    }
}

fn metric_row(row: &SqliteRow) -> Result<MetricRow, StoreError> {
    Ok(MetricRow {
        sim_seconds: seconds(row, "time_ns")?,
        round: row.try_get("round")?,
        metric: row.try_get("metric")?,
        mean: row.try_get("mean")?,
        min: row.try_get("min")?,
        max: row.try_get("max")?,
        p10: row.try_get("p10")?,
        p25: row.try_get("p25")?,
        median: row.try_get("median")?,
        p75: row.try_get("p75")?,
        p90: row.try_get("p90")?,
        encounter_index: row.try_get("encounter_index")?,
        bytes_sent: row.try_get("bytes_sent")?,
        train_steps: row.try_get("train_steps")?,
    })
}
