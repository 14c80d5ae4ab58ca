//! Finds the column that says whether a link goes up or down.

use foldhash::{HashMap, HashSet};
use input_files::{Row, Table, name_key, name_words};

use super::roles::{Role, Roles};
use super::values::PATTERN_ROWS_MIN;

/// Words for up and for down that are about links, whatever their column is called.
const LINK_WORDS: [&str; 2] = [
    "up connected connect connection linkup link_up",
    "down disconnected disconnect disconnection linkdown link_down",
];

/// Words for up and for down that may as well be about something else.
const GENERAL_WORDS: [&str; 2] = [
    "1 1.0 +1 + true yes on open opened active start started begin add added enter join found",
    "0 0.0 -1 -1.0 - false no off close closed inactive stop stopped end ended remove removed \
     exit leave lost",
];

fn state_among(words: [&str; 2], cell: &str) -> Option<bool> {
    let has = |list: &str| list.split(' ').any(|word| cell.eq_ignore_ascii_case(word));
    words.into_iter().position(has).map(|place| place == 0)
}

/// Whether the cell says up or down.
pub(super) fn link_state(cell: &str) -> Option<bool> {
    // The ONE's files can have millions of these two.
    match cell {
        "up" => Some(true),
        "down" => Some(false),
        _ => state_among(LINK_WORDS, cell).or_else(|| state_among(GENERAL_WORDS, cell)),
    }
}

/// A column beside a pair of devices, as its first rows show it.
pub(super) struct StateCandidate<'a> {
    rows: &'a [Row],
    column: usize,
    name: &'a str,
    roles: Roles,
}

impl<'a> StateCandidate<'a> {
    pub fn new(table: &'a Table, names: &'a [String], roles: Roles, column: usize) -> Self {
        let name = names.get(column).map_or("", String::as_str);
        Self { rows: table.sample(), column, name, roles }
    }

    fn cells(&self) -> impl Iterator<Item = &'a str> {
        self.rows.iter().map(|row| row.cell(self.column))
    }

    /// A few faulty cells do not count against a column. They get their own error later.
    fn is_mostly(&self, words: [&str; 2]) -> bool {
        self.cells().filter_map(|cell| state_among(words, cell)).count() * 2 > self.rows.len()
    }

    fn has_both(&self) -> bool {
        [true, false].iter().all(|&up| self.cells().any(|cell| link_state(cell) == Some(up)))
    }

    fn is_named_for_links(&self) -> bool {
        const NAMES: &str = "state linkstate linkstatus connectionstate connectionstatus connected \
                             isconnected up isup linkup incontact inrange";
        NAMES.split(' ').any(|name| name_key(self.name) == name)
    }

    fn is_named_for_changes(&self) -> bool {
        const WORDS: [&str; 8] =
            ["state", "status", "event", "action", "change", "active", "link", "contact"];
        name_words(self.name).iter().any(|word| WORDS.contains(&word.as_str()))
    }

    /// Whether a pair's next row nearly always has another value, and does so this often.
    fn alternates(&self, times_min: usize) -> bool {
        let (Some(a), Some(b)) = (self.roles[Role::DeviceA], self.roles[Role::DeviceB]) else {
            return false;
        };
        let (mut latest, mut changes, mut repeats) = (HashMap::default(), 0, 0);
        for row in self.rows {
            let (a, b, cell) = (row.cell(a), row.cell(b), row.cell(self.column));
            match latest.insert((a.min(b), a.max(b)), cell) {
                Some(before) if before == cell => repeats += 1,
                Some(_) => changes += 1,
                None => {}
            }
        }
        changes >= times_min && repeats * 4 <= changes
    }

    /// Whether its words can only be about links going up and down.
    pub fn has_link_words(&self) -> bool {
        self.is_mostly(LINK_WORDS) && self.has_both()
    }

    /// Whether it holds the link's state beyond doubt.
    pub fn is_state(&self) -> bool {
        let is_named =
            || self.is_named_for_links() || (self.is_named_for_changes() && self.alternates(1));
        self.has_link_words() || (self.is_mostly(GENERAL_WORDS) && self.has_both() && is_named())
    }

    /// Whether it may hold the link's state, perhaps in words that are not known.
    pub fn could_be_state(&self) -> bool {
        let values = self.cells().collect::<HashSet<_>>().len();
        let times_min = if self.has_both() { 1 } else { PATTERN_ROWS_MIN };
        self.is_mostly(LINK_WORDS)
            || (self.is_named_for_links() && (1..=4).contains(&values))
            || (self.is_named_for_changes() && (2..=4).contains(&values))
            || (values == 2 && self.alternates(times_min))
    }
}
