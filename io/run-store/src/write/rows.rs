//! The rows that say what happened in a run.

use pollster::block_on;
use sim_core::{Evaluation, Position, Record, SimEvent};
use sqlx::SqliteConnection;

use super::insert::{all, insert, json_list};
use super::state_parts::CutStates;
use super::states::write_states;
use crate::{RunId, StoreError};

pub(super) fn write_events(
    sql: &mut SqliteConnection,
    run: RunId,
    batch: &[Record],
    cuts: &CutStates,
) -> Result<(), StoreError> {
    // They come in order of closing. In key order, neighbouring rows share a page.
    let mut encounters = all!(batch, Record::Event(SimEvent::Encounter(row)) => row);
    encounters.sort_unstable_by_key(|row| row.index);
    insert(sql, "encounters", run, &encounters, |cells, row| {
        cells.add(row.index).add(row.devices[0].0).add(row.devices[1].0);
        cells.count(row.start.nanos()).count((row.end - row.start).nanos());
        cells.add(row.missed[0]).add(row.missed[1]).count(row.changes_at_close);
    })?;
    insert(
        sql,
        "messages",
        run,
        &all!(batch, Record::Event(SimEvent::Message(row)) => row),
        |cells, row| {
            cells.count(row.id).add(row.encounter).add(row.from.0).add(row.to.0);
            cells.add(row.kind).count(row.bits).add(json_list(&row.values));
            cells.count(row.sent.nanos()).count((row.ended - row.sent).nanos()).add(row.delivered);
        },
    )?;
    write_states(sql, run, all!(batch, Record::Event(SimEvent::State(row)) => row), cuts)?;
    insert(
        sql,
        "other_work",
        run,
        &all!(batch, Record::Event(SimEvent::Work(row)) => row),
        |cells, row| {
            cells.add(row.device.0).count(row.start.nanos()).count(row.end.nanos());
        },
    )?;
    insert(
        sql,
        "presence",
        run,
        &all!(batch, Record::Event(SimEvent::Presence(row)) => row),
        |cells, row| {
            cells
                .count(row.change)
                .add(row.device.0)
                .count(row.time.nanos())
                .add(row.presence.name());
        },
    )?;
    for cause in all!(batch, Record::Event(SimEvent::Stopped(cause)) => cause) {
        let query = sqlx::query("UPDATE runs SET stopped_by = ? WHERE id = ?");
        block_on(query.bind(cause.name()).bind(run.0).execute(&mut *sql))?;
    }
    insert(
        sql,
        "rounds",
        run,
        &all!(batch, Record::Event(SimEvent::Round(position)) => position),
        |cells, position| {
            cells
                .count(position.round.unwrap_or(0))
                .count(position.time.nanos())
                .count(position.changes);
        },
    )
}

/// SQLite stores NaN as NULL.
pub(super) fn write_evaluations(
    sql: &mut SqliteConnection,
    run: RunId,
    evaluations: &[&Evaluation],
    wall_seconds: f64,
) -> Result<(), StoreError> {
    insert(sql, "evaluations", run, evaluations, |cells, evaluation| {
        let Position { time, encounter_index, round, changes, totals } = evaluation.position;
        cells
            .add(evaluation.number)
            .count(time.nanos())
            .add(encounter_index)
            .add(round.map(|round| round as i64));
        cells.count(changes).count(totals.bytes_sent).count(totals.train_steps).add(wall_seconds);
    })?;
    for Evaluation { number, metrics, devices, scores, spreads, .. } in evaluations {
        let rows: Vec<_> = metrics.iter().zip(spreads).collect();
        insert(sql, "metrics", run, &rows, |cells, (metric, spread)| {
            cells.add(number).add(metric.name());
            for number in [spread.mean, spread.min, spread.max].into_iter().chain(spread.quantiles)
            {
                cells.add(number);
            }
        })?;
        let keys =
            devices.iter().flat_map(|device| metrics.iter().map(move |metric| (device, metric)));
        insert(
            sql,
            "scores",
            run,
            &keys.zip(scores).collect::<Vec<_>>(),
            |cells, ((device, metric), score)| {
                cells.add(number).add(device.0).add(metric.name()).add(f64::from(**score));
            },
        )?;
    }
    Ok(())
}

pub(super) fn write_progress(
    sql: &mut SqliteConnection,
    run: RunId,
    position: &Position,
    progress: f64,
    wall_seconds: f64,
) -> Result<(), StoreError> {
    let statement = "UPDATE runs SET progress = ?, wall_seconds = ?, rounds = ?, time_ns = ?, encounter_index = ?, \
        messages_sent = ?, messages_delivered = ?, messages_lost = ?, bytes_sent = ?, train_steps = ?, \
        encounters_missed = ? WHERE id = ?";
    let totals = position.totals;
    let counts = [
        position.time.nanos(),
        position.encounter_index.into(),
        totals.messages_sent,
        totals.messages_delivered,
        totals.messages_lost,
        totals.bytes_sent,
        totals.train_steps,
        totals.encounters_missed,
    ];
    let query = sqlx::query(statement)
        .bind(progress)
        .bind(wall_seconds)
        .bind(position.round.map(|round| round as i64));
    let query = counts.into_iter().fold(query, |query, count| query.bind(count as i64));
    block_on(query.bind(run.0).execute(sql))?;
    Ok(())
}
