//! The rows that say what happened in a run.

use sim_core::{Evaluation, Position, Record, ScoreColumn, SimEvent};

use super::history::History;
use super::insert::{RunRows, Written, all, json_list};
use super::state_parts::CutStates;
use super::states::write_states;
use crate::Reached;

pub(super) fn write_history(
    tables: &mut RunRows,
    history: &mut History,
    cuts: &CutStates,
) -> Written {
    let History { encounters, messages, states, work, .. } = history;
    encounters.write(tables)?;
    tables.insert("messages", messages, |cells, row| {
        cells.count(row.id).add(row.encounter).add(row.from.0).add(row.to.0);
        cells.add(row.kind).count(row.bits).add(json_list(&row.values));
        cells.count(row.sent.nanos()).count((row.ended - row.sent).nanos()).add(row.delivered);
    })?;
    write_states(tables, states, cuts)?;
    tables.insert("other_work", work, |cells, row| {
        cells.add(row.device.0).count(row.start.nanos()).count(row.end.nanos());
    })
}

pub(super) fn write_events(tables: &mut RunRows, batch: &[Record]) -> Written {
    let presence = all!(batch, Record::Event(SimEvent::Presence(row)) => row);
    tables.insert("presence", &presence, |cells, row| {
        cells.count(row.change).add(row.device.0).count(row.time.nanos()).add(row.presence.name());
    })?;
    for cause in all!(batch, Record::Event(SimEvent::Stopped(cause)) => cause) {
        let statement = "UPDATE runs SET stopped_by = ? WHERE id = ?";
        tables.execute(statement, |cells| cells.add(cause.name()))?;
    }
    let rounds = all!(batch, Record::Event(SimEvent::Round(position)) => position);
    tables.insert("rounds", &rounds, |cells, position| {
        cells
            .count(position.round.unwrap_or(0))
            .count(position.time.nanos())
            .count(position.changes)
            .count(position.totals.messages_sent)
            .count(position.totals.messages_delivered + position.totals.messages_lost);
    })
}

/// SQLite stores NaN as NULL.
pub(super) fn write_evaluations(
    tables: &mut RunRows,
    evaluations: &[&Evaluation],
    wall_seconds: f64,
) -> Written {
    tables.insert("evaluations", evaluations, |cells, evaluation| {
        let Position { time, encounter_index, round, changes, totals } = evaluation.position;
        cells
            .add(evaluation.number)
            .count(time.nanos())
            .add(encounter_index)
            .add(round.map(|round| round as i64));
        cells.count(changes).count(totals.bytes_sent).count(totals.train_steps).add(wall_seconds);
    })?;
    for Evaluation { number, columns, .. } in evaluations {
        tables.insert("metrics", columns, |cells, ScoreColumn { name, spread, .. }| {
            cells.add(number).add(name);
            for number in [spread.mean, spread.min, spread.max].into_iter().chain(spread.quantiles)
            {
                cells.add(number);
            }
        })?;
        let rows = columns
            .iter()
            .flat_map(|it| it.scores.iter().map(move |&(device, score)| (device, &it.name, score)));
        let mut rows = Vec::from_iter(rows);
        // In key order, neighbouring rows share a page.
        rows.sort_by_key(|row| row.0);
        tables.insert("scores", &rows, |cells, &(device, name, score)| {
            cells.add(number).add(device.0).add(name).add(f64::from(score));
        })?;
    }
    Ok(())
}

pub(super) fn write_progress(
    tables: &mut RunRows,
    [position, computed]: [&Position; 2],
    progress: f64,
    wall_seconds: f64,
) -> Written {
    let statement = "UPDATE runs SET progress = ?, wall_seconds = ?, rounds = ?, time_ns = ?, encounter_index = ?, \
        messages_sent = ?, messages_delivered = ?, messages_lost = ?, bytes_sent = ?, train_steps = ?, \
        encounters_missed = ?, computed = ? WHERE id = ?";
    let Position { time, encounter_index, round, totals, .. } = *position;
    tables.execute(statement, |cells| {
        cells.add(progress).add(wall_seconds).add(round.map(|round| round as i64));
        cells.count(time.nanos()).add(encounter_index).count(totals.messages_sent);
        cells.count(totals.messages_delivered).count(totals.messages_lost).count(totals.bytes_sent);
        cells.count(totals.train_steps).count(totals.encounters_missed);
        cells.add(serde_json::json!(Reached::from(computed)).to_string())
    })
}
