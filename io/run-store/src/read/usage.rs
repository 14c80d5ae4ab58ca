//! What each device spent and logged.

use pollster::block_on;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::seconds;
use crate::{Run, Store, StoreError};

/// What one device spent in a finished run. The four times add up to the run's.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct UsageRow {
    /// Its label.
    pub device: String,
    /// The name of its group.
    pub group: Option<String>,
    /// Its speed.
    pub speed: f64,
    /// The time that it computed.
    pub computing_seconds: f64,
    /// The time that it only sent.
    pub sending_seconds: f64,
    /// The time that it was on and did neither.
    pub waiting_seconds: f64,
    /// The time that it was off or gone.
    pub off_seconds: f64,
    /// The size of the messages that it sent.
    pub bytes_sent: u64,
    /// The size of those that reached it.
    pub bytes_received: u64,
    /// The energy that it used.
    pub joules: f64,
}

/// A number that a device logged.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LogRow {
    /// When.
    pub sim_seconds: f64,
    /// The device's label.
    pub device: String,
    /// What it called the number.
    pub name: String,
    /// The number; `None` for NaN.
    pub value: Option<f64>,
}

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

impl Store {
    /// What each device and server spent.
    pub fn usage(&mut self, run: &Run) -> Result<Vec<UsageRow>, StoreError> {
        run.check_usage()?;
        let query = "SELECT label, group_name, ifnull(speed, 1.0) AS speed, \
                ifnull(computing_ns, 0) AS computing, ifnull(sending_ns, 0) AS sending, ifnull(off_ns, 0) AS off, \
                (SELECT time_ns FROM runs WHERE id = ?1) - ifnull(computing_ns + sending_ns + off_ns, 0) AS waiting, \
                ifnull(bytes_sent, 0) AS sent, ifnull(bytes_received, 0) AS received, ifnull(joules, 0.0) AS joules \
            FROM devices LEFT JOIN usage USING (run, device) WHERE run = ?1 ORDER BY device";
        let rows = block_on(sqlx::query(query).bind(run.id.0).fetch_all(self.sql()))?;
        rows.iter().map(usage_row).collect()
    }

    /// All that the devices logged, in order.
    pub fn logs(&mut self, run: &Run) -> Result<Vec<LogRow>, StoreError> {
        let query = "SELECT time_ns, label, name, value FROM logs JOIN devices USING (run, device) \
            WHERE run = ? ORDER BY entry";
        let rows = block_on(sqlx::query(query).bind(run.id.0).fetch_all(self.sql()))?;
        rows.iter().map(log_row).collect()
    }
}

fn usage_row(row: &SqliteRow) -> Result<UsageRow, StoreError> {
    Ok(UsageRow {
        device: row.try_get("label")?,
        group: row.try_get("group_name")?,
        speed: row.try_get("speed")?,
        computing_seconds: seconds(row, "computing")?,
        sending_seconds: seconds(row, "sending")?,
        waiting_seconds: seconds(row, "waiting")?,
        off_seconds: seconds(row, "off")?,
        bytes_sent: row.try_get("sent")?,
        bytes_received: row.try_get("received")?,
        joules: row.try_get("joules")?,
    })
}

fn log_row(row: &SqliteRow) -> Result<LogRow, StoreError> {
    Ok(LogRow {
        sim_seconds: seconds(row, "time_ns")?,
        device: row.try_get("label")?,
        name: row.try_get("name")?,
        value: row.try_get("value")?,
    })
}
