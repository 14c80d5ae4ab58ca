//! A table's rows and columns, by the names that a scenario gives them.

use std::path::Path;

use input_files::{DecimalMark, InputError, NumberError, Row, Table, TableOptions, excerpt};

use crate::DataError;
use crate::error::some_of;
use crate::settings::{Column, TableData};

/// A table whose rows all have the same width.
pub(crate) struct Sheet {
    pub table: Table,
}

/// Whether a cell says that its value is not known.
pub(crate) fn is_missing(cell: &str) -> bool {
    const MARKS: [&str; 9] = ["", "?", "na", "n/a", "nan", "null", "#n/a", "<na>", "\\n"];
    cell.len() <= 4 && MARKS.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// As [`is_missing`], with the marks that are fair names for a label or a category.
pub(super) fn is_missing_number(cell: &str) -> bool {
    is_missing(cell) || ["-", "–", "—", ".", "None"].contains(&cell)
}

/// A cell as a number that an `f32` can hold; true and false are 1 and 0.
pub(super) fn number(cell: &str, style: DecimalMark) -> Result<f64, NumberError> {
    match style.parse(cell) {
        Ok(number) if !(number as f32).is_finite() => Err(NumberError::TooLarge),
        Err(_) if cell.eq_ignore_ascii_case("true") => Ok(1.0),
        Err(_) if cell.eq_ignore_ascii_case("false") => Ok(0.0),
        parsed => parsed,
    }
}

pub(super) fn options(data: &TableData) -> TableOptions {
    let TableData { header, delimiter, decimal_mark, is_of_format_1, .. } = *data;
    TableOptions { header, delimiter, numbers: decimal_mark, is_of_format_1 }
}

impl Sheet {
    pub fn open(path: &Path, options: TableOptions) -> Result<Self, InputError> {
        let table = Table::open_with(path, options)?;
        if table.sample().is_empty() {
            return Err(InputError::new(
                path,
                "the table has no data rows",
                "check that it is the right file",
            ));
        }
        Ok(Self { table })
    }

    /// A column's name in the header, if it has one.
    pub fn name(&self, column: usize) -> Option<&str> {
        self.table.header().map(|header| header.cell(column)).filter(|name| !name.is_empty())
    }

    /// A column as messages call it.
    pub fn describe(&self, column: usize) -> String {
        self.name(column).map_or_else(|| column.to_string(), excerpt)
    }

    /// The column that the setting `key` names.
    pub fn find(&self, column: &Column, key: &'static str) -> Result<usize, DataError> {
        let (path, width) = (self.table.path().display(), self.table.width());
        self.table.find(column)?.ok_or_else(|| {
            let problem = match (column, self.table.header()) {
                (Column::Position(position), _) => format!(
                    "{path} has {width} column(s), so none is at {position}; positions count from 0, or back from -1"
                ),
                (Column::Name(name), Some(header)) => {
                    let mut names: Vec<_> = header.cells().take(width).collect();
                    if width > 12 {
                        let distance = |other: &&str| strsim::levenshtein(&excerpt(other).to_lowercase(), &excerpt(name).to_lowercase());
                        names.sort_by_cached_key(distance);
                    }
                    format!("{path} has no column {}; it has {}", excerpt(name), some_of(names))
                }
                (Column::Name(name), None) => format!(
                    "{path} has no header to find {} in; give the column's position, or set data.header",
                    excerpt(name)
                ),
            };
            DataError::setting(key, problem)
        })
    }

    /// A column's cells in the first rows, without the missing ones and repeats of the header.
    pub fn sampled(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        let rows = self.table.sample().iter().filter(|row| !repeats(self.table.header(), row));
        rows.map(move |row| row.cell(column)).filter(|cell| !is_missing_number(cell))
    }

    /// Calls `visit` with each data row, and returns their number.
    pub fn for_each_row(
        &mut self,
        mut visit: impl FnMut(&Row) -> Result<(), InputError>,
    ) -> Result<usize, InputError> {
        let (path, width) = (self.table.path().to_owned(), self.table.width());
        let header = self.table.header().cloned();
        let mut rows = 0;
        while let Some(row) = self.table.next_row()? {
            // Files that were joined end to end repeat their header.
            if repeats(header.as_ref(), row) {
                continue;
            }
            if row.width() < width || row.filled_width() > width {
                let cells = if row.width() < width { row.width() } else { row.filled_width() };
                let problem = format!("the row has {cells} cell(s), and the table {width} columns");
                let remedy =
                    "complete or remove the row, and quote any cell that holds the delimiter";
                return Err(InputError::new(&path, problem, remedy).at_line(row.line()));
            }
            visit(row)?;
            rows += 1;
        }
        Ok(rows)
    }
}

fn repeats(header: Option<&Row>, row: &Row) -> bool {
    // A header of numbers, as pandas writes for unnamed columns, can equal a row by chance.
    let has_word = || row.cells().any(|cell| cell.contains(char::is_alphabetic));
    header.is_some_and(|header| header.cells().eq(row.cells())) && has_word()
}
