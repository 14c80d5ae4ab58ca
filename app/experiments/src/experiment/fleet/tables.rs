//! Reads the tables of devices' speeds and availability.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use device_api::{DeviceId, Time};
use input_files::{InputError, Table, excerpt, from_spreadsheet_cell};

use super::{SPEED_MAX, SPEED_MIN};
use crate::experiment::LoadedInputs;

/// Thirty years: a table that begins later has dates in it.
const FIRST_START_SECONDS_MAX: f64 = 1e9;

/// A problem with a row, and its remedy.
type Fault = (String, &'static str);

/// The table must have a row for each of `needed`.
pub(super) fn speeds(
    path: &Path,
    mut needed: impl Iterator<Item = DeviceId>,
    loaded_inputs: &mut LoadedInputs,
) -> Result<BTreeMap<DeviceId, f64>, InputError> {
    let table = Table::open(path)?;
    let columns = [column(&table, &["speed"], "`device` and `speed`")?.1];
    let mut speeds = BTreeMap::new();
    read(table, columns, loaded_inputs, |device, [speed]| {
        if !(SPEED_MIN..=SPEED_MAX).contains(&speed) {
            return Err((format!("a speed cannot be {speed}"), "give one from 1e-9 to 1e9"));
        }
        let is_first = speeds.insert(device, speed).is_none();
        is_first.then_some(()).ok_or(("the device is listed twice".to_owned(), "keep one row"))
    })?;
    match needed.find(|device| !speeds.contains_key(device)) {
        Some(device) => {
            let label = excerpt(&loaded_inputs.contacts.label(device));
            Err(InputError::new(path, format!("device {label} has no speed"), "add a row for it"))
        }
        None => Ok(speeds),
    }
}

/// When each listed device is on: spans in order, which neither touch nor are empty.
pub(super) fn availability(
    path: &Path,
    loaded_inputs: &mut LoadedInputs,
) -> Result<BTreeMap<DeviceId, Vec<Range<Time>>>, InputError> {
    let (table, header) = (Table::open(path)?, "`device`, `start`, and `end` or `duration`");
    let (_, start) = column(&table, &["start"], header)?;
    let (name, last) = column(&table, &["end", "duration"], header)?;
    let (mut all, mut first_start) = (BTreeMap::<_, Vec<_>>::new(), f64::INFINITY);
    read(table, [start, last], loaded_inputs, |device, [start, last]| {
        if start < 0.0 || last < if name == "end" { start } else { 0.0 } {
            let problem = "the span starts before time zero, or ends before it starts";
            return Err((problem.to_owned(), "give seconds from the start of the run"));
        }
        first_start = first_start.min(start);
        let (start, last) = (Time::from_seconds(start), Time::from_seconds(last));
        all.entry(device).or_default().push(start..if name == "end" { last } else { start + last });
        Ok(())
    })?;
    if first_start > FIRST_START_SECONDS_MAX {
        let problem = format!("the first start is {first_start}, which looks like a date");
        return Err(InputError::new(path, problem, "give seconds from the start of the run"));
    }
    all.values_mut().for_each(merge);
    if let unlisted @ 1.. = loaded_inputs.contacts.devices() - all.len() {
        let note =
            format!("{} leaves out {unlisted} device(s), and never turns them off", path.display());
        loaded_inputs.notes.push(note);
    }
    Ok(all)
}

fn merge(spans: &mut Vec<Range<Time>>) {
    spans.retain(|span| !span.is_empty());
    spans.sort_unstable_by_key(|span| span.start);
    spans.dedup_by(|later, earlier| {
        let touches = later.start <= earlier.end;
        if touches {
            earlier.end = earlier.end.max(later.end);
        }
        touches
    });
}

/// The first of `names` that the table has. `header` lists all the columns that it needs.
fn column(
    table: &Table,
    names: &[&'static str],
    header: &str,
) -> Result<(&'static str, usize), InputError> {
    for &name in names {
        if let Some(column) = table.column(name)? {
            return Ok((name, column));
        }
    }
    let (problem, remedy) =
        (format!("no column is called `{}`", names[0]), format!("name the columns {header}"));
    Err(InputError::new(table.path(), problem, remedy))
}

/// Gives `take` each row's device and its numbers in `columns`.
fn read<const COLUMNS: usize>(
    mut table: Table,
    columns: [usize; COLUMNS],
    loaded_inputs: &mut LoadedInputs,
    mut take: impl FnMut(DeviceId, [f64; COLUMNS]) -> Result<(), Fault>,
) -> Result<(), InputError> {
    let (_, labels) = column(&table, &["device"], "so that one is `device`")?;
    let (path, style) = (table.path().to_owned(), table.numbers_in(&columns));
    let (mut taken, mut unknown, mut first_unknown) = (0, 0, None);
    while let Some(row) = table.next_row()? {
        let at_row =
            |(problem, remedy): Fault| InputError::new(&path, problem, remedy).at_line(row.line());
        let label = from_spreadsheet_cell(row.cell(labels));
        let Some(device) = loaded_inputs.contacts.device(label) else {
            unknown += 1;
            first_unknown.get_or_insert_with(|| excerpt(label));
            continue;
        };
        let mut numbers = [0.0; COLUMNS];
        for (number, cell) in numbers.iter_mut().zip(columns.map(|column| row.cell(column))) {
            *number =
                style.parse(cell).map_err(|error| at_row((error.problem(cell), error.remedy())))?;
        }
        take(device, numbers).map_err(at_row)?;
        taken += 1;
    }
    if taken == 0 {
        let example = excerpt(&loaded_inputs.contacts.label(DeviceId(0)));
        let remedy = format!("name devices by their labels, such as {example}");
        return Err(InputError::new(&path, "no row names a device of this scenario", remedy));
    }
    if let Some(label) = first_unknown {
        let problem =
            format!("skipped {unknown} row(s) of devices that do not exist, such as {label}");
        let warning = format!("{}: {problem}", path.display());
        // Several groups can read one table.
        if !loaded_inputs.warnings.contains(&warning) {
            loaded_inputs.warnings.push(warning);
        }
    }
    Ok(())
}
