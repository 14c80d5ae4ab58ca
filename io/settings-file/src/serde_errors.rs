//! Puts serde's errors in the words of the others, at their keys.

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::error::{Problem, distinct, quoted};
use crate::key_path::KeyPath;
use crate::suggestion::{nearest, unknown_key, unknown_value};

pub(crate) fn deserialize<T: DeserializeOwned>(value: &Value) -> Result<T, Problem> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let path = error.path().iter().fold(KeyPath::default(), |path, segment| match segment {
            Segment::Seq { index } => path.index(*index),
            Segment::Map { key } | Segment::Enum { variant: key } => path.key(key),
            Segment::Unknown => path,
        });
        reword(value, path, error.inner().to_string())
    })
}

/// serde names a number that it expected by its type, as in `u32`.
fn without_number_types(message: &str) -> String {
    let Some((found, wanted)) = message.rsplit_once("expected ") else { return message.to_owned() };
    let wanted = match wanted {
        "u8" => "a whole number from 0 to 255",
        "u16" => "a whole number from 0 to 65535",
        "u32" => "a whole number from 0 to 4294967295",
        "u64" | "usize" => "a whole number from 0 on",
        "i64" | "isize" => "a whole number",
        "f32" | "f64" => "a number",
        other => other,
    };
    format!("{found}expected {wanted}")
}

fn reword(root: &Value, path: KeyPath, message: String) -> Problem {
    let found = path.find(root);
    let members = found.and_then(Value::as_object);
    // serde puts the offending name first and the known ones after it, each in backticks.
    let names: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let (path, text) = match names.split_first() {
        Some((key, known)) if message.starts_with("unknown field") => {
            let stops_short = members.is_some_and(|members| members.contains_key(*key));
            let path = if stops_short { path.key(key) } else { path };
            (path, unknown_key(key, &distinct(known.iter().copied())))
        }
        Some((word, known)) if message.starts_with("unknown variant") => {
            (path, unknown_value(word, known))
        }
        Some((key, _)) if message.starts_with("missing field") => {
            let text = match members.and_then(|members| nearest(key, members.keys())) {
                Some(typed) => format!("missing; add it, or is {} a misspelling?", quoted(typed)),
                None => "missing; add it".to_owned(),
            };
            (path.key(key), text)
        }
        _ => {
            let is_quoted_number = |text: &str| text.parse().is_ok_and(f64::is_finite);
            let wants_number = ["expected u", "expected i", "expected f", "expected a nonzero"]
                .iter()
                .any(|wanted| message.contains(wanted));
            let unquote = match found.and_then(Value::as_str) {
                Some("true" | "false") => message.ends_with("a boolean"),
                Some(text) => wants_number && is_quoted_number(text),
                None => false,
            };
            let message = without_number_types(&message);
            (path, if unquote { format!("{message}; remove the quotes") } else { message })
        }
    };
    Problem::new(path, text)
}
