//! Results go to standard output and all else to standard error, and users' text stays text.

use std::io::{self, ErrorKind, Write};

use experiments::Error;
pub(super) use experiments::shell::shell_word;
use input_files::{is_unprintable, one_line};
use serde::Serialize;

#[derive(Clone, Copy)]
pub(super) struct Output {
    pub json: bool,
    /// How often `-v` was given.
    pub verbosity: u8,
}

impl Output {
    /// Prints `value` for a script, or `text` for a person.
    pub fn result(
        self,
        value: &impl Serialize,
        text: impl FnOnce() -> String,
    ) -> Result<(), Error> {
        if self.json { json(value) } else { print(text().trim_end()).map(drop) }
    }

    /// The flag that makes another process log as much as this one.
    pub fn verbose_flag(self) -> Option<String> {
        (self.verbosity > 0).then(|| format!("-{}", "v".repeat(self.verbosity.into())))
    }
}

pub(super) fn json(value: &impl Serialize) -> Result<(), Error> {
    let json = serde_json::to_string_pretty(value).map_err(|it| Error::failed(it.to_string()))?;
    stream(|output| writeln!(output, "{}", escaped_json(json))).map(drop)
}

/// Prints a part of a result for a person, and says whether anybody still reads it.
pub(super) fn print(text: &str) -> Result<bool, Error> {
    stream(|output| writeln!(output, "{}", escaped(text)))
}

/// Writes to standard output as it is, and says whether anybody still reads it.
pub(super) fn stream(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<bool, Error> {
    let mut output = io::stdout().lock();
    match write(&mut output).and_then(|()| output.flush()) {
        Ok(()) => Ok(true),
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() == ErrorKind::BrokenPipe || is_hung_up(&error) => Ok(false),
        Err(error) => Err(Error::failed(format!("cannot write to standard output: {error}"))),
    }
}

/// Whether standard output was a terminal that has closed.
#[cfg(unix)]
fn is_hung_up(error: &io::Error) -> bool {
    use std::os::fd::AsFd;
    use std::os::unix::fs::FileTypeExt;

    let output = io::stdout().as_fd().try_clone_to_owned().map(std::fs::File::from);
    error.raw_os_error() == Some(libc::EIO)
        && output.and_then(|it| it.metadata()).is_ok_and(|it| it.file_type().is_char_device())
}

#[cfg(not(unix))]
fn is_hung_up(_: &io::Error) -> bool {
    false
}

/// Prints one line, whatever the names in it hold.
pub(crate) fn tell(text: &str) {
    tell_lines(&one_line(text));
}

/// Prints a message of several lines. All but the first are indented, so that none can pass for
/// another message.
pub(super) fn tell_lines(text: &str) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr().lock(), "{}", escaped(text).replace('\n', "\n  "));
}

pub(crate) fn note(text: &str) {
    tell(&format!("note: {text}"));
}

pub(crate) fn warn(text: &str) {
    tell(&format!("warning: {text}"));
}

/// Spells out the characters with which a name could command the terminal.
fn escaped(text: &str) -> String {
    text.split('\n').map(one_line).collect::<Vec<_>>().join("\n")
}

/// JSON need escape only the first 32 control characters. The others can stand only in strings.
fn escaped_json(json: String) -> String {
    let is_left = |c: char| c > ' ' && is_unprintable(c);
    if !json.contains(is_left) {
        return json;
    }
    let spelled = |c: char| if is_left(c) { format!("\\u{:04x}", c as u32) } else { c.into() };
    json.chars().map(spelled).collect()
}

/// This program as the user called it, so that a suggested command can be pasted.
pub(super) fn program() -> String {
    crate::program::words()
        .first()
        .map_or_else(|| "swarm-sim".to_owned(), |name| shell_word(&name.to_string_lossy()))
}

/// Rows of cells in columns, each as wide as its widest cell.
pub(super) fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> String {
    let rows: Vec<_> = rows.iter().map(|row| row.each_ref().map(|cell| one_line(cell))).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; COLUMNS] = std::array::from_fn(width);
    let line = |row: &[String; COLUMNS]| {
        let cells: Vec<_> =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

/// Named facts, one a line, indented.
pub(super) fn facts(facts: Vec<(&str, String)>) -> String {
    let rows: Vec<_> =
        facts.into_iter().map(|(name, fact)| [String::new(), name.to_owned(), fact]).collect();
    table(&rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_command_the_terminal() {
        assert_eq!(escaped("a\u{1b}[2Jb\nc"), "a\\u{1b}[2Jb\nc");
        assert_eq!(escaped_json("[\n\"\u{9b}\"]".to_owned()), "[\n\"\\u009b\"]");
    }
}
