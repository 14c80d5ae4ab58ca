//! Says in words, and by example, what a schema wants.

use serde_json::{Map, Number, Value};

use super::number::{self, Bounds};
use super::shape::{Shape, shapes};
use crate::error::{excerpt, quoted, series};
use crate::suggestion::{nearest, unknown_value};

/// Keeps examples short, and ends those of recursive types.
const EXAMPLE_DEPTH_MAX: usize = 2;

/// Such as `a number such as 0.5`, or `"sgd" or "adam"`.
pub(super) fn wanted(root: &Value, choices: &[Shape]) -> String {
    let mut phrases = Vec::new();
    let mut types_done = Vec::new();
    for shape in choices.iter().filter(|shape| choices.len() == 1 || !shape.is("null")) {
        if let Some(constant) = shape.constant {
            phrases.push(excerpt(constant));
        } else if !types_done.contains(&shape.type_name) {
            types_done.push(shape.type_name);
            let noun = match shape.type_name {
                Some("null") => return "null".to_owned(),
                Some("boolean") => {
                    phrases.extend(["true".to_owned(), "false".to_owned()]);
                    continue;
                }
                Some("integer") => "a whole number",
                Some("number") => "a number",
                Some("string") if shape.format() == Some("path") => "a path",
                Some("string") => "text",
                Some("array") => "a list",
                Some(_) => "an object",
                None => "a value",
            };
            phrases.push(format!("{noun} such as {}", example(root, shape, 0)));
        }
    }
    if phrases.is_empty() { "no value".to_owned() } else { series(phrases, "or") }
}

fn example(root: &Value, shape: &Shape, depth: usize) -> Value {
    let listed = shape.keywords("examples").filter_map(|examples| examples.get(0));
    let is_informative = |value: &&Value| {
        shape.has_type_of(value)
            && !value.is_object()
            && *value != ""
            && value.as_array().is_none_or(|l| !l.is_empty())
    };
    let stated = listed.chain(shape.keywords("default").filter(is_informative));
    if let Some(value) = shape.constant.into_iter().chain(stated).next() {
        return value.clone();
    }
    let inner = |schemas: Vec<&Value>| match shapes(root, &schemas).first() {
        Some(shape) => example(root, shape, depth + 1),
        None => Value::Null,
    };
    match shape.type_name {
        Some("boolean") => true.into(),
        Some("integer" | "number") => [0.5, 10.0, 1.0]
            .into_iter()
            .filter_map(Number::from_f64)
            .chain(Bounds::of(shape).limits())
            .find_map(|candidate| number::check(&candidate, shape).ok())
            .map_or(1.into(), Value::Number),
        Some("string") if shape.format() == Some("path") => "folder/file".into(),
        Some("string") => "abc".into(),
        Some("array") if depth < EXAMPLE_DEPTH_MAX => {
            let length = shape.count_range("minItems", "maxItems").0.clamp(1, 4) as usize;
            (0..length).map(|index| inner(shape.element(index))).collect()
        }
        Some("array") => Value::Array(Vec::new()),
        Some("object") if depth < EXAMPLE_DEPTH_MAX => {
            let mut keys = shape.required();
            if keys.is_empty() {
                keys.extend(shape.keys().first());
            }
            keys.into_iter().map(|key| (key, inner(shape.member(key)))).collect()
        }
        Some("object") => Value::Object(Map::new()),
        _ => Value::Null,
    }
}

/// The message for a value that has the type of none of `choices`, or is none of their constants.
pub(super) fn mismatch(root: &Value, value: &Value, choices: &[Shape]) -> String {
    let words: Vec<&str> = choices.iter().filter_map(|shape| shape.constant?.as_str()).collect();
    let remedy = remedy(value, choices);
    if let (Some(word), None, false) = (value.as_str(), &remedy, words.is_empty()) {
        let only_words = choices.iter().all(|shape| shape.constant.is_some() || shape.is("null"));
        if only_words || nearest(word, &words).is_some() {
            return unknown_value(word, &words);
        }
    }
    let remedy = remedy.map(|remedy| format!("; {remedy}")).unwrap_or_default();
    format!("expected {}, found {}{remedy}", wanted(root, choices), excerpt(value))
}

fn remedy(value: &Value, choices: &[Shape]) -> Option<String> {
    let takes =
        |type_name| choices.iter().any(|shape| shape.is(type_name) && shape.constant.is_none());
    let takes_number = takes("number") || takes("integer");
    let is_number = |text: &str| text.trim().parse().is_ok_and(f64::is_finite);
    let remedy = match value {
        Value::Null => "give a value, or leave the key out",
        Value::String(text) if takes_number && is_number(text) => "remove the quotes",
        Value::String(text) if takes_number && is_number(&text.replace(',', ".")) => {
            "write it without quotes, with a decimal point and no thousands separator"
        }
        Value::String(text) if takes("boolean") => match text.to_lowercase().as_str() {
            "true" | "false" if text.contains(char::is_uppercase) => "write it in lower case",
            "true" | "false" => "remove the quotes",
            _ => return None,
        },
        Value::String(text) if takes("object") => {
            let tags: Vec<_> = choices.iter().flat_map(Shape::tags).collect();
            let meant = nearest(text, tags.iter().filter_map(|(_, kind)| kind.as_str()))?;
            let (tag, kind) = tags.iter().find(|(_, kind)| *kind == meant)?;
            return Some(format!("write {{{}: {kind}}}", quoted(tag)));
        }
        Value::Number(_) | Value::Bool(_) if takes("string") => "put it in double quotes",
        Value::Number(_) | Value::String(_) if takes("array") => "put it between [ and ]",
        _ => return None,
    };
    Some(remedy.to_owned())
}

/// Such as `at least 1` or `exactly 2`; empty where any count will do.
pub(super) fn count_phrase(range: (u64, Option<u64>)) -> String {
    match range {
        (0, None) => String::new(),
        (least, None) => format!("at least {least}"),
        (least, Some(most)) if least == most => format!("exactly {least}"),
        (0, Some(most)) => format!("at most {most}"),
        (least, Some(most)) => format!("from {least} to {most}"),
    }
}
