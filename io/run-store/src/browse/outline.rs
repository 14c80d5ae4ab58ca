//! What can be asked of a run.

use schemars::JsonSchema;
use serde::Serialize;

use super::RunView;
use crate::{Status, StoreError};

/// What a run's records hold.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Outline {
    /// How its moments are named.
    pub cursor: Cursor,
    /// How far its arithmetic has come in that unit, which is short of the end while it is unfinished.
    pub cursor_reached: f64,
    /// The label of its first device.
    pub first_device: Option<String>,
    /// Whether a server follows its devices.
    pub has_server: bool,
    /// Whether it records more than its scores and its end.
    pub has_history: bool,
    /// Whether devices' states have been recorded.
    pub has_states: bool,
    /// Whether they come with a lineage, which a dry run lacks.
    pub has_models: bool,
    /// Whether it has kept where devices were.
    pub has_positions: bool,
    /// Whether an aggregation rule has given shares.
    pub has_verdicts: bool,
}

/// How a run is addressed, and how far.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Cursor {
    /// The query parameter that suits the run.
    pub unit: CursorUnit,
    /// The end of the records, in that unit.
    pub end: f64,
}

/// A query parameter that names a moment.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CursorUnit {
    /// The encounter index.
    At,
    /// The rounds that are over.
    Round,
    /// Simulated seconds.
    Time,
}

impl RunView {
    /// What the records hold so far.
    pub fn outline(&mut self) -> Result<Outline, StoreError> {
        let sql = "SELECT (SELECT label FROM devices WHERE run = ?1 AND device = 0), \
            EXISTS (SELECT 1 FROM states WHERE run = ?1 AND device = 0), \
            EXISTS (SELECT 1 FROM lineage WHERE run = ?1)";
        let (first_device, has_states, has_lineage) = self.rows(sql, &[], &[])?.remove(0);
        let (cursor, reached) = (self.cursor(), self.run.reached());
        Ok(Outline {
            cursor_reached: match cursor.unit {
                CursorUnit::At => reached.encounter_index as f64,
                CursorUnit::Round => reached.rounds.unwrap_or(0) as f64,
                CursorUnit::Time => reached.sim_seconds,
            },
            cursor,
            first_device,
            has_server: u64::from(self.all_devices()?) > self.run.devices,
            has_history: self.run.has_history,
            has_states,
            has_models: has_states && has_lineage,
            has_positions: self.has_positions()?,
            has_verdicts: self.has_verdicts()?,
        })
    }

    /// By encounter index if the run has a trace, else by round if it has any or may yet, else by time.
    pub(super) fn cursor(&self) -> Cursor {
        let run = &self.run;
        let (unit, end) = match (run.encounters, run.rounds) {
            (1.., _) => (CursorUnit::At, run.encounter_index as f64),
            (0, Some(rounds)) if rounds > 0 || run.status == Status::Running => {
                (CursorUnit::Round, rounds as f64)
            }
            (0, _) => (CursorUnit::Time, run.sim_seconds),
        };
        Cursor { unit, end }
    }
}
