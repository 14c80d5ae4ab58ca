//! Whether a table's first row is a header or data, where it is no plain row of names above numbers.

use super::Row;
use super::layout::is_value;
use crate::DecimalMark;

/// Fewer rows than this do not show a column's range.
const RANGE_ROWS_MIN: usize = 8;

/// Whether the cell stands for a value that is not known. `Na` is sodium.
pub(super) fn is_missing(cell: &str) -> bool {
    const MARKS: [&str; 15] = [
        "", "?", "-", "–", "—", ".", "na", "n/a", "#n/a", "<na>", "\\n", "null", "none", "unknown",
        "missing",
    ];
    cell != "Na" && MARKS.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// A row, and the rows below it to compare it with.
pub(super) struct FirstRow<'a> {
    row: &'a Row,
    below: Vec<&'a Row>,
}

impl<'a> FirstRow<'a> {
    /// The first of `rows`, if there are any.
    pub fn of(rows: &'a [Row]) -> Option<Self> {
        let (row, rest) = rows.split_first()?;
        // Files that were joined end to end repeat their header.
        let below = rest.iter().filter(|other| !other.cells().eq(row.cells())).collect();
        Some(Self { row, below })
    }

    fn columns(&self) -> std::ops::Range<usize> {
        0..self.row.filled_width()
    }

    fn under(&self, column: usize) -> impl Iterator<Item = &'a str> {
        self.below.iter().map(move |row| row.cell(column)).filter(|cell| !is_missing(cell))
    }

    fn all_under(&self, column: usize, test: impl Fn(&str) -> bool) -> bool {
        self.under(column).next().is_some() && self.under(column).all(test)
    }

    fn recurs(&self, column: usize) -> bool {
        self.under(column).any(|cell| cell == self.row.cell(column))
    }

    /// Whether most of its cells recur in their columns, as categories do and names do not.
    pub fn mostly_recurs(&self) -> bool {
        self.columns().filter(|&column| self.recurs(column)).count() * 2 > self.columns().len()
    }

    /// Whether it is a sample whose numbers are all missing: `?,?,?,cat`.
    pub fn is_all_missing(&self, holds_values: &[bool]) -> bool {
        let numbers = || self.row.cells().zip(holds_values).filter(|(_, holds)| **holds);
        // Empty cells alone may be columns without a name.
        let is_marked = numbers().any(|(cell, _)| !cell.is_empty());
        self.row.width() >= holds_values.len()
            && numbers().all(|(cell, _)| is_missing(cell))
            && (is_marked || self.columns().any(|column| self.recurs(column)))
    }

    /// How many numbers it has, if they count from 0.
    fn count(&self) -> Option<usize> {
        let numbers: Vec<&str> = self.row.cells().filter(|cell| is_value(cell)).collect();
        let counts = numbers.iter().enumerate().all(|(count, cell)| cell.parse() == Ok(count));
        (counts && numbers.len() >= 2).then_some(numbers.len())
    }

    /// Whether it is the header that pandas gives unnamed columns: `0,1,2`, `,0,1` or `0,1,label`.
    pub fn counts_columns(&self, holds_values: &[bool]) -> bool {
        let Some(count) = self.count() else { return false };
        let mut cells = self.row.cells().zip(holds_values).enumerate();
        let has_name = cells.any(|(column, (cell, &holds))| {
            holds && !is_value(cell) && (!is_missing(cell) || (column == 0 && cell.is_empty()))
        });
        // A short `0,1,2` is as likely to be data, and a first time of `0` often has no decimals.
        has_name || count >= 6 || self.columns().skip(1).any(|column| self.differs_in_form(column))
    }

    /// Whether the cell is a whole number above nothing but words, or nothing but decimals.
    fn differs_in_form(&self, column: usize) -> bool {
        let has_decimals = |cell: &str| is_value(cell) && cell.contains(['.', ',']);
        self.row.cell(column).parse::<i64>().is_ok()
            && self.under(column).nth(1).is_some()
            && (self.all_under(column, has_decimals) || self.all_under(column, |c| !is_value(c)))
    }

    /// Why it may be a header although it has values.
    pub fn doubt(&self) -> Option<&'static str> {
        let numbers = numbers_of(self.row);
        let is_ordered = numbers.len() >= 2
            && (numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b));
        let outliers = || self.columns().filter(|&column| self.is_outlier(column)).count();
        let alone_steps_evenly = numbers.len() >= 3
            && steps_evenly(&numbers)
            && !self.below.iter().any(|row| steps_evenly(&numbers_of(row)));
        if self.below.is_empty() {
            None
        } else if self.columns().any(|column| self.is_name(column)) {
            Some("it has a name among its numbers")
        } else if self.count() == Some(self.columns().len()) {
            Some("it counts from 0, as pandas' header does")
        } else if is_ordered && outliers() * 2 > numbers.len() {
            Some("its numbers are in order, and unlike those below")
        } else if is_ordered && alone_steps_evenly && (numbers.len() >= 4 || outliers() > 0) {
            Some("its numbers alone go in even steps")
        } else {
            None
        }
    }

    /// Whether the cell is a word or a date above numbers, or a column's usual name above other words.
    fn is_name(&self, column: usize) -> bool {
        const USUAL: &str = "label labels class target y id name type category group sample";
        let cell = self.row.cell(column);
        let is_number = |cell: &str| DecimalMark::Point.parse(cell).is_ok();
        let is_usual = USUAL.split(' ').any(|name| cell.eq_ignore_ascii_case(name));
        let is_word = !is_value(cell) && !is_missing(cell);
        (is_word && self.all_under(column, is_value))
            || (crate::DateOrder::fits_either(cell) && self.all_under(column, is_number))
            || (is_usual && !self.recurs(column))
    }

    /// Whether the cell is unlike the rest of its column.
    fn is_outlier(&self, column: usize) -> bool {
        let cell = self.row.cell(column);
        let Some(value) = number(cell) else {
            let mut others: Vec<&str> = self.under(column).collect();
            others.sort_unstable();
            let all_repeat = others.chunk_by(|a, b| a == b).all(|same| same.len() > 1);
            let is_new = !is_missing(cell) && !self.recurs(column);
            return is_new && all_repeat && others.len() >= RANGE_ROWS_MIN;
        };
        let others: Vec<f64> = self.under(column).filter_map(number).collect();
        let low = others.iter().copied().fold(f64::INFINITY, f64::min);
        let high = others.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        // The first row of a sorted table lies just outside the others' range, so that says nothing.
        let margin = if others.len() < RANGE_ROWS_MIN { 10.0 * high.max(-low) } else { high - low };
        let is_far = value < low - margin || value > high + margin;
        let is_tiny = value > 0.0 && value * 10.0 < low;
        (others.len() > 1 && (is_far || is_tiny)) || self.differs_in_form(column)
    }
}

fn number(cell: &str) -> Option<f64> {
    DecimalMark::Point.parse(cell).or_else(|_| DecimalMark::Comma.parse(cell)).ok()
}

fn numbers_of(row: &Row) -> Vec<f64> {
    row.cells().filter_map(number).collect()
}

fn steps_evenly(numbers: &[f64]) -> bool {
    let [first, second, ..] = numbers else { return false };
    let step = second - first;
    step != 0.0 && numbers.windows(2).all(|two| (two[1] - two[0] - step).abs() < step.abs() * 1e-3)
}
