//! Compares recorded runs, and saves what a paper needs of them.

use std::path::{Path, PathBuf};

use experiments::Error;
use experiments::bundle::{BundleOptions, Packed};
use experiments::comparison::{Group, ReportOptions, gather};
use experiments::export::Export;
use run_store::{Run, Store};
use serde_json::{Value, json};

use crate::RecordedRun;

/// Runs of one store side by side, as `swarm-sim report` has them. Those that differ only by seed make one row.
#[derive(Clone, Debug)]
pub struct Report {
    runs: Vec<RecordedRun>,
    options: ReportOptions,
}

impl Report {
    /// Nothing is read or checked until it is asked for something.
    pub fn new(runs: impl IntoIterator<Item = RecordedRun>, options: ReportOptions) -> Self {
        Self { runs: runs.into_iter().collect(), options }
    }

    /// Saves the figure or the table in each of `files`, as its ending says, and returns what
    /// `swarm-sim report --json` prints.
    pub fn save(&self, files: &[&str]) -> Result<Value, Error> {
        let (mut store, groups) = self.groups()?;
        let files = Vec::from_iter(files.iter().map(PathBuf::from));
        Ok(json!(self.options.compare(&mut store, groups, &files)?))
    }

    /// Saves the runs' `metrics`, `scores`, `messages`, `encounters`, `usage` or `logs` as CSV, and returns
    /// the number of rows.
    pub fn export(&self, table: &str, file: impl AsRef<Path>) -> Result<u64, Error> {
        let (mut store, runs) = self.open()?;
        Export::new(table, &runs, true)?.save(&mut store, file.as_ref())
    }

    /// Packs all that the figure is made from, as `swarm-sim bundle` does.
    pub fn bundle(&self, file: impl AsRef<Path>, options: &BundleOptions) -> Result<Packed, Error> {
        let (mut store, groups) = self.groups()?;
        options.pack(&mut store, groups, &self.options, file.as_ref())
    }

    fn open(&self) -> Result<(Store, Vec<Run>), Error> {
        let first =
            self.runs.first().filter(|first| self.runs.iter().all(|run| run.store == first.store));
        let first =
            first.ok_or_else(|| Error::bad_input("a report needs some runs, all of one store"))?;
        let mut store = Store::open(&first.store)?;
        let runs =
            self.runs.iter().map(|it| store.run_by_id(it.run.id)).collect::<Result<_, _>>()?;
        Ok((store, runs))
    }

    fn groups(&self) -> Result<(Store, Vec<Group>), Error> {
        let (mut store, runs) = self.open()?;
        let (groups, notes) = gather(&mut store, runs)?;
        notes.iter().for_each(|note| tracing::info!("note: {note}"));
        Ok((store, groups))
    }
}
