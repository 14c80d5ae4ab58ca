//! What a reader tells its user about a file, and the words for counts and times.

use std::path::{Path, PathBuf};

use diagnostic::Diagnostic;
use indicatif::HumanCount;

use crate::trace::to_seconds;

/// What was recognised, and what was dropped or fixed.
#[derive(Default)]
pub(crate) struct Report {
    pub files: Vec<PathBuf>,
    /// What the file says of their number.
    pub counted_devices: Option<usize>,
    pub notes: Vec<String>,
    pub questions: Vec<Diagnostic>,
    pub fixes: Vec<String>,
}

/// How often something happened, and the first line where it did.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub count: usize,
    first_line: Option<u64>,
}

impl Tally {
    pub fn of(count: usize) -> Self {
        Self { count, first_line: None }
    }

    pub fn add(&mut self, line: u64) {
        self.count += 1;
        self.first_line.get_or_insert(line);
    }
}

impl Report {
    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    /// Adds `dropped 2 self-contacts` to the warning, unless the tally is zero.
    pub fn fixed(&mut self, verb: &str, tally: Tally, noun: &str, rest: &str) {
        let place = match (tally.count, tally.first_line) {
            (0, _) => return,
            (_, None) => String::new(),
            (1, Some(line)) => format!(" (line {line})"),
            (_, Some(line)) => format!(" (first at line {line})"),
        };
        let phrase = format!("{verb} {} {rest}", counted(tally.count, noun));
        self.warn(format!("{}{place}", phrase.trim_end()));
    }

    /// Adds a clause to the warning.
    pub fn warn(&mut self, clause: String) {
        self.fixes.push(clause);
    }

    pub fn warning(&self, file: Option<&Path>) -> Option<String> {
        let place = file.map(|file| format!("{}: ", file.display())).unwrap_or_default();
        (!self.fixes.is_empty()).then(|| place + &self.fixes.join("; "))
    }
}

/// `1 row`, `4,592 rows`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count as u64), if count == 1 { "" } else { "s" })
}

/// A span in its two largest units: `12.5 s`, `3 h 20 min`.
pub(crate) fn format_seconds(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    let two = |large: u64, large_name, small: u64, small_name| match whole % large / small {
        0 => format!("{} {large_name}", HumanCount(whole / large)),
        rest => format!("{} {large_name} {rest} {small_name}", HumanCount(whole / large)),
    };
    match whole {
        0..10 => format!("{} s", (seconds * 1e3).round() / 1e3),
        10..60 => format!("{} s", (seconds * 10.0).round() / 10.0),
        60..3600 => two(60, "min", 1, "s"),
        3600..86_400 => two(3600, "h", 60, "min"),
        _ => two(86_400, "d", 3600, "h"),
    }
}

pub(crate) fn format_nanos(nanos: u64) -> String {
    format_seconds(to_seconds(nanos))
}
