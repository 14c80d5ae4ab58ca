//! Hashes a run's events, so that a resumed run adds only what is new, and only if it has
//! first done again exactly what is recorded.

use std::collections::VecDeque;

use device_api::Time;
use pollster::block_on;
use sim_core::{Record, SimEvent, Telemetry};
use sqlx::SqliteConnection;

use super::insert::{RunRows, Written};
use crate::{RunId, StoreError};

/// Stands in `marks.checkpoint` for the end of the records.
const END_OF_RECORDS: i64 = -1;
/// The hasher is several times faster on long inputs.
const BUFFER_BYTES: usize = 64 * 1024;

/// The hash of a run's first so many events. There is one at each checkpoint, and one at the end.
pub(super) struct Mark {
    checkpoint: i64,
    events: u64,
    hash: Vec<u8>,
    time: Time,
}

#[derive(Default)]
pub(super) struct Replay {
    hasher: blake3::Hasher,
    buffer: Vec<u8>,
    events: u64,
    time: Time,
    /// The marks that a resumed run has yet to pass, and the time of the last that it has.
    expected: VecDeque<Mark>,
    confirmed: Time,
    stored_evaluations: u32,
    /// Those that are stored and have yet to close again; `None` without history.
    stored_encounters: Option<u64>,
    /// Evaluations, logs and encounters that wait until the events before them are confirmed. The ends of
    /// checkpoints wait with them, since a resume does not repeat what came before its checkpoint.
    held: Vec<Record>,
}

/// What a batch adds for a later resume.
#[derive(Default)]
pub(super) struct ReplayRows {
    marks: Vec<Mark>,
    first_event: u64,
    reads: Vec<u8>,
}

impl Replay {
    /// Expects the events that are recorded.
    pub fn of(sql: &mut SqliteConnection, run: RunId) -> Result<Self, StoreError> {
        let query =
            "SELECT checkpoint, events, hash, time_ns FROM marks WHERE run = ? ORDER BY events";
        let marks = block_on(sqlx::query_as(query).bind(run.0).fetch_all(&mut *sql))?;
        let mark = |(checkpoint, events, hash, nanos)| Mark {
            checkpoint,
            events,
            hash,
            time: Time::from_nanos(nanos),
        };
        let query = sqlx::query_scalar("SELECT count(*) FROM evaluations WHERE run = ?");
        let encounters = "SELECT (SELECT count(*) FROM encounters WHERE run = ?1) FROM runs WHERE id = ?1 AND has_history";
        let encounters = sqlx::query_scalar(encounters).bind(run.0);
        Ok(Self {
            stored_encounters: block_on(encounters.fetch_optional(&mut *sql))?,
            expected: marks.into_iter().map(mark).collect(),
            stored_evaluations: block_on(query.bind(run.0).fetch_one(sql))?,
            ..Self::default()
        })
    }

    /// Takes out of `batch` all that is stored already.
    pub fn retain_new(&mut self, batch: &mut Vec<Record>) -> Result<ReplayRows, StoreError> {
        let mut rows = ReplayRows { first_event: self.events, ..ReplayRows::default() };
        let mut problem = None;
        batch.retain(|record| {
            problem.is_none()
                && self.is_new(record, &mut rows).map_err(|error| problem = Some(error)) == Ok(true)
        });
        problem.map_or(Ok(()), Err)?;
        if self.expected.is_empty() {
            batch.splice(..0, self.held.drain(..));
            rows.marks.extend((self.events > 0).then(|| self.mark(END_OF_RECORDS)));
        }
        Ok(rows)
    }

    /// For a run that has reached its end.
    pub fn check_end(&self) -> Result<(), StoreError> {
        self.expected.back().map_or(Ok(()), |mark| Err(self.divergence(mark)))
    }

