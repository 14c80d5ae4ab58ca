//! Files that say where devices are.

use input_files::{InputError, Table};

use super::reader::Reader;
use super::roles::Role;
use super::row_error::RowError;
use super::units::decimal_mark;
use crate::error::setting;
use crate::proximity::{Point, Proximity};
use crate::report::{Report, Tally, counted};
use crate::{Trace, TraceError, TraceSettings};

/// Beyond this, a coordinate is a mistake, and distances lose their precision.
const METERS_MAX: f64 = 1e12;

struct Fix {
    nanos: u64,
    token: u32,
    point: Point,
}

/// A device appears at its first row, and stays where it was last seen until its next. After its
/// last, it is gone from the file's next time on.
pub(super) fn read(
    table: &mut Table,
    mut reader: Reader,
    settings: &TraceSettings,
    report: &mut Report,
) -> Result<Trace, TraceError> {
    let Some(range_meters) = settings.range_meters else {
        let problem = "the file holds positions, which become encounters by a radio range";
        let remedy = format!("set {}", setting("range_meters"));
        return Err(InputError::new(table.path(), problem, remedy).into());
    };
    let [device_column, x, y] = [Role::Device, Role::X, Role::Y].map(|r| reader.layout.column(r));
    let numbers = decimal_mark(table, &[x, y], settings.decimal_mark, report)?;
    let coordinate = |cell: &str| match numbers.parse(cell) {
        Ok(meters) if meters.abs() <= METERS_MAX => Ok(meters),
        Ok(_) => {
            Err(RowError::new(format!("the coordinate {cell} is too large"), "give it in meters"))
        }
        Err(error) => {
            Err(RowError::new(format!("in a coordinate, {}", error.problem(cell)), error.remedy()))
        }
    };
    let mut fixes = Vec::new();
    reader.for_each_row(table, report, |reader, row| {
        let (nanos, point) =
            (reader.time(row)?, [coordinate(row.cell(x))?, coordinate(row.cell(y))?]);
        memory_limit::reserve(&mut fixes, 1)?;
        fixes.push(Fix { nanos, point, token: reader.labels.read(row, device_column)? });
        Ok(())
    })?;
    if !fixes.is_sorted_by_key(|fix| fix.nanos) {
        fixes.sort_by_key(|fix| fix.nanos);
    }

    let (labels, devices) = reader.labels.finish(report);
    let mut proximity = Proximity::new(labels.count(), range_meters);
    let (mut last_seen_nanos, mut repeats) = (vec![None; labels.count()], 0);
    let mut final_nanos = vec![0; labels.count()];
    fixes.iter().for_each(|fix| final_nanos[devices[fix.token as usize] as usize] = fix.nanos);
    let mut leaving = Vec::new();
    for together in fixes.chunk_by(|one, next| one.nanos == next.nanos) {
        leaving.drain(..).for_each(|device| proximity.remove(device));
        for fix in together {
            let device = devices[fix.token as usize];
            let before = last_seen_nanos[device as usize].replace(fix.nanos);
            repeats += usize::from(before == Some(fix.nanos));
            proximity.place(device, fix.point);
            leaving.extend((final_nanos[device as usize] == fix.nanos).then_some(device));
        }
        proximity.update_contacts(together[0].nanos)?;
    }
    let end_nanos = fixes.last().map(|fix| fix.nanos);
    report.fixed(
        "dropped",
        Tally::of(repeats),
        "position",
        "with a later row for that device and time",
    );
    let silent = last_seen_nanos.iter().filter(|&&nanos| nanos != end_nanos).count();
    if silent > 0 {
        let silent = counted(silent, "device");
        report.note(format!("took {silent} that the file stops listing to have left"));
    }
    Ok(Trace { labels, encounters: proximity.finish(end_nanos.unwrap_or(0)) })
}
