//! The rows that say what devices spent and logged.

use std::collections::BTreeMap;

use pollster::block_on;
use serde_json::json;
use sim_core::{Record, RunReport, SimEvent, Telemetry};

use super::insert::{RunRows, Written, all};
use crate::Logged;

pub(super) fn write_report(tables: &mut RunRows, batch: &[Record]) -> Written {
    let usages: Vec<_> =
        all!(batch, Record::Event(SimEvent::Usage(rows)) => rows).into_iter().flatten().collect();
    tables.insert("usage", &usages, |cells, row| {
        cells.add(row.device.0).add(&row.group).add(row.speed).count(row.train_steps);
        cells.count(row.computing.nanos()).count(row.sending.nanos()).count(row.off.nanos());
        cells.count(row.bytes_sent).count(row.bytes_received).add(row.joules);
    })?;
    // A resumed run logs again all that followed its checkpoint.
    let logs = all!(batch, Record::Telemetry(Telemetry::Log(row)) => row);
    tables.insert_or("IGNORE", "logs", &logs, |cells, row| {
        cells.count(row.entry).add(row.device.0).count(row.time.nanos());
        cells.add(&row.name).add(row.value);
    })?;
    all!(batch, Record::Telemetry(Telemetry::Report(report)) => report)
        .iter()
        .try_for_each(|report| sum_up(tables, report))
}

fn sum_up(tables: &mut RunRows, report: &RunReport) -> Written {
    // Beside max(), SQLite takes a bare column from the row that has the maximum.
    let query = "SELECT name, count(*), avg(value), value, max(entry) FROM logs WHERE run = ? GROUP BY name";
    let rows = block_on(sqlx::query_as(query).bind(tables.run.0).fetch_all(&mut *tables.sql))?;
    let logged: BTreeMap<String, Logged> = rows
        .into_iter()
        .map(|(name, count, mean, last)| (name, Logged { count, mean, last }))
        .collect();
    tables.execute("UPDATE runs SET report = ?, logged = ? WHERE id = ?", |cells| {
        cells.add(json!(report).to_string()).add(json!(logged).to_string())
    })
}
