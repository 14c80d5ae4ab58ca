//! The runs that sweeps made, and the curves by which runs are compared.

use device_api::Time;
use pollster::block_on;

use crate::{Run, RunId, Store, StoreError};

/// One metric's mean over the devices, and how far the run had come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reading {
    /// The mean, which may be NaN.
    pub score: f64,
    /// The simulated time.
    pub sim_seconds: f64,
    /// The encounters that had opened.
    pub encounter_index: u64,
    /// The rounds that were over, if the algorithm counts rounds.
    pub round: Option<u64>,
    /// The bytes that had been sent.
    pub bytes_sent: u64,
    /// The training steps of all devices so far.
    pub train_steps: u64,
    /// The real time at which it was stored.
    pub wall_seconds: f64,
}

impl Store {
    /// Notes that `run` is a point of a sweep. `identity` is a hash of its settings and inputs.
    pub fn set_point(&mut self, run: RunId, identity: &str, label: &str) -> Result<(), StoreError> {
        let query = sqlx::query("SELECT 1 FROM points WHERE (run, identity, label) = (?, ?, ?)");
        let query = query.bind(run.0).bind(identity).bind(label);
        if block_on(query.fetch_optional(self.sql()))?.is_some() {
            return Ok(());
        }
        self.make_writable()?;
        let query = sqlx::query("REPLACE INTO points (run, identity, label) VALUES (?, ?, ?)");
        block_on(query.bind(run.0).bind(identity).bind(label).execute(self.sql()))?;
        Ok(())
    }

    /// What the latest sweep to include this run called it.
    pub fn point_label(&mut self, run: &Run) -> Result<Option<String>, StoreError> {
        let query = sqlx::query_scalar("SELECT label FROM points WHERE run = ?");
        Ok(block_on(query.bind(run.id.0).fetch_optional(self.sql()))?)
    }

    /// The runs with this identity, newest first, on this backend if one is named.
    pub fn runs_of_point(
        &mut self,
        identity: &str,
        backend: Option<&str>,
    ) -> Result<Vec<Run>, StoreError> {
        let query = "SELECT run FROM points JOIN runs ON id = run \
            WHERE identity = ? AND backend = ifnull(?, backend) ORDER BY run DESC";
        let query = sqlx::query_scalar(query).bind(identity).bind(backend);
        let ids: Vec<i64> = block_on(query.fetch_all(self.sql()))?;
        ids.into_iter().map(|id| self.run_by_id(RunId(id))).collect()
    }

    /// The runs whose ids are from `first` to `last`.
    pub fn runs_between(&mut self, first: RunId, last: RunId) -> Result<Vec<Run>, StoreError> {
        let query = sqlx::query_scalar("SELECT id FROM runs WHERE id BETWEEN ? AND ? ORDER BY id");
        let ids: Vec<i64> = block_on(query.bind(first.0).bind(last.0).fetch_all(self.sql()))?;
        ids.into_iter().map(|id| self.run_by_id(RunId(id))).collect()
    }

    /// One metric at each of the run's evaluations, in order.
    pub fn readings(&mut self, run: &Run, metric: &str) -> Result<Vec<Reading>, StoreError> {
        let query = "SELECT mean, time_ns, encounter_index, round, bytes_sent, train_steps, wall_seconds \
            FROM evaluations JOIN metrics USING (run, evaluation) \
            WHERE run = ? AND metric = ? ORDER BY evaluation";
        let query = sqlx::query_as(query).bind(run.id.0).bind(metric);
        let rows: Vec<(Option<f64>, _, _, _, _, _, _)> = block_on(query.fetch_all(self.sql()))?;
        let reading =
            |(mean, time_ns, encounter_index, round, bytes_sent, train_steps, wall_seconds)| {
                Reading {
                    score: Option::unwrap_or(mean, f64::NAN),
                    sim_seconds: Time::from_nanos(time_ns).seconds(),
                    encounter_index,
                    round,
                    bytes_sent,
                    train_steps,
                    wall_seconds,
                }
            };
        Ok(rows.into_iter().map(reading).collect())
    }
}
