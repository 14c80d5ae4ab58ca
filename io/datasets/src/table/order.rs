//! Decides which column puts the rows in time order.

use std::collections::BTreeMap;

use diagnostic::diagnostic;
use input_files::{excerpt, name_key};

use super::columns::{Content, Slot, is_text};
use super::dates::TimeStyle;
use super::sheet::Sheet;
use crate::DataError;
use crate::log::Log;
use crate::settings::{Missing, TableData};

const KEY: &str = "data.time";

/// Names that may be followed by one of [`UNITS`].
const TIME_NAMES: &str = "time timestamp unixtime unixtimestamp timestep timesteptime simtime";
const UNITS: &str = "s sec secs seconds ms millis milliseconds us ns min minutes h hours days utc";

/// Names that may be the time's, or a part of it, or something else: `T` is often a temperature.
const DOUBTFUL_NAMES: &str = "t ts step epoch tick frame period seconds minute hour";
const CALENDAR_NAMES: &str = "year month week day";

fn is_among(list: &str, key: &str) -> bool {
    list.split(' ').any(|word| word == key)
}

/// The column of times, if the rows need an order.
pub(super) fn find(
    data: &TableData,
    sheet: &Sheet,
    targets: &[Slot],
    series: Option<Slot>,
    log: &mut Log,
) -> Result<Option<Slot>, DataError> {
    let needs_order =
        data.is_split_by_time() || data.spans_rows() || data.missing == Missing::Previous;
    let search = TimeColumnSearch { data, sheet, targets, series };
    log.questions.extend(search.doubt_of_random_split().map(|column| diagnostic!(
        "data.split" => "column {} puts the rows in time, so a random split would train on the test \
         samples' future", sheet.describe(column); "set it to `time`, or to `random` if that is meant"
    )));
    let column = match &data.time {
        Some(column) => Some(sheet.find(column, KEY)?),
        None if needs_order => search.by_default(log)?,
        None => None,
    };
    let Some(column) = column else { return Ok(None) };
    let dates = TimeStyle::of_dates(sheet.sampled(column), data.day_first);
    let style = dates.unwrap_or(Ok(TimeStyle::Numbers)).map_err(|cell| {
        let problem = format!(
            "{} in column {} could have the day or the month first; set it to true or false",
            excerpt(cell),
            sheet.describe(column)
        );
        DataError::setting("data.day_first", problem)
    })?;
    Ok(Some(Slot { column, content: Content::Times(style) }))
}

struct TimeColumnSearch<'a> {
    data: &'a TableData,
    sheet: &'a Sheet,
    targets: &'a [Slot],
    series: Option<Slot>,
}

