//! A device as it was at any moment.

use device_api::{DeviceId, Time};
use jobs::ValueId;
use pollster::block_on;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use sqlx::Row;

use super::{json, seconds};
use crate::{Run, Score, Status, Store, StoreError};

/// A moment of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// Just before the encounter with this index opens. The number of encounters is the run's end.
    At(u64),
    /// Once this encounter has closed, and the work that it caused on the device has ended.
    After(u64),
    /// After all that happens at this time.
    Time(Time),
    /// As this many rounds are over.
    Round(u64),
    /// The last that is recorded.
    End,
}

/// A device at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct StateAt {
    /// The device's label.
    pub device: String,
    /// The first encounter index at which this state was seen.
    pub since_encounter_index: u64,
    /// When the work that made it ended.
    pub since_sim_seconds: f64,
    /// The encounter that led to it.
    pub cause: Option<u64>,
    /// Its model's id in the lineage.
    #[schemars(with = "u64")]
    pub model: ValueId,
    /// For a pipeline's stage or a further shard of a server: the id of the weights that it holds.
    /// Its `model` is then the starting one throughout.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<u64>")]
    pub part: Option<ValueId>,
    /// The training steps that it had done.
    pub train_steps: u64,
    /// The device's own fields.
    pub state: Value,
    /// What it advertised.
    pub beacon: Value,
    /// The number of its training samples.
    pub samples: u64,
    /// How many of them have each label.
    pub label_counts: Option<Vec<u64>>,
    /// The labels that it wants a model for.
    pub goal_labels: Option<Vec<u32>>,
    /// Its latest evaluation up to the moment.
    pub score: Option<Score>,
}

impl StateAt {
    /// The model to hand out. A device that holds only a part has none.
    pub fn whole_model(&self) -> Result<ValueId, StoreError> {
        if self.part.is_none() {
            return Ok(self.model);
        }
        Err(StoreError::BadRequest(format!(
            "device {:?} holds only a part of the model; the device \"server\" has the whole of it",
            self.device
        )))
    }
}

impl Store {
    /// The device with this label.
    pub fn device(&mut self, run: &Run, label: &str) -> Result<DeviceId, StoreError> {
        let query = sqlx::query_scalar("SELECT device FROM devices WHERE run = ? AND label = ?");
        if let Some(device) = block_on(query.bind(run.id.0).bind(label).fetch_optional(self.sql()))?
        {
            return Ok(DeviceId(device));
        }
        let query = "SELECT label FROM devices WHERE run = ? \
            ORDER BY lower(label) <> lower(?), label <> 'server', device LIMIT 6";
        let some: Vec<String> =
            block_on(sqlx::query_scalar(query).bind(run.id.0).bind(label).fetch_all(self.sql()))?;
        let some: Vec<_> = some.iter().map(|label| format!("{label:?}")).collect();
        let problem =
            format!("run {} has no device {label:?}; name one by its label, such as", run.id);
        Err(StoreError::BadRequest(format!("{problem} {}", some.join(", "))))
    }

    /// The device as it was at `moment`.
    pub fn state(
        &mut self,
        run: &Run,
        device: DeviceId,
        moment: Moment,
    ) -> Result<StateAt, StoreError> {
        let limits = self.limits(run, moment)?;
        let query = "WITH own AS NOT MATERIALIZED (SELECT run, block, device, change, encounter_index, \
                time_ns, cause, model, train_steps, beacon FROM states \
                WHERE run = ?1 AND block IN (SELECT block FROM blocks WHERE run = ?1) AND device = ?2) \
            SELECT *, json_array_length(samples) AS sample_count, \
                (SELECT CASE scenario ->> '$.algorithm.kind' WHEN 'pipeline' THEN ?2 < runs.devices \
                    WHEN 'parameter-server' THEN ?2 > runs.devices ELSE 0 END \
                    FROM runs WHERE id = ?1) AS holds_part, \
                (SELECT state FROM states WHERE (run, block, device, change) \
                    = (?1, found.block, ?2, found.change)) AS state, \
                (SELECT beacon FROM own WHERE change <= found.change AND beacon NOTNULL \
                    ORDER BY block DESC, change DESC) AS last_beacon, \
                (SELECT change FROM own WHERE change > found.change ORDER BY block, change) AS next_change \
            FROM (SELECT * FROM own \
                WHERE encounter_index <= ?3 AND time_ns <= ?4 AND (change < ?5 OR cause = ?6) \
                ORDER BY block DESC, change DESC LIMIT 1) AS found JOIN devices USING (run, device)";
        let query = sqlx::query(query).bind(run.id.0).bind(device.0);
        let query = query
            .bind(limits.encounter_index)
            .bind(limits.time_ns)
            .bind(limits.changes)
            .bind(limits.cause);
        let row = block_on(query.fetch_optional(self.sql()))?.ok_or_else(|| not_reached(run))?;
        let next_change: Option<i64> = row.try_get("next_change")?;
        // Only a later state shows that the encounter's work had ended where the records do.
        if let Moment::After(index) = moment
            && run.status != Status::Finished
            && next_change.is_none()
        {
            return Err(StoreError::BadRequest(format!(
                "run {} is {}, and its records do not show whether this device had done with encounter \
                 {index}; address the moment with --at or --time",
                run.id,
                run.status.name()
            )));
        }
        let state: Value = json(&row, "state")?;
        let holds_part: bool = row.try_get("holds_part")?;
        let weights = state["weights"].as_str().filter(|_| holds_part);
        Ok(StateAt {
            part: weights.and_then(|id| id.strip_prefix('#')?.parse().ok()).map(ValueId),
            device: row.try_get("label")?,
            since_encounter_index: row.try_get("encounter_index")?,
            since_sim_seconds: seconds(&row, "time_ns")?,
            cause: row.try_get("cause")?,
            model: ValueId(row.try_get("model")?),
            train_steps: row.try_get("train_steps")?,
            state,
            beacon: json(&row, "last_beacon")?,
            samples: row.try_get("sample_count")?,
            label_counts: json(&row, "label_counts")?,
            goal_labels: json(&row, "goal_labels")?,
            score: self.latest_score(run, device, moment)?,
        })
    }

