//! Tells the public GPS traces, which have no headers, and the columns that GPS logs only seem to have.

use foldhash::HashMap;
use input_files::{DateOrder, InputError, Lines, Row, Table};

use super::evidence::{Detection, about_first_row, usual_roles};
use super::positions::well_known_point;
use super::roles::{Role, Roles};
use super::samples::median;
use super::values::{PATTERN_ROWS_MIN, Values};
use crate::TraceFormat;
use crate::error::setting;

const GEOLIFE_TITLE_LINES: usize = 6;

/// Says whether there was one.
pub(super) fn skip_geolife_title(lines: &mut Lines) -> Result<bool, InputError> {
    let is_title = |(_, line): (u64, &str)| {
        line.to_lowercase().trim_start_matches('"').starts_with("geolife trajectory")
    };
    let has_title = lines.peek(0)?.is_some_and(is_title);
    for _ in 0..if has_title { GEOLIFE_TITLE_LINES } else { 0 } {
        lines.next_line()?;
    }
    Ok(has_title)
}

/// `known` is the format of the file's title, or of the files beside it.
pub(super) fn signature(table: &Table, known: Option<TraceFormat>) -> Option<Detection> {
    let found = |format, reason: &str| {
        Some(Detection {
            format: Some(format),
            roles: usual_roles(format, 0),
            reason: reason.into(),
        })
    };
    if let Some(format) = known {
        return found(format, "its title says so");
    }
    if table.header().is_some() || !(3..=4).contains(&table.width()) {
        return None;
    }
    let mostly = |test: &dyn Fn(&Row) -> bool| {
        table.sample().iter().filter(|row| test(row)).count() * 2 > table.sample().len()
    };
    let columns = Vec::from_iter((0..4).map(|column| Values::of(table, column)));
    let are_degrees = |column: usize, least: f64, most: f64| {
        let fits = |it: &&f64| it.abs() > least && it.abs() <= most && it.fract() != 0.0;
        columns[column].all.iter().filter(fits).count() * 2 > table.sample().len()
    };
    // Well-known text has the longitude first, but this file has not, and is in one city.
    let is_in_rome =
        |[north, east, _]: [f64; 3]| (41.0..43.0).contains(&north) && (11.0..14.0).contains(&east);
    if columns[1].has_dates && mostly(&|row| well_known_point(row.cell(2)).is_some_and(is_in_rome))
    {
        found(TraceFormat::Rome, "its points lie in Rome if the latitude is first")
    } else if columns[1].has_dates && are_degrees(2, 90.0, 180.0) && are_degrees(3, 0.0, 90.0) {
        found(
            TraceFormat::TDrive,
            "dates stand before what can only be a longitude, and a latitude",
        )
    } else if columns[3].is_unix_time()
        && columns[2].low >= 0.0
        && columns[2].high <= 1.0
        && are_degrees(0, 0.0, 90.0)
        && are_degrees(1, 90.0, 180.0)
    {
        found(TraceFormat::Cabspotting, "degrees stand before a flag and Unix times")
    } else {
        None
    }
}

/// Refuses positions without a header, unless they may well be `t id x y`.
pub(super) fn check_plain_positions(table: &Table, is_member: bool) -> Result<(), InputError> {
    let (times, ids) = (Values::of(table, 0), Values::of(table, 1));
    let has_points = table
        .sample()
        .first()
        .is_some_and(|row| row.cells().any(|it| well_known_point(it).is_some()));
    let ids_are_times =
        ids.must_be_a_time() || (ids.is_numeric() && ids.is_unix_time() && !times.is_unix_time());
    if has_points || table.width() != 4 || ids_are_times || seem_swapped(table) {
        let remedy = format!(
            "give their places from 0 in {}, as in `--columns {}time=1,latitude=2,longitude=3`; or `x` and `y` \
             for meters, or `point`{}",
            setting("columns"),
            if is_member { "" } else { "device=0," },
            if is_member { String::new() } else { other_readings() }
        );
        return Err(about_first_row(
            table,
            "does not show which columns are a position's",
            &remedy,
        ));
    }
    Ok(())
}

fn other_readings() -> String {
    let (format, range) = (setting("format"), setting("range_meters"));
    format!(". For waypoints, set {format} to `bonnmotion`. If it lists encounters, remove {range}")
}

/// Whether devices would move far more evenly if the first column named them, and the second were the time.
fn seem_swapped(table: &Table) -> bool {
    let [first, second, x, y] = [0, 1, 2, 3].map(|column| Values::of(table, column).all);
    let usual_step = |ids: &[f64]| {
        let mut latest = HashMap::default();
        let step = |row: usize| {
            let before = latest.insert(ids[row].to_bits(), row)?;
            Some((x[row] - x[before]).hypot(y[row] - y[before]).to_bits())
        };
        let steps = Vec::from_iter((0..ids.len()).filter_map(step));
        (steps.len() >= PATTERN_ROWS_MIN).then(|| median(steps).map(f64::from_bits))?
    };
    second.iter().all(|it| it.is_finite())
        && usual_step(&first)
            .zip(usual_step(&second))
            .is_some_and(|(swapped, read)| 3.0 * swapped < read)
}

/// Leaves out a `date` beside times that need none.
pub(super) fn without_needless_date(table: &Table, mut roles: Roles, given: Roles) -> Roles {
    let is_time_of_day = |cell: &str| cell.contains(':') && !DateOrder::fits_either(cell);
    let has_times_of_day =
        |column| table.sample().iter().any(|row| is_time_of_day(row.cell(column)));
    if !given.has(Role::Date) && !roles[Role::Time].is_some_and(has_times_of_day) {
        roles[Role::Date] = None;
    }
    roles
}

/// The columns of `E` or `W`, and of `N` or `S`, that stand for the signs of degrees.
pub(super) fn hemispheres(table: &Table, roles: Roles) -> Option<[usize; 2]> {
    let find = |letters: [&str; 2]| {
        let is_letter = |cell: &str| letters.iter().any(|it| cell.eq_ignore_ascii_case(it));
        (0..table.width()).filter(|&column| roles.role_of(column).is_none()).find(|&column| {
            let cells = table.sample().iter().map(|row| row.cell(column));
            cells.filter(|cell| is_letter(cell)).count() * 10 > table.sample().len() * 9
        })
    };
    Some([find(["E", "W"])?, find(["N", "S"])?])
}