    fn is_new(&mut self, record: &Record, rows: &mut ReplayRows) -> Result<bool, StoreError> {
        let is_new = self.expected.is_empty();
        let event = match record {
            Record::Event(event) => event,
            Record::Telemetry(telemetry) => return Ok(self.is_stored_now(telemetry, is_new)),
        };
        match event {
            SimEvent::State(state) => self.time = state.time,
            SimEvent::Encounter(_) if !is_new => match &mut self.stored_encounters {
                // Its row was still waiting when the process died.
                Some(0) => self.held.push(record.clone()),
                Some(stored) => *stored -= 1,
                None => {}
            },
            SimEvent::Read(number) if is_new => {
                if rows.reads.is_empty() {
                    rows.first_event = self.events;
                }
                rows.reads.extend(number.to_le_bytes());
            }
            _ => {}
        }
        self.add(event);
        let mut is_marked = is_new;
        while let Some(mark) = self.expected.pop_front_if(|mark| mark.events == self.events) {
            if self.mark(END_OF_RECORDS).hash != mark.hash {
                return Err(self.divergence(&mark));
            }
            (self.confirmed, is_marked) = (mark.time, true);
        }
        let SimEvent::Checkpoint(checkpoint) = event else { return Ok(is_new) };
        if !is_marked {
            return Err(self.divergence(&self.expected[0]));
        }
        rows.marks.extend(is_new.then(|| self.mark(checkpoint.number.into())));
        Ok(true)
    }

    fn is_stored_now(&mut self, telemetry: &Telemetry, is_new: bool) -> bool {
        match telemetry {
            Telemetry::Evaluation(each) if each.number < self.stored_evaluations => return false,
            Telemetry::Evaluation(_)
            | Telemetry::Log(_)
            | Telemetry::Verdict(_)
            | Telemetry::CheckpointEnd { .. } => {
                self.held.extend((!is_new).then(|| Record::Telemetry(telemetry.clone())));
            }
            Telemetry::Progress { recorded, .. } => self.time = self.time.max(recorded.time),
            // A checkpoint's own mark has confirmed all that its values come from.
            Telemetry::CheckpointValue(..) | Telemetry::Load(_) => return true,
            Telemetry::Report(_) | Telemetry::Transcript(_) => {}
        }
        is_new
    }

    fn add(&mut self, event: &SimEvent) {
        self.events += 1;
        let buffer = std::mem::take(&mut self.buffer);
        self.buffer = postcard::to_extend(event, buffer).expect("events can be serialized");
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        self.hasher.update(&self.buffer);
        self.buffer.clear();
    }

    fn mark(&mut self, checkpoint: i64) -> Mark {
        self.flush();
        let hash = self.hasher.finalize().as_bytes()[..16].to_vec();
        Mark { checkpoint, events: self.events, hash, time: self.time }
    }

    fn divergence(&self, mark: &Mark) -> StoreError {
        StoreError::ReplayDiffers(format!(
            "its events differ from the recorded ones, somewhere from {} to {} of simulated time",
            self.confirmed, mark.time
        ))
    }
}

impl ReplayRows {
    pub fn write(&self, tables: &mut RunRows) -> Written {
        if !self.marks.is_empty() {
            let statement = "DELETE FROM marks WHERE checkpoint = ? AND run = ?";
            tables.execute(statement, |cells| cells.add(END_OF_RECORDS))?;
        }
        tables.insert("marks", &self.marks, |cells, mark| {
            cells.add(mark.checkpoint).count(mark.events).add(&mark.hash).count(mark.time.nanos());
        })?;
        let reads = (!self.reads.is_empty()).then_some(&self.reads);
        tables.insert("reads", reads.as_slice(), |cells, reads| {
            cells.count(self.first_event).add(*reads);
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_checkpoint_ends_until_the_recorded_events_are_confirmed() {
        let mut first = Replay::default();
        let marks = first.retain_new(&mut vec![Record::Event(SimEvent::Read(1.0))]).unwrap().marks;
        let mut resumed = Replay { expected: marks.into(), ..Replay::default() };
        let mut batch =
            vec![Record::Telemetry(Telemetry::CheckpointEnd { number: 3, non_finite: None })];
        resumed.retain_new(&mut batch).unwrap();
        assert!(batch.is_empty());
        batch.push(Record::Event(SimEvent::Read(1.0)));
        resumed.retain_new(&mut batch).unwrap();
        assert!(matches!(
            batch[..],
            [Record::Telemetry(Telemetry::CheckpointEnd { number: 3, .. })]
        ));
    }
}
