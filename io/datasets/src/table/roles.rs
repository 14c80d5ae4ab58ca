//! Decides what each column is for.

use input_files::{NumberError, name_key};

use super::dates::TimeStyle;
use super::settings::{Column, TableData};
use super::sheet::{Sheet, number};
use super::{order, target};
use crate::DataError;
use crate::error::abridged;
use crate::load::Log;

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

/// The columns in use.
pub(super) struct Roles {
    pub features: Vec<Slot>,
    pub targets: Vec<Slot>,
    pub time: Option<Slot>,
    pub series: Option<Slot>,
}

impl Roles {
    pub fn decide(data: &TableData, sheet: &Sheet, log: &mut Log) -> Result<Self, DataError> {
        let targets = target::find(data, sheet, log)?;
        let series =
            data.series.as_ref().map(|column| sheet.find(column, "data.series")).transpose()?;
        let mut roles = Self {
            features: Vec::new(),
            time: None,
            series: series.map(|column| Slot { column, content: Content::Names }),
            targets,
        };
        roles.time = order::find(data, sheet, &roles, log)?;
        let has_dates =
            roles.time.is_some_and(|slot| slot.content != Content::Times(TimeStyle::Numbers));
        if data.day_first.is_some() && !has_dates {
            let problem = "no column of dates orders the rows; set data.time, or remove this key";
            return Err(DataError::setting("data.day_first", problem));
        }
        roles.features = roles.choose_features(data, sheet, log)?;
        Ok(roles)
    }

    /// Every slot, in the order in which a row's values are kept.
    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.features.iter().chain(&self.targets).chain(&self.time).chain(&self.series)
    }

    fn choose_features(
        &self,
        data: &TableData,
        sheet: &Sheet,
        log: &mut Log,
    ) -> Result<Vec<Slot>, DataError> {
        let categorical = find_all(sheet, &data.categorical, "data.categorical")?;
        let columns = match &data.features {
            Some(listed) => self.listed_features(listed, &categorical, data, sheet)?,
            None => self.default_features(&categorical, data, sheet, log)?,
        };
        if let Some(&unused) = categorical.iter().find(|column| !columns.contains(column)) {
            let problem = format!("column {} is not among the features", sheet.describe(unused));
            return Err(DataError::setting("data.categorical", problem));
        }
        if columns.is_empty() {
            let problem = format!(
                "{} has no column of numbers to predict from; list columns of text under \
                 data.categorical, or check data.delimiter",
                sheet.table.path().display()
            );
            return Err(DataError::setting("data.features", problem));
        }
        let slot = |column| {
            let is_names = categorical.contains(&column);
            Slot { column, content: if is_names { Content::Names } else { Content::Numbers } }
        };
        Ok(columns.into_iter().map(slot).collect())
    }

    /// Whether a feature from this column would be the very value to predict.
    fn is_answer(&self, column: usize, data: &TableData) -> bool {
        data.horizon_rows == 0 && self.targets.iter().any(|slot| slot.column == column)
    }

    fn listed_features(
        &self,
        listed: &[Column],
        categorical: &[usize],
        data: &TableData,
        sheet: &Sheet,
    ) -> Result<Vec<usize>, DataError> {
        if !data.ignore.is_empty() {
            return Err(DataError::setting("data.ignore", "set this or data.features, not both"));
        }
        let columns = find_all(sheet, listed, "data.features")?;
        for &column in &columns {
            let problem = if self.is_answer(column, data) {
                "is the target; remove it, or set data.horizon_rows to predict ahead"
            } else if is_text(sheet, column) && !categorical.contains(&column) {
                "holds text; write bare numbers in it, or list it under data.categorical too"
            } else {
                continue;
            };
            let problem = format!("column {} {problem}", sheet.describe(column));
            return Err(DataError::setting("data.features", problem));
        }
        Ok(columns)
    }

    fn default_features(
        &self,
        categorical: &[usize],
        data: &TableData,
        sheet: &Sheet,
        log: &mut Log,
    ) -> Result<Vec<usize>, DataError> {
        let ignored = find_all(sheet, &data.ignore, "data.ignore")?;
        let (mut features, mut text_columns) = (Vec::new(), Vec::new());
        for column in 0..sheet.table.width() {
            let has_role = self.time.iter().chain(&self.series).any(|slot| slot.column == column);
            if self.is_answer(column, data) || ignored.contains(&column) {
                continue;
            } else if categorical.contains(&column) {
                features.push(column);
            } else if has_role || is_blank(sheet, column) {
                continue;
            } else if is_row_number(sheet, column) {
                log.notes.push(format!(
                    "left out column {}, which numbers the rows",
                    sheet.describe(column)
                ));
            } else if is_text(sheet, column) {
                text_columns.push(sheet.describe(column));
            } else {
                features.push(column);
            }
        }
        if !text_columns.is_empty() {
            log.warnings.push(format!(
                "left out the text column(s) {}; list them under data.categorical to use them, or \
                 under data.ignore",
                abridged(text_columns)
            ));
        }
        Ok(features)
    }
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
fn is_blank(sheet: &Sheet, column: usize) -> bool {
    sheet.name(column).is_none()
        && sheet.table.sample().iter().all(|row| row.cell(column).is_empty())
}

/// A row number is no feature, and in a file that is sorted by label it gives the answer away.
pub(super) fn is_row_number(sheet: &Sheet, column: usize) -> bool {
    let Some(header) = sheet.table.header() else { return false };
    let key = name_key(header.cell(column));
    if !["", "unnamed0", "index", "id", "row", "rowid", "no"].contains(&key.as_str()) {
        return false;
    }
    let whole =
        |cell| sheet.table.numbers().parse(cell).ok().filter(|number| number.fract() == 0.0);
    let Some(mut numbers) = sheet.sampled(column).map(whole).collect::<Option<Vec<_>>>() else {
        return false;
    };
    numbers.sort_by(f64::total_cmp);
    numbers.len() > 1 && numbers.windows(2).all(|pair| pair[0] < pair[1])
}
