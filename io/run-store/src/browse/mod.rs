//! Paged and down-sampled views of runs, for the dashboard. Nothing here writes.

mod ancestry;
mod contacts;
mod curve;
mod devices;
mod encounters;
mod influence;
mod job_index;
mod listing;
mod nodes;
mod outline;
mod own_score;
mod place;
mod positions;
mod roles;
mod scores;
mod stragglers;
mod timeline;
mod verdicts;

pub use contacts::{ContactGraph, Link};
pub use curve::{Curve, Point};
pub use devices::{DeviceLine, DeviceOrder, DeviceStatus, DeviceTable};
pub use encounters::{Earlier, EncounterLine, MessageLine};
pub use influence::{HandOver, Influence, Source};
pub use job_index::JobIndex;
pub use listing::{Changes, Listed, Listing};
pub use nodes::Node;
pub use outline::{Cursor, CursorUnit, Outline};
pub use place::{Evaluated, Place};
pub use positions::{Map, Marker};
pub use roles::Role;
pub use scores::Scores;
pub use stragglers::{Cause, Straggling};
pub use timeline::{Lane, Timeline};
pub use verdicts::{Judged, Verdicts};

use std::collections::HashMap;
use std::path::Path;

use device_api::Time;
use pollster::block_on;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sqlx::FromRow;
use sqlx::sqlite::SqliteRow;

use crate::{Run, Store, StoreError};

/// Opens a store for reading only; `None` if no run has made it yet.
pub fn open(path: &Path) -> Result<Option<Store>, StoreError> {
    // The file is empty for a moment while a first run makes it.
    if !path.exists() || path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0) {
        return Ok(None);
    }
    let mut store = Store::open(path)?;
    // A view reads most pages once, and reusing a few buffers halves the time of a large one.
    let settings = sqlx::raw_sql("PRAGMA query_only = ON; PRAGMA cache_size = -1024");
    block_on(settings.execute(store.sql()))?;
    Ok(Some(store))
}

/// One run of an open store.
pub struct RunView {
    /// The store.
    pub store: Store,
    /// The run, as it stood when it was looked up.
    pub run: Run,
}

/// Which rows of a list are wanted.
#[derive(Clone, Copy, Debug)]
pub struct Page {
    /// How many to pass over.
    pub offset: u32,
    /// The most to give.
    pub limit: u32,
}

impl Page {
    /// This page of `all`.
    pub fn of<T>(self, all: impl IntoIterator<Item = T>) -> Vec<T> {
        all.into_iter().skip(self.offset as usize).take(self.limit as usize).collect()
    }
}

impl RunView {
    /// `?1` is the run, and `numbers` and then `texts` follow it.
    fn rows<T>(
        &mut self,
        sql: &'static str,
        numbers: &[i64],
        texts: &[&str],
    ) -> Result<Vec<T>, StoreError>
    where
        T: for<'r> FromRow<'r, SqliteRow> + Send + Unpin,
    {
        let query = sqlx::query_as(sql).bind(self.run.id.0);
        let query = numbers.iter().fold(query, |query, &number| query.bind(number));
        let query = texts.iter().fold(query, |query, &text| query.bind(text));
        Ok(block_on(query.fetch_all(self.store.sql()))?)
    }

    /// The one number that a query gives, if it gives one.
    fn number(&mut self, sql: &'static str, numbers: &[i64]) -> Result<Option<i64>, StoreError> {
        let rows: Vec<(Option<i64>,)> = self.rows(sql, numbers, &[])?;
        Ok(rows.first().and_then(|row| row.0))
    }

    /// The rows of a query that gathers them into one JSON list. Thousands of rows come much
    /// faster that way than one by one from the connection's thread.
    fn gathered<T: DeserializeOwned>(
        &mut self,
        sql: &'static str,
        numbers: &[i64],
        texts: &[&str],
    ) -> Result<Vec<T>, StoreError> {
        let rows: Vec<(String,)> = self.rows(sql, numbers, texts)?;
        serde_json::from_str(rows.first().map_or("[]", |row| &row.0)).map_err(|error| {
            StoreError::Failed(format!("the rows of run {} are damaged: {error}", self.run.id))
        })
    }

    fn labels(&mut self, devices: impl IntoIterator<Item = u32>) -> Result<Labels, StoreError> {
        let sql = "SELECT json_group_array(json_array(device, label)) FROM devices \
            WHERE run = ?1 AND device IN (SELECT value FROM json_each(?2))";
        let rows: Vec<(u32, String)> = self.gathered(sql, &[], &[&json_list(devices)])?;
        Ok(Labels(rows.into_iter().collect()))
    }

    /// The JSON at this path of the run's scenario; null if there is none.
    fn setting(&mut self, path: &str) -> Result<Value, StoreError> {
        let sql = "SELECT ifnull(scenario -> ?2, 'null') FROM runs WHERE id = ?1";
        let rows: Vec<(String,)> = self.rows(sql, &[], &[path])?;
        Ok(rows.first().and_then(|row| serde_json::from_str(&row.0).ok()).unwrap_or_default())
    }

    /// The number of devices, with a server.
    fn all_devices(&mut self) -> Result<u32, StoreError> {
        let last = self.number("SELECT max(device) FROM devices WHERE run = ?1", &[])?;
        Ok(last.map_or(0, |last| last as u32 + 1))
    }
}

struct Labels(HashMap<u32, String>);

impl Labels {
    fn of(&self, device: u32) -> String {
        self.0.get(&device).cloned().unwrap_or_default()
    }
}

fn json_list(numbers: impl IntoIterator<Item = u32>) -> String {
    Value::from_iter(numbers).to_string()
}

fn seconds(nanos: i64) -> f64 {
    Time::from_nanos(nanos as u64).seconds()
}

fn nanos(seconds: f64) -> i64 {
    Time::from_seconds(seconds).nanos().min(i64::MAX as u64) as i64
}
