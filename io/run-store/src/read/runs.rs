//! The list of runs, and what each was made from.

use std::collections::BTreeMap;
use std::path::PathBuf;

use device_api::{Time, Warning, WarningKind};
use pollster::block_on;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sim_core::{PrivacyReport, RunReport};
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::{json, seconds};
use crate::browse::Evaluated;
use crate::folders::{Folders, is_locked};
use crate::sharing::is_written_elsewhere;
use crate::{
    Breakdown, Input, Logged, Means, Reached, RunId, ScoreName, ScoredOn, Scoring, Store,
    StoreError,
};

/// A hash for each part of the code that decides a run's results, by the part's name.
pub type Fingerprint = BTreeMap<String, String>;

/// A run's result, or where it stands.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Run {
    /// Its id.
    #[serde(rename = "run")]
    #[schemars(with = "String")]
    pub id: RunId,
    /// Its scenario's name.
    pub name: String,
    /// Whether it goes on, or how it ended.
    pub status: Status,
    /// The key of the scenario's `stop` section that ended it, if one did.
    pub stopped_by: Option<String>,
    /// Why its result should be doubted: at most one of each kind.
    pub warnings: Vec<Warning>,
    /// The hash of its events and final models, once it has finished.
    pub digest: Option<String>,
    /// The backend that computed it; `none` in a dry run.
    pub backend: String,
    /// The instruction set or adapter that the backend used.
    pub hardware: String,
    /// The number of devices, a server aside.
    pub devices: u64,
    /// The number of encounters in its trace.
    pub encounters: u64,
    /// Encounters that a device did not hear of, once for each such device.
    pub encounters_missed: u64,
    /// The rounds that are over, if the algorithm counts rounds.
    pub rounds: Option<u64>,
    /// What became of its messages.
    pub messages: MessageCounts,
    /// The size of all messages sent.
    pub bytes_sent: u64,
    /// The training steps of all devices.
    pub train_steps: u64,
    /// The simulated time of its last event.
    pub sim_seconds: f64,
    /// The real time that it took, loading included.
    pub wall_seconds: f64,
    /// The last evaluation's means; `None` for one that is not a number.
    pub metrics: Means,
    /// What they were measured on.
    pub scored_on: ScoredOn,
    /// All of that evaluation's scores.
    #[serde(flatten)]
    pub breakdown: Breakdown,
    /// The devices that had diverged by then, and are left out of a mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub devices_diverged: Option<u64>,
    /// The run of which it is a what-if. That may have been deleted since.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub parent: Option<RunId>,
    /// That run's digest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_digest: Option<String>,
    /// What else it was scored on and by.
    #[serde(skip)]
    pub scoring: Scoring,
    /// What its differential privacy comes to, once it has finished.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub privacy: Option<PrivacyReport>,
    /// Where its time, bytes and energy went, once it has finished.
    pub report: Option<RunReport>,
    /// What its devices logged, by name, once it has finished.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub logged: BTreeMap<String, Logged>,
    /// How much of it is computed, from 0 to 1.
    pub progress: f64,
    /// While it is running or interrupted: the totals up to there. The others are of its records, which
    /// can be far ahead. For a run of 0.1.0, they go up to its last evaluation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub computed: Option<Reached>,
    /// When it started, in UTC.
    pub started_at: String,
    /// The version of swarm-sim that ran it.
    pub version: String,
    /// A hash for each part of the code that decides its results; empty for a run of 0.1.0.
    pub fingerprint: Fingerprint,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Where a value first turned non-finite.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub non_finite: Option<String>,
    /// The backend's totals, such as a GPU's dispatches.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counters: BTreeMap<String, u64>,
    /// The number of encounters that have opened.
    #[serde(skip)]
    pub encounter_index: u64,
    #[serde(skip)]
    pub(crate) evaluated: Option<Evaluated>,
    #[serde(skip)]
    pub(crate) folder: PathBuf,
    #[serde(skip)]
    pub(crate) has_history: bool,
    #[serde(skip)]
    pub(crate) lineage_format: u32,
}

impl Run {
    /// Whether it is a dry run, which has neither models nor scores.
    pub fn is_dry(&self) -> bool {
        self.backend == "none"
    }

    /// Whether it ended before its planned rounds, and not by `stop`.
    pub fn is_short(&self) -> bool {
        self.warnings.iter().any(|warning| warning.kind == WarningKind::Short)
    }

    /// What it was scored on in the split of this name, if it was.
    pub fn split(&self, name: &str) -> Option<&ScoredOn> {
        [&self.scored_on].into_iter().chain(&self.scoring.further).find(|it| it.split == name)
    }

