//! Tables that say where devices are.

use std::mem::swap;

use input_files::{Table, excerpt, name_words};

use super::reader::Reader;
use super::roles::Role;
use super::row_error::RowError;
use super::samples::Samples;
use super::text::coordinate;
use super::units::decimal_mark;
use crate::movement::Fix;
use crate::report::Report;
use crate::{Coordinates, TraceError, TraceFormat, TraceSettings};

/// Adds the rows to `samples`, or returns them if no column names their device.
pub(super) fn read(
    table: &mut Table,
    mut reader: Reader,
    samples: &mut Samples,
    settings: &TraceSettings,
    report: &mut Report,
) -> Result<Vec<Fix>, TraceError> {
    let (layout, roles) = (reader.layout, reader.layout.roles);
    let axes = [
        roles[Role::X].or(roles[Role::Longitude]),
        roles[Role::Y].or(roles[Role::Latitude]),
        roles[Role::Z],
    ];
    let meters_in =
        axes.map(|column| match name_words(layout.names.get(column?)?).last()?.as_str() {
            "m" | "meters" | "metres" => Some(1.0),
            "km" => Some(1000.0),
            _ => None,
        });
    let is_rome = layout.format == Some(TraceFormat::Rome);
    let in_degrees = (roles.has(Role::Latitude) || is_rome).then_some(Coordinates::Degrees);
    samples
        .check
        .state(table.path(), in_degrees.or(meters_in[0].and(Some(Coordinates::Meters))))?;
    let numbers = decimal_mark(
        table,
        &Vec::from_iter(axes.into_iter().flatten()),
        settings.decimal_mark,
        report,
    )?;
    let point_of = |row: &input_files::Row| {
        if let Some(cell) = roles[Role::Point].map(|column| row.cell(column)) {
            let [first, second, z] = well_known_point(cell).ok_or_else(|| {
                RowError::new(
                    format!("{} is no point", excerpt(cell)),
                    "write it as `POINT(12.5 41.9)`",
                )
            })?;
            return Ok(if is_rome { [second, first, z] } else { [first, second, z] });
        }
        let mut point = [0.0; 3];
        for (axis, column) in
            axes.into_iter().enumerate().filter_map(|(axis, it)| Some((axis, it?)))
        {
            point[axis] = coordinate(row.cell(column), numbers)? * meters_in[axis].unwrap_or(1.0);
        }
        Ok::<_, RowError>(point)
    };

    let (path, mut unnamed) = (table.path().to_owned(), Vec::new());
    swap(&mut reader.times.clock, &mut samples.clock);
    reader.for_each_row(table, report, |reader, row| {
        let device = roles[Role::Device].map(|column| row.cell(column));
        // SUMO's converter writes such a row for a step without vehicles.
        if device == Some("") && axes[0].is_some_and(|column| row.cell(column).is_empty()) {
            return Ok(());
        }
        let fix = Fix { nanos: reader.time(row)?, point: point_of(row)? };
        match device {
            _ if !samples.admits(fix.point, &path, row.line())? => Ok(()),
            Some(label) => samples.add(label, fix),
            None => {
                unnamed.push(fix);
                Ok(())
            }
        }
    })?;
    swap(&mut reader.times.clock, &mut samples.clock);
    Ok(unnamed)
}

/// The numbers of `POINT(1 2)` or `POINT Z (1 2 3)`.
pub(super) fn well_known_point(cell: &str) -> Option<[f64; 3]> {
    let (kind, rest) = cell.strip_suffix(')')?.split_once('(')?;
    let mut numbers =
        rest.split_whitespace().map(|it| coordinate(it, input_files::DecimalMark::Point).ok());
    let point = [numbers.next()??, numbers.next()??, numbers.next().unwrap_or(Some(0.0))?];
    let is_point = ["point", "point z"].iter().any(|it| kind.trim().eq_ignore_ascii_case(it));
    (is_point && numbers.next().is_none()).then_some(point)
}
