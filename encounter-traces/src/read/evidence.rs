//! Tells the layout of a file without a header from its values, or says why they do not tell.

use foldhash::HashMap;
use input_files::{DateOrder, InputError, Row, Table, excerpt};

use super::roles::{Role, Roles};
use super::values::{PATTERN_ROWS_MIN, Values};
use crate::TraceFormat;
use crate::error::setting;

/// A layout, and the reason to believe it.
pub(super) struct Detection {
    pub format: Option<TraceFormat>,
    pub roles: Roles,
    pub reason: String,
}

/// Where each format has its columns when no header says.
pub(super) fn usual_roles(format: TraceFormat, width: usize) -> Roles {
    use Role::*;
    let in_order = |roles: &[Role]| Roles::of(&roles.iter().copied().zip(0..).collect::<Vec<_>>());
    match (format, width) {
        (TraceFormat::Csv, ..=3) => in_order(&[DeviceA, DeviceB, Duration]),
        (TraceFormat::Csv, 4) => in_order(&[DeviceA, DeviceB, Start, Duration]),
        (TraceFormat::Csv, _) => in_order(&[Index, DeviceA, DeviceB, Start, Duration]),
        (TraceFormat::Swarm, ..=4) => in_order(&[Start, DeviceA, DeviceB, End]),
        (TraceFormat::Swarm, _) => Roles::of(
            &[DeviceA, DeviceB, Start, End].into_iter().zip(width - 4..).collect::<Vec<_>>(),
        ),
        (TraceFormat::Tij, _) => in_order(&[Time, DeviceA, DeviceB]),
        (TraceFormat::Snap, _) => in_order(&[DeviceA, DeviceB, Time]),
        (TraceFormat::Konect, _) => {
            Roles::of(&[(DeviceA, 0), (DeviceB, 1), (Weight, 2), (Time, 3)])
        }
        (TraceFormat::Haggle, _) => in_order(&[DeviceA, DeviceB, Start, End]),
        (TraceFormat::One, _) => Roles::of(&[(Time, 0), (DeviceA, 2), (DeviceB, 3), (State, 4)]),
        (TraceFormat::Positions, _) => in_order(&[Time, Device, X, Y]),
        (TraceFormat::Geolife, _) => {
            Roles::of(&[(Latitude, 0), (Longitude, 1), (Date, 5), (Time, 6)])
        }
        (TraceFormat::Cabspotting, _) => Roles::of(&[(Latitude, 0), (Longitude, 1), (Time, 3)]),
        (TraceFormat::TDrive, _) => in_order(&[Device, Time, Longitude, Latitude]),
        (TraceFormat::Rome, _) => in_order(&[Device, Time, Point]),
        (
            TraceFormat::Sumo
            | TraceFormat::Ns2
            | TraceFormat::Bonnmotion
            | TraceFormat::Ion
            | TraceFormat::Hdtn,
            _,
        ) => Roles::default(),
    }
}

/// Four columns of the encounter CSV are two devices, start and duration, unless the first is an index.
pub(super) fn check_first_of_four(table: &Table) -> Result<(), InputError> {
    let rows = table.sample();
    let counts_from =
        |first: usize| rows.iter().zip(first..).all(|(row, n)| row.cell(0).parse() == Ok(n));
    if table.width() == 4 && rows.len() > 2 && (counts_from(0) || counts_from(1)) {
        let problem =
            "the first of four columns counts the rows, so it may be an index or a device";
        let remedy = "add the header `index,device_a,device_b,duration` or `device_a,device_b,start,duration`";
        return Err(InputError::new(table.path(), problem, remedy));
    }
    Ok(())
}

pub(super) fn is_connection(row: &Row) -> bool {
    row.cell(1).eq_ignore_ascii_case("conn")
}

/// Whether the first row is `minT maxT minX maxX minY maxY`, above narrower ones.
pub(super) fn starts_with_bounds(table: &Table) -> bool {
    let [first, rest @ ..] = table.sample() else { return false };
    matches!(first.filled_width(), 6 | 8)
        && first.cells().take(6).all(|cell| table.numbers().parse(cell).is_ok())
        && rest.iter().filter(|row| row.filled_width() == 4).count() * 2 > rest.len()
}