    /// The name under which it stores the score of this name, which may spell out its first split.
    pub fn stored_name(&self, name: &str) -> String {
        let (name, first) = (ScoreName::of(name), &self.scored_on.split);
        name.on(name.split.unwrap_or(first), first).to_string()
    }

    pub(crate) fn check_verdicts(&self) -> Result<(), StoreError> {
        self.report.as_ref().and_then(|it| it.verdicts).map(drop).ok_or_else(|| {
            StoreError::BadRequest(format!(
                "run {} has no verdicts; only a finished run with an aggregation rule that weighs whole tensors has",
                self.id
            ))
        })
    }

    /// Whether 0.1.0 recorded it, which kept no fingerprint.
    pub fn is_of_format_1(&self) -> bool {
        self.fingerprint.is_empty()
    }

    pub(crate) fn check_positions(&self) -> Result<(), StoreError> {
        if self.is_of_format_1() {
            let problem = format!(
                "swarm-sim {} kept no positions with run {}; run it anew",
                self.version, self.id
            );
            return Err(StoreError::BadRequest(problem));
        }
        self.check_history()
    }

    pub(crate) fn check_history(&self) -> Result<(), StoreError> {
        if self.has_history {
            return Ok(());
        }
        Err(StoreError::BadRequest(format!(
            "run {} keeps only its scores and, once it has finished, its end; for all that happened, \
             run its scenario with recording.history true",
            self.id
        )))
    }
}

/// Whether a run goes on, or how it ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// A living process is at it.
    Running,
    /// It reached its end.
    Finished,
    /// It stopped with an error.
    Failed,
    /// It was stopped, or its process died.
    Interrupted,
}

impl Status {
    /// The word for it in the store and in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Finished => "finished",
            Self::Failed => "failed",
            Self::Interrupted => "interrupted",
        }
    }
}

/// What became of a run's messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MessageCounts {
    /// All that left.
    pub sent: u64,
    /// Those that arrived.
    pub delivered: u64,
    /// Those that never will.
    pub lost: u64,
}

/// What a run was made from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Provenance {
    /// The resolved scenario.
    pub scenario: serde_json::Value,
    /// The tensors in a model.
    pub layout: serde_json::Value,
    /// The files that it read.
    pub inputs: Vec<Input>,
    /// The names of the data set's labels; none in regression.
    pub labels: Vec<String>,
}

impl Store {
    /// All runs, oldest first.
    pub fn runs(&mut self) -> Result<Vec<Run>, StoreError> {
        self.runs_between(RunId(0), RunId(i64::MAX))
    }

    /// The run with this id, or the newest for `latest`.
    pub fn run(&mut self, name: &str) -> Result<Run, StoreError> {
        let query = "SELECT max(id) FROM runs WHERE ?1 = 'latest' OR CAST(id AS TEXT) = ?1";
        let id: Option<i64> = block_on(sqlx::query_scalar(query).bind(name).fetch_one(self.sql()))?;
        let id = id.ok_or_else(|| {
            let path = self.path().display();
            StoreError::BadRequest(format!(
                "{path} has no run {name:?}; `swarm-sim runs` lists the ids"
            ))
        })?;
        self.run_by_id(RunId(id))
    }

