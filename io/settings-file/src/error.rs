//! What is wrong with the settings, and how users' values are quoted in saying so.

use diagnostic::Diagnostic;
use serde_json::Value;

use crate::key_path::KeyPath;

/// The most problems that one error lists.
pub(crate) const PROBLEMS_MAX: usize = 10;

const EXCERPT_CHARS_MAX: usize = 60;

/// A problem at a key, before the key's line is looked up.
#[derive(Debug)]
pub(crate) struct Problem {
    pub path: KeyPath,
    pub text: Diagnostic,
}

impl Problem {
    pub fn new(path: KeyPath, text: impl Into<Diagnostic>) -> Self {
        Self { path, text: text.into() }
    }
}

/// A value as JSON on one line, cut short where it is long.
pub(crate) fn excerpt(value: &Value) -> String {
    shorten(value.to_string())
}

/// Text as a JSON string, cut short where it is long.
pub(crate) fn quoted(text: &str) -> String {
    excerpt(&Value::from(text))
}

pub(crate) fn shorten(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(EXCERPT_CHARS_MAX) {
        text.truncate(end);
        text.push('…');
    }
    text
}

/// `a, b or c`, with `last_word` in the place of "or".
pub(crate) fn series(items: impl IntoIterator<Item = String>, last_word: &str) -> String {
    let items = distinct(items);
    match items.as_slice() {
        [rest @ .., last] if !rest.is_empty() => format!("{} {last_word} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The first of each item, in order. Meant for the short lists in a schema.
pub(crate) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}
