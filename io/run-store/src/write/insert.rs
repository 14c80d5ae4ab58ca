//! Writes a run's rows. It inserts many with each statement, since sqlx crosses to another thread for every one.

use std::sync::Arc;

use pollster::block_on;
use sqlx::sqlite::SqliteArguments;
use sqlx::{Arguments, AssertSqlSafe, Encode, SqlSafeStr, Sqlite, SqliteConnection, Type};

use crate::{RunId, StoreError};

/// Statements come in these few sizes, so that each is prepared once.
const STATEMENT_ROWS: [usize; 3] = [1024, 32, 1];

pub(super) type Written = Result<(), StoreError>;

/// Collects the cells of rows.
#[derive(Default)]
pub(super) struct Cells {
    arguments: SqliteArguments,
    error: Option<sqlx::error::BoxDynError>,
}

impl Cells {
    pub fn add<'q>(&mut self, cell: impl Encode<'q, Sqlite> + Type<Sqlite>) -> &mut Self {
        if let Err(error) = self.arguments.add(cell) {
            self.error = Some(error);
        }
        self
    }

    /// A count, an id or a time, all of which stay below 2⁶³.
    pub fn count(&mut self, count: u64) -> &mut Self {
        self.add(count as i64)
    }
}

/// One run's rows, within a transaction.
pub(super) struct RunRows<'a> {
    pub sql: &'a mut SqliteConnection,
    pub run: RunId,
}

impl RunRows<'_> {
    /// Inserts a row for each item. `fill` adds its cells in the table's order, after the run's id.
    pub fn insert<T>(
        &mut self,
        table: &'static str,
        items: &[T],
        fill: impl Fn(&mut Cells, &T),
    ) -> Written {
        // OR FAIL spares SQLite a journal for the statement; the transaction is rolled back.
        self.insert_or("FAIL", table, items, fill)
    }

    /// As [`Self::insert`], with this conflict clause.
    pub fn insert_or<T>(
        &mut self,
        conflict: &'static str,
        table: &'static str,
        mut items: &[T],
        fill: impl Fn(&mut Cells, &T),
    ) -> Written {
        for rows in STATEMENT_ROWS {
            let mut statement = None;
            while let Some((chunk, rest)) = items.split_at_checked(rows) {
                items = rest;
                let mut cells = Cells::default();
                chunk.iter().for_each(|item| fill(&mut cells, item));
                let statement: &Arc<str> = statement.get_or_insert_with(|| {
                    let row =
                        format!("({}{})", self.run, ",?".repeat(cells.arguments.len() / rows));
                    let rows = vec![row; rows].join(",");
                    format!("INSERT OR {conflict} INTO {table} VALUES {rows}").into()
                });
                self.send(AssertSqlSafe(statement.clone()), cells)?;
            }
        }
        Ok(())
    }

    /// Runs a statement whose parameters are the cells that `fill` adds, and last the run's id.
    pub fn execute(
        &mut self,
        statement: &'static str,
        fill: impl FnOnce(&mut Cells) -> &mut Cells,
    ) -> Written {
        let mut cells = Cells::default();
        fill(&mut cells).add(self.run.0);
        self.send(statement, cells)
    }

    fn send(&mut self, statement: impl SqlSafeStr, cells: Cells) -> Written {
        cells.error.map_or(Ok(()), |error| Err(sqlx::Error::Encode(error)))?;
        block_on(sqlx::query_with(statement, cells.arguments).execute(&mut *self.sql))?;
        Ok(())
    }
}

/// A JSON list, which `json_each` can take apart.
pub(super) fn json_list<T: serde::Serialize>(items: &[T]) -> String {
    serde_json::to_string(items).expect("the items are plain data")
}

/// The records of one kind in a batch.
macro_rules! all {
    ($batch:expr, $pattern:pat => $item:expr) => {
        $batch
            .iter()
            .filter_map(|record| if let $pattern = record { Some($item) } else { None })
            .collect::<Vec<_>>()
    };
}

pub(super) use all;
