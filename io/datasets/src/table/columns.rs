//! What a column holds, judged by a sample of its cells.

use input_files::NumberError;

use super::dates::TimeStyle;
use super::sheet::{Sheet, number};
use crate::{Column, DataError, RowNumber};

/// How a column's cells are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    Numbers,
    Names,
    Times(TimeStyle),
}

/// One use of a column. A forecast uses the same column as a feature and as the target.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub column: usize,
    pub content: Content,
}

pub(super) fn find_all(
    sheet: &Sheet,
    columns: &[Column],
    key: &'static str,
) -> Result<Vec<usize>, DataError> {
    let mut found = Vec::new();
    for column in columns {
        let column = sheet.find(column, key)?;
        if found.contains(&column) {
            return Err(DataError::setting(
                key,
                format!("column {} is listed twice", sheet.describe(column)),
            ));
        }
        found.push(column);
    }
    Ok(found)
}

/// How many sampled cells are text, and how many are not missing.
pub(super) fn count_text(sheet: &Sheet, column: usize) -> (usize, usize) {
    let is_text = |cell: &&str| number(cell, sheet.table.numbers()) == Err(NumberError::NotANumber);
    (sheet.sampled(column).filter(is_text).count(), sheet.sampled(column).count())
}

/// A few words among numbers are mistakes, to be reported where they stand.
pub(super) fn is_text(sheet: &Sheet, column: usize) -> bool {
    let (text, all) = count_text(sheet, column);
    text * 2 > all
}

/// A spreadsheet's margin: no name and no values.
pub(super) fn is_blank(sheet: &Sheet, column: usize) -> bool {
    sheet.name(column).is_none()
        && sheet.table.sample().iter().all(|row| row.cell(column).is_empty())
}

pub(super) fn row_number(sheet: &Sheet, column: usize) -> Option<RowNumber> {
    let numbers = sheet.sampled(column).map(|cell| sheet.table.numbers().parse(cell).ok());
    RowNumber::of(sheet.table.header().map(|it| it.cell(column)), numbers.collect::<Option<_>>()?)
}

/// There, only a usual name over whole numbers of which none repeats made a row number.
pub(super) fn row_number_in_format_1(sheet: &Sheet, column: usize) -> Option<RowNumber> {
    let numbers = sheet.sampled(column).map(|cell| sheet.table.numbers().parse(cell).ok());
    let mut numbers: Vec<f64> = numbers.collect::<Option<_>>()?;
    numbers.sort_by(f64::total_cmp);
    let name = sheet.table.header().map(|it| it.cell(column));
    let is_unique = numbers.is_sorted_by(|one, other| one < other);
    RowNumber::of(name, numbers).filter(|&found| found == RowNumber::Named && is_unique)
}
