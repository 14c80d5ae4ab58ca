//! The one error of reading a user's file.

use std::fmt;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use diagnostic::{Diagnostic, Place};

/// What is wrong with a file, where, and what to do about it.
///
/// Displays as `walk.csv, line 7: the start is empty. Fill it in, or remove the row.`
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct InputError {
    /// The file, as the caller named it.
    pub file: PathBuf,
    /// The line, counted from 1, when one line is at fault.
    pub line: Option<u64>,
    /// What is wrong: a clause without a full stop.
    pub problem: String,
    /// What the user can do: a sentence, whose capital and full stop are supplied.
    pub remedy: String,
}

impl InputError {
    /// A problem with the file as a whole.
    pub fn new(file: &Path, problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { file: file.to_owned(), line: None, problem: problem.into(), remedy: remedy.into() }
    }

    /// The same problem, at one line.
    #[must_use]
    pub fn at_line(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Explains a failure to open or read `file`, including those of a [`ByteReader`](crate::ByteReader).
    pub fn from_io(file: &Path, error: io::Error) -> Self {
        let error = match error.downcast::<Self>() {
            Ok(ours) => return ours,
            Err(other) => other,
        };
        let (problem, remedy) = match error.kind() {
            ErrorKind::NotFound => ("there is no such file".into(), "check the path"),
            ErrorKind::IsADirectory => ("this is a folder".into(), "name a file in it"),
            ErrorKind::PermissionDenied => {
                ("reading it is not permitted".into(), "check its permissions")
            }
            ErrorKind::UnexpectedEof => {
                ("the file is cut short".into(), "download or copy it again")
            }
            ErrorKind::InvalidData | ErrorKind::InvalidInput => {
                (format!("the file is damaged ({error})"), "download or copy it again")
            }
            _ => (format!("it cannot be read ({error})"), "check the path and the disk"),
        };
        Self::new(file, problem, remedy)
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        write!(f, ": {}.", self.problem.trim_end_matches('.'))?;
        let mut remedy = self.remedy.trim_end_matches('.').chars();
        let Some(first) = remedy.next() else { return Ok(()) };
        let stop = if self.remedy.ends_with('?') { "" } else { "." };
        write!(f, " {}{}{stop}", first.to_uppercase(), remedy.as_str())
    }
}

impl From<InputError> for Diagnostic {
    fn from(error: InputError) -> Self {
        let remedy = Some(&*error.remedy).filter(|remedy| !remedy.is_empty());
        Self::worded(&error, None, remedy).at(Place::File { path: error.file, line: error.line })
    }
}

/// A user's text as a message shows it: in backticks, shortened, and with control characters escaped.
pub fn excerpt(text: &str) -> String {
    const CHARACTERS_MAX: usize = 60;
    match text.char_indices().nth(CHARACTERS_MAX) {
        Some((end, _)) => format!("`{}…`", one_line(&text[..end])),
        None => format!("`{}`", one_line(text)),
    }
}

/// A user's text with each [unprintable](is_unprintable) character spelled out, as in `\n`.
pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

/// Whether a character could command a terminal, break a line or XML, or reverse the text after it.
pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}
