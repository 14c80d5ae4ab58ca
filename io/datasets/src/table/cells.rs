//! The values of the columns in use, for every row.

use std::ops::Range;

use diagnostic::diagnostic;
use input_files::{DecimalMark, InputError, NumberError, Row, check_rows, excerpt};

use super::columns::{Content, Slot};
use super::roles::Roles;
use super::sheet::{Sheet, is_missing, is_missing_number, number};
use crate::limits::{LABELS_MAX, VALUES_MAX, count_values};
use crate::log::Log;
use crate::names::Names;
use crate::settings::Missing;

/// A matrix with one column for each of [`Roles::slots`].
///
/// A name is stored as its code, and a missing cell as NaN. The test file's rows follow the others.
pub(super) struct Cells {
    pub roles: Roles,
    /// For each slot, the names met in it.
    pub names: Vec<Names>,
    /// For each slot, how many of its cells are missing.
    pub missing: Vec<usize>,
    values: Vec<f64>,
}

impl Cells {
    pub fn new(roles: Roles) -> Self {
        let width = roles.slots().count();
        Self {
            roles,
            names: vec![Names::default(); width],
            missing: vec![0; width],
            values: Vec::new(),
        }
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.names.len()
    }

    pub fn target_slots(&self) -> Range<usize> {
        self.roles.features.len()..self.roles.features.len() + self.roles.targets.len()
    }

    fn row(&self, row: u32) -> &[f64] {
        &self.values[row as usize * self.names.len()..][..self.names.len()]
    }

    pub fn features(&self, row: u32) -> &[f64] {
        &self.row(row)[..self.roles.features.len()]
    }

    pub fn targets(&self, row: u32) -> &[f64] {
        &self.row(row)[self.target_slots()]
    }

    pub fn time(&self, row: u32) -> Option<f64> {
        self.roles.time.map(|_| self.row(row)[self.target_slots().end])
    }

    /// The code of the row's series; the same for all if there is only one.
    pub fn series(&self, row: u32) -> f64 {
        self.roles.series.map_or(0.0, |_| self.row(row)[self.names.len() - 1])
    }

    /// Fills the missing features of `row` from those of `earlier`.
    pub fn fill_from(&mut self, row: u32, earlier: u32) {
        let [row, earlier] = [row, earlier].map(|row| row as usize * self.names.len());
        for slot in 0..self.roles.features.len() {
            if self.values[row + slot].is_nan() {
                self.values[row + slot] = self.values[earlier + slot];
            }
        }
    }

    /// Appends a sheet's rows. `columns` gives each slot's column in that sheet.
    pub fn read(
        &mut self,
        sheet: &mut Sheet,
        columns: &[usize],
        policy: Missing,
        log: &mut Log,
    ) -> Result<usize, InputError> {
        let (path, style) = (sheet.table.path().to_owned(), sheet.table.numbers());
        let described: Vec<_> = columns.iter().map(|&column| sheet.describe(column)).collect();
        let slots: Vec<Slot> = self.roles.slots().copied().collect();
        let target_slots = self.target_slots();
        check_rows(&path, VALUES_MAX / slots.len().max(1))?;
        let (mut total_line, mut totals) = (None, 0);
        let rows = sheet.for_each_row(|row| {
            total_line = is_total(row).then(|| row.line());
            totals += usize::from(total_line.is_some());
            let error = |problem: String, remedy| InputError::new(&path, problem, remedy).at_line(row.line());
            count_values(self.rows() + 1, &[slots.len()]).map_err(|limit| error(limit.into(), "use a part of the table"))?;
            memory_limit::reserve(&mut self.values, slots.len())
                .map_err(|shortage| error(format!("reading on needs {shortage}"), "use a part of the table"))?;
            for (place, (slot, &column)) in slots.iter().zip(columns).enumerate() {
                let cell = row.cell(column);
                let fault = |(problem, remedy)| error(format!("in column {}, {problem}", described[place]), remedy);
                let is_unknown = if slot.content == Content::Names { is_missing } else { is_missing_number };
                let value = if !is_unknown(cell) {
                    let names = &mut self.names[place];
                    let value = value_of(cell, slot.content, style, names, target_slots.contains(&place)).map_err(fault)?;
                    if names.count() > LABELS_MAX && place < target_slots.end {
                        let problem = format!("there are more than {LABELS_MAX} different values");
                        return Err(fault((problem, "check that it is the right column")));
                    }
                    value
                } else if policy == Missing::Error {
                    let shown = if cell.is_empty() { String::new() } else { format!(" ({})", excerpt(cell)) };
                    let remedy = "set data.missing to `drop`, `mean`, `zero` or `previous`, or leave the column out";
                    return Err(fault((format!("the value is missing{shown}"), remedy)));
                } else {
                    self.missing[place] += 1;
                    f64::NAN
                };
                self.values.push(value);
            }
            Ok(()) })?;
        if let Some(line) = total_line {
            let problem =
                format!("{}, line {line}: the last row looks like a total", path.display());
            // If other rows begin alike, the word may be a label, as `average` is.
            if totals == 1 {
                log.questions.push(diagnostic!(
                    "data" => "{problem}"; "remove it, or move it up if it is a sample"
                ));
            } else {
                log.warnings.push(format!(
                    "{problem}, as {} other(s) do; all were read as samples",
                    totals - 1
                ));
            }
        }
        Ok(rows)
    }
}

fn is_total(row: &Row) -> bool {
    const WORDS: [&str; 6] = ["total", "totals", "grand total", "sum", "average", "mean"];
    let first = row.cells().find(|cell| !cell.is_empty()).unwrap_or("").trim_end_matches(':');
    WORDS.iter().any(|word| first.eq_ignore_ascii_case(word))
}

/// A cell's value, or a problem and its remedy.
fn value_of(
    cell: &str,
    content: Content,
    style: DecimalMark,
    names: &mut Names,
    is_target: bool,
) -> Result<f64, (String, &'static str)> {
    match content {
        Content::Names => Ok(f64::from(names.code(cell))),
        Content::Numbers => number(cell, style).map_err(|error| {
            let remedy = match error {
                NumberError::Ambiguous => "set data.decimal_mark to \"point\" or \"comma\"",
                NumberError::NotANumber if is_target => {
                    "correct it, or set data.task to `classification` if it is a label"
                }
                NumberError::NotANumber => {
                    "correct it, or list the column under data.categorical or data.ignore"
                }
                _ => error.remedy(),
            };
            (error.problem(cell), remedy)
        }),
        Content::Times(times) => times.read(cell, style).ok_or_else(|| {
            let problem = format!("{} is not a time like the others", excerpt(cell));
            (problem, "write all as numbers, or all as dates such as 2024-01-31 09:30")
        }),
    }
}
