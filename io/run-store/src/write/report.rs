//! The rows that say what devices spent, logged and turned down.

use std::collections::BTreeMap;

use pollster::block_on;
use serde_json::json;
use sim_core::{Record, RunReport, SimEvent, Telemetry, VerdictReport};

use super::insert::{RunRows, Written, all};
use crate::{Logged, StoreError};

pub(super) fn write_report(tables: &mut RunRows, batch: &[Record]) -> Written {
    let usages: Vec<_> =
        all!(batch, Record::Event(SimEvent::Usage(rows)) => rows).into_iter().flatten().collect();
    tables.insert_or("REPLACE", "usage", &usages, |cells, row| {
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
    let verdicts = all!(batch, Record::Telemetry(Telemetry::Verdict(row)) => row);
    tables.insert_or("IGNORE", "verdicts", &verdicts, |cells, row| {
        cells.count(row.entry).add(row.device.0).count(row.time.nanos());
        cells.add(row.sender.0).add(row.is_attacker).add(f64::from(row.share)).count(row.changes);
    })?;
    all!(batch, Record::Telemetry(Telemetry::Report(report)) => report)
        .iter()
        .try_for_each(|report| sum_up(tables, report))
}

fn sum_up_verdicts(tables: &mut RunRows) -> Result<Option<VerdictReport>, StoreError> {
    let query = "SELECT count(*), count(*) FILTER (WHERE share = 0), avg(is_attacker) FILTER (WHERE share = 0), \
        avg(share = 0) FILTER (WHERE is_attacker), total(share * is_attacker) / total(share) \
        FROM verdicts WHERE run = ?";
    let (judged, turned_down, precision, recall, attackers_share) =
        block_on(sqlx::query_as(query).bind(tables.run.0).fetch_one(&mut *tables.sql))?;
    Ok((judged > 0).then_some(VerdictReport {
        judged,
        turned_down,
        precision,
        recall,
        attackers_share,
    }))
}

fn sum_up(tables: &mut RunRows, report: &RunReport) -> Written {
    let mut report = report.clone();
    report.verdicts = sum_up_verdicts(tables)?;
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
