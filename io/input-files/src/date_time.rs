//! Dates and times, as programs and spreadsheets write them.

use jiff::civil;
use jiff::fmt::temporal::Pieces;

const MONTHS: &str =
    "january february march april may june july august september october november december";

/// A moment read from a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DateTime {
    /// Nanoseconds since 1970 began in UTC. A cell without an offset is taken to be in UTC.
    pub unix_nanos: i128,
    /// Whether the cell gave its offset from UTC.
    pub has_offset: bool,
}

/// What `01/02/2024` means in a column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DateOrder {
    /// 1 February.
    DayFirst,
    /// 2 January.
    MonthFirst,
    /// Not known, so no such date is read.
    #[default]
    Undecided,
}

impl DateOrder {
    /// The order that these cells prove, by a day above 12.
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let (mut day_first, mut month_first) = (false, false);
        for cell in cells {
            let fits =
                (Self::DayFirst.parse(cell).is_some(), Self::MonthFirst.parse(cell).is_some());
            day_first |= fits == (true, false);
            month_first |= fits == (false, true);
        }
        match (day_first, month_first) {
            (true, false) => Self::DayFirst,
            (false, true) => Self::MonthFirst,
            _ => Self::Undecided,
        }
    }

    /// Whether the cell is a date in either order.
    pub fn fits_either(cell: &str) -> bool {
        Self::DayFirst.parse(cell).or_else(|| Self::MonthFirst.parse(cell)).is_some()
    }

    /// Reads ISO 8601 (`2024-01-31`, `2024-01-31 09:30`, `2024-01-31T09:30:00.5+01:00`), also with
    /// the date as `2024/01/31`, `31.01.2024`, `31 Jan 2024` or `1/2/2024`, and the time as `9:30 PM`.
    pub fn parse(self, cell: &str) -> Option<DateTime> {
        let in_utc = cell.strip_suffix(" UTC");
        let cell = in_utc.unwrap_or(cell);
        let looks_iso = matches!(cell.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _, ..]);
        let date = looks_iso.then(|| parse_iso(cell)).flatten();
        let date = date.or_else(|| parse_iso(&self.to_iso(cell)?))?;
        Some(DateTime { has_offset: date.has_offset || in_utc.is_some(), ..date })
    }

    fn to_iso(self, cell: &str) -> Option<String> {
        let separators = ['/', '.', '-', ' '];
        let (first, rest) = cell.split_once(separators)?;
        let (second, rest) = rest.split_once(separators)?;
        let (third, time) = rest.split_once([' ', 'T']).unwrap_or((rest, ""));
        let second = second.trim_end_matches(',');
        let (year, month, day) = match self {
            _ if month_named(first).is_some() => (third, first, second),
            _ if first.len() == 4 => (first, second, third),
            // Wherever dates have dots, the day comes first.
            _ if month_named(second).is_some() || cell[first.len()..].starts_with('.') => {
                (third, second, first)
            }
            Self::DayFirst => (third, second, first),
            Self::MonthFirst => (third, first, second),
            Self::Undecided => return None,
        };
        // Spaces between numbers separate thousands or columns, not the parts of a date.
        if month_named(month).is_none() && cell[first.len()..].starts_with(' ') {
            return None;
        }
        let (month, day) = (month_named(month).or(two_digits(month))?, two_digits(day)?);
        (year.len() == 4).then_some(format!("{year}-{month:02}-{day:02}{}", iso_time(time)?))
    }
}

fn parse_iso(text: &str) -> Option<DateTime> {
    let pieces = Pieces::parse(text).ok()?;
    let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    let offset = pieces.to_numeric_offset();
    let offset_nanos = offset.map_or(0, |offset| i128::from(offset.seconds()) * 1_000_000_000);
    let local_nanos = local.duration_since(civil::date(1970, 1, 1).at(0, 0, 0, 0)).as_nanos();
    Some(DateTime { unix_nanos: local_nanos - offset_nanos, has_offset: offset.is_some() })
}

/// `9:30 PM` as `T21:30`.
fn iso_time(time: &str) -> Option<String> {
    let time = time.replace([' ', '\u{202f}'], "").to_ascii_uppercase();
    if time.is_empty() {
        return Some(time);
    }
    let (hour, rest) = time.split_once(':')?;
    let hour = two_digits(hour)?;
    let (hour, rest) = match (rest.strip_suffix("AM"), rest.strip_suffix("PM")) {
        (None, None) => (hour, rest),
        _ if hour > 12 => return None,
        (Some(rest), _) => (hour % 12, rest),
        (_, Some(rest)) => (hour % 12 + 12, rest),
    };
    Some(format!("T{hour:02}:{rest}"))
}

fn two_digits(text: &str) -> Option<usize> {
    text.parse().ok().filter(|_| text.len() <= 2)
}

fn month_named(word: &str) -> Option<usize> {
    let abbreviates =
        |month: &str| month.get(..word.len()).is_some_and(|m| m.eq_ignore_ascii_case(word));
    (word.len() >= 3).then(|| MONTHS.split(' ').position(abbreviates))?.map(|place| place + 1)
}
