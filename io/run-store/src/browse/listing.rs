//! Which runs have changed since the last look.

use std::collections::BTreeMap;

use pollster::block_on;
use serde::Serialize;
use sqlx::Row;

use super::Evaluated;
use crate::{Reached, Run, RunId, Store, StoreError};

/// A run, with what tells it from its neighbours in a list.
#[derive(Debug, Serialize)]
pub struct Listed {
    /// The run.
    #[serde(flatten)]
    pub run: Run,
    /// Its algorithm's kind.
    pub algorithm: Option<String>,
    /// Its seed, as text: not every seed is a JavaScript number.
    pub seed: Option<String>,
    /// The number of encounters that have opened.
    pub encounter_index: u64,
    /// How far it has really come.
    pub reached: Reached,
    /// When its last scores were taken.
    pub evaluated: Option<Evaluated>,
    /// The rounds that its algorithm was given.
    pub rounds_planned: Option<u64>,
    /// What a sweep called it.
    pub label: Option<String>,
    /// The user's metrics of which higher is better.
    pub maximized: Vec<String>,
}

/// What is new in a store.
#[derive(Debug, Default, Serialize)]
pub struct Changes {
    /// Runs that are new, or have moved on.
    pub changed: Vec<Listed>,
    /// Runs that were deleted.
    pub removed: Vec<RunId>,
}

/// What one watcher has been told.
#[derive(Default)]
pub struct Listing(BTreeMap<RunId, Seen>);

struct Seen {
    stamp: String,
    run: Run,
}

impl Listing {
    /// What has changed since the last call; at first, every run.
    pub fn update(&mut self, store: Option<&mut Store>) -> Result<Changes, StoreError> {
        let mut changes = Changes::default();
        let Some(store) = store else {
            changes.removed.extend(std::mem::take(&mut self.0).into_keys());
            return Ok(changes);
        };
        let query = "SELECT id, status || ' ' || folder || ' ' || wall_seconds || ' ' || ifnull(label, '') \
            FROM runs LEFT JOIN points ON run = id";
        let stamps: Vec<(i64, String)> = block_on(sqlx::query_as(query).fetch_all(store.sql()))?;
        let stamps: BTreeMap<_, _> =
            stamps.into_iter().map(|(id, stamp)| (RunId(id), stamp)).collect();
        changes.removed.extend(self.0.keys().filter(|id| !stamps.contains_key(id)));
        let mut news = Vec::new();
        for (id, stamp) in stamps {
            let seen = self.0.get(&id);
            // A process can die without updating its row.
            if seen.is_some_and(|seen| seen.stamp == stamp) && !stamp.starts_with("running") {
                continue;
            }
            let run = store.run_by_id(id)?;
            if seen.is_none_or(|seen| seen.run != run || seen.stamp != stamp) {
                let query = "SELECT scenario ->> '$.algorithm.kind', scenario -> '$.seed', \
                        iif(json_type(scenario, '$.algorithm.rounds') = 'integer', \
                            scenario ->> '$.algorithm.rounds', NULL) \
                    FROM runs WHERE id = ?";
                let row = block_on(sqlx::query(query).bind(id.0).fetch_one(store.sql()))?;
                changes.changed.push(Listed {
                    algorithm: row.try_get(0)?,
                    seed: row.try_get(1)?,
                    encounter_index: run.encounter_index,
                    reached: run.reached(),
                    evaluated: run.evaluated,
                    // SQLite reads a number from 2⁶³ on as a float.
                    rounds_planned: row.try_get(2).unwrap_or_default(),
                    label: store.point_label(&run)?,
                    maximized: run.scoring.maximized.clone(),
                    run: run.clone(),
                });
            }
            news.push((id, Seen { stamp, run }));
        }
        // Only now, so that the next call reports what a failed one missed.
        self.0.retain(|id, _| !changes.removed.contains(id));
        self.0.extend(news);
        Ok(changes)
    }
}
