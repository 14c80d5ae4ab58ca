//! The rows of devices' states, in blocks.

use sim_core::{DeviceState, Record, SimEvent, Telemetry};

use super::history::History;
use super::insert::{Cells, RunRows, Written};
use super::state_parts::CutStates;

const BLOCK_BITS: u32 = 15;

pub(super) fn write_states(
    tables: &mut RunRows,
    states: &[DeviceState],
    cuts: &CutStates,
) -> Written {
    let block_of = |row: &DeviceState| row.change >> BLOCK_BITS;
    // In key order, neighbouring rows share a page.
    let mut states = Vec::from_iter(states);
    states.sort_by_cached_key(|row| (block_of(row), row.device, row.change));
    // A run without history writes its last states again if it is resumed just after them.
    tables.insert_or("IGNORE", "state_rows", &states, |cells, row| {
        cells.count(block_of(row)).add(row.device.0).count(row.change).add(row.encounter_index);
        cells.count(row.time.nanos()).count(row.busy.nanos()).add(row.cause).count(row.model.0);
        cells.count(row.train_steps).add(cuts.stored(row.change).or_else(|| stored_state(row)));
        cells.add(&row.beacon);
    })?;
    cuts.write_parts(tables, states.iter().map(|row| row.change))?;
    for rows in states.chunk_by(|one, next| block_of(one) == block_of(next)) {
        let statement = "INSERT INTO blocks VALUES (?5, ?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET \
            last_change = max(last_change, excluded.last_change), \
            from_ns = min(from_ns, excluded.from_ns), until_ns = max(until_ns, excluded.until_ns)";
        let numbers = [
            Some(block_of(rows[0])),
            rows.iter().map(|row| row.change).max(),
            rows.iter().map(|row| (row.time - row.busy).nanos()).min(),
            rows.iter().map(|row| row.time.nanos()).max(),
        ];
        tables
            .execute(statement, |cells| numbers.into_iter().flatten().fold(cells, Cells::count))?;
    }
    Ok(())
}

/// Nothing if the state only names the row's model, from which the view makes it again.
fn stored_state(row: &DeviceState) -> Option<&str> {
    let id = row.state.strip_prefix(r##"{"model":"#"##).and_then(|rest| rest.strip_suffix("\"}"));
    id.is_none_or(|id| id.starts_with(['0', '+']) && id != "0" || id.parse() != Ok(row.model.0))
        .then_some(&*row.state)
}

/// Each device's latest state, in a run that keeps no history.
#[derive(Default)]
pub(super) struct LastStates(Vec<DeviceState>);

impl LastStates {
    /// Sees every batch from time zero, those that a resumed run has stored already too.
    pub fn follow(&mut self, batch: &[Record]) {
        for record in batch {
            let Record::Event(SimEvent::State(state)) = record else { continue };
            // Devices are made in order.
            let Some(last) = self.0.get_mut(state.device.index()) else {
                self.0.push(state.clone());
                continue;
            };
            let beacon = last.beacon.take();
            *last = state.clone();
            last.beacon = last.beacon.take().or(beacon);
        }
    }

    /// Takes the history out of a batch, and puts the last states in once the run has ended.
    pub fn drop_history(&mut self, batch: &[Record], history: &mut History) {
        history.clear_rows();
        history.encounters.clear();
        if batch.iter().any(|record| matches!(record, Record::Telemetry(Telemetry::Report(_)))) {
            history.states = std::mem::take(&mut self.0);
        }
    }
}
