//! The rows that say what devices spent and logged.

use std::collections::BTreeMap;

use pollster::block_on;
use sim_core::{Record, RunReport, SimEvent, Telemetry};
use sqlx::SqliteConnection;

use super::insert::{all, insert, insert_or};
use crate::{Logged, RunId, StoreError};

pub(super) fn write_report(
    sql: &mut SqliteConnection,
    run: RunId,
    batch: &[Record],
) -> Result<(), StoreError> {
    let usages: Vec<_> =
        all!(batch, Record::Event(SimEvent::Usage(rows)) => rows).into_iter().flatten().collect();
    insert(sql, "usage", run, &usages, |cells, row| {
        cells.add(row.device.0).add(&row.group).add(row.speed).count(row.train_steps);
        cells.count(row.computing.nanos()).count(row.sending.nanos()).count(row.off.nanos());
        cells.count(row.bytes_sent).count(row.bytes_received).add(row.joules);
    })?;
    // A resumed run logs again all that followed its checkpoint.
    insert_or(
        "IGNORE",
        sql,
        "logs",
        run,
        &all!(batch, Record::Telemetry(Telemetry::Log(row)) => row),
        |cells, row| {
            cells.count(row.entry).add(row.device.0).count(row.time.nanos());
            cells.add(&row.name).add(row.value);
        },
    )?;
    all!(batch, Record::Telemetry(Telemetry::Report(report)) => report)
        .iter()
        .try_for_each(|report| sum_up(sql, run, report))
}

fn sum_up(sql: &mut SqliteConnection, run: RunId, report: &RunReport) -> Result<(), StoreError> {
    // Beside max(), SQLite takes a bare column from the row that has the maximum.
    let query = "SELECT name, count(*), avg(value), value, max(entry) FROM logs WHERE run = ? GROUP BY name";
    let rows = block_on(sqlx::query_as(query).bind(run.0).fetch_all(&mut *sql))?;
    let logged: BTreeMap<String, Logged> = rows
        .into_iter()
        .map(|(name, count, mean, last)| (name, Logged { count, mean, last }))
        .collect();
    let query = sqlx::query("UPDATE runs SET report = ?, logged = ? WHERE id = ?")
        .bind(serde_json::json!(report).to_string())
        .bind(serde_json::json!(logged).to_string());
    block_on(query.bind(run.0).execute(sql))?;
    Ok(())
}
