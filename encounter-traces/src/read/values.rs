//! What the first values of a column suggest that it holds.

use input_files::{DateOrder, DecimalMark, Table};

/// Fewer rows than this could show a pattern by chance.
pub(super) const PATTERN_ROWS_MIN: usize = 8;

/// The numbers of one column of the sample, dates as Unix seconds.
pub(super) struct Values {
    /// One for each row; NaN where the cell is no number.
    pub all: Vec<f64>,
    pub has_dates: bool,
    pub low: f64,
    pub high: f64,
}

impl Values {
    pub fn of(table: &Table, column: usize) -> Self {
        let (numbers, mut has_dates) = (table.numbers_in(&[column]), false);
        let date =
            |cell| DateOrder::DayFirst.parse(cell).or_else(|| DateOrder::MonthFirst.parse(cell));
        // A doubtful `1,234` is a number either way.
        let number = |cell| numbers.parse(cell).or_else(|_| DecimalMark::Point.parse(cell));
        let value = |cell| match date(cell) {
            Some(date) => {
                has_dates = true;
                date.unix_nanos as f64 / 1e9
            }
            None => number(cell).unwrap_or(f64::NAN),
        };
        let all: Vec<f64> = table.sample().iter().map(|row| row.cell(column)).map(value).collect();
        let low = all.iter().copied().fold(f64::INFINITY, f64::min);
        let high = all.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        Self { all, has_dates, low, high }
    }

    fn numbers(&self) -> impl Iterator<Item = f64> {
        self.all.iter().copied().filter(|value| !value.is_nan())
    }

    /// A few faulty cells do not make a column text. They get their own error later.
    pub fn is_numeric(&self) -> bool {
        self.numbers().count() * 2 >= self.all.len().max(1)
    }

    pub fn must_be_a_time(&self) -> bool {
        self.has_dates
            || self.numbers().filter(|value| value.fract() != 0.0).count() * 10 > self.all.len()
    }

    pub fn is_unix_time(&self) -> bool {
        self.low >= 1e8
    }

    /// SocioPatterns' badges report every 20 seconds.
    pub fn is_on_20_second_grid(&self) -> bool {
        let origin = if self.all.len() >= PATTERN_ROWS_MIN { self.low } else { 0.0 };
        let on_grid = self.numbers().filter(|value| (value - origin) % 20.0 == 0.0).count();
        (self.high > origin || self.is_unix_time()) && on_grid * 20 >= self.numbers().count() * 19
    }

    pub fn rises(&self) -> bool {
        self.all.len() >= PATTERN_ROWS_MIN && self.high > self.low && self.numbers().is_sorted()
    }

    /// Whether these are the ends of intervals that start at `starts`: never earlier, and by much
    /// less than the starts differ among themselves.
    pub fn closely_follows(&self, starts: &Self) -> bool {
        let mut lengths: Vec<f64> =
            self.all.iter().zip(&starts.all).map(|(end, start)| end - start).collect();
        lengths.retain(|length| !length.is_nan());
        lengths.sort_by(f64::total_cmp);
        // Two columns of Unix times need no pattern: no duration or label is so near a start.
        let are_moments =
            (self.is_unix_time() && starts.is_unix_time()) || (self.has_dates && starts.has_dates);
        if are_moments
            && lengths.first().is_some_and(|&it| it >= 0.0)
            && lengths[lengths.len() - 1] < starts.low / 100.0
        {
            return true;
        }
        lengths.len() >= PATTERN_ROWS_MIN
            && lengths[lengths.len() / 50] >= 0.0
            && lengths[lengths.len() * 9 / 10] * 4.0 < starts.high - starts.low
    }

    /// How far this column's range lies from another's.
    pub fn distance(&self, other: &Self) -> f64 {
        (self.low - other.low).abs() + (self.high - other.high).abs()
    }
}
