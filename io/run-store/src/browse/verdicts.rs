//! Whom an aggregation rule has turned down.

use device_api::DeviceId;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Page, Place, Role, RunView};
use crate::StoreError;

/// Verdicts have no index by sender, so one request looks back over this many at most.
const VERDICTS_MAX: i64 = 50_000;

/// A rule's latest verdicts before a moment, by sender.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Verdicts {
    /// The number of verdicts before the moment.
    pub verdicts: u64,
    /// How many of the latest of those were looked through.
    pub searched: u64,
    /// The number of senders in them.
    pub total: u32,
    /// A page of those, the most often turned down first.
    pub senders: Vec<Judged>,
}

/// What became of one device's tensors.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Judged {
    /// Its label.
    pub device: String,
    /// How many were judged.
    pub judged: u32,
    /// How many got no share.
    pub turned_down: u32,
    /// Their mean share.
    pub share: Option<f64>,
    /// What sets it apart.
    #[serde(flatten)]
    pub role: Role,
}

impl RunView {
    pub(super) fn has_verdicts(&mut self) -> Result<bool, StoreError> {
        let sql = "SELECT 1 FROM verdicts WHERE run = ?1 LIMIT 1";
        Ok(!self.store.is_of_earlier_release() && self.number(sql, &[])?.is_some())
    }

    /// Those of `judge`, or of all honest devices and servers.
    pub fn verdicts(
        &mut self,
        place: Place,
        judge: Option<DeviceId>,
        page: Page,
    ) -> Result<Verdicts, StoreError> {
        if !self.has_verdicts()? {
            return Ok(Verdicts::default());
        }
        let until = self.verdicts_until(place)?;
        let sql = "SELECT json_group_array(json_array(sender, judged, turned_down, share) \
                ORDER BY 1.0 * turned_down / judged DESC, share, sender) \
            FROM (SELECT sender, count(*) AS judged, count(*) FILTER (WHERE share = 0) AS turned_down, \
                avg(share) AS share FROM verdicts \
                WHERE run = ?1 AND entry >= ?2 - ?3 AND entry < ?2 AND ?4 IN (-1, device) GROUP BY sender)";
        let numbers = [until, VERDICTS_MAX, judge.map_or(-1, |judge| judge.0.into())];
        let all: Vec<(u32, u32, u32, Option<f64>)> = self.gathered(sql, &numbers, &[])?;
        let (total, listed) = (all.len() as u32, page.of(all));
        let labels = self.labels(listed.iter().map(|row| row.0))?;
        let roles = self.roles(listed.iter().map(|row| row.0), place.sim_seconds)?;
        let line = |(sender, judged, turned_down, share)| Judged {
            device: labels.of(sender),
            judged,
            turned_down,
            share,
            role: roles.of(sender),
        };
        Ok(Verdicts {
            verdicts: until as u64,
            searched: until.min(VERDICTS_MAX) as u64,
            total,
            senders: listed.into_iter().map(line).collect(),
        })
    }
}
