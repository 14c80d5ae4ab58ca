//! One replacement: `--set KEY.PATH=VALUE`, or a line of a variant.

use diagnostic::{Diagnostic, Place, diagnostic};
use serde_json::{Map, Value};

use crate::error::{excerpt, shorten};
use crate::key_path::{KeyPath, Step};
use crate::origin::{Origin, Origins};
use crate::syntax;

pub(crate) struct Assignment {
    pub path: KeyPath,
    value: Value,
    /// Where the value and its parts were written.
    origins: Origins,
}

impl Assignment {
    pub fn new(key: &str, value: Value, origins: Origins) -> Result<Self, Diagnostic> {
        let path = KeyPath::parse(key).filter(|path| !path.0.is_empty());
        let path = path.ok_or_else(|| diagnostic!("expected a key like section.key or list[0]"))?;
        if path.0.len() > syntax::DEPTH_MAX {
            return Err(syntax::too_deep().into());
        }
        Ok(Self { path, value, origins })
    }

    /// Reads the `KEY.PATH=VALUE` that came after `flag`.
    pub fn parse(flag: &'static str, text: &str) -> Result<Self, Diagnostic> {
        let refuse = |subject: &str, problem: Diagnostic| {
            in_flag(flag, problem.at_key(shorten(subject.to_owned())))
        };
        let Some((key, written)) = text.split_once('=') else {
            return Err(refuse(text, "the value is missing; write KEY.PATH=VALUE".into()));
        };
        let key = key.trim();
        let Some(path) = KeyPath::parse(key).filter(|path| !path.0.is_empty()) else {
            return Err(refuse(
                text,
                "expected a key like section.key or list[0] before the =".into(),
            ));
        };
        let origins = Origins::leaf(Origin::Assignment { flag, key: path });
        let assignment = read_value(written).and_then(|value| Self::new(key, value, origins));
        assignment.map_err(|problem| refuse(key, problem))
    }

    /// The key that this removes and where that was written, if it is one that `root` lacks.
    pub fn unmatched_removal(&self, root: &Value) -> Option<(KeyPath, Origin)> {
        (self.value.is_null() && self.path.find(root).is_none())
            .then(|| (self.path.clone(), self.origins.origin.clone()))
    }

    /// Changes nothing if it fails.
    pub fn apply(self, root: &mut Value, origins: &mut Origins) -> Result<(), Diagnostic> {
        let (mut new_root, mut new_origins) = (root.clone(), origins.clone());
        self.descend(&mut new_root, &mut new_origins, 0)?;
        (*root, *origins) = (new_root, new_origins);
        Ok(())
    }

    /// Takes step `depth` of the path, from `parent`.
    fn descend(
        &self,
        parent: &mut Value,
        origins: &mut Origins,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        let step = &self.path.0[depth];
        let is_last = depth + 1 == self.path.0.len();
        let removes = self.value.is_null();
        let parent_path = KeyPath(self.path.0[..depth].to_vec());
        let ours = Origins::leaf(self.origins.origin.clone());

        if parent.is_null() {
            if removes {
                return Ok(());
            }
            *parent = match step {
                Step::Index(_) => Value::Array(Vec::new()),
                Step::Key(_) => Value::Object(Map::new()),
            };
            *origins = ours.clone();
        }
        let (name, child) = match parent {
            Value::Object(members) => {
                let name = step.name();
                if removes && is_last {
                    members.shift_remove(&name);
                    // If the key turns out to be required, this assignment is to blame.
                    origins.children.insert(name, ours);
                    return Ok(());
                }
                if removes && !members.contains_key(&name) {
                    return Ok(());
                }
                (name.clone(), members.entry(name).or_insert(Value::Null))
            }
            Value::Array(items) => {
                let length = items.len();
                let fits = |index: &usize| *index < length || (*index == length && !removes);
                let index = step.index().filter(fits).ok_or_else(|| {
                    diagnostic!(
                        "{parent_path} is a list of length {length}";
                        "name an element by its number, from 0, or set the whole list"
                    )
                })?;
                if removes && is_last {
                    items.remove(index);
                    origins.remove_element(index, length);
                    return Ok(());
                }
                if index == length {
                    items.push(Value::Null);
                }
                (index.to_string(), &mut items[index])
            }
            other => {
                let found = excerpt(other);
                return Err(diagnostic!(
                    "{parent_path} is {found}, which has no keys"; "set it whole"
                ));
            }
        };
        if is_last {
            *child = self.value.clone();
            origins.children.insert(name, self.origins.clone());
            return Ok(());
        }
        self.descend(child, origins.child(name), depth + 1)
    }
}

pub(crate) fn in_flag(flag: &'static str, fault: Diagnostic) -> Diagnostic {
    fault.at(Place::Flag(flag)).after(format_args!("{flag} "))
}

/// A value as `--set` reads it: JSON, or else plain text.
pub fn read_value(written: &str) -> Result<Value, Diagnostic> {
    // A lone space or tab is a value: a delimiter, say.
    let written = if written.trim().is_empty() { written } else { written.trim() };
    let parsed = syntax::parse(written).map(|(value, _)| value);
    if written.starts_with(['{', '[']) {
        return parsed.map_err(|error| {
            diagnostic!(
                "broken JSON at character {}: {} (the shell removes double quotes unless the whole \
                 assignment is in single quotes)",
                error.column,
                error.text
            )
        });
    }
    // Outside quotes a slash belongs to a path, as in `2024//a`, and starts no comment.
    let is_path = written.contains('/') && !written.starts_with(['"', '\'']);
    Ok(parsed.ok().filter(|_| !is_path).unwrap_or_else(|| written.into()))
}
