//! Tables that say where devices are.

use std::mem::swap;

use input_files::{Table, excerpt, name_key, name_words};

use super::gps_layouts::hemispheres;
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
    let unit_of = |column: usize| {
        let name = layout.names.get(column)?;
        Some(match name_words(name).last()?.as_str() {
            // Android's locations are whole numbers.
            _ if roles.has(Role::Latitude) => name_key(name).ends_with("e7").then_some(1e-7)?,
            "m" | "meters" | "metres" => 1.0,
            "km" => 1000.0,
            "cm" => 0.01,
            "mm" => 0.001,
            "ft" | "feet" => 0.3048,
            _ => return None,
        })
    };
    let units = axes.map(|column| unit_of(column?));
    if let Some(unit) = units[0].filter(|&unit| unit != 1.0) {
        report.note(format!("multiplied the coordinates by {unit}, for the unit in their names"));
    }
    let hemispheres = roles.has(Role::Latitude).then(|| hemispheres(table, roles)).flatten();
    report
        .notes
        .extend(hemispheres.map(|_| "took the signs from the columns of hemispheres".to_owned()));
    let is_rome = layout.format == Some(TraceFormat::Rome);
    let in_degrees = (roles.has(Role::Latitude) || is_rome).then_some(Coordinates::Degrees);
    samples.check.state(table.path(), in_degrees.or(units[0].and(Some(Coordinates::Meters))))?;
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
            point[axis] = coordinate(row.cell(column), numbers)? * units[axis].unwrap_or(1.0);
        }
        for (degrees, &column) in point.iter_mut().zip(hemispheres.iter().flatten()) {
            if ["W", "S"].iter().any(|it| row.cell(column).eq_ignore_ascii_case(it)) {
                *degrees = -degrees.abs();
            }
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
    samples.end_table(
        roles.has(Role::Device) && settings.columns.as_ref().is_none_or(|it| it.device.is_none()),
    );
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
