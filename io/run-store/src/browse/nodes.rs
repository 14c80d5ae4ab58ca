//! Devices as a picture shows them.

use schemars::JsonSchema;
use serde::Serialize;

use super::own_score::own_score;
use super::{Place, Role, RunView, json_list};
use crate::StoreError;

/// A device in a graph or on a map.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Node {
    /// Its label.
    pub device: String,
    /// Its score in the last evaluation up to the moment.
    pub score: Option<f64>,
    /// Whether that evaluation scored it. A null score is then NaN or infinite.
    pub is_scored: bool,
    /// What sets it apart.
    #[serde(flatten)]
    pub role: Role,
}

impl RunView {
    /// `devices` ascend.
    pub(super) fn nodes(
        &mut self,
        devices: &[u32],
        place: Place,
        metric: Option<&str>,
    ) -> Result<Vec<Node>, StoreError> {
        let sql = concat!(
            "SELECT d.device, label, ",
            own_score!("?2", "d.device", "?3"),
            ", EXISTS ",
            own_score!("?2", "d.device", "?3"),
            " FROM devices AS d \
            WHERE d.run = ?1 AND d.device IN (SELECT value FROM json_each(?4)) ORDER BY d.device"
        );
        let texts = [&*self.score_key(metric), &json_list(devices.iter().copied())];
        let rows = self.rows(sql, &[place.evaluation.unwrap_or(-1)], &texts)?;
        let roles = self.roles(devices.iter().copied(), place.sim_seconds)?;
        let node = |(number, device, score, is_scored)| Node {
            device,
            score,
            is_scored,
            role: roles.of(number),
        };
        Ok(rows.into_iter().map(node).collect())
    }
}
