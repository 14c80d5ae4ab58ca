//! The table of a run's devices, as far as it has come.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::encounters::Which;
use super::own_score::own_score;
use super::{Evaluated, Page, Role, RunView, nanos};
use crate::{Moment, Status, StoreError};

/// A page of devices.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DeviceTable {
    /// How many devices match.
    pub total: u32,
    /// The metric of the scores.
    pub metric: Option<String>,
    /// When they were taken.
    pub evaluated: Option<Evaluated>,
    /// The page.
    pub devices: Vec<DeviceLine>,
}

/// One device.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DeviceLine {
    /// Its label.
    pub device: String,
    /// How it stands.
    pub status: DeviceStatus,
    /// The index of its last encounter that took place.
    pub last_encounter: Option<u32>,
    /// The worker that last trained it; `local` is the run's own threads.
    pub worker: Option<String>,
    /// The training steps that it has done.
    pub train_steps: u64,
    /// Those steps, as a share of the most that any matching device has done.
    pub progress: f64,
    /// Its score in the last evaluation.
    pub score: Option<f64>,
    /// Whether that evaluation scored it. A null score is then NaN or infinite.
    pub is_scored: bool,
    /// What sets it apart.
    #[serde(flatten)]
    pub role: Role,
}

/// How a device stands.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeviceStatus {
    /// It is still as it started, and has met nobody.
    Idle,
    /// It takes part in a run that goes on.
    Active,
    /// It has left, and may return.
    Off,
    /// It has left for good.
    Gone,
    /// Its last loss is NaN or infinite.
    Diverged,
    /// It took part in a run that has finished.
    Finished,
    /// It took part in a run that failed, was interrupted or ended short.
    Unfinished,
}

/// What devices are sorted by.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeviceOrder {
    /// Their order in the run.
    #[default]
    Device,
    /// Their training steps.
    Progress,
    /// Their scores; those without one come last.
    Score,
}

impl RunView {
    /// The devices whose labels contain `search`, in any ASCII case.
    pub fn devices(
        &mut self,
        metric: Option<&str>,
        search: &str,
        (order, descending): (DeviceOrder, bool),
        page: Page,
    ) -> Result<DeviceTable, StoreError> {
        let metric = self.metric(metric)?;
        let (end, reached) = (self.place(Moment::End)?, self.run.reached());
        let (evaluation, key) = (end.evaluation.unwrap_or(-1), self.score_key(metric.as_deref()));
        let changes = reached.changes.map_or(i64::MAX, |changes| changes as i64);
        let sql = concat!(
            "WITH matching AS MATERIALIZED (SELECT device, label, \
                ifnull(iif((SELECT status = 'finished' FROM runs WHERE id = ?1), \
                    (SELECT train_steps FROM usage AS u WHERE u.run = ?1 AND u.device = d.device), \
                    (SELECT train_steps FROM states AS s WHERE s.run = ?1 AND s.device = d.device \
                        AND block IN (SELECT block FROM blocks WHERE run = ?1 AND block <= ?7 >> 15) \
                        AND change < ?7 ORDER BY block DESC, change DESC LIMIT 1)), 0) AS steps, ",
            own_score!("?2", "d.device", "?8"),
            " AS score \
                FROM devices AS d WHERE run = ?1 AND instr(lower(label), lower(?9))) \
            SELECT device, label, steps, score, (SELECT max(steps) FROM matching) FROM matching \
            ORDER BY ?4 * CASE ?3 WHEN 0 THEN device WHEN 1 THEN steps ELSE score END NULLS LAST, device \
            LIMIT ?5 OFFSET ?6"
        );
        let sign = if descending { -1 } else { 1 };
        let numbers =
            [evaluation, order as i64, sign, page.limit.into(), page.offset.into(), changes];
        let rows: Vec<(u32, String, u64, Option<f64>, u64)> =
            self.rows(sql, &numbers, &[&key, search])?;
        let sql = "SELECT count(*) FROM devices WHERE run = ?1 AND instr(lower(label), lower(?2))";
        let total = self.rows::<(u32,)>(sql, &[], &[search])?[0].0;
        let roles = self.roles(rows.iter().map(|row| row.0), reached.sim_seconds)?;
        let mut devices = Vec::new();
        for (device, label, train_steps, score, steps_max) in rows {
            let sql = concat!(
                "SELECT (SELECT worker FROM served WHERE run = ?1 AND device = ?2), \
                EXISTS (SELECT 1 FROM scores \
                    WHERE run = ?1 AND evaluation = ?3 AND device = ?2 \
                    AND (metric IN ('loss', 'devices/loss') \
                        OR metric GLOB 'groups/*/loss' OR metric GLOB 'devices/groups/*/loss') \
                    AND (score ISNULL OR abs(score) > 1e308)), EXISTS ",
                own_score!("?3", "?2", "?6"),
                ", EXISTS (SELECT 1 FROM states WHERE run = ?1 AND device = ?2 \
                    AND block IN (SELECT block FROM blocks WHERE run = ?1) AND change < ?4 \
                    LIMIT 1 OFFSET 1), \
                (SELECT presence FROM presence WHERE run = ?1 AND device = ?2 AND time_ns <= ?5 \
                    ORDER BY entry DESC)"
            );
            let numbers = [device.into(), evaluation, changes, nanos(reached.sim_seconds)];
            let (worker, has_diverged, is_scored, has_changed, presence): (
                Option<String>,
                bool,
                bool,
                bool,
                Option<String>,
            ) = self.rows(sql, &numbers, &[&key])?.remove(0);
            let last_encounter =
                self.encounters_of(device, Which::TakenPlace, reached.encounter_index, 1)?.pop();
            let status = match self.run.status {
                _ if has_diverged => DeviceStatus::Diverged,
                _ if presence.as_deref() == Some("off") => DeviceStatus::Off,
                _ if presence.as_deref() == Some("gone") => DeviceStatus::Gone,
                _ if self.run.has_history
                    && !has_changed
                    && train_steps == 0
                    && last_encounter.is_none() =>
                {
                    DeviceStatus::Idle
                }
                Status::Running => DeviceStatus::Active,
                Status::Finished if !self.run.is_short() => DeviceStatus::Finished,
                Status::Finished | Status::Failed | Status::Interrupted => DeviceStatus::Unfinished,
            };
            devices.push(DeviceLine {
                device: label,
                status,
                last_encounter: last_encounter.map(|(index, _)| index),
                worker: worker.or_else(|| (train_steps > 0).then(|| "local".to_owned())),
                train_steps,
                progress: train_steps as f64 / steps_max.max(1) as f64,
                score,
                is_scored,
                role: roles.of(device),
            });
        }
        Ok(DeviceTable { total, metric, evaluated: end.evaluated, devices })
    }
}
