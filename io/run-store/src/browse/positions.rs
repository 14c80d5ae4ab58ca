//! Where the devices were.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Node, Place, RunView, seconds};
use crate::StoreError;

/// How many earlier positions show a device's way.
const TRAIL: i64 = 4;

/// The devices at the last of the kept moments that does not lie after the one asked for.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Map {
    /// The moment that was asked for.
    #[serde(rename = "moment")]
    pub place: Place,
    /// The time of the positions; null before the first, and in a run without any.
    pub sim_seconds: Option<f64>,
    /// Whether x and y are a longitude and a latitude, and not meters.
    pub in_degrees: bool,
    /// The least x and y of the whole run, and the greatest.
    pub bounds: Option<[[f64; 2]; 2]>,
    /// The metric of the scores.
    pub metric: Option<String>,
    /// Those that were there.
    pub devices: Vec<Marker>,
}

/// A device on the map.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Marker {
    /// The device.
    #[serde(flatten)]
    pub node: Node,
    /// Its last few positions as x and y, the current one last.
    pub trail: Vec<[f64; 2]>,
}

impl RunView {
    pub(super) fn has_positions(&mut self) -> Result<bool, StoreError> {
        let sql = "SELECT 1 FROM positions WHERE run = ?1 LIMIT 1";
        Ok(!self.store.is_of_earlier_release() && self.number(sql, &[])?.is_some())
    }

    /// It is empty if the run's trace has no positions.
    pub fn map(&mut self, place: Place, metric: Option<&str>) -> Result<Map, StoreError> {
        let (metric, devices) = (self.metric(metric)?, Vec::new());
        let mut map =
            Map { place, sim_seconds: None, in_degrees: false, bounds: None, metric, devices };
        if !self.has_positions()? {
            return Ok(map);
        }
        let sql = "SELECT min(x), min(y), max(x), max(y), in_degrees FROM positions WHERE run = ?1";
        let (left, bottom, right, top, in_degrees) = self.rows(sql, &[], &[])?.remove(0);
        (map.bounds, map.in_degrees) = (Some([[left, bottom], [right, top]]), in_degrees);

        let sql = "SELECT json_group_array(json_array(time_ns, device, x, y) ORDER BY time_ns DESC) \
            FROM positions WHERE run = ?1 AND time_ns IN (SELECT DISTINCT time_ns FROM positions \
                WHERE run = ?1 AND time_ns <= ?2 ORDER BY time_ns DESC LIMIT ?3)";
        let rows: Vec<(i64, u32, f64, f64)> =
            self.gathered(sql, &[place.time_ns, TRAIL + 1], &[])?;
        let mut trails = BTreeMap::<u32, Vec<_>>::new();
        for &(time_ns, device, x, y) in &rows {
            if time_ns == rows[0].0 || trails.contains_key(&device) {
                trails.entry(device).or_default().insert(0, [x, y]);
            }
        }
        let present = Vec::from_iter(trails.keys().copied());
        let nodes = self.nodes(&present, place, map.metric.as_deref())?.into_iter();
        map.devices
            .extend(nodes.zip(trails.into_values()).map(|(node, trail)| Marker { node, trail }));
        map.sim_seconds = rows.first().map(|row| seconds(row.0));
        Ok(map)
    }
}
