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
    /// When that was taken.
    pub evaluated: Option<Evaluated>,
    #[serde(skip)]
    pub(super) time_ns: i64,
    #[serde(skip)]
    pub(super) moment: Moment,
}

/// When an evaluation was taken.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Evaluated {
    /// Its simulated time.
    pub sim_seconds: f64,
    /// The encounters that had opened.
    pub encounter_index: u64,
    /// The rounds that were over, if the algorithm counts rounds.
    pub round: Option<u64>,
}

/// Which messages lie before a moment. Their times cannot tell, since much happens at one instant.
#[derive(Clone, Copy)]
pub(super) struct Traffic {
    /// How many have left.
    pub sent: i64,
    /// Of those that end at the moment's very instant, the ones below this number have.
    pub ended: i64,
    pub time_ns: i64,
}

impl Traffic {
    pub fn has_ended(self, message: i64, ended_ns: i64) -> bool {
        (ended_ns, message) < (self.time_ns, self.ended)
    }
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
        let evaluation = self.store.evaluation_at(&self.run, moment)?;
        let sql = "SELECT time_ns, encounter_index, round FROM evaluations \
            WHERE run = ?1 AND evaluation = ?2";
        let evaluated = self.rows(sql, &[evaluation.unwrap_or(-1)], &[])?.pop();
        let evaluated = evaluated.map(|(time_ns, encounter_index, round)| Evaluated {
            sim_seconds: seconds(time_ns),
            encounter_index,
            round,
        });
        let sim_seconds = seconds(time_ns);
        Ok(Place { sim_seconds, encounter_index, evaluation, evaluated, time_ns, moment })
    }

    pub(super) fn traffic(&mut self, place: Place) -> Result<Traffic, StoreError> {
        let time_ns = place.time_ns;
        let all = Traffic { sent: self.messages_until(time_ns)?, ended: i64::MAX, time_ns };
        Ok(match place.moment {
            // Within an instant, earlier encounters' arrivals come before an opening, and timers after it.
            Moment::At(index) if index < self.run.encounter_index => {
                let sql = "SELECT message FROM messages WHERE run = ?1 AND message >= ?2 AND message < ?3 \
                    AND NOT (ifnull(encounter, ?4) < ?4 AND flight_ns = 0) ORDER BY message LIMIT 1";
                let numbers = [self.messages_until(time_ns - 1)?, all.sent, index as i64];
                Traffic { sent: self.number(sql, &numbers)?.unwrap_or(all.sent), ..all }
            }
            Moment::Round(round) => {
                let sql = "SELECT messages_sent, messages_ended FROM rounds \
                    WHERE run = ?1 AND round = ?2 AND messages_sent NOTNULL";
                let counts = match self.store.is_of_earlier_release() {
                    true => None,
                    false => self.rows(sql, &[round as i64], &[])?.pop(),
                };
                match counts {
                    Some((sent, ended)) => Traffic { sent, ended, time_ns },
                    // 0.1.0 did not count them.
                    None => Traffic { sent: self.messages_until(time_ns - 1)?, ..all },
                }
            }
            _ => all,
        })
    }

    /// The number of verdicts before `place`. They are numbered in that order.
    pub(super) fn verdicts_until(&mut self, place: Place) -> Result<i64, StoreError> {
        let by_time = bisection!("verdicts", "entry", "time_ns");
        let (sql, last) = match place.moment {
            Moment::Round(round) => {
                let sql = "SELECT changes FROM rounds WHERE run = ?1 AND round = ?2";
                let changes = self.number(sql, &[round as i64])?.unwrap_or(0);
                (bisection!("verdicts", "entry", "changes"), changes - 1)
            }
            Moment::At(index) if index < self.run.encounter_index => (by_time, place.time_ns - 1),
            _ => (by_time, place.time_ns),
        };
        Ok(self.number(sql, &[last, i64::MAX])?.unwrap_or(0))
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
