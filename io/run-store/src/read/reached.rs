//! How far a run has really come.

use device_api::Time;
use pollster::block_on;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sim_core::Position;

use crate::{MessageCounts, Run, RunId, Store, StoreError};

/// A run's totals up to where its arithmetic has come.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Reached {
    /// The simulated time.
    pub sim_seconds: f64,
    /// The encounters that had opened.
    pub encounter_index: u64,
    /// The rounds that were over, if the algorithm counts rounds.
    pub rounds: Option<u64>,
    /// What had become of its messages.
    pub messages: MessageCounts,
    /// The size of all messages sent.
    pub bytes_sent: u64,
    /// The training steps of all devices.
    pub train_steps: u64,
    /// The number of state changes; null at the end of the records.
    pub changes: Option<u64>,
}

impl From<&Position> for Reached {
    fn from(&Position { time, encounter_index, round, changes, totals }: &Position) -> Self {
        Self {
            sim_seconds: time.seconds(),
            encounter_index: encounter_index.into(),
            rounds: round,
            messages: MessageCounts {
                sent: totals.messages_sent,
                delivered: totals.messages_delivered,
                lost: totals.messages_lost,
            },
            bytes_sent: totals.bytes_sent,
            train_steps: totals.train_steps,
            changes: Some(changes),
        }
    }
}

impl Run {
    /// Its own totals are those of its records, which can be far ahead until it ends.
    pub fn reached(&self) -> Reached {
        let Self {
            sim_seconds, encounter_index, rounds, messages, bytes_sent, train_steps, ..
        } = *self;
        let recorded = Reached {
            sim_seconds,
            encounter_index,
            rounds,
            messages,
            bytes_sent,
            train_steps,
            changes: None,
        };
        // Before anything is computed, nothing says whether rounds are counted.
        self.computed
            .map_or(recorded, |it| Reached { rounds: it.rounds.or(rounds.map(|_| 0)), ..it })
    }
}

impl Store {
    /// 0.1.0 did not note how far its arithmetic had come, but that had at least reached its last scores.
    pub(super) fn reached_by_last_evaluation(&mut self, run: RunId) -> Result<Reached, StoreError> {
        let query = "SELECT time_ns, encounter_index, round, changes, bytes_sent, train_steps \
            FROM evaluations WHERE run = ? ORDER BY evaluation DESC LIMIT 1";
        let last: Option<(i64, u64, Option<u64>, u64, u64, u64)> =
            block_on(sqlx::query_as(query).bind(run.0).fetch_optional(self.sql()))?;
        let (time_ns, encounter_index, rounds, changes, bytes_sent, train_steps) =
            last.unwrap_or_default();
        // Those that left at its very instant may have done so after it.
        let query = "SELECT count(*), count(*) FILTER (WHERE ended_ns <= ?2 AND delivered), \
                count(*) FILTER (WHERE ended_ns <= ?2 AND NOT delivered) \
            FROM messages WHERE run = ?1 AND message < ifnull((SELECT message FROM messages \
                WHERE run = ?1 AND sent_ns >= ?2 ORDER BY message LIMIT 1), 1 << 62)";
        let (sent, delivered, lost) =
            block_on(sqlx::query_as(query).bind(run.0).bind(time_ns).fetch_one(self.sql()))?;
        Ok(Reached {
            sim_seconds: Time::from_nanos(time_ns as u64).seconds(),
            encounter_index,
            rounds,
            messages: MessageCounts { sent, delivered, lost },
            bytes_sent,
            train_steps,
            changes: Some(changes),
        })
    }
}
