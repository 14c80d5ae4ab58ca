//! Tables in which a row is an encounter.

use std::path::Path;

use input_files::{DecimalMark, InputError, Row, Table, excerpt};

use super::layout::Kind;
use super::reader::Reader;
use super::roles::Role;
use super::row_error::RowError;
use crate::error::setting;
use crate::limits::SPAN_NANOS_MAX;
use crate::report::{Report, Tally};
use crate::{Encounter, TraceFormat};

/// How far an end and a duration may disagree: what rounding each to milliseconds explains.
const ROUNDING_NANOS: i128 = 2_000_000;

/// The file's encounters, and whether their order decides between equal starts.
pub(super) fn read(
    table: &mut Table,
    reader: &mut Reader,
    report: &mut Report,
) -> Result<(Vec<Encounter>, bool), InputError> {
    let index_column = reader.layout.roles[Role::Index];
    let numbers = reader.times.units.numbers;
    let is_scheduled = reader.layout.kind == Kind::Intervals;
    let (mut encounters, mut indices, mut before_zero) = (Vec::new(), Vec::new(), Tally::default());
    reader.for_each_row(table, report, |reader, row| {
        let index = index_column.map(|column| read_index(row.cell(column), numbers)).transpose()?;
        let (start_nanos, end_nanos) = if is_scheduled {
            read_interval(reader, row, &mut before_zero)?
        } else {
            let duration_nanos = reader.times.read(row, Role::Duration)?;
            (0, duration_nanos.min(i128::from(u64::MAX)) as u64)
        };
        if end_nanos - start_nanos > SPAN_NANOS_MAX {
            return Err(RowError::new("the duration is over 253 years", "correct it"));
        }
        reader.expect_in_order(row, if is_scheduled { start_nanos } else { index.unwrap_or(0) });
        if let Some(encounter) = reader.pair(row, start_nanos, end_nanos)? {
            memory_limit::reserve(&mut encounters, 1)?;
            encounters.push(encounter);
            indices.extend(index);
        }
        Ok(())
    })?;
    report.fixed("kept", before_zero, "encounter", "that began before zero");
    let is_indexed = index_column.is_some() && order_by_index(&mut encounters, indices, report);
    Ok((encounters, is_indexed || !is_scheduled))
}

fn read_index(cell: &str, numbers: DecimalMark) -> Result<u64, RowError> {
    // An index has no decimals, so `1,000` is a thousand unless the times say otherwise.
    let numbers = if numbers == DecimalMark::Comma { numbers } else { DecimalMark::Point };
    let thousandths = numbers.parse_scaled(cell, 1000).ok();
    let whole = thousandths.and_then(|value| u64::try_from(value).ok()).filter(|v| v % 1000 == 0);
    whole.map(|value| value / 1000).ok_or_else(|| {
        let problem = match cell {
            "" => "the index is missing".to_owned(),
            _ => format!("the index {} is not a whole number from 0 up", excerpt(cell)),
        };
        RowError::new(problem, "correct it, or remove the row")
    })
}

#[inline]
fn read_interval(
    reader: &mut Reader,
    row: &Row,
    before_zero: &mut Tally,
) -> Result<(u64, u64), RowError> {
    let (roles, times) = (&reader.layout.roles, &mut reader.times);
    let start = times.read_signed(row, Role::Start)?;
    let end = match (roles[Role::End], roles.has(Role::Duration)) {
        (None, _) => start + times.read(row, Role::Duration)?,
        (Some(column), has_duration) => {
            let end = times.read(row, Role::End)?;
            if end < start {
                let problem =
                    format!("the end {} lies before the start", excerpt(row.cell(column)));
                let remedy = format!(
                    "correct it. If the column holds durations, name it as `duration` in {}",
                    setting("columns")
                );
                return Err(RowError::new(problem, remedy));
            }
            if has_duration
                && (start + times.read(row, Role::Duration)? - end).abs() > ROUNDING_NANOS
            {
                let remedy = format!("name the one to use in {}", setting("columns"));
                return Err(RowError::new("the end and the duration disagree", remedy));
            }
            end
        }
    };
    if start < 0 && !times.holds_dates(Role::Start) {
        // Other tools turn a sighting at time 0 into an interval that starts before it.
        if end < 0 || reader.layout.format == Some(TraceFormat::Csv) {
            return Err(times.negative(row, Role::Start));
        }
        before_zero.add(row.line());
    }
    Ok((times.clock.rebase(start)?, times.clock.rebase(end)?))
}

/// Sorts by index and drops rows that stand twice. If different rows share an index, it cannot be
/// an order: the rows stay as they were, and the answer is false.
fn order_by_index(encounters: &mut Vec<Encounter>, indices: Vec<u64>, report: &mut Report) -> bool {
    if indices.is_sorted_by(|one, next| one < next) {
        return true;
    }
    let mut order: Vec<u32> = (0..indices.len() as u32).collect();
    order.sort_unstable_by_key(|&row| indices[row as usize]);
    let whole_row = |row: u32| (indices[row as usize], encounters[row as usize]);
    order.dedup_by_key(|row| whole_row(*row));
    if order.windows(2).any(|pair| whole_row(pair[0]).0 == whole_row(pair[1]).0) {
        report.warn("ignored the index, because different rows share one".to_owned());
        return false;
    }
    report.fixed("dropped", Tally::of(indices.len() - order.len()), "duplicate row", "");
    drop(indices);
    *encounters = order.into_iter().map(|row| encounters[row as usize]).collect();
    true
}

/// Puts encounters that are in index order into start order, keeping the former among equal starts.
pub(super) fn sort_indexed(encounters: &mut [Encounter], report: &mut Report) {
    if !encounters.is_sorted_by_key(|encounter| encounter.start_nanos) {
        encounters.sort_by_key(|encounter| encounter.start_nanos);
        report.warn("numbered the encounters by start, which the index does not follow".into());
    }
    let mut distinct = Vec::new();
    let repeats = |together: &[Encounter]| {
        together.clone_into(&mut distinct);
        distinct.sort_unstable_by_key(Encounter::time_order);
        distinct.dedup();
        together.len() - distinct.len()
    };
    let groups = encounters.chunk_by(|one, next| one.start_nanos == next.start_nanos);
    let repeats = groups.filter(|together| together.len() > 1).map(repeats).sum();
    report.fixed("kept", Tally::of(repeats), "duplicate row", "under another index");
}

/// Starts each encounter as soon as the one above has started and both its devices are free.
pub(super) fn schedule(
    encounters: &mut [Encounter],
    devices: usize,
    path: &Path,
) -> Result<(), InputError> {
    let (mut free_nanos, mut start_nanos) = (vec![0; devices], 0);
    for encounter in encounters {
        let (a, b) = (encounter.a as usize, encounter.b as usize);
        start_nanos = free_nanos[a].max(free_nanos[b]).max(start_nanos);
        let end_nanos = start_nanos + encounter.duration_nanos();
        if end_nanos > SPAN_NANOS_MAX {
            let remedy = format!("check the durations, or set {}", setting("time_unit"));
            return Err(InputError::new(path, "the encounters take more than 253 years", remedy));
        }
        (encounter.start_nanos, encounter.end_nanos) = (start_nanos, end_nanos);
        (free_nanos[a], free_nanos[b]) = (end_nanos, end_nanos);
    }
    Ok(())
}
