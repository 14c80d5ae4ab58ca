//! The rows that a run has from its start.

use std::time::{Duration, Instant};

use pollster::block_on;
use serde::Serialize;
use sim_core::{Extent, LatestSaved, MapPosition};
use sqlx::Connection;

use super::batch_writer::BatchWriter;
use super::checkpoint_set::CheckpointSet;
use super::insert::{RunRows, json_list};
use super::replay::Replay;
use super::state_parts::StateParts;
use super::states::LastStates;
use crate::checkpoints::{CheckpointStorage, Thinning};
use crate::{
    CheckpointsUrl, Fingerprint, Run, RunId, ScoredOn, Scoring, Store, StoreError, packed_jobs,
};

/// Devices whose rows are in memory at once.
const DEVICES_AT_ONCE: usize = 4096;

/// A run that is about to start.
pub struct NewRun<'a> {
    /// The scenario's name.
    pub name: &'a str,
    /// The version of swarm-sim.
    pub version: &'a str,
    /// The hashes of the code that decides its results.
    pub fingerprint: &'a Fingerprint,
    /// The scenario, with every default and replacement filled in.
    pub scenario: &'a serde_json::Value,
    /// The tensors in a model.
    pub layout: &'a serde_json::Value,
    /// The backend's name.
    pub backend: &'a str,
    /// The instruction set or adapter that it uses.
    pub hardware: &'a str,
    /// The files that were read.
    pub inputs: &'a [Input],
    /// The names of the data set's labels; none in regression.
    pub labels: &'a [String],
    /// What its models are scored on.
    pub scored_on: ScoredOn,
    /// What else they are scored on and by.
    pub scoring: Scoring,
    /// The run of which it is a what-if.
    pub parent: Option<&'a Run>,
    /// The number of devices, a server aside.
    pub devices: usize,
    /// The devices in order, a server last.
    pub device_rows: Box<dyn Iterator<Item = DeviceRow<'a>> + 'a>,
    /// Where they were at some moments, if the trace says.
    pub positions: Vec<MapPosition>,
    /// Where it ends.
    pub extent: Extent,
    /// Whether its encounters, messages and all its states are kept.
    pub has_history: bool,
    /// What `wall_seconds` counts from.
    pub started: Instant,
    /// Where its checkpoints go, if not beside the store.
    pub checkpoints_url: Option<&'a CheckpointsUrl>,
    /// What its checkpoints may take together. The newest is kept whatever its size.
    pub checkpoint_budget_bytes: u64,
    /// Gets each checkpoint once it is stored.
    pub latest: LatestSaved,
}

/// A file that a run read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Input {
    /// Where it was.
    pub path: String,
    /// Its size.
    pub bytes: u64,
    /// Its SHA-256 in hexadecimal.
    pub sha256: String,
    /// Whether it is the scenario's own file, which says nothing that the resolved scenario does not.
    #[serde(skip)]
    pub is_scenario: bool,
}

/// A device and its data. Empty lists but `samples` are stored as NULL.
pub struct DeviceRow<'a> {
    /// Its name in the trace, its number in a topology, or `server`.
    pub label: String,
    /// The ids of its training samples.
    pub samples: Vec<u32>,
    /// Their rows in the training split.
    pub sample_rows: &'a [u32],
    /// The ids of the samples that it holds out.
    pub held_out: Vec<u32>,
    /// How many of its training samples have each label.
    pub label_counts: Vec<u32>,
    /// The labels that it wants a model for.
    pub goal_labels: &'a [u32],
    /// The name of its group.
    pub group: Option<&'a str>,
    /// Its `hardware.speed`.
    pub speed: f64,
}

