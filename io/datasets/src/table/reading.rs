//! Reads the training table, and the test table by the same columns.

use std::path::Path;

use input_files::{InputError, check_rows, excerpt};

use super::cells::Cells;
use super::roles::Roles;
use super::sheet::{self, Sheet};
use crate::DataError;
use crate::error::abridged;
use crate::limits::SAMPLES_MAX;
use crate::log::Log;
use crate::settings::{Column, Missing, TableData};

/// The cells of the training and the test table, and the number of rows in the first.
pub(super) fn read(data: &TableData, log: &mut Log) -> Result<(Cells, usize), DataError> {
    let mut sheet = open(&data.path, data)?;
    log.files.push(data.path.clone());
    log.notes.extend(sheet.table.notes());
    if sheet.table.header_is_guess() {
        log.notes.push("took the first row as the header; data.header overrules this".to_owned());
    } else if sheet.table.header().is_none() && data.header.is_none() {
        log.notes.push("took the first row as a sample; data.header overrules this".to_owned());
    }
    let mut cells = Cells::new(Roles::decide(data, &sheet, log)?);
    let columns: Vec<usize> = cells.roles.slots().map(|slot| slot.column).collect();
    let training_rows = cells.read(&mut sheet, &columns, data.missing, log)?;

    if let Some(path) = &data.test_path {
        let mut test = open(path, data)?;
        log.files.push(path.clone());
        log.notes.extend(
            test.table.notes().into_iter().map(|note| format!("in the test table, {note}")),
        );
        let matching: Result<Vec<_>, _> =
            columns.iter().map(|&column| matching_column(column, &sheet, &test)).collect();
        cells.read(&mut test, &matching?, data.missing, log)?;
    }

    let named = cells.roles.slots().zip(&cells.names).enumerate();
    for (_, (slot, names)) in named.filter(|(place, _)| !cells.target_slots().contains(place)) {
        log.warnings.extend(
            names.warn_of_lookalikes(&format!("column {} values", sheet.describe(slot.column))),
        );
    }

    let filling = match data.missing {
        Missing::Error | Missing::Drop => return Ok((cells, training_rows)),
        Missing::Mean => "the training mean",
        Missing::Zero => "zero",
        Missing::Previous => "the previous value, where there is one,",
    };
    let gaps = cells.roles.features.iter().zip(&cells.missing).filter(|&(_, &count)| count > 0);
    let gaps: Vec<_> = gaps
        .map(|(slot, count)| format!("{count} in column {}", sheet.describe(slot.column)))
        .collect();
    if !gaps.is_empty() {
        log.warnings.push(format!("used {filling} for missing cells: {}", abridged(gaps)));
    }
    Ok((cells, training_rows))
}

/// Opens a table, unless it is in doubt whether its first row is a sample.
fn open(path: &Path, data: &TableData) -> Result<Sheet, InputError> {
    let sheet = Sheet::open(path, sheet::options(data))?;
    check_rows(path, SAMPLES_MAX)?;
    if let Some(reason) = data.header.is_none().then(|| sheet.table.first_row_doubt()).flatten() {
        let first = &sheet.table.sample()[0];
        let row = excerpt(&first.to_string());
        let problem = format!("{row} could be a sample or the header, since {reason}");
        let remedy = "set data.header to true or false";
        return Err(InputError::new(path, problem, remedy).at_line(first.line()));
    }
    Ok(sheet)
}

/// The test table's column for one of the training table's: by name if both have a header.
fn matching_column(column: usize, train: &Sheet, test: &Sheet) -> Result<usize, DataError> {
    let (width, test_width) = (train.table.width(), test.table.width());
    match train.name(column).filter(|_| test.table.header().is_some()) {
        Some(name) if test.name(column) == Some(name) => Ok(column),
        Some(name) => test.find(&Column::Name(name.to_owned()), "data.test_path"),
        None if width == test_width => Ok(column),
        None => {
            let problem =
                format!("the table has {test_width} column(s), and the training table {width}");
            Err(InputError::new(test.table.path(), problem, "give both the same columns").into())
        }
    }
}
