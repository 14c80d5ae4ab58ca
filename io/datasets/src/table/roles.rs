//! Decides what each column is for.

use super::columns::{
    Content, Slot, find_all, is_blank, is_text, row_number, row_number_in_format_1,
};
use super::dates::TimeStyle;
use super::sheet::Sheet;
use super::{order, target};
use crate::error::abridged;
use crate::log::Log;
use crate::settings::{Column, TableData};
use crate::{DataError, RowNumber};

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
        let series = series.map(|column| Slot { column, content: Content::Names });
        let time = order::find(data, sheet, &targets, series, log)?;
        let mut roles = Self { features: Vec::new(), targets, time, series };
        let has_dates = time.is_some_and(|slot| slot.content != Content::Times(TimeStyle::Numbers));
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
        if data.keep_counters.is_some() {
            return Err(DataError::setting(
                "data.keep_counters",
                "set this or data.features, not both",
            ));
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
        let numbering = |column| match data.is_of_format_1 {
            true => row_number_in_format_1(sheet, column),
            false => row_number(sheet, column),
        };
        for column in 0..sheet.table.width() {
            let has_role = self.time.iter().chain(&self.series).any(|slot| slot.column == column);
            if self.is_answer(column, data) || ignored.contains(&column) {
                continue;
            } else if categorical.contains(&column) {
                features.push(column);
            } else if has_role || is_blank(sheet, column) {
                continue;
            } else if numbering(column) == Some(RowNumber::Named) {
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
        let counts = |column: &usize| {
            !categorical.contains(column) && numbering(*column) == Some(RowNumber::Counting)
        };
        let (counters, others): (Vec<usize>, Vec<usize>) =
            features.iter().copied().partition(counts);
        if !counters.is_empty() && !others.is_empty() && data.keep_counters != Some(true) {
            log.warnings.push(format!(
                "left out the column(s) {}, whose whole numbers seem to count the rows; set \
                 data.keep_counters to use them, or list them under data.ignore",
                abridged(Vec::from_iter(counters.iter().map(|&column| sheet.describe(column))))
            ));
            features = others;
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
