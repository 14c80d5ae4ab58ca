//! Finds how a file writes its times: their unit, their decimal mark, the order of their dates.

use diagnostic::diagnostic;
use input_files::{DateOrder, DecimalMark, Delimiter, InputError, Row, Table, excerpt};

use super::layout::Layout;
use super::roles::{Role, is_step, split_unit};
use super::values::Values;
use crate::error::setting;
use crate::report::Report;
use crate::trace::to_nanos;
use crate::{TimeUnit, TraceError, TraceSettings};

/// Unix times from 1990 to 2100, in seconds.
const UNIX_SECONDS: std::ops::Range<f64> = 6.3e8..4.1e9;

/// The same years as a spreadsheet counts them, in days.
const SPREADSHEET_DAYS: std::ops::Range<f64> = 32_800.0..73_000.0;

/// How a file writes its times.
pub(super) struct Units {
    /// By role, the nanoseconds that a column of numbers counts in. The other columns of times hold dates.
    pub of_role: [Option<u64>; Role::ALL.len()],
    pub numbers: DecimalMark,
    pub dates: DateOrder,
    /// Whether the times are taken for seconds without any evidence.
    pub is_assumed: bool,
}

impl Units {
    pub fn find(
        table: &Table,
        layout: &Layout,
        settings: &TraceSettings,
        report: &mut Report,
    ) -> Result<Self, TraceError> {
        let roles = [Role::Start, Role::End, Role::Time, Role::Duration];
        let columns: Vec<usize> = roles.iter().filter_map(|&role| layout.roles[role]).collect();
        let cells = |column| table.sample().iter().map(move |row| row.cell(column));
        let mut units = Self {
            of_role: [None; Role::ALL.len()],
            numbers: decimal_mark(table, &columns, settings.decimal_mark, report)?,
            dates: DateOrder::of(
                columns.iter().chain(&layout.roles[Role::Date]).flat_map(|&column| cells(column)),
            ),
            is_assumed: true,
        };
        let named = |role| split_unit(layout.names.get(layout.roles[role]?)?).1;
        let mut start_unit = TimeUnit::Seconds;
        for role in roles {
            let Some(column) = layout.roles[role] else { continue };
            let is_moment = role != Role::Duration;
            let dates = cells(column).filter(|cell| DateOrder::fits_either(cell)).count();
            if layout.roles.has(Role::Date)
                || (is_moment && dates > 0 && dates * 2 >= table.sample().len())
            {
                units.is_assumed = false;
                continue;
            }
            if let Some(seconds) = settings.step_seconds.filter(|_| named(role).is_none()) {
                (units.of_role[role as usize], units.is_assumed) = (Some(to_nanos(seconds)), false);
                continue;
            }
            let partner = named(Role::Start).or(named(Role::End)).filter(|_| is_moment);
            let mut unit = named(role).or(settings.time_unit).or(partner);
            if unit.is_none() && is_moment {
                unit = unit_by_size(table, column, units.numbers)?;
                if let Some(unit) = unit.filter(|&unit| unit != TimeUnit::Seconds) {
                    report.note(format!(
                        "read the {} in {unit}, as its size fits Unix times",
                        role.key()
                    ));
                }
            }
            if unit.is_none() && layout.names.get(column).is_some_and(|name| is_step(name)) {
                let problem = format!(
                    "{} counts steps, and nothing says how long one is",
                    layout.column_name(column)
                );
                let remedy = format!("set {}", setting("step_seconds"));
                if settings.columns.is_none() {
                    return Err(InputError::new(table.path(), problem, remedy).into());
                }
                report.warn(format!("{problem}: {remedy}"));
                report.questions.push(diagnostic!("trace.step_seconds" => "{problem}"; "set it"));
            }
            if unit.is_none() && start_unit != TimeUnit::Seconds {
                return Err(lacks_unit(table, role, start_unit).into());
            }
            units.is_assumed &= unit.is_none();
            start_unit = unit.unwrap_or(TimeUnit::Seconds);
            units.of_role[role as usize] = Some(start_unit.nanos());
        }
        units.check_durations(table, layout)?;
        match units.dates {
            DateOrder::DayFirst => report.note("read dates day first, as some start above 12"),
            DateOrder::MonthFirst => report.note("read dates month first, as some go on above 12"),
            DateOrder::Undecided => {}
        }
        let time_unit =
            settings.time_unit.map(|unit| ("time_unit", unit.to_string(), unit.nanos()));
        let given = time_unit
            .or(settings.step_seconds.map(|it| ("step_seconds", it.to_string(), to_nanos(it))));
        if let Some((key, unit, _)) =
            given.filter(|(.., nanos)| !units.of_role.contains(&Some(*nanos)))
        {
            let file = table.path().display();
            let complaint = format!(
                "is {unit}, but the times in {file} are dates or name their unit. Remove it"
            );
            return Err(TraceError::in_key(key, complaint));
        }
        Ok(units)
    }