    pub(super) fn limits(&mut self, run: &Run, moment: Moment) -> Result<Limits, StoreError> {
        let none = Limits::NONE;
        let refuse =
            |problem: String| Err(StoreError::BadRequest(format!("run {} {problem}", run.id)));
        let (finished, encounters) = (run.status == Status::Finished, run.encounters);
        let is_end = match moment {
            Moment::At(index) => index == encounters && index > 0,
            Moment::Time(time) => time.seconds() >= run.sim_seconds,
            _ => moment == Moment::End,
        };
        if !(finished && is_end) {
            run.check_history()?;
        }
        match moment {
            Moment::End => Ok(none),
            // Index 0 is then the start and the end at once, which must not be two moments.
            Moment::At(0) if encounters == 0 && run.sim_seconds == 0.0 && run.rounds.is_none() => {
                Ok(none)
            }
            Moment::At(_) | Moment::After(_) if encounters == 0 => {
                refuse("has no encounters; address it with --time or --round".to_owned())
            }
            Moment::At(index) if index > encounters => refuse(format!(
                "has {encounters} encounters, so --at takes 0 to {encounters}, which is its end"
            )),
            Moment::After(index) if index >= encounters => refuse(format!(
                "has {encounters} encounters, so --after takes 0 to {}",
                encounters - 1
            )),
            Moment::At(index) if finished || index < run.encounter_index => {
                Ok(Limits { encounter_index: index as i64, ..none })
            }
            Moment::Time(time) if finished || time.seconds() < run.sim_seconds => {
                Ok(Limits { time_ns: time.nanos() as i64, ..none })
            }
            Moment::At(_) | Moment::Time(_) => Err(not_reached(run)),
            Moment::After(index) => {
                let query =
                    "SELECT changes_at_close FROM encounters WHERE run = ? AND encounter = ?";
                Ok(Limits {
                    changes: self.changes(run, query, index)?,
                    cause: Some(index as i64),
                    ..none
                })
            }
            Moment::Round(round) => match run.rounds {
                None => refuse("counts no rounds; address it with --at or --time".to_owned()),
                Some(rounds) if round > rounds => {
                    refuse(format!("has {rounds} rounds, so --round takes 0 to {rounds}"))
                }
                Some(_) => {
                    let query = "SELECT changes FROM rounds WHERE run = ? AND round = ?";
                    Ok(Limits { changes: self.changes(run, query, round)?, ..none })
                }
            },
        }
    }

    fn changes(&mut self, run: &Run, query: &'static str, key: u64) -> Result<i64, StoreError> {
        let query = sqlx::query_scalar(query).bind(run.id.0).bind(key as i64);
        block_on(query.fetch_optional(self.sql()))?.ok_or_else(|| not_reached(run))
    }
}

/// The wanted state is the device's last within all three limits; `cause` lifts the third.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub encounter_index: i64,
    pub time_ns: i64,
    pub changes: i64,
    pub cause: Option<i64>,
}

impl Limits {
    pub const NONE: Self =
        Self { encounter_index: i64::MAX, time_ns: i64::MAX, changes: i64::MAX, cause: None };
}

fn not_reached(run: &Run) -> StoreError {
    StoreError::BadRequest(format!(
        "run {} is {}, and is recorded only up to encounter index {} and {} s; ask for an earlier moment",
        run.id,
        run.status.name(),
        run.encounter_index,
        run.sim_seconds
    ))
}
