//! Reads a file's times and durations exactly, in whatever unit they are.

use input_files::{DateOrder, DecimalMark, NumberError, Row, excerpt};

use super::roles::{Role, Roles};
use super::row_error::RowError;
use super::units::Units;
use crate::error::setting;
use crate::limits::SPAN_NANOS_MAX;
use crate::report::Report;
use crate::trace::SECOND_NANOS;

/// Where the file's first time is put, so that both earlier and later ones fit a `u64`.
const FIRST_TIME_NANOS: i128 = 1 << 63;

/// The times of all a trace's files.
#[derive(Default)]
pub(super) struct Clock {
    dates_have_offsets: Option<bool>,
    /// The first that was read, the earliest and the latest.
    nanos: Option<[i128; 3]>,
}

impl Clock {
    /// A time on a scale that keeps differences and fits a `u64`.
    #[inline]
    pub fn rebase(&mut self, nanos: i128) -> Result<u64, RowError> {
        let [first, earliest, latest] = self.nanos.get_or_insert([nanos; 3]);
        (*earliest, *latest) = (nanos.min(*earliest), nanos.max(*latest));
        if *latest - *earliest > i128::from(SPAN_NANOS_MAX) {
            let remedy = format!("correct the time, or in a table set {}", setting("time_unit"));
            return Err(RowError::new("this row makes the trace longer than 253 years", remedy));
        }
        Ok((nanos - *first + FIRST_TIME_NANOS) as u64)
    }
}

pub(super) struct TimeReader {
    roles: Roles,
    pub units: Units,
    pub clock: Clock,
}

impl TimeReader {
    pub fn new(roles: Roles, units: Units) -> Self {
        Self { roles, units, clock: Clock::default() }
    }

    /// A time or a duration in nanoseconds, as the file counts them. It may not be negative.
    #[inline]
    pub fn read(&mut self, row: &Row, role: Role) -> Result<i128, RowError> {
        let nanos = self.read_signed(row, role)?;
        if nanos < 0 && !self.holds_dates(role) {
            return Err(self.negative(row, role));
        }
        Ok(nanos)
    }

    #[inline]
    pub fn read_signed(&mut self, row: &Row, role: Role) -> Result<i128, RowError> {
        let cell = self.cell(row, role);
        let Some(unit_nanos) = self.units.of_role[role as usize] else {
            return match self.roles[Role::Date] {
                Some(date) => self.read_date(&format!("{} {cell}", row.cell(date)), role),
                None => self.read_date(cell, role),
            };
        };
        match self.units.numbers.parse_scaled(cell, unit_nanos) {
            Ok(nanos) if nanos.unsigned_abs() <= u128::from(u64::MAX) => Ok(nanos),
            Ok(_) => Err(number_error(cell, role, NumberError::TooLarge)),
            Err(error) => (role == Role::Duration)
                .then(|| hms_duration_nanos(cell))
                .flatten()
                .ok_or_else(|| number_error(cell, role, error)),
        }
    }

    pub fn holds_dates(&self, role: Role) -> bool {
        self.units.of_role[role as usize].is_none()
    }

    pub fn negative(&self, row: &Row, role: Role) -> RowError {
        let cell = excerpt(self.cell(row, role));
        RowError::new(
            format!("the {} {cell} is negative", role.key()),
            "correct it, or remove the row",
        )
    }

    pub fn report(&self, report: &mut Report) {
        if self.clock.dates_have_offsets == Some(false) {
            report.note(
                "the dates have no UTC offset, so no change of daylight saving is allowed for",
            );
        }
    }

    fn cell<'a>(&self, row: &'a Row, role: Role) -> &'a str {
        self.roles[role].map_or("", |column| row.cell(column))
    }

    fn read_date(&mut self, cell: &str, role: Role) -> Result<i128, RowError> {
        let Some(date) = self.units.dates.parse(cell) else {
            let complaint = match cell {
                "" => return Err(number_error(cell, role, NumberError::Empty)),
                _ if DateOrder::fits_either(cell) => "could have its day or its month first",
                _ => "is not a date like the others",
            };
            let problem = format!("the {} {} {complaint}", role.key(), excerpt(cell));
            return Err(RowError::new(problem, "write dates as `2024-01-31 09:30:00`"));
        };
        if *self.clock.dates_have_offsets.get_or_insert(date.has_offset) != date.has_offset {
            let problem =
                format!("some dates have a UTC offset and some do not: {}", excerpt(cell));
            return Err(RowError::new(problem, "give every date its offset, or none"));
        }
        Ok(date.unix_nanos)
    }
}

/// A duration as spreadsheets and pandas write it: `0:01:30`, `2 days 00:01:30.5`.
pub(super) fn hms_duration_nanos(cell: &str) -> Option<i128> {
    let (days, face) =
        cell.split_once(" days ").or(cell.split_once(" day ")).unwrap_or(("0", cell));
    let [hours, minutes, seconds] = face.split(':').collect::<Vec<_>>()[..] else { return None };
    let whole = |part: &str| part.parse::<u32>().ok().map(i128::from);
    let minutes = (whole(days)? * 24 + whole(hours)?) * 60 + whole(minutes).filter(|&m| m < 60)?;
    let minute_nanos = 60 * i128::from(SECOND_NANOS);
    let nanos = DecimalMark::Undecided.parse_scaled(seconds, SECOND_NANOS).ok()?;
    (0..minute_nanos).contains(&nanos).then_some(minutes * minute_nanos + nanos)
}

#[cold]
fn number_error(cell: &str, role: Role, error: NumberError) -> RowError {
    let name = role.key();
    let looks_like_date = cell.starts_with(|c: char| c.is_ascii_digit())
        && (cell.contains(['/', ':']) || cell.matches('-').count() > 1);
    match error {
        NumberError::Empty => {
            RowError::new(format!("the {name} is missing"), "fill it in, or remove the row")
        }
        NumberError::TooLarge => {
            let remedy = format!("correct it, or set {}", setting("time_unit"));
            RowError::new(format!("the {name} {}", error.problem(cell)), remedy)
        }
        NumberError::NotANumber if looks_like_date => {
            let remedy = match role {
                Role::Duration => "write it as a number, or as `0:01:30`",
                _ => "write every time as a number, or every one as `2024-01-31 09:30:00`",
            };
            RowError::new(format!("the {name} {} cannot be read for sure", excerpt(cell)), remedy)
        }
        NumberError::Ambiguous => {
            let remedy = format!(
                "set {} to `comma` for decimals, or else to `point`",
                setting("decimal_mark")
            );
            RowError::new(error.problem(cell), remedy)
        }
        _ => RowError::new(format!("the {name} {}", error.problem(cell)), error.remedy()),
    }
}
