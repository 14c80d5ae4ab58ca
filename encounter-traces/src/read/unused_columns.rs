//! Refuses a reading that leaves out a column which may change what the rows mean.

use std::collections::BTreeMap;

use input_files::{InputError, Row, Table, name_key, name_words};

use super::layout::{Kind, Layout};
use super::roles::{Role, Roles, split_unit, unit_named};
use super::states::StateCandidate;
use super::values::Values;
use crate::error::setting;
use crate::settings::spelling;

/// Words that make a column's name one of a moment or a span.
const TIME_WORDS: &str = "time start begin end stop finish until till since from to first last dur \
                          duration length len elapsed span arrival departure left dt delta";

/// Words for the numbers that logs of sightings have beside their times.
const OTHER_WORDS: &str = "rssi signal strength power dbm distance dist weight day week month year \
                           class ci cj group team role dept department age sex gender type room \
                           floor zone place location x y z lat lon latitude longitude channel \
                           battery id index idx row no unnamed";

impl Layout {
    /// Refuses to make up starts or durations beside a column that may hold the real ones.
    pub fn check_unused_columns(&self, table: &Table, given: Roles) -> Result<(), InputError> {
        // A user who gives some unnamed columns leaves the others out on purpose.
        if self.names.is_empty() && given != Roles::default() {
            return Ok(());
        }
        let find = |is_suspect: &dyn Fn(usize) -> bool| {
            (0..table.width()).find(|&c| self.roles.role_of(c).is_none() && is_suspect(c))
        };
        let candidate = |column| StateCandidate::new(table, &self.names, self.roles, column);
        let (state, length, start) = ("`state`", "`duration` or `end`", "`start`");
        let (suspect, format) = match self.kind {
            Kind::Sightings => {
                let could_be_length = |c| !given.has(Role::Time) && self.could_be_length(table, c);
                let states = find(&|column| candidate(column).could_be_state());
                (
                    states.zip(Some(state)).or_else(|| find(&could_be_length).zip(Some(length))),
                    "tij",
                )
            }
            Kind::Unscheduled => {
                (find(&|column| self.could_be_start(table, column)).zip(Some(start)), "csv")
            }
            Kind::Intervals if !given.has(Role::Start) && !self.roles.has(Role::End) => {
                (find(&|column| candidate(column).has_link_words()).zip(Some(state)), "csv")
            }
            _ => return Ok(()),
        };
        let Some((column, roles)) = suspect else { return Ok(()) };
        let problem =
            format!("no column is read as {roles}, but {} could be it", self.column_name(column));
        let remedy = format!(
            "if so, name it in {}. If not, set {} to `{}`",
            setting("columns"),
            setting("format"),
            self.format.filter(|_| self.kind == Kind::Sightings).map_or(format.into(), spelling)
        );
        Err(at_top(table, problem, remedy))
    }

    fn name(&self, column: usize) -> &str {
        self.names.get(column).map_or("", String::as_str)
    }

    fn is_named_with(&self, column: usize, list: &str) -> bool {
        name_words(self.name(column))
            .iter()
            .any(|word| list.split(' ').any(|listed| listed == word))
    }

    /// Whether the name or the cells say that the column is about time.
    fn is_about_time(&self, table: &Table, column: usize) -> bool {
        let mostly = |test: fn(&str) -> bool| {
            let cells = table.sample().iter().map(|row| row.cell(column));
            let filled = cells.filter(|cell| !cell.is_empty());
            filled.clone().filter(|cell| test(cell)).count() * 2 > filled.count()
        };
        let is_named =
            self.is_named_with(column, TIME_WORDS) || split_unit(self.name(column)).1.is_some();
        mostly(is_written_as_time)
            || Values::of(table, column).has_dates
            || (is_named && mostly(|cell| cell.starts_with(|c: char| c.is_ascii_digit())))
    }

    /// pandas writes its row numbers first, under no name.
    fn numbers_the_rows(&self, column: usize) -> bool {
        let key = name_key(self.name(column));
        key.starts_with("unnamed") || (key.is_empty() && column == 0)
    }

    fn could_be_start(&self, table: &Table, column: usize) -> bool {
        self.is_about_time(table, column)
            || (Values::of(table, column).is_numeric() && !self.numbers_the_rows(column))
    }

