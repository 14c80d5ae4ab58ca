//! Inserts many rows with each statement, since sqlx crosses to another thread for every one.

use pollster::block_on;
use sqlx::sqlite::SqliteArguments;
use sqlx::{Arguments, AssertSqlSafe, Encode, Sqlite, SqliteConnection, Type};

use crate::{RunId, StoreError};

/// Statements come in these few sizes, so that each is prepared once.
const STATEMENT_ROWS: [usize; 3] = [256, 16, 1];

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

/// Inserts a row for each item. `fill` adds its cells in the table's order, after the run's id.
pub(super) fn insert<T>(
    sql: &mut SqliteConnection,
    table: &'static str,
    run: RunId,
    items: &[T],
    fill: impl Fn(&mut Cells, &T),
) -> Result<(), StoreError> {
    // OR FAIL spares SQLite a journal for the statement; the transaction is rolled back.
    insert_or("FAIL", sql, table, run, items, fill)
}

/// As [`insert`], with this conflict clause.
pub(super) fn insert_or<T>(
    conflict: &'static str,
    sql: &mut SqliteConnection,
    table: &'static str,
    run: RunId,
    mut items: &[T],
    fill: impl Fn(&mut Cells, &T),
) -> Result<(), StoreError> {
    for rows in STATEMENT_ROWS {
        let mut statement = None;
        while let Some((chunk, rest)) = items.split_at_checked(rows) {
            items = rest;
            let mut cells = Cells::default();
            chunk.iter().for_each(|item| fill(&mut cells, item));
            if let Some(error) = cells.error {
                return Err(sqlx::Error::Encode(error).into());
            }
            let statement: &std::sync::Arc<str> = statement.get_or_insert_with(|| {
                let row = format!("({run}{})", ",?".repeat(cells.arguments.len() / rows));
                format!("INSERT OR {conflict} INTO {table} VALUES {}", vec![row; rows].join(","))
                    .into()
            });
            block_on(
                sqlx::query_with(AssertSqlSafe(statement.clone()), cells.arguments)
                    .execute(&mut *sql),
            )?;
        }
    }
    Ok(())
}

/// A JSON list, which `json_each` can take apart.
pub(super) fn json_list<T: serde::Serialize>(numbers: &[T]) -> String {
    serde_json::to_string(numbers).expect("numbers are JSON")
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
