//! Each device's group and speed, and who attacks.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::{RunView, json_list};
use crate::{Status, StoreError};

/// What sets a device apart.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Role {
    /// The name of its group.
    pub group: Option<String>,
    /// Its `hardware.speed`; null if the run has not recorded that.
    pub speed: Option<f64>,
    /// The kind of its group's attack, once that has begun.
    pub attack: Option<String>,
}

pub(super) struct Roles {
    /// Those in no group and at speed 1 may be missing.
    listed: HashMap<u32, (Option<String>, f64)>,
    are_recorded: bool,
    groups: Value,
    hardware: Value,
    sim_seconds: f64,
}

impl RunView {
    /// Those of these devices, at this time.
    pub(super) fn roles(
        &mut self,
        devices: impl IntoIterator<Item = u32>,
        sim_seconds: f64,
    ) -> Result<Roles, StoreError> {
        let sql = "SELECT json_group_array(json_array(device, json_array(group_name, speed))) FROM usage \
            WHERE run = ?1 AND device IN (SELECT value FROM json_each(?2))";
        let listed: Vec<(u32, _)> = self.gathered(sql, &[], &[&json_list(devices)])?;
        let has_early_rows = self.run.has_history && !self.run.is_of_format_1();
        Ok(Roles {
            listed: listed.into_iter().collect(),
            are_recorded: self.run.status == Status::Finished || has_early_rows,
            groups: self.setting("$.groups")?,
            hardware: self.setting("$.hardware")?,
            sim_seconds,
        })
    }
}

impl Roles {
    pub fn of(&self, device: u32) -> Role {
        let (group, speed) = self.listed.get(&device).cloned().unwrap_or((None, 1.0));
        let attack = &self.settings(device)["attack"];
        let has_begun = attack["start_seconds"].as_f64().unwrap_or(0.0) <= self.sim_seconds;
        let attack = attack["kind"].as_str().filter(|_| has_begun).map(str::to_owned);
        Role { group, speed: self.are_recorded.then_some(speed), attack }
    }

    /// How long its hardware takes for some work, beside the scenario's at speed 1.
    pub fn cost(&self, device: u32) -> f64 {
        let own = &self.settings(device)["hardware"];
        let ratio = |key: &str| Some(own[key].as_f64()? / self.hardware[key].as_f64()?);
        let ratio = ratio("seconds_per_step").or_else(|| Some(1.0 / ratio("flops_per_second")?));
        ratio.filter(|it| it.is_normal()).unwrap_or(1.0)
            / self.listed.get(&device).map_or(1.0, |listed| listed.1)
    }

    fn settings(&self, device: u32) -> &Value {
        let group = self.listed.get(&device).and_then(|listed| listed.0.as_deref());
        group.map_or(&Value::Null, |name| &self.groups[name])
    }
}