    fn could_be_length(&self, table: &Table, column: usize) -> bool {
        let (values, times) =
            (Values::of(table, column), Values::of(table, self.column(Role::Time)));
        let offsets: Vec<f64> = values.all.iter().zip(&times.all).map(|(v, t)| v - t).collect();
        let key = split_unit(self.name(column)).0;
        let is_the_time_again = (Role::Time.is_called(&key) || key == "date" || key == "day")
            && (values.has_dates || offsets.windows(2).all(|two| two[0] == two[1]));
        let is_flag_or_signal =
            values.high <= 0.0 || (values.high <= 1.0 && !values.must_be_a_time());
        // Without a header, the numbers were accounted for when the layout was found.
        let is_explained = self.names.is_empty()
            || is_flag_or_signal
            || self.numbers_the_rows(column)
            || self.is_named_with(column, OTHER_WORDS);
        !is_the_time_again
            && (self.is_about_time(table, column) || (values.is_numeric() && !is_explained))
    }

    /// Refuses to take `from` and `to` for the devices where they may be a start and an end.
    pub fn check_devices(&self, table: &Table, given: Roles) -> Result<(), InputError> {
        let (Some(a), Some(b)) = (self.roles[Role::DeviceA], self.roles[Role::DeviceB]) else {
            return Ok(());
        };
        if given.has(Role::DeviceA) || name_key(self.name(a)) != "from" {
            return Ok(());
        }
        let (from, to) = (Values::of(table, a), Values::of(table, b));
        let gaps = || from.all.iter().zip(&to.all).map(|(from, to)| to - from);
        let has_time = self.roles.has(Role::Start) || self.roles.has(Role::Time);
        let never_falls = from.is_numeric() && !gaps().any(|gap| gap < 0.0);
        let is_interval = if has_time { to.closely_follows(&from) } else { never_falls };
        let has_clock = table.sample().first().is_some_and(|row| is_written_as_time(row.cell(a)));
        if from.has_dates || has_clock || (is_interval && self.ignored().count() >= 2) {
            let [from, to] = [a, b].map(|column| self.column_name(column));
            let problem =
                format!("{from} and {to} could be the two devices, or a start and an end");
            let remedy = format!(
                "name the devices in {}: `--columns device_a=…,device_b=…`",
                setting("columns")
            );
            return Err(at_top(table, problem, remedy));
        }
        Ok(())
    }

    /// Refuses times that start again on each day of another column.
    pub fn check_days(&self, table: &Table) -> Result<(), InputError> {
        let is_day = |&c: &usize| ["day", "date"].contains(&name_key(self.name(c)).as_str());
        let time = self.roles[Role::Time].or(self.roles[Role::Start]);
        let Some((day, time)) = self.ignored().find(is_day).zip(time) else { return Ok(()) };
        let mut spans = BTreeMap::new();
        for (row, time) in table.sample().iter().zip(Values::of(table, time).all) {
            if !time.is_nan() && !row.cell(day).is_empty() {
                let (first, last) = spans.entry(row.cell(day)).or_insert((time, time));
                (*first, *last) = (time.min(*first), time.max(*last));
            }
        }
        let mut spans: Vec<(f64, f64)> = spans.into_values().collect();
        spans.sort_by(|one, other| one.0.total_cmp(&other.0));
        if spans.windows(2).all(|two| two[0].1 <= two[1].0) {
            return Ok(());
        }
        let [day, time] = [day, time].map(|column| self.column_name(column));
        let problem = format!("the times in {time} start again with each {day}");
        let remedy =
            format!("count them from one moment, or remove {day} to lay the days together");
        Err(at_top(table, problem, remedy))
    }
}

/// Whether the cell has hours and minutes, or a unit of time: `9:30`, `1/2/24 0:01:30`, `5 min`.
fn is_written_as_time(cell: &str) -> bool {
    let is_face = |bytes: &[u8]| matches!(bytes, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']);
    // A MAC address has more colons, and an IP address has dots before its port.
    let is_address = cell.matches(':').count() > 3 || cell.matches('.').count() > 2;
    let unit = cell.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    (cell.as_bytes().windows(4).any(is_face) && !is_address)
        || (unit.len() < cell.len() && unit_named(unit.trim()).is_some())
}

fn at_top(table: &Table, problem: String, remedy: String) -> InputError {
    let line = table.header().or(table.sample().first()).map_or(1, Row::line);
    InputError::new(table.path(), problem, remedy).at_line(line)
}