impl TimeColumnSearch<'_> {
    /// A column of times, where samples are to be drawn at random although nobody has said so.
    fn doubt_of_random_split(&self) -> Option<usize> {
        let Self { data, sheet, .. } = *self;
        let has_own_test = data.test_path.is_some() || data.test_fraction == Some(0.0);
        if data.split.is_some()
            || data.is_split_by_time()
            || (has_own_test && data.validation_fraction == 0.0)
        {
            return None;
        }
        let named =
            self.called(|key| is_among("date datetime day month", key) || is_time_name(key));
        let is_dated = |&column: &usize| {
            let Some(style) = self.dates_in(column) else {
                let cells = || sheet.sampled(column);
                return named.contains(&column)
                    && is_text(sheet, column)
                    && cells().all(|cell| cell.contains(':'))
                    && cells().is_sorted_by_key(|cell| (cell.find(':'), cell));
            };
            let read = |cell| style.read(cell, sheet.table.numbers());
            let times = Vec::from_iter(sheet.sampled(column).filter_map(read));
            // Dates of birth are in no order.
            named.contains(&column) || times.is_sorted() || times.iter().rev().is_sorted()
        };
        let runs_one_way =
            |&column: &usize| matches!(self.moves(column), (true, false) | (false, true));
        let numbered =
            self.numbers_called(|key| is_among("date datetime", key) || is_time_name(key));
        (0..sheet.table.width()).find(is_dated).or(numbered.into_iter().find(runs_one_way))
    }

    fn dates_in(&self, column: usize) -> Option<TimeStyle> {
        let style = TimeStyle::of_dates(self.sheet.sampled(column), self.data.day_first);
        let style = style.filter(|_| is_text(self.sheet, column))?;
        Some(style.unwrap_or(TimeStyle::Dates { day_first: true }))
    }

    /// The one column of dates, or else the one that is called a time.
    fn by_default(&self, log: &mut Log) -> Result<Option<usize>, DataError> {
        let sheet = self.sheet;
        let holds_dates = |&column: &usize| self.dates_in(column).is_some();
        let mut found: Vec<usize> = (0..sheet.table.width()).filter(holds_dates).collect();
        if found.is_empty() {
            found = self.called(|key| is_among("date datetime timestamp", key));
        }
        let mut kind = "dates";
        if found.is_empty() {
            let is_later_name =
                |key: &str| key.starts_with("simtime") || key.starts_with("timesteptime");
            let is_known = |key: &str| !(self.data.is_of_format_1 && is_later_name(key));
            (found, kind) =
                (self.numbers_called(|key| is_time_name(key) && is_known(key)), "times");
            self.check_calendar(&found)?;
        }
        match found[..] {
            [] => self.keep_file_order(log)?,
            [only] => {
                let column = sheet.describe(only);
                log.notes.push(format!("ordered the rows by the {kind} in column {column}"));
            }
            [one, other, ..] => {
                let (one, other) = (sheet.describe(one), sheet.describe(other));
                let problem = format!(
                    "columns {one} and {other} both hold {kind}; name the one that orders the rows"
                );
                return Err(DataError::setting(KEY, problem));
            }
        }
        Ok(found.pop())
    }

    fn called(&self, is_fit: impl Fn(&str) -> bool) -> Vec<usize> {
        let fits = |&c: &usize| self.sheet.name(c).is_some_and(|name| is_fit(&name_key(name)));
        (0..self.sheet.table.width()).filter(fits).collect()
    }

    /// Sorting by a target, such as a lap's `time`, would make it easy to predict.
    fn numbers_called(&self, is_fit: impl Fn(&str) -> bool) -> Vec<usize> {
        let is_target = |column| self.targets.iter().any(|slot| slot.column == column);
        let mut columns = self.called(is_fit);
        columns.retain(|&column| !is_target(column) && !is_text(self.sheet, column));
        columns
    }

    /// Whether the column ever rises, and whether it ever falls, within a series.
    fn moves(&self, column: usize) -> (bool, bool) {
        let (mut latest, mut rises, mut falls) = (BTreeMap::new(), false, false);
        for row in self.sheet.table.sample() {
            let Ok(value) = self.sheet.table.numbers().parse(row.cell(column)) else {
                continue;
            };
            let series = self.series.map(|slot| row.cell(slot.column));
            let before = latest.insert(series, value).unwrap_or(value);
            (rises, falls) = (rises || value > before, falls || value < before);
        }
        (rises, falls)
    }

    /// Refuses to sort by a time that may start again each day.
    fn check_calendar(&self, times: &[usize]) -> Result<(), DataError> {
        let calendar = self.called(|key| is_among(CALENDAR_NAMES, key));
        match (times, calendar.last()) {
            (&[time], Some(&part)) if self.moves(time) == (true, true) => {
                let (time, part) = (self.sheet.describe(time), self.sheet.describe(part));
                let problem = format!(
                    "column {time} is not in order, and may start again with each {part}; name the \
                     column that orders the rows"
                );
                Err(DataError::setting(KEY, problem))
            }
            _ => Ok(()),
        }
    }

    /// Takes the rows as they stand, and warns or fails if a column says that they are not in order.
    fn keep_file_order(&self, log: &mut Log) -> Result<(), DataError> {
        const REMEDY: &str = "data.time names a column to sort by";
        let hints = self.numbers_called(|key| {
            is_among(DOUBTFUL_NAMES, key) || is_among(CALENDAR_NAMES, key) || key.ends_with("time")
        });
        let that = |moves| {
            let column = hints.iter().find(|&&column| self.moves(column) == moves)?;
            Some(self.sheet.describe(*column))
        };
        match (that((true, false)), that((false, true)), that((true, true))) {
            (None, Some(falling), _) => {
                let problem = format!(
                    "column {falling} only falls, so the newest row may be the first; name the \
                     column that orders the rows"
                );
                return Err(DataError::setting(KEY, problem));
            }
            (None, None, Some(unsorted)) => log.warnings.push(format!(
                "took the rows to be in time order, although column {unsorted} is not; {REMEDY}"
            )),
            _ => log.notes.push(format!("took the rows to be in time order; {REMEDY}")),
        }
        Ok(())
    }
}

fn is_time_name(key: &str) -> bool {
    let mut rests = TIME_NAMES.split(' ').filter_map(|name| key.strip_prefix(name));
    rests.any(|rest| rest.is_empty() || is_among(UNITS, rest))
}