/// The layouts that have a signature of their own.
pub(super) fn signature(table: &Table) -> Result<Option<Detection>, InputError> {
    let found = |format, reason: &str| {
        Ok(Some(Detection {
            format: Some(format),
            roles: usual_roles(format, 4),
            reason: reason.into(),
        }))
    };
    let first_comment = table.comments().next().unwrap_or_default().to_lowercase();
    let kind = first_comment.strip_prefix('%').and_then(|rest| rest.split_whitespace().next());
    if table.sample().iter().any(|row| is_connection(row) && row.width() >= 5) {
        found(TraceFormat::One, "its rows have `CONN`")
    } else if starts_with_bounds(table) {
        found(TraceFormat::Positions, "a line of bounds stands above rows of four")
    } else if kind == Some("bip") {
        let problem = "this KONECT network is bipartite: its two columns number different things";
        let remedy = format!("give each side its own labels, and set {}", setting("format"));
        Err(InputError::new(table.path(), problem, remedy))
    } else if kind.is_some() && first_comment.ends_with("sym dynamic") {
        let problem = "this KONECT network lists links being added and removed";
        let remedy = "write it as `time,i,j,state`, with `up` for +1 and `down` for -1";
        Err(InputError::new(table.path(), problem, remedy))
    } else if matches!(kind, Some("sym" | "asym")) && table.width() != 2 {
        found(TraceFormat::Konect, "it opens with KONECT's `%` comment")
    } else if is_haggle(table) {
        found(TraceFormat::Haggle, "its last two columns count a pair's contacts and the gaps")
    } else {
        Ok(None)
    }
}

fn is_haggle(table: &Table) -> bool {
    let numbers = |row: &Row| -> Option<Vec<f64>> {
        (2..6).map(|column| table.numbers().parse(row.cell(column)).ok()).collect()
    };
    let rows: Vec<Vec<f64>> = table.sample().iter().filter_map(numbers).collect();
    // A pair's first contact has no gap before it, and its later ones have.
    let fits = |row: &&Vec<f64>| {
        let (start, end, nth, gap) = (row[0], row[1], row[2], row[3]);
        end >= start && nth >= 1.0 && nth.fract() == 0.0 && (nth == 1.0) == (gap == 0.0)
    };
    table.width() == 6
        && rows.iter().any(|row| row[2] == 1.0)
        && rows.iter().filter(fits).count() * 10 >= table.sample().len() * 8
}

/// The layout of a plain table of labels and numbers.
pub(super) fn from_values(table: &Table) -> Result<Detection, InputError> {
    use Role::*;
    let width = table.width();
    let columns: Vec<Values> = (0..width.min(8)).map(|column| Values::of(table, column)).collect();

    let found = |format, reason: String| {
        Ok(Detection { format: Some(format), roles: usual_roles(format, width), reason })
    };
    if width < 3 {
        let remedy = "a trace needs two devices and a time. For links without times, use a \
                      `topology` of kind `edge_list`";
        return Err(about_first_row(table, "has too few columns", remedy));
    }
    if table.sample().first().is_some_and(splits_a_date_time) {
        let remedy =
            "join them with a `T`, as in `2024-01-31T09:30:00`, or part the columns with commas";
        return Err(about_first_row(
            table,
            "has its date and its time of day in two cells",
            remedy,
        ));
    }
    if !columns[3..].iter().any(Values::is_numeric) {
        return match time_side(table, &columns) {
            Some((0, reason)) => found(TraceFormat::Tij, format!("the first column {reason}")),
            Some((_, reason)) => found(TraceFormat::Snap, format!("the third column {reason}")),
            None => {
                let remedy = format!("set {} to `tij` or `snap`", setting("format"));
                Err(about_first_row(table, "could be `t i j` or `i j t`", &remedy))
            }
        };
    }
    // Each place of a start and an end among four columns, then of the two devices.
    let intervals = [[2, 3, 0, 1], [0, 3, 1, 2], [0, 1, 2, 3]].map(|places| {
        let [start, end, a, b] = places.map(|place| &columns[place]);
        let could_be_labels = [a, b].iter().all(|c| !c.is_numeric() || !c.must_be_a_time());
        (width == 4 && could_be_labels && end.closely_follows(start)).then_some(places)
    });
    match intervals.iter().flatten().collect::<Vec<_>>()[..] {
        [&[start, end, a, b]] => {
            let roles = Roles::of(&[(Start, start), (End, end), (DeviceA, a), (DeviceB, b)]);
            let reason =
                format!("column {end} closely follows column {start} on every row, as an end does");
            return Ok(Detection { format: None, roles, reason });
        }
        [] if width == 4
            && columns[2].low == 1.0
            && columns[2].high == 1.0
            && columns[3].high > 20.0
            && columns[1].high > 1.0
            && !columns[0].is_on_20_second_grid() =>
        {
            return found(
                TraceFormat::Konect,
                "the third column is a weight of 1 on every row".to_owned(),
            );
        }
        [] if is_tij_with_extras(table, &columns) => {
            let reason = "the first column moves in steps of 20, and no later one could be an end";
            return found(TraceFormat::Tij, reason.to_owned());
        }
        _ => {}
    }
    let remedy = format!(
        "add a header such as `device_a,device_b,start,duration`, or set {}, or give positions \
         from 0 in {}: `--columns device_a=0,device_b=1,start=2,duration=3`, or there `end=3` if that is when it ends",
        setting("format"),
        setting("columns")
    );
    let doubt = "does not show which number is a time, an end, a duration or something else";
    Err(about_first_row(table, doubt, &remedy))
}

