//! Walks a value and its schema together.

use std::collections::BTreeSet;
use std::path::PathBuf;

use diagnostic::{Diagnostic, diagnostic};
use serde_json::{Map, Value};

use super::choice::{alternative_keys, matching_constant, narrow_by_keys, narrow_by_tags};
use super::shape::{Shape, shapes};
use super::{number, unknown_key, wording};
use crate::error::{PROBLEMS_MAX, Problem, excerpt};
use crate::file_path;
use crate::key_path::KeyPath;
use crate::suggestion::nearest;

/// The value as serde should see it, with whole numbers as integers and paths absolute.
/// `folder_of` says where the relative path at a key starts.
pub(crate) fn check(
    value: &Value,
    schema: &Value,
    folder_of: &dyn Fn(&KeyPath) -> PathBuf,
) -> Result<Value, Vec<Problem>> {
    let mut checker = Checker { root: schema, folder_of, problems: Vec::new() };
    let checked = checker.value(value, &shapes(schema, &[schema]), &KeyPath::default());
    if checker.problems.is_empty() { Ok(checked) } else { Err(checker.problems) }
}

/// Its methods return the checked value, which means nothing once there is a problem.
struct Checker<'s> {
    root: &'s Value,
    folder_of: &'s dyn Fn(&KeyPath) -> PathBuf,
    problems: Vec<Problem>,
}

impl<'s> Checker<'s> {
    fn refuse(&mut self, path: &KeyPath, text: impl Into<Diagnostic>) -> Value {
        self.problems.push(Problem::new(path.clone(), text));
        Value::Null
    }

    fn is_full(&self) -> bool {
        self.problems.len() > PROBLEMS_MAX
    }

    fn value(&mut self, value: &Value, choices: &[Shape<'s>], path: &KeyPath) -> Value {
        if self.is_full() {
            return Value::Null;
        }
        let mut fitting: Vec<&Shape> = (choices.iter())
            .filter(|shape| shape.has_type_of(value) && shape.constant.is_none_or(|c| c == value))
            .collect();
        if fitting.is_empty() {
            return match matching_constant(value, choices.iter().filter_map(|shape| shape.constant))
            {
                Some(word) => word.clone(),
                None => self.refuse(path, wording::mismatch(self.root, value, choices)),
            };
        }
        if let Value::Object(members) = value {
            match narrow_by_tags(members, fitting, path) {
                Ok(left) => fitting = narrow_by_keys(members, left),
                Err(problem) => return self.refuse(&problem.path, problem.text),
            }
        }
        // As in an untagged enum, the first shape that fits wins; failing that, the nearest miss.
        let mut misses = Vec::new();
        for shape in fitting {
            let mut trial = Checker { problems: Vec::new(), ..*self };
            let checked = trial.shaped(value, shape, choices, path);
            if trial.problems.is_empty() {
                return checked;
            }
            misses.push(trial.problems);
        }
        self.problems.extend(misses.into_iter().min_by_key(Vec::len).unwrap_or_default());
        Value::Null
    }

    fn shaped(
        &mut self,
        value: &Value,
        shape: &Shape<'s>,
        forms: &[Shape],
        path: &KeyPath,
    ) -> Value {
        let checked = match value {
            Value::Object(members) => Ok(self.object(members, shape, forms, path)),
            Value::Array(items) => self.list(items, shape, path),
            Value::String(text) => self.text(text, shape, path).map(Value::String),
            Value::Number(written) => number::check(written, shape).map(Value::Number),
            Value::Null | Value::Bool(_) => Ok(value.clone()),
        };
        checked.unwrap_or_else(|text| self.refuse(path, text))
    }

    fn object(
        &mut self,
        members: &Map<String, Value>,
        shape: &Shape<'s>,
        forms: &[Shape],
        path: &KeyPath,
    ) -> Value {
        let mut checked = Map::new();
        let mut misspelt = Vec::new();
        for (key, member) in members {
            if self.is_full() {
                return Value::Null;
            }
            let schemas = shape.member(key);
            if schemas.is_empty() {
                misspelt.extend(nearest(key, shape.keys()));
                self.refuse(
                    &path.key(key),
                    unknown_key::explain(self.root, path, key, shape, forms),
                );
            } else {
                let choices = shapes(self.root, &schemas);
                checked.insert(key.clone(), self.value(member, &choices, &path.key(key)));
            }
        }
        for key in shape.required() {
            if !members.contains_key(key) && !misspelt.contains(&key) {
                let wanted = wording::wanted(self.root, &shapes(self.root, &shape.member(key)));
                let rivals = alternative_keys(key, members, shape, forms);
                self.refuse(&path.key(key), format!("missing; set it to {wanted}{rivals}"));
            }
        }
        Value::Object(checked)
    }

    fn list(
        &mut self,
        items: &[Value],
        shape: &Shape<'s>,
        path: &KeyPath,
    ) -> Result<Value, Diagnostic> {
        check_count(items.len(), shape.count_range("minItems", "maxItems"), "elements")?;
        let tuple_length = shape.tuple_length();
        let choices: Vec<_> =
            (0..=tuple_length).map(|index| shapes(self.root, &shape.element(index))).collect();
        let checked: Vec<Value> = (items.iter().enumerate())
            .map(|(index, item)| {
                self.value(item, &choices[index.min(tuple_length)], &path.index(index))
            })
            .collect();
        if self.problems.is_empty() && shape.keywords("uniqueItems").any(|unique| unique == true) {
            let mut seen = BTreeSet::new();
            if let Some(twice) = checked.iter().find(|item| !seen.insert(item.to_string())) {
                return Err(diagnostic!("{} is in the list twice", excerpt(twice); "keep one"));
            }
        }
        Ok(Value::Array(checked))
    }

    fn text(&self, text: &str, shape: &Shape, path: &KeyPath) -> Result<String, Diagnostic> {
        check_count(
            text.chars().count(),
            shape.count_range("minLength", "maxLength"),
            "characters",
        )?;
        match shape.format() {
            Some("path") => file_path::absolute(text, &(self.folder_of)(path)),
            _ => Ok(text.to_owned()),
        }
    }
}

fn check_count(count: usize, range: (u64, Option<u64>), things: &str) -> Result<(), Diagnostic> {
    if (range.0..=range.1.unwrap_or(u64::MAX)).contains(&(count as u64)) {
        return Ok(());
    }
    Err(diagnostic!(
        "the number of {things} must be {}, found {count}",
        wording::count_phrase(range)
    ))
}
