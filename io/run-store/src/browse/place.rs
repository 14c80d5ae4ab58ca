//! Where a moment lies on each of a run's axes.

use schemars::JsonSchema;
use serde::Serialize;

use super::{RunView, nanos, seconds};
use crate::{Moment, Status, StoreError};

/// Counts the rows, of the first `?3`, whose time is at most `?2`. It settles one bit of the count
/// at a time, which takes 41 seeks and spares the writer an index on the time.
macro_rules! bisection {
    ($table:literal, $key:literal, $time:literal) => {
        concat!(
            "WITH RECURSIVE search (found, step) AS (SELECT 0, 1 << 40 UNION ALL ",
            "SELECT found + iif(found + step <= ?3 AND (SELECT ",
            $time,
            " FROM ",
            $table,
            " WHERE run = ?1 AND ",
            $key,
            " >= found + step - 1 ORDER BY ",
            $key,
            " LIMIT 1) <= ?2, ",
            "step, 0), step / 2 FROM search WHERE step > 0) SELECT max(found) FROM search"
        )
    };
}

/// A moment on every axis.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Place {
    /// Its simulated time.
    pub sim_seconds: f64,
    /// The number of encounters that have opened.
    pub encounter_index: u64,
    /// The number of the last evaluation up to it.
    pub evaluation: Option<i64>,
    #[serde(skip)]
    pub(super) time_ns: i64,
}

impl RunView {
    /// Refuses a moment that the records do not reach.
    pub fn place(&mut self, moment: Moment) -> Result<Place, StoreError> {
        let (end_ns, opened) = (nanos(self.run.sim_seconds), self.run.encounter_index);
        let is_finished = self.run.status == Status::Finished;
        let (time_ns, index) = match moment {
            Moment::End => (Some(end_ns), Some(opened)),
            Moment::At(index) if index < opened => {
                // An encounter that is still open has no row yet.
                let sql = "SELECT start_ns FROM encounters WHERE run = ?1 AND encounter <= ?2 \
                    ORDER BY encounter DESC LIMIT 1";
                (self.number(sql, &[index as i64])?.or(Some(0)), Some(index))
            }
            Moment::At(index) => {
                ((is_finished && index <= self.run.encounters).then_some(end_ns), Some(opened))
            }
            Moment::After(index) => {
                let sql = "SELECT end_ns FROM encounters WHERE run = ?1 AND encounter = ?2";
                (self.number(sql, &[index as i64])?, None)
            }
            Moment::Round(round) => {
                let sql = "SELECT time_ns FROM rounds WHERE run = ?1 AND round = ?2";
                (self.number(sql, &[round as i64])?, None)
            }
            Moment::Time(time) => {
                let time_ns = nanos(time.seconds());
                ((is_finished || time_ns < end_ns).then_some(time_ns.min(end_ns)), None)
            }
        };
        let time_ns = time_ns.ok_or_else(|| self.out_of_reach())?;
        let encounter_index = match index {
            Some(index) => index,
            None => self.encounters_until(time_ns)?,
        };
        // Rounds that take no time are told apart by their number alone.
        let round = if let Moment::Round(round) = moment { round as i64 } else { i64::MAX };
        let latest_ns = if let Moment::At(_) | Moment::End = moment { i64::MAX } else { time_ns };
        let latest_index = index.filter(|&index| index < opened).map_or(i64::MAX, |k| k as i64);
        let sql = "SELECT evaluation FROM evaluations WHERE run = ?1 AND time_ns <= ?2 \
            AND encounter_index <= ?3 AND ifnull(round, 0) <= ?4 ORDER BY evaluation DESC LIMIT 1";
        let evaluation = self.number(sql, &[latest_ns, latest_index, round])?;
        Ok(Place { sim_seconds: seconds(time_ns), encounter_index, evaluation, time_ns })
    }

    fn out_of_reach(&self) -> StoreError {
        let run = &self.run;
        let rounds = run.rounds.map(|rounds| format!(", round {rounds}")).unwrap_or_default();
        StoreError::BadRequest(format!(
            "run {} is recorded up to encounter index {}{rounds} and {} s; ask for an earlier moment",
            run.id, run.encounter_index, run.sim_seconds
        ))
    }

    /// The number of encounters that open up to this time. They are numbered in that order.
    fn encounters_until(&mut self, time_ns: i64) -> Result<u64, StoreError> {
        let sql = bisection!("encounters", "encounter", "start_ns");
        Ok(self.number(sql, &[time_ns, self.run.encounter_index as i64])?.unwrap_or(0) as u64)
    }

    /// The number of messages that leave up to this time. They are numbered in that order.
    pub(super) fn messages_until(&mut self, time_ns: i64) -> Result<i64, StoreError> {
        let sql = bisection!("messages", "message", "sent_ns");
        Ok(self.number(sql, &[time_ns, self.run.messages.sent as i64])?.unwrap_or(0))
    }
}
