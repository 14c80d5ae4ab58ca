//! BonnMotion's `.movements`: for each device a line of waypoints, `t x y t x y …`.

use input_files::{DecimalMark, Lines};

use super::coordinates::confirm_meters;
use super::row_error::RowError;
use super::text::{coordinate, for_each_line, seconds};
use crate::labels::Labels;
use crate::limits::DEVICES_MAX;
use crate::movement::{Fix, Space, Tracks, Visit, WithMovement};
use crate::report::Report;
use crate::settings::OF_RADIOS;
use crate::{TraceError, TraceSettings};

/// After this line, a waypoint has a height too.
const THREE_DIMENSIONS: &str = "#3D";

/// Whether these first lines are waypoints from time 0 on. Short ones could as well be a table's rows.
pub(super) fn is_in(head: &[String], has_range: bool) -> bool {
    let width = if head[0] == THREE_DIMENSIONS { 4 } else { 3 };
    let mut most = 0;
    for line in head.iter().filter(|line| !line.starts_with('#')) {
        match waypoints(line, width) {
            Ok(fixes) if fixes[0].nanos == 0 && (has_range || line.starts_with("0.0")) => {
                most = most.max(fixes.len())
            }
            _ => return false,
        }
    }
    most >= if has_range || width == 4 { 2 } else { 3 }
}

pub(super) fn read(
    mut lines: Lines,
    settings: &TraceSettings,
    report: &mut Report,
) -> Result<WithMovement, TraceError> {
    settings.check_fit(lines.path(), "BonnMotion's waypoints", &[OF_RADIOS, &["coordinates"]])?;
    let range_meters = super::range_meters(lines.path(), settings)?;
    let (mut visits, mut width) = (Vec::new(), 3);
    for_each_line(&mut lines, |_, line| {
        if line == THREE_DIMENSIONS {
            width = 4;
        } else if visits.len() == DEVICES_MAX {
            return Err(RowError::new(
                format!("there are over {DEVICES_MAX} devices"),
                "use fewer",
            ));
        } else if !line.is_empty() && !line.starts_with('#') {
            memory_limit::check(visits.len(), line.len())?;
            visits.push(Visit {
                device: visits.len() as u32,
                fixes: waypoints(line, width)?,
                until_nanos: 0,
            });
        }
        Ok(())
    })?;
    confirm_meters(lines.path(), &visits, settings.coordinates, range_meters)?;
    let end_nanos = visits.iter().map(|it| it.fixes[it.fixes.len() - 1].nanos).max().unwrap_or(0);
    visits.iter_mut().for_each(|visit| visit.until_nanos = end_nanos);
    report.note("read as BonnMotion's waypoints, in meters, with one device a line");
    let labels = Labels::Numbers(visits.len());
    Tracks { visits, space: Space::Straight, interpolates: true, end_nanos }.into_trace(
        labels,
        range_meters,
        settings,
    )
}

/// At least one, for a line that is not blank.
fn waypoints(line: &str, width: usize) -> Result<Vec<Fix>, RowError> {
    let (cells, mut fixes) = (Vec::from_iter(line.split_whitespace()), Vec::<Fix>::new());
    if !cells.len().is_multiple_of(width) {
        let problem = format!("the line has {} numbers, and a waypoint {width}", cells.len());
        return Err(RowError::new(
            problem,
            format!("complete it; heights need a first line `{THREE_DIMENSIONS}`"),
        ));
    }
    for waypoint in cells.chunks(width) {
        let (nanos, mut point) = (seconds(waypoint[0])?, [0.0; 3]);
        for (meters, cell) in point.iter_mut().zip(&waypoint[1..]) {
            *meters = coordinate(cell, DecimalMark::Point)?;
        }
        if fixes.last().is_some_and(|last| nanos < last.nanos) {
            let problem = format!("the waypoint at {} s comes after a later one", waypoint[0]);
            return Err(RowError::new(
                problem,
                format!("put them in order; heights need a first line `{THREE_DIMENSIONS}`"),
            ));
        }
        fixes.push(Fix { nanos, point });
    }
    Ok(fixes)
}