    /// The run with this id.
    pub fn run_by_id(&mut self, id: RunId) -> Result<Run, StoreError> {
        let mut row = self.run_row(id)?;
        let folder = self.folder(id, row.try_get("folder")?);
        let is_alive = row.try_get::<&str, _>("status")? == "running"
            && (is_locked(&folder) || self.lease.is_none() && is_written_elsewhere(&self.file));
        if !is_alive {
            // It may have ended between the two looks.
            row = self.run_row(id)?;
        }
        let status = match row.try_get("status")? {
            "running" if is_alive => Status::Running,
            "finished" => Status::Finished,
            "failed" => Status::Failed,
            _ => Status::Interrupted,
        };
        let query = "SELECT metric, mean, time_ns, encounter_index, round \
            FROM metrics JOIN evaluations USING (run, evaluation) \
            WHERE run = ?1 AND evaluation = (SELECT max(evaluation) FROM evaluations WHERE run = ?1)";
        let last: Vec<(String, Option<f64>, _, _, _)> =
            block_on(sqlx::query_as(query).bind(id.0).fetch_all(self.sql()))?;
        let evaluated = last.first().map(|&(_, _, time_ns, encounter_index, round)| Evaluated {
            sim_seconds: Time::from_nanos(time_ns).seconds(),
            encounter_index,
            round,
        });
        let means = last.into_iter().map(|(metric, mean, ..)| (metric, mean));
        let fingerprint: Fingerprint = json(&row, "fingerprint")?;
        let (scored_on, warnings): (ScoredOn, Vec<Warning>) =
            (json(&row, "scored_on")?, json(&row, "warnings")?);
        let breakdown = Breakdown::of(Means::from_iter(means), &scored_on.split);
        let has_diverged = warnings.iter().any(|warning| warning.kind == WarningKind::Diverged);
        let devices_diverged = has_diverged.then(|| self.devices_diverged(id)).transpose()?;
        let report: Option<RunReport> = json(&row, "report")?;
        Ok(Run {
            id,
            name: row.try_get("name")?,
            status,
            stopped_by: row.try_get("stopped_by")?,
            warnings,
            digest: row.try_get("digest")?,
            backend: row.try_get("backend")?,
            hardware: row.try_get("hardware")?,
            devices: row.try_get("devices")?,
            encounters: row.try_get("encounters")?,
            encounters_missed: row.try_get("encounters_missed")?,
            rounds: row.try_get("rounds")?,
            messages: MessageCounts {
                sent: row.try_get("messages_sent")?,
                delivered: row.try_get("messages_delivered")?,
                lost: row.try_get("messages_lost")?,
            },
            bytes_sent: row.try_get("bytes_sent")?,
            train_steps: row.try_get("train_steps")?,
            sim_seconds: seconds(&row, "time_ns")?,
            wall_seconds: row.try_get("wall_seconds")?,
            metrics: breakdown.splits.get(&scored_on.split).cloned().unwrap_or_default(),
            scored_on,
            breakdown,
            devices_diverged,
            parent: row.try_get::<Option<i64>, _>("parent")?.map(RunId),
            parent_digest: row.try_get("parent_digest")?,
            scoring: json(&row, "scoring")?,
            privacy: report.as_ref().and_then(|it| it.privacy.clone()),
            report,
            logged: json(&row, "logged")?,
            progress: row.try_get("progress")?,
            computed: match status {
                Status::Finished | Status::Failed => None,
                Status::Running | Status::Interrupted => match json(&row, "computed")? {
                    None if fingerprint.is_empty() => Some(self.reached_by_last_evaluation(id)?),
                    computed => computed,
                },
            },
            started_at: row.try_get("started_at")?,
            version: row.try_get("version")?,
            fingerprint,
            error: row.try_get("error")?,
            non_finite: row.try_get("non_finite")?,
            counters: json(&row, "counters")?,
            encounter_index: row.try_get("encounter_index")?,
            evaluated,
            folder,
            has_history: row.try_get("has_history")?,
            lineage_format: row.try_get("lineage_format")?,
        })
    }

    fn devices_diverged(&mut self, run: RunId) -> Result<u64, StoreError> {
        let query = "SELECT count(*) FROM scores WHERE run = ?1 AND metric = 'loss' AND (score IS NULL OR abs(score) > 1e308) \
            AND evaluation = (SELECT max(evaluation) FROM evaluations WHERE run = ?1)";
        Ok(block_on(sqlx::query_scalar(query).bind(run.0).fetch_one(self.sql()))?)
    }

    /// What the run was made from.
    pub fn provenance(&mut self, run: &Run) -> Result<Provenance, StoreError> {
        let row = self.run_row(run.id)?;
        let query =
            "SELECT path, bytes, sha256, is_scenario FROM inputs WHERE run = ? ORDER BY input";
        let inputs = block_on(sqlx::query_as(query).bind(run.id.0).fetch_all(self.sql()))?;
        let query = sqlx::query_scalar("SELECT name FROM labels WHERE run = ? ORDER BY label");
        let mut provenance = Provenance {
            scenario: json(&row, "scenario")?,
            layout: json(&row, "layout")?,
            inputs: inputs
                .into_iter()
                .map(|(path, bytes, sha256, is_scenario)| Input {
                    path,
                    bytes,
                    sha256,
                    is_scenario,
                })
                .collect(),
            labels: block_on(query.bind(run.id.0).fetch_all(self.sql()))?,
        };
        self.locate_inputs(&mut provenance.scenario, &mut provenance.inputs);
        Ok(provenance)
    }

    /// 0.1.0 put it beside the name that it was given, which may have been a link.
    fn folder(&self, run: RunId, tag: &str) -> PathBuf {
        let [own, linked] =
            [&self.folders, &Folders::beside(self.path())].map(|it| it.of_run(run, tag));
        if !own.exists() && linked.exists() { linked } else { own }
    }

    fn run_row(&mut self, id: RunId) -> Result<SqliteRow, StoreError> {
        Ok(block_on(
            sqlx::query("SELECT * FROM runs WHERE id = ?").bind(id.0).fetch_one(self.sql()),
        )?)
    }
}
