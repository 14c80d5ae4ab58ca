//! Reads a column of times: numbers, ISO dates, and dates as spreadsheets write them.

use input_files::{DateOrder, DecimalMark};

/// How a column writes times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TimeStyle {
    Numbers,
    Dates { day_first: bool },
}

impl TimeStyle {
    /// The style of a column of dates: `None` if it is not one, and `Err` with a cell that could be
    /// read two ways if nothing settles the order of day and month.
    pub fn of_dates<'a>(
        cells: impl Iterator<Item = &'a str>,
        day_first: Option<bool>,
    ) -> Option<Result<Self, &'a str>> {
        let (mut dates, mut others, mut doubtful, mut shown) = (0, 0, None, day_first);
        for cell in cells {
            match (seconds(cell, true), seconds(cell, false)) {
                (None, None) => others += 1,
                (one, other) => {
                    dates += 1;
                    if one.is_none() || other.is_none() {
                        shown.get_or_insert(one.is_some());
                    } else if one != other {
                        doubtful.get_or_insert(cell);
                    }
                }
            }
        }
        (dates > others).then(|| match (shown, doubtful) {
            (None, Some(cell)) => Err(cell),
            _ => Ok(Self::Dates { day_first: shown.unwrap_or(true) }),
        })
    }

    /// A number that orders the cell among the column's others.
    pub fn read(self, cell: &str, numbers: DecimalMark) -> Option<f64> {
        match self {
            Self::Numbers => numbers.parse(cell).ok(),
            Self::Dates { day_first } => seconds(cell, day_first),
        }
    }
}

fn seconds(cell: &str, day_first: bool) -> Option<f64> {
    let order = if day_first { DateOrder::DayFirst } else { DateOrder::MonthFirst };
    let moment = order.parse(cell).or_else(|| order.parse(&in_full(cell)?))?;
    Some(moment.unix_nanos as f64 / 1e9)
}

/// Completes the short forms of tables: `2024-01` with a day, and `27-Nov-07` with a century.
fn in_full(cell: &str) -> Option<String> {
    if matches!(cell.split_once('-'), Some((year, month)) if year.len() == 4 && month.len() <= 2) {
        return Some(format!("{cell}-01"));
    }
    let date_end = cell.find(':').map_or(Some(cell.len()), |colon| cell[..colon].rfind(' '))?;
    let (before, year) = cell.split_at(cell[..date_end].rfind(['/', '-', '.', ' '])? + 1);
    // POSIX's rule for two digits.
    let century = if year.get(..2)?.parse::<u8>().ok()? < 69 { 20 } else { 19 };
    Some(format!("{before}{century}{year}"))
}
