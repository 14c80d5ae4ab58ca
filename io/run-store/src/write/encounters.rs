//! The rows of encounters, which come as they close and are stored by their index.

use sim_core::EncounterRecord;

use super::insert::{RunRows, Written};

/// About so many rows share a page.
const PAGE_ROWS: u32 = 128;
/// Rows on more pages than this wait, until there are so many for each page or in all.
const PAGES_AT_ONCE: usize = 1024;
const WAITING_FOR_EACH_PAGE: usize = 32;
const WAITING_MAX: usize = 1 << 21;

/// With a million encounters open, each transaction would write a page for each row. So scattered rows wait
/// for their neighbours. The stored ones are always the first to have closed, and a resume adds the rest.
#[derive(Default)]
pub(super) struct ClosedEncounters {
    rows: Vec<EncounterRecord>,
    /// How many the last transaction left.
    waiting: usize,
}

impl ClosedEncounters {
    pub fn push(&mut self, row: EncounterRecord) {
        self.rows.push(row);
    }

    pub fn clear(&mut self) {
        self.rows.clear();
        self.waiting = 0;
    }

    pub fn are_waiting(&self) -> bool {
        self.waiting > 0
    }

    /// None is left waiting if none has come since the last call.
    pub fn write(&mut self, tables: &mut RunRows) -> Written {
        self.rows.sort_by_key(|row| row.index);
        let pages = self.rows.chunk_by(|a, b| a.index / PAGE_ROWS == b.index / PAGE_ROWS).count();
        let enough = WAITING_MAX.min(pages * WAITING_FOR_EACH_PAGE);
        if pages > PAGES_AT_ONCE && (self.waiting + 1..enough).contains(&self.rows.len()) {
            self.waiting = self.rows.len();
            return Ok(());
        }
        tables.insert("encounters", &self.rows, |cells, row| {
            cells.add(row.index).add(row.devices[0].0).add(row.devices[1].0);
            cells.count(row.start.nanos()).count((row.end - row.start).nanos());
            cells.add(row.missed[0]).add(row.missed[1]).count(row.changes_at_close);
        })?;
        self.clear();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use device_api::{DeviceId, Time};
    use pollster::block_on;
    use sqlx::{Connection, SqliteConnection};

    use super::*;
    use crate::RunId;

    #[test]
    fn only_scattered_rows_wait_and_only_while_more_come() {
        let mut sql = block_on(SqliteConnection::connect("sqlite::memory:")).unwrap();
        let table = "CREATE TABLE encounters (run, encounter UNIQUE, a, b, c, d, e, f, g)";
        block_on(sqlx::query(table).execute(&mut sql)).unwrap();
        let mut closed = ClosedEncounters::default();
        let mut stored_after = |count: u32, first: u32, apart: u32| -> u32 {
            for index in (0..count).map(|at| first + at * apart) {
                let (devices, missed) = ([0, 1].map(DeviceId), [false; 2]);
                let (start, end) = (Time::ZERO, Time::ZERO);
                closed.push(EncounterRecord {
                    index,
                    devices,
                    start,
                    end,
                    missed,
                    changes_at_close: 0,
                });
            }
            closed.write(&mut RunRows { sql: &mut sql, run: RunId(1) }).unwrap();
            let query = sqlx::query_scalar("SELECT count(*) FROM encounters");
            block_on(query.fetch_one(&mut sql)).unwrap()
        };
        assert_eq!(stored_after(2000, 0, 1), 2000);
        assert_eq!(stored_after(1100, 12_800, 128), 2000);
        assert_eq!(stored_after(1100, 12_801, 128), 2000);
        assert_eq!(stored_after(0, 0, 0), 4200);
        assert_eq!(stored_after(1100, 12_802, 128), 4200);
        // 1,100 pages and 313 more, with 29 rows for each; then 344 more, with 48.
        assert_eq!(stored_after(40_000, 1_280_000, 1), 4200);
        assert_eq!(stored_after(44_000, 2_560_000, 1), 89_300);
    }
}
