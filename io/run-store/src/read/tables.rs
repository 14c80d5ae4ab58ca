//! A run's records as flat tables for data frames, with times in seconds and devices by their labels.

use std::sync::Arc;

use device_api::Time;
use futures_util::TryStreamExt;
use pollster::block_on;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Row};

use super::table_queries::{Field, QUERIES, Query, Stored};
use crate::{Run, RunId, ScoreName, Store, StoreError};

/// A batch ends once it has about this many rows, or this much text.
const BATCH_ROWS: usize = 1 << 15;
const BATCH_TEXT_BYTES: usize = 32 << 20;

/// One value of a table.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// None, in an optional column.
    Null,
    /// A count, an index or an id.
    Integer(i64),
    /// A seed.
    Unsigned(u64),
    /// Any other number.
    Float(f64),
    /// Yes or no.
    Flag(bool),
    /// A name, or JSON.
    Text(Arc<str>),
}

/// The variant of [`Cell`] that a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "those of `Cell` say it")]
pub enum CellKind {
    Integer,
    Unsigned,
    Float,
    Flag,
    Text,
}

/// What a column is called, and holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// The same in every run.
    pub kind: CellKind,
    /// Whether a cell can be null.
    pub is_optional: bool,
}

/// One of the tables that every run has.
#[derive(Clone, Copy)]
pub struct Table(&'static Query);

/// A place in a run's table. It holds nothing of the store's, so that a slow reader holds up no writer.
pub struct TableCursor {
    query: &'static Query,
    run: RunId,
    labels: Vec<Arc<str>>,
    first_split: String,
    /// The key of the last row that was read.
    last: [i64; 2],
}

impl Table {
    /// The table of this name.
    pub fn named(name: &str) -> Result<Self, StoreError> {
        QUERIES.iter().find(|query| query.name == name).map(Self).ok_or_else(|| {
            let names = Vec::from_iter(QUERIES.iter().map(|query| query.name)).join(", ");
            StoreError::BadRequest(format!("a run has no table {name:?}; choose from {names}"))
        })
    }

    /// Its columns.
    pub fn columns(self) -> Vec<Column> {
        let column = |&Field { name, stored, is_optional, .. }: &Field| {
            let kind = match stored {
                Stored::Integer => CellKind::Integer,
                Stored::Float | Stored::Nanoseconds => CellKind::Float,
                Stored::Flag => CellKind::Flag,
                Stored::Text | Stored::Device | Stored::Split | Stored::Class => CellKind::Text,
            };
            Column { name: name.to_owned(), kind, is_optional }
        };
        self.0.fields.iter().map(column).collect()
    }

    /// Refuses a run that has not recorded it, and whose empty table would say that nothing happened.
    pub fn check(self, run: &Run) -> Result<(), StoreError> {
        (self.0.check)(run)
    }

    /// The place before its first row.
    pub fn cursor(self, store: &mut Store, run: &Run) -> Result<TableCursor, StoreError> {
        self.check(run)?;
        let labels = store.device_labels(run)?.into_iter().map(Arc::from).collect();
        Ok(TableCursor {
            query: self.0,
            run: run.id,
            labels,
            first_split: run.scored_on.split.clone(),
            last: [-1; 2],
        })
    }
}

impl Store {
    /// The labels of the devices, and then of the servers.
    pub fn device_labels(&mut self, run: &Run) -> Result<Vec<String>, StoreError> {
        let query = sqlx::query_scalar("SELECT label FROM devices WHERE run = ? ORDER BY device");
        Ok(block_on(query.bind(run.id.0).fetch_all(self.sql()))?)
    }

    /// The ids of each device's training samples, and of those that it holds out, if it does.
    pub fn device_samples(&mut self, run: &Run) -> Result<Vec<[Vec<u32>; 2]>, StoreError> {
        let query = sqlx::query_scalar(
            "SELECT '[' || samples || ',' || ifnull(held_out, '[]') || ']' FROM devices \
             WHERE run = ? AND device < ? ORDER BY device",
        );
        let query = query.bind(run.id.0).bind(run.devices as i64);
        let lists: Vec<String> = block_on(query.fetch_all(self.sql()))?;
        let damaged = |error| {
            StoreError::Failed(format!("the samples of run {} are damaged: {error}", run.id))
        };
        lists.iter().map(|list| serde_json::from_str(list).map_err(damaged)).collect()
    }

    /// How many training samples each of those has.
    pub fn sample_counts(&mut self, run: &Run) -> Result<Vec<usize>, StoreError> {
        let query = "SELECT json_array_length(samples) FROM devices WHERE run = ? ORDER BY device";
        let counts: Vec<u32> =
            block_on(sqlx::query_scalar(query).bind(run.id.0).fetch_all(self.sql()))?;
        Ok(counts.into_iter().map(|count| count as usize).collect())
    }

    /// The number of servers.
    pub fn servers(&mut self, run: &Run) -> Result<u64, StoreError> {
        let query =
            sqlx::query_scalar("SELECT count(*) FROM devices WHERE run = ? AND device >= ?");
        Ok(block_on(query.bind(run.id.0).bind(run.devices as i64).fetch_one(self.sql()))?)
    }
}

impl TableCursor {
    /// The next rows, column by column, if there are any.
    pub fn read(&mut self, store: &mut Store) -> Result<Option<Vec<Vec<Cell>>>, StoreError> {
        let Query { fields, key, from, .. } = self.query;
        let selected = Vec::from_iter(fields.iter().map(|field| field.sql)).join(", ");
        let query = sqlx::query(AssertSqlSafe(format!("SELECT {selected}, {key} FROM {from}")));
        let query = query.bind(self.run.0).bind(self.last[0]).bind(self.last[1]);
        let (mut columns, mut text_bytes) = (vec![Vec::<Cell>::new(); fields.len()], 0);
        let mut rows = query.fetch(store.sql());
        while let Some(row) = block_on(rows.try_next())? {
            let key: [i64; 2] = [row.try_get(fields.len())?, row.try_get(fields.len() + 1)?];
            let is_full = columns[0].len() >= BATCH_ROWS || text_bytes >= BATCH_TEXT_BYTES;
            if is_full && key != self.last {
                break;
            }
            self.last = key;
            for (at, (field, column)) in fields.iter().zip(&mut columns).enumerate() {
                let cell = self.cell(&row, at, field)?;
                if let Cell::Text(text) = &cell {
                    text_bytes += text.len();
                }
                column.push(cell);
            }
        }
        Ok((!columns[0].is_empty()).then_some(columns))
    }

    fn cell(&self, row: &SqliteRow, at: usize, field: &Field) -> Result<Cell, StoreError> {
        let seconds = |nanos| Cell::Float(Time::from_nanos(nanos).seconds());
        let cell = match field.stored {
            Stored::Integer => row.try_get::<Option<i64>, _>(at)?.map(Cell::Integer),
            // SQLite stores NaN as NULL.
            Stored::Float => {
                Some(Cell::Float(row.try_get::<Option<f64>, _>(at)?.unwrap_or(f64::NAN)))
            }
            Stored::Nanoseconds => row.try_get::<Option<u64>, _>(at)?.map(seconds),
            Stored::Flag => row.try_get::<Option<bool>, _>(at)?.map(Cell::Flag),
            Stored::Text => row.try_get::<Option<&str>, _>(at)?.map(|text| Cell::Text(text.into())),
            Stored::Split => Some(Cell::Text(
                ScoreName::of(row.try_get(at)?).split.unwrap_or(&self.first_split).into(),
            )),
            Stored::Class => {
                ScoreName::of(row.try_get(at)?).class.map(|label| Cell::Text(label.into()))
            }
            Stored::Device => {
                self.labels.get(row.try_get::<u32, _>(at)? as usize).cloned().map(Cell::Text)
            }
        };
        cell.or(field.is_optional.then_some(Cell::Null)).ok_or_else(|| {
            StoreError::Failed(format!(
                "the {} of run {} are damaged in the column {}; run its scenario again",
                self.query.name, self.run, field.name
            ))
        })
    }
}