    /// Refuses durations of decades that are rather ends. One number for "for ever" is a duration.
    fn check_durations(&self, table: &Table, layout: &Layout) -> Result<(), InputError> {
        let seconds = |role: Role| {
            let (values, nanos) =
                (Values::of(table, layout.roles[role]?), self.of_role[role as usize]);
            Some(
                [values.low, values.high]
                    .map(|it| it * nanos.map_or(1.0, |nanos| nanos as f64 / 1e9)),
            )
        };
        let is_unix =
            |[low, high]: [f64; 2]| UNIX_SECONDS.contains(&low) && UNIX_SECONDS.contains(&high);
        match seconds(Role::Duration) {
            Some(span)
                if is_unix(span)
                    && (span[0] < span[1] || seconds(Role::Start).is_some_and(is_unix)) =>
            {
                let (column, key) = (layout.column(Role::Duration), setting("columns"));
                let problem = format!(
                    "{} holds Unix times, which as durations would be decades",
                    layout.column_name(column)
                );
                let role = if layout.roles.has(Role::Start) { "end" } else { "time" };
                let remedy = format!(
                    "name it as `{role}` in {key}: `{role}={column}`. If they are durations in another unit, set {}",
                    setting("time_unit")
                );
                Err(InputError::new(table.path(), problem, remedy))
            }
            _ => Ok(()),
        }
    }
}

/// How the numbers in some columns are written.
pub(super) fn decimal_mark(
    table: &Table,
    columns: &[usize],
    given: Option<DecimalMark>,
    report: &mut Report,
) -> Result<DecimalMark, InputError> {
    if let Some(mark) = given {
        return Ok(mark);
    }
    if let Some((row, cell)) = table.doubtful_point(columns) {
        let (cell, key) = (excerpt(cell), setting("decimal_mark"));
        match table.delimiter() {
            Delimiter::Semicolon => {
                let problem = format!("the point in {cell} could mark decimals or thousands");
                let remedy = format!("set {key} to `point` for decimals, or else to `comma`");
                return Err(InputError::new(table.path(), problem, remedy).at_line(row.line()));
            }
            Delimiter::Tab => {
                report.warn(format!("took the point in {cell} for the decimal mark: set {key}"));
            }
            _ => {}
        }
    }
    Ok(table.numbers_in(columns))
}

/// The unit in which nearly all of a column's values are Unix times from 1990 to 2100.
fn unit_by_size(
    table: &Table,
    column: usize,
    numbers: DecimalMark,
) -> Result<Option<TimeUnit>, InputError> {
    use TimeUnit::*;
    let value = |row: &Row| numbers.parse(row.cell(column)).ok();
    let values: Vec<f64> = table.sample().iter().filter_map(value).collect();
    let nearly_all = |test: &dyn Fn(f64) -> bool| {
        values.iter().filter(|&&value| test(value)).count() * 10 > values.len() * 9
    };
    // A whole second is a long fraction of a day.
    let is_day_fraction = |value: f64| {
        let seconds = value.fract() * 86_400.0;
        (seconds - seconds.round()).abs() < 0.01
            && ((value * 1e4).round() - value * 1e4).abs() > 1e-4
    };
    if nearly_all(&|value| SPREADSHEET_DAYS.contains(&value))
        && values.iter().filter(|&&value| is_day_fraction(value)).count() * 4 >= values.len()
    {
        let problem = "the times look like a spreadsheet's date numbers, which count days";
        let remedy = format!("set {} to `days` or `seconds`", setting("time_unit"));
        return Err(InputError::new(table.path(), problem, remedy));
    }
    Ok([Seconds, Milliseconds, Microseconds, Nanoseconds].into_iter().find(|unit| {
        nearly_all(&|value| UNIX_SECONDS.contains(&(value * unit.nanos() as f64 / 1e9)))
    }))
}

fn lacks_unit(table: &Table, role: Role, start_unit: TimeUnit) -> InputError {
    let (name, key) = (role.key(), setting("time_unit"));
    InputError::new(
        table.path(),
        format!("the start is in {start_unit}, but the {name} shows no unit"),
        format!(
            "if both are in {start_unit}, set {key}. If not, put its unit in its name: `{name}_s`"
        ),
    )
}
