//! Questions about recorded runs.

mod lineage;
mod metrics;
mod models;
mod prefix;
mod reached;
mod runs;
mod states;
mod table_queries;
mod tables;
mod usage;

pub use lineage::StoredLineage;
pub use metrics::{MetricRow, Score};
pub use reached::Reached;
pub use runs::{Fingerprint, MessageCounts, Provenance, Run, Status};
pub use states::{Moment, StateAt};
pub use tables::{Cell, CellKind, Column, Table, TableCursor};
pub use usage::Logged;

use device_api::Time;
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use crate::StoreError;

fn seconds(row: &SqliteRow, column: &str) -> Result<f64, StoreError> {
    Ok(Time::from_nanos(row.try_get(column)?).seconds())
}

/// A column of JSON text; NULL reads as `null`.
fn json<T: serde::de::DeserializeOwned>(row: &SqliteRow, column: &str) -> Result<T, StoreError> {
    let text: Option<&str> = row.try_get(column)?;
    serde_json::from_str(text.unwrap_or("null")).map_err(|error| {
        StoreError::Failed(format!("the store's column {column} is damaged: {error}"))
    })
}