pub(super) fn begin(mut store: Store, run: NewRun) -> Result<BatchWriter, StoreError> {
    store.make_writable()?;
    let folders = store.folders.clone();
    let kept_inputs = store.kept_inputs();
    kept_inputs.adopt(run.inputs)?;
    let mut transaction = block_on(store.sql().begin_with("BEGIN IMMEDIATE"))?;
    if let Some(path) = kept_inputs.adopt(run.inputs)?.first() {
        return Err(StoreError::Failed(format!(
            "{path} was deleted with its last run while this one was starting; give that input again"
        )));
    }
    let statement = "INSERT INTO runs (name, status, version, scenario, layout, backend, hardware, \
        devices, encounters, has_history, rounds, scored_on, fingerprint, lineage_format, scoring, parent, \
        parent_digest) VALUES (?, 'running', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id, folder";
    let query = sqlx::query_as(statement)
        .bind(run.name)
        .bind(run.version)
        .bind(run.scenario.to_string())
        .bind(run.layout.to_string())
        .bind(run.backend)
        .bind(run.hardware)
        .bind(run.devices as i64)
        .bind(run.extent.encounters as i64)
        .bind(run.has_history)
        .bind(run.extent.rounds.map(|_| 0))
        .bind(serde_json::json!(run.scored_on).to_string())
        .bind(serde_json::json!(run.fingerprint).to_string())
        .bind(packed_jobs::FORMAT)
        .bind(serde_json::json!(run.scoring).to_string())
        .bind(run.parent.map(|it| it.id.0))
        .bind(run.parent.and_then(|it| it.digest.as_deref()));
    let (id, random_part): (i64, String) = block_on(query.fetch_one(&mut *transaction))?;
    let id = RunId(id);
    // Before the commit, so that nobody sees a running run without a living process.
    let folder = folders.of_run(id, &random_part);
    let lock = crate::folders::lock(&folder)?;
    let storage = CheckpointStorage::new(&folder, run.checkpoints_url)
        .map_err(|error| StoreError::file(&folder, error))?;
    let budget_bytes = run.checkpoint_budget_bytes.min(i64::MAX as u64);
    let tables = &mut RunRows { sql: &mut transaction, run: id };
    let url = run.checkpoints_url.map(ToString::to_string);
    let statement =
        "INSERT INTO keeping (checkpoints_url, checkpoint_budget_bytes, run) VALUES (?, ?, ?)";
    tables.execute(statement, |cells| cells.add(url).count(budget_bytes))?;

    let inputs: Vec<_> = (0u32..).zip(run.inputs).collect();
    tables.insert("inputs", &inputs, |cells, (number, input)| {
        cells.add(number).add(&input.path).count(input.bytes).add(&input.sha256);
        cells.add(input.is_scenario);
    })?;
    let labels: Vec<_> = (0u32..).zip(run.labels).collect();
    tables.insert("labels", &labels, |cells, (number, name)| {
        cells.add(number).add(*name);
    })?;
    let mut rows = (0u32..).zip(run.device_rows).peekable();
    while rows.peek().is_some() {
        let chunk: Vec<_> = rows.by_ref().take(DEVICES_AT_ONCE).collect();
        tables.insert("devices", &chunk, |cells, (number, row)| {
            cells.add(number).add(&row.label).add(json_list(&row.samples));
            for list in [&row.held_out[..], &row.label_counts, row.goal_labels] {
                cells.add((!list.is_empty()).then(|| json_list(list)));
            }
            let are_ids = row.sample_rows == row.samples;
            let rows = || if are_ids { "null".to_owned() } else { json_list(row.sample_rows) };
            cells.add(run.has_history.then(rows));
        })?;
        // So that groups and speeds are known before the run's end fills in the rest.
        let is_marked = |row: &DeviceRow| row.group.is_some() || row.speed != 1.0;
        let marked = Vec::from_iter(chunk.iter().filter(|it| run.has_history && is_marked(&it.1)));
        tables.insert("usage", &marked, |cells, (number, row)| {
            cells.add(number).add(row.group).add(row.speed);
            cells.count(0).count(0).count(0).count(0).count(0).count(0).add(0.0);
        })?;
    }
    let positions = if run.has_history { &run.positions[..] } else { &[] };
    tables.insert("positions", positions, |cells, row| {
        cells.count(row.nanos).add(row.device).add(row.x).add(row.y).add(row.in_degrees);
    })?;
    block_on(transaction.commit())?;
    let NewRun { extent, started, .. } = run;
    Ok(BatchWriter {
        store,
        run: id,
        attempt: 1,
        lock,
        extent,
        started,
        earlier_seconds: 0.0,
        replay: Replay::default(),
        checkpoint_set: CheckpointSet::new(
            storage,
            Thinning { budget_bytes, kept: Vec::new() },
            run.latest,
        ),
        earlier_workers: Vec::new(),
        last_states: (!run.has_history).then(LastStates::default),
        state_parts: StateParts::default(),
        has_unflushed_wal: true,
        writing: Duration::ZERO,
    })
}
