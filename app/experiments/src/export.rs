//! Saves runs' tables as CSV.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use input_files::spreadsheet_cell;
use run_store::{Cell, Run, Store, Table};
use serde::Serialize;

use crate::{Error, destination};

/// These tables have only some of their columns in a file, in this order.
const COLUMNS: [(&str, &str); 2] = [
    (
        "metrics",
        "sim_seconds,round,metric,mean,min,max,p10,p25,median,p75,p90,encounter_index,bytes_sent,train_steps",
    ),
    (
        "usage",
        "device,group,speed,computing_seconds,sending_seconds,waiting_seconds,off_seconds,bytes_sent,bytes_received,joules",
    ),
];

/// One table of some runs, which have been checked for it.
pub struct Export<'a> {
    table: Table,
    /// Each column's name, and its place in the table.
    columns: Vec<(String, usize)>,
    runs: &'a [Run],
    is_labelled: bool,
}

impl<'a> Export<'a> {
    /// If it `is_labelled`, each row begins with its `run`, that one's `label` and its `seed`.
    pub fn new(name: &str, runs: &'a [Run], is_labelled: bool) -> Result<Self, Error> {
        let table = Table::named(name)?;
        for run in runs {
            table.check(run)?;
            if run.is_dry() && ["metrics", "scores"].contains(&name) {
                return Err(Error::bad_input(format!(
                    "run {} was a dry run, and has no {name}; run its scenario without --dry-run",
                    run.id
                )));
            }
        }
        let mut columns = Vec::from_iter(table.columns().into_iter().map(|it| it.name).zip(0..));
        if let Some((_, chosen)) = COLUMNS.iter().find(|it| it.0 == name) {
            let place = |name: &str| chosen.split(',').position(|it| it == name);
            columns.retain(|(name, _)| place(name).is_some());
            columns.sort_by_key(|(name, _)| place(name));
        }
        Ok(Self { table, columns, runs, is_labelled })
    }

    /// Returns the number of rows.
    pub fn save(&self, store: &mut Store, path: &Path) -> Result<u64, Error> {
        destination::check_against_runs([&path.to_owned()], store, self.runs)?;
        let front = if self.is_labelled { &["run", "label", "seed"][..] } else { &[] };
        let header = front.iter().copied().chain(self.columns.iter().map(|it| &*it.0));
        save_csv(path, &Vec::from_iter(header), |write| {
            for run in self.runs {
                let label = store.point_label(run)?.unwrap_or_else(|| run.name.clone());
                let seed = store.provenance(run)?.scenario["seed"]
                    .as_u64()
                    .map_or(Cell::Null, Cell::Unsigned);
                let own = [Cell::Integer(run.id.0), Cell::Text(label.into()), seed];
                let mut cursor = self.table.cursor(store, run)?;
                while let Some(batch) = cursor.read(store)? {
                    (0..batch[0].len()).try_for_each(|row| {
                        let cells = self.columns.iter().map(|&(_, column)| &batch[column][row]);
                        write(&mut own[..front.len()].iter().chain(cells).cloned())
                    })?;
                }
            }
            Ok(())
        })
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Written<'a> {
    Nothing(Option<()>),
    Integer(i128),
    Float(f64),
    Flag(bool),
    Text(Cow<'a, str>),
}

type WriteRow<'a> = dyn FnMut(&mut dyn Iterator<Item = Cell>) -> Result<(), Error> + 'a;

/// Saves the rows that `fill` writes, and returns their number. NaN is an empty cell.
pub(crate) fn save_csv(
    path: &Path,
    header: &[&str],
    fill: impl FnOnce(&mut WriteRow) -> Result<(), Error>,
) -> Result<u64, Error> {
    let (mut rows, mut cause) = (0, None);
    let saved = destination::save_with(path, |file| {
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(file);
        writer.write_record(header)?;
        let mut unwritten = None;
        let filled = fill(&mut |cells| {
            let cells = Vec::from_iter(cells);
            rows += 1;
            writer.serialize(Vec::from_iter(cells.iter().map(written))).map_err(|error| {
                unwritten = Some(error.into_kind());
                Error::Interrupted
            })
        });
        match (filled, unwritten) {
            (_, Some(csv::ErrorKind::Io(error))) => Err(error),
            (Err(error), _) => Err(io::Error::other(cause.insert(error).to_string())),
            (Ok(()), _) => writer.flush(),
        }
    });
    cause.map_or(saved, Err).map(|()| rows)
}

fn written(cell: &Cell) -> Written<'_> {
    match cell {
        Cell::Null => Written::Nothing(None),
        Cell::Float(number) if number.is_nan() => Written::Nothing(None),
        &Cell::Integer(number) => Written::Integer(number.into()),
        &Cell::Unsigned(number) => Written::Integer(number.into()),
        &Cell::Float(number) => Written::Float(number),
        &Cell::Flag(flag) => Written::Flag(flag),
        Cell::Text(text) => Written::Text(spreadsheet_cell(text)),
    }
}
