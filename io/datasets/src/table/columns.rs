//! What a column holds, judged by a sample of its cells.

use input_files::{NumberError, name_key};

use super::dates::TimeStyle;
use super::sheet::{Sheet, number};
use crate::{Column, DataError};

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

/// Why a column is taken to number the rows. That is no feature, and in a file that is sorted by label it
/// gives the answer away.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RowNumber {
    /// It has a usual name, and hardly a value twice, unless it counts on.
    Named,
    /// Only its values say so, and a year's would too.
    Counting,
}

pub(super) fn row_number(sheet: &Sheet, column: usize) -> Option<RowNumber> {
    const NAMES: [&str; 7] = ["", "unnamed0", "index", "id", "row", "rowid", "no"];
    let whole =
        |cell| sheet.table.numbers().parse(cell).ok().filter(|number| number.fract() == 0.0);
    let mut numbers: Vec<f64> = sheet.sampled(column).map(whole).collect::<Option<_>>()?;
    let steps = numbers.windows(2).filter(|pair| (pair[1] - pair[0]).abs() == 1.0).count();
    let (all, rises) =
        (numbers.len(), numbers.windows(2).filter(|pair| pair[1] - pair[0] == 1.0).count());
    numbers.sort_by(f64::total_cmp);
    numbers.dedup();
    let [lowest, .., highest] = numbers[..] else { return None };
    let is_named =
        sheet.table.header().is_some_and(|it| NAMES.contains(&name_key(it.cell(column)).as_str()));
    // A row may stand twice, and tables that were joined count from the start again.
    if is_named && (numbers.len() * 10 > all * 9 || rises * 5 >= all * 4) {
        return Some(RowNumber::Named);
    } else if numbers.len() < all {
        return (rises * 100 >= all * 99).then_some(RowNumber::Counting);
    }
    let is_in_order = steps + 1 == all;
    // Rows may have been shuffled or removed since. So many measurements this close would repeat.
    let count = numbers.len() as f64;
    let is_unique_by_design = count >= 20.0 && highest - lowest < count * count / 12.0;
    (is_unique_by_design || (is_in_order && count >= 8.0)).then_some(RowNumber::Counting)
}
