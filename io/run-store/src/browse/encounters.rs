//! One device's encounters and messages, newest first.

use device_api::DeviceId;
use schemars::JsonSchema;
use serde::Serialize;

use super::place::Traffic;
use super::{Place, RunView, seconds};
use crate::StoreError;

/// As in the indexes `encounters_by_a` and `encounters_by_b`.
const BLOCK_BITS: u32 = 15;
/// The most messages that are listed for one encounter.
const MESSAGES_LISTED_MAX: i64 = 16;
/// Messages have no index by device, so one request looks through this many at most.
pub(super) const MESSAGES_SEARCHED_MAX: i64 = 100_000;

/// A page of a list that goes back in time.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Earlier{T}s")]
pub struct Earlier<T> {
    /// The page, newest first.
    pub items: Vec<T>,
    /// What to pass as `before` for the next page; null at the start of the run.
    pub next: Option<u64>,
}

/// An encounter up to a moment, as one of its devices saw it.
#[derive(Debug, Serialize, JsonSchema)]
pub struct EncounterLine {
    /// Its index.
    pub encounter: u32,
    /// The other device.
    pub peer: String,
    /// When it opened.
    pub start_seconds: f64,
    /// When it closed.
    pub end_seconds: f64,
    /// Whether that lies after the moment.
    pub is_open: bool,
    /// Whether this device never heard of it, being busy or off, or because the scenario's `without` leaves it out.
    pub missed: bool,
    /// The number of messages that arrived.
    pub delivered: u32,
    /// The number that were lost.
    pub lost: u32,
    /// The number that are on their way.
    pub under_way: u32,
    /// The first sixteen of them.
    pub messages: Vec<MessageLine>,
}

/// A message that has left.
#[derive(Debug, Serialize, JsonSchema)]
pub struct MessageLine {
    /// Its number, in order of leaving.
    pub message: u64,
    /// Who sent it.
    pub sender: String,
    /// Whom it was for.
    pub receiver: String,
    /// The name of its variant or type.
    pub kind: Option<String>,
    /// Its size.
    pub bytes: u64,
    /// When it left.
    pub sent_seconds: f64,
    /// When it arrived or was lost.
    pub ended_seconds: f64,
    /// Whether it has arrived.
    pub delivered: bool,
    /// Whether it is on its way at the moment.
    pub is_under_way: bool,
}

macro_rules! messages_where {
    ($rest:literal) => {
        concat!(
            "SELECT message, (SELECT label FROM devices WHERE run = ?1 AND device = sender), ",
            "(SELECT label FROM devices WHERE run = ?1 AND device = receiver), ",
            "kind, bits, sent_ns, ended_ns, delivered FROM messages ",
            $rest
        )
    };
}

/// Whether an encounter took place: a device heard of it, or its link carried something.
macro_rules! took_place {
    () => {
        "(NOT (missed_a AND missed_b) OR EXISTS (SELECT 1 FROM messages AS m INDEXED BY messages_by_encounter \
            WHERE m.run = ?1 AND m.encounter = encounters.encounter))"
    };
}
pub(super) use took_place;

/// Which encounters are wanted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Which {
    Traced,
    TakenPlace,
}

impl RunView {
    /// The device's last encounters with an index below `before`, each with its peer.
    pub(super) fn encounters_of(
        &mut self,
        device: u32,
        which: Which,
        before: u64,
        limit: usize,
    ) -> Result<Vec<(u32, u32)>, StoreError> {
        let sql = concat!(
            "SELECT encounter, device_b FROM encounters INDEXED BY encounters_by_a \
            WHERE run = ?1 AND encounter >> 15 = ?2 AND device_a = ?3 AND encounter < ?4 AND (?6 OR ",
            took_place!(),
            ") UNION ALL SELECT encounter, device_a FROM encounters INDEXED BY encounters_by_b \
            WHERE run = ?1 AND encounter >> 15 = ?2 AND device_b = ?3 AND encounter < ?4 AND (?6 OR ",
            took_place!(),
            ") ORDER BY 1 DESC LIMIT ?5"
        );
        let takes_all = i64::from(which == Which::Traced);
        let mut found = Vec::new();
        for block in (0..before.div_ceil(1 << BLOCK_BITS)).rev() {
            let wanted = (limit - found.len()) as i64;
            if wanted == 0 {
                break;
            }
            let numbers = [block as i64, device.into(), before as i64, wanted, takes_all];
            found.extend(self.rows::<(u32, u32)>(sql, &numbers, &[])?);
        }
        Ok(found)
    }

