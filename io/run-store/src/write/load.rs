//! The rows that say who computed a run.

use pollster::block_on;
use sim_core::{Load, WorkerLoad};
use sqlx::SqliteConnection;

use crate::{RunId, StoreError};

/// Each worker's row is its total in `load` and in `earlier` attempts.
pub(super) fn write_load(
    sql: &mut SqliteConnection,
    run: RunId,
    load: &Load,
    earlier: &[WorkerLoad],
) -> Result<(), StoreError> {
    let nothing = WorkerLoad::default();
    for now in &load.workers {
        let before = earlier.iter().find(|before| before.name == now.name).unwrap_or(&nothing);
        let query = sqlx::query("INSERT OR REPLACE INTO workers VALUES (?, ?, ?, ?, ?, ?, ?, ?)")
            .bind(run.0)
            .bind(&now.name)
            .bind(now.threads as i64)
            .bind(now.is_connected)
            .bind((before.jobs + now.jobs) as i64)
            .bind(before.busy_seconds + now.busy_seconds)
            .bind((before.bytes_in + now.bytes_in) as i64)
            .bind((before.bytes_out + now.bytes_out) as i64);
        block_on(query.execute(&mut *sql))?;
    }
    for (position, worker) in load.workers.iter().enumerate() {
        let served = load.served.iter().filter(|&&(_, by)| by == position);
        let devices: Vec<_> = served.map(|(device, _)| device.0).collect();
        if !devices.is_empty() {
            let query =
                sqlx::query("INSERT OR REPLACE INTO served SELECT ?, value, ? FROM json_each(?)");
            let query =
                query.bind(run.0).bind(&worker.name).bind(super::insert::json_list(&devices));
            block_on(query.execute(&mut *sql))?;
        }
    }
    Ok(())
}
