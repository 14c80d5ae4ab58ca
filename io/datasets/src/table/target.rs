//! Decides which columns are predicted.

use std::collections::BTreeSet;

use diagnostic::diagnostic;
use input_files::name_key;

use super::columns::{Content, Slot, count_text, find_all, is_text, row_number};
use super::sheet::Sheet;
use crate::log::Log;
use crate::settings::{Column, Columns, TableData};
use crate::{DataError, Task};

const KEY: &str = "data.target";
const USUAL_NAMES: [&str; 4] = ["label", "target", "class", "y"];

/// A column with more different values than this is not suspected of holding labels.
const RIVAL_LABELS_MAX: usize = 100;

pub(super) fn find(data: &TableData, sheet: &Sheet, log: &mut Log) -> Result<Vec<Slot>, DataError> {
    let columns = match &data.target {
        Some(Columns::One(column)) => vec![sheet.find(column, KEY)?],
        Some(Columns::Several(columns)) => find_all(sheet, columns, KEY)?,
        None => {
            let (column, rival) = by_default(data, sheet)?;
            let taken = sheet.describe(column);
            let remark = format!("took column {taken} as the target; {KEY} names another");
            let is_unusual = |name| !USUAL_NAMES.contains(&name_key(name).as_str());
            match rival.map(|rival| sheet.describe(rival)) {
                Some(rival) => log.questions.push(diagnostic!(
                    "{KEY}: column {taken} or column {rival} could be the one to predict"; "name it"
                )),
                None if sheet.name(column).is_some_and(is_unusual) => log.warnings.push(remark),
                None => log.notes.push(remark),
            }
            vec![column]
        }
    };
    let is_label = |column| match data.task {
        Some(Task::Regression | Task::Tokens) => false,
        Some(Task::Classification) => count_text(sheet, column).0 > 0,
        None => is_text(sheet, column),
    };
    match columns[..] {
        [] => Err(DataError::setting(KEY, "name at least one column")),
        [column] if is_label(column) => Ok(vec![Slot { column, content: Content::Names }]),
        _ => Ok(columns
            .into_iter()
            .map(|column| Slot { column, content: Content::Numbers })
            .collect()),
    }
}

/// The likeliest target, and another column that could well be it.
fn by_default(data: &TableData, sheet: &Sheet) -> Result<(usize, Option<usize>), DataError> {
    let last = sheet.find(&Column::Position(-1), KEY)?;
    // Many published tables have their labels first, or just after a row number.
    let first = usize::from(row_number(sheet, 0).is_some());
    let values = |column| sheet.sampled(column).collect::<BTreeSet<_>>().len();
    let mut given = (data.features.iter().flatten().chain(&data.ignore).chain(&data.categorical))
        .chain(data.time.iter().chain(&data.series));
    let is_given = given.any(|column| sheet.find(column, KEY).is_ok_and(|it| it == first));
    let is_rival = first < last
        && !is_given
        && !is_text(sheet, last)
        && values(last) > 2
        && (2..values(last).min(RIVAL_LABELS_MAX + 1)).contains(&values(first));
    let by_place = (last, is_rival.then_some(first));
    let is_called = |column, word| sheet.name(column).is_some_and(|name| name_key(name) == word);
    let called = |word| (0..=last).find(|&column| is_called(column, word));
    let follows_axis = |y: usize| y > 0 && (is_called(y - 1, "x") || is_called(y - 1, "z"));
    let coordinate =
        called("y").filter(|&y| y < last && (follows_axis(y) || is_called(y + 1, "z")));
    let usual = USUAL_NAMES.into_iter().filter_map(called);
    let usual: Vec<usize> = usual.filter(|&column| Some(column) != coordinate).collect();
    match (&usual[..], coordinate) {
        // Amid the other columns, `class` may be a feature, such as a ticket's class. A row number may stand first.
        (&[column, ref rivals @ ..], _) => {
            let is_amid = (2..last).contains(&column);
            Ok((column, rivals.first().copied().or(is_amid.then_some(last))))
        }
        ([], Some(y)) if !is_text(sheet, last) => {
            let (y, last) = (sheet.describe(y), sheet.describe(last));
            let problem = format!(
                "column {y} may be a coordinate or the target; name the column to predict, such as \
                 {y} or {last}"
            );
            Err(DataError::setting(KEY, problem))
        }
        ([], _) => Ok(by_place),
    }
}