    /// The device's encounters that opened before `place`, and below the index `before`.
    pub fn encounters(
        &mut self,
        device: DeviceId,
        place: Place,
        before: Option<u64>,
        limit: u32,
    ) -> Result<Earlier<EncounterLine>, StoreError> {
        self.run.check_history()?;
        let (before, limit) =
            (place.encounter_index.min(before.unwrap_or(u64::MAX)), limit as usize);
        let mut found = self.encounters_of(device.0, Which::Traced, before, limit + 1)?;
        let has_more = found.len() > limit;
        found.truncate(limit);
        let next = found.last().filter(|_| has_more).map(|&(index, _)| index.into());
        let labels = self.labels(found.iter().map(|&(_, peer)| peer))?;
        let (mut items, traffic) = (Vec::new(), self.traffic(place)?);
        for (encounter, peer) in found {
            let sql = "SELECT start_ns, end_ns, iif(device_a = ?3, missed_a, missed_b), sent, ended, arrived \
                FROM encounters, (SELECT count(*) AS sent, \
                    count(*) FILTER (WHERE (ended_ns, message) < (?5, ?6)) AS ended, \
                    count(*) FILTER (WHERE (ended_ns, message) < (?5, ?6) AND delivered) AS arrived \
                    FROM messages INDEXED BY messages_by_encounter \
                    WHERE run = ?1 AND encounter = ?2 AND message < ?4) \
                WHERE run = ?1 AND encounter = ?2";
            let numbers =
                [encounter.into(), device.0.into(), traffic.sent, traffic.time_ns, traffic.ended];
            let rows: Vec<(i64, i64, bool, u32, u32, u32)> = self.rows(sql, &numbers, &[])?;
            let Some(&(start, end, missed, sent, ended, delivered)) = rows.first() else {
                continue;
            };
            let sql = messages_where!(
                "INDEXED BY messages_by_encounter WHERE run = ?1 AND encounter = ?2 AND message < ?4 \
                 ORDER BY message LIMIT ?3"
            );
            let numbers = [encounter.into(), MESSAGES_LISTED_MAX, traffic.sent];
            items.push(EncounterLine {
                encounter,
                peer: labels.of(peer),
                start_seconds: seconds(start),
                end_seconds: seconds(end),
                is_open: end > place.time_ns,
                missed,
                delivered,
                lost: ended - delivered,
                under_way: sent - ended,
                messages: self.message_lines(sql, &numbers, traffic)?,
            });
        }
        Ok(Earlier { items, next })
    }

    /// The device's messages outside encounters that left up to `place`, below the number `before`.
    /// A page may be short, or empty, and still have a next one.
    pub fn messages(
        &mut self,
        device: DeviceId,
        place: Place,
        before: Option<u64>,
        limit: u32,
    ) -> Result<Earlier<MessageLine>, StoreError> {
        self.run.check_history()?;
        let traffic = self.traffic(place)?;
        let until = (traffic.sent as u64).min(before.unwrap_or(u64::MAX));
        let from = until.saturating_sub(MESSAGES_SEARCHED_MAX as u64);
        let sql = messages_where!(
            "WHERE run = ?1 AND message >= ?2 AND message < ?3 AND encounter ISNULL \
             AND ?4 IN (sender, receiver) ORDER BY message DESC LIMIT ?5"
        );
        let numbers = [from as i64, until as i64, device.0.into(), i64::from(limit) + 1];
        let mut items = self.message_lines(sql, &numbers, traffic)?;
        let next = if items.len() > limit as usize {
            items.pop().map(|unlisted| unlisted.message + 1)
        } else {
            (from > 0).then_some(from)
        };
        Ok(Earlier { items, next })
    }

    fn message_lines(
        &mut self,
        sql: &'static str,
        numbers: &[i64],
        traffic: Traffic,
    ) -> Result<Vec<MessageLine>, StoreError> {
        let line = |(message, sender, receiver, kind, bits, sent, ended, delivered)| MessageLine {
            message,
            sender,
            receiver,
            kind,
            bytes: u64::div_ceil(bits, 8),
            sent_seconds: seconds(sent),
            ended_seconds: seconds(ended),
            delivered: delivered && traffic.has_ended(message as i64, ended),
            is_under_way: !traffic.has_ended(message as i64, ended),
        };
        Ok(self.rows(sql, numbers, &[])?.into_iter().map(line).collect())
    }
}
