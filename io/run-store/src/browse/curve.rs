//! A run's learning curve, thinned to what a chart can show.

use device_api::DeviceId;
use schemars::JsonSchema;
use serde::Serialize;
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::own_score::own_score;
use super::{RunView, json_list, seconds};
use crate::StoreError;

/// What a reader wants to see first, of the metrics that a run has.
const PREFERRED_METRICS: [&str; 3] = ["accuracy", "mse", "loss"];

/// One metric over a run.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Curve {
    /// The metric's name; null before the first evaluation.
    pub metric: Option<String>,
    /// The number of evaluations before thinning.
    pub evaluations: u32,
    /// Evenly spaced evaluations, with the first and the last.
    pub points: Vec<Point>,
}

/// One evaluation. A score that is not a finite number is null.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Point {
    /// Its number.
    pub evaluation: u32,
    /// Its simulated time.
    pub sim_seconds: f64,
    /// The encounters that had opened.
    pub encounter_index: u64,
    /// The rounds that were over, if the algorithm counts rounds.
    pub round: Option<u64>,
    /// The bytes that had been sent.
    pub bytes_sent: u64,
    /// The training steps of all devices so far.
    pub train_steps: u64,
    /// The real time at which it was stored, which several may share.
    pub wall_seconds: f64,
    /// The mean over devices.
    pub mean: Option<f64>,
    /// The least.
    pub min: Option<f64>,
    /// The lower quartile.
    pub p25: Option<f64>,
    /// The upper quartile.
    pub p75: Option<f64>,
    /// The greatest.
    pub max: Option<f64>,
    /// The score of the device that was asked for, if it has one under the metric's name.
    pub device_score: Option<f64>,
}

impl RunView {
    /// The wanted metric, or else the run's main one; `None` before the first evaluation.
    pub fn metric(&self, wanted: Option<&str>) -> Result<Option<String>, StoreError> {
        let known = &self.run.metrics;
        match wanted {
            Some(name) if known.is_empty() || self.run.breakdown.all_metrics.contains_key(name) => {
                Ok(Some(name.to_owned()))
            }
            Some(name) => Err(StoreError::BadRequest(format!(
                "run {} has no metric {name:?}; it has {}",
                self.run.id,
                known.keys().map(String::as_str).collect::<Vec<_>>().join(", ")
            ))),
            None => {
                let preferred = PREFERRED_METRICS.into_iter().find(|&m| known.contains_key(m));
                Ok(preferred.map(str::to_owned).or_else(|| known.keys().next().cloned()))
            }
        }
    }

    /// At most `points` evaluations, and at least two if there are.
    pub fn curve(
        &mut self,
        metric: Option<&str>,
        device: Option<DeviceId>,
        points: u32,
    ) -> Result<Curve, StoreError> {
        let metric = self.metric(metric)?;
        let last = self.number("SELECT max(evaluation) FROM evaluations WHERE run = ?1", &[])?;
        let evaluations = last.map_or(0, |last| last as u32 + 1);
        let sql = concat!(
            "SELECT e.*, m.mean, m.min, m.p25, m.p75, m.max, ",
            own_score!("e.evaluation", "?2", "?5"),
            " AS own FROM json_each(?4) AS picked \
            CROSS JOIN evaluations AS e ON (e.run, e.evaluation) = (?1, picked.value) \
            CROSS JOIN metrics AS m ON (m.run, m.evaluation, m.metric) = (?1, e.evaluation, ?3) \
            ORDER BY e.evaluation"
        );
        let picked = json_list(evenly(evaluations, points));
        let device = device.map_or(-1, |device| device.0.into());
        let texts = [metric.as_deref().unwrap_or(""), &picked, &self.score_key(metric.as_deref())];
        let points = self.rows(sql, &[device], &texts)?;
        Ok(Curve { metric, evaluations, points })
    }
}

impl sqlx::FromRow<'_, SqliteRow> for Point {
    fn from_row(row: &SqliteRow) -> sqlx::Result<Self> {
        Ok(Self {
            evaluation: row.try_get("evaluation")?,
            sim_seconds: seconds(row.try_get("time_ns")?),
            encounter_index: row.try_get("encounter_index")?,
            round: row.try_get("round")?,
            bytes_sent: row.try_get("bytes_sent")?,
            train_steps: row.try_get("train_steps")?,
            wall_seconds: row.try_get("wall_seconds")?,
            mean: row.try_get("mean")?,
            min: row.try_get("min")?,
            p25: row.try_get("p25")?,
            p75: row.try_get("p75")?,
            max: row.try_get("max")?,
            device_score: row.try_get("own")?,
        })
    }
}

fn evenly(count: u32, most: u32) -> impl Iterator<Item = u32> {
    let kept = u64::from(count.min(most.max(2)));
    (0..kept).map(move |place| (place * u64::from(count - 1) / (kept - 1).max(1)) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_both_ends() {
        let picked = |count, most| evenly(count, most).collect::<Vec<_>>();
        assert_eq!(picked(101, 5), [0, 25, 50, 75, 100]);
        assert_eq!(picked(3, 5), [0, 1, 2]);
        assert_eq!(picked(1, 5), [0]);
        assert!(picked(0, 5).is_empty());
    }
}