fn splits_a_date_time(row: &Row) -> bool {
    let mut neighbours = row.cells().zip(row.cells().skip(1));
    neighbours
        .any(|(date, time)| time.contains(':') && DateOrder::fits_either(&format!("{date} {time}")))
}

/// Whether the numbers after `t i j` are flags, signal strengths or the devices' classes, rather
/// than ends or durations.
fn is_tij_with_extras(table: &Table, columns: &[Values]) -> bool {
    let are_classes = |column: usize| {
        let mut classes = HashMap::default();
        let mut agrees = |device, class| *classes.entry(device).or_insert(class) == class;
        let mut rows = table.sample().iter();
        rows.all(|row| {
            agrees(row.cell(1), row.cell(column)) && agrees(row.cell(2), row.cell(column + 1))
        })
    };
    let is_extra = |(column, values): (usize, &Values)| {
        !values.is_numeric()
            || (values.high <= 1.0 && !values.must_be_a_time())
            || values.high <= 0.0
            || are_classes(column)
            || are_classes(column - 1)
    };
    columns[0].is_numeric()
        && columns[0].is_on_20_second_grid()
        && !columns[1..3].iter().any(|values| values.is_numeric() && values.must_be_a_time())
        && columns.iter().enumerate().skip(3).all(is_extra)
}

/// Whether the time is in column 0 or 2, and why. The column between holds a device either way.
fn time_side(table: &Table, columns: &[Values]) -> Option<(usize, &'static str)> {
    let (left, middle, right) = (&columns[0], &columns[1], &columns[2]);
    let only_one = |test: fn(&Values) -> bool, reason| match (test(left), test(right)) {
        (true, false) => Some((0, reason)),
        (false, true) => Some((2, reason)),
        _ => None,
    };
    if !left.is_numeric() || !right.is_numeric() {
        return only_one(Values::is_numeric, "is the only one that could be a time");
    }
    let proof = only_one(Values::must_be_a_time, "has fractions or dates").or_else(|| {
        only_one(Values::is_unix_time, "holds Unix times").filter(|_| !middle.is_unix_time())
    });
    if proof.is_some() || !middle.is_numeric() {
        return proof;
    }
    let grid = only_one(Values::is_on_20_second_grid, "moves in steps of 20")
        .filter(|_| !middle.is_on_20_second_grid());
    if grid.is_some() && left.all.len() >= PATTERN_ROWS_MIN {
        return grid;
    }
    // Lists are often sorted by their first device, so only a rising last column says anything.
    let order = only_one(Values::rises, "alone is sorted").filter(|&(side, _)| side == 2);
    let mut signs = [grid, order, range_sign(table, columns)].into_iter().flatten();
    let first = signs.next()?;
    signs.all(|(side, _)| side == first.0).then_some(first)
}

/// Two columns of devices cover much the same range, and a time covers another.
fn range_sign(table: &Table, columns: &[Values]) -> Option<(usize, &'static str)> {
    let bare = |values: &Values| Values { all: Vec::new(), ..*values };
    let mut ranges = [bare(&columns[0]), bare(&columns[1]), bare(&columns[2])];
    // The top of a sorted file shows only a part of the sorted column's range.
    if table.path().is_file() {
        let mut whole = Table::open(table.path()).ok()?;
        let numbers = whole.numbers();
        while let Ok(Some(row)) = whole.next_row() {
            for (range, cell) in ranges.iter_mut().zip(row.cells()) {
                let value = numbers.parse(cell).unwrap_or(f64::NAN);
                (range.low, range.high) = (range.low.min(value), range.high.max(value));
            }
        }
    }
    let [left, right] = [0, 2].map(|side| ranges[side].distance(&ranges[1]) + 1.0);
    let reason = "covers another range than the other two, which are alike";
    (left > 5.0 * right).then_some((0, reason)).or((right > 5.0 * left).then_some((2, reason)))
}

pub(super) fn about_first_row(table: &Table, complaint: &str, remedy: &str) -> InputError {
    let first = table.sample().first().cloned().unwrap_or_default();
    let problem =
        format!("the file has no header, and {} {complaint}", excerpt(&first.to_string()));
    InputError::new(table.path(), problem, remedy).at_line(first.line())
}
