//! Short and readable labels, for legends and tables.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::Comparison;
use crate::Error;
use crate::python_devices::{is_python, short_kind};

/// Each value as in `top_k(fraction=0.1)` or `(64, 64)`. Files go by their names, unless those are alike.
pub(crate) fn readable_values(values: &[Value]) -> Vec<String> {
    let all = |is_short| Vec::from_iter(values.iter().map(|value| readable(value, is_short)));
    let distinct = |texts: &[String]| BTreeSet::from_iter(texts).len();
    let (short, long) = (all(true), all(false));
    if distinct(&short) == distinct(&long) { short } else { long }
}

fn readable(value: &Value, is_short: bool) -> String {
    let each = |value| readable(value, is_short);
    match value {
        Value::Null => "none".to_owned(),
        Value::String(text) if is_short && is_python(text) => short_kind(text).to_owned(),
        Value::String(text) if is_short && Path::new(text).is_absolute() => {
            Path::new(text).file_name().unwrap_or_default().to_string_lossy().into_owned()
        }
        Value::String(text) => text.clone(),
        Value::Array(items) if items.len() == 1 => each(&items[0]),
        Value::Array(items) => format!("({})", Vec::from_iter(items.iter().map(each)).join(", ")),
        Value::Object(members) => {
            let (kind, settings): (Vec<_>, Vec<_>) =
                members.iter().partition(|(key, _)| *key == "kind");
            let kind = kind.first().map(|(_, kind)| each(kind)).unwrap_or_default();
            let settings = Vec::from_iter(
                settings.iter().map(|(key, value)| format!("{key}={}", each(value))),
            );
            if settings.is_empty() && !kind.is_empty() {
                kind
            } else {
                format!("{kind}({})", settings.join(", "))
            }
        }
        other => other.to_string(),
    }
}

/// The key's last part, unless that is vague, hides whom it is about, or is also the name of another setting
/// or section. `keys` are all those of the scenarios, also the ones that do not differ.
pub(crate) fn short_key<'a>(key: &'a str, keys: &[&str]) -> &'a str {
    let last = key.rsplit('.').next().unwrap_or(key);
    let is_namesake = |other: &&str| {
        let mut paths = other.match_indices('.').map(|(end, _)| &other[..end]).chain([*other]);
        paths.any(|path| path != key && path.rsplit('.').next() == Some(last))
    };
    let is_scoped = key.starts_with("groups.") || key.starts_with("without.");
    let is_vague =
        ["kind", "path", "name", "score", "seed"].contains(&last) || last.parse::<u64>().is_ok();
    if is_vague || is_scoped || keys.iter().any(is_namesake) { key } else { last }
}

/// What a label has before its first setting: the name of a variant or a scenario.
pub(super) fn name_in(label: &str) -> &str {
    let Some(sign) = label.find('=') else { return label };
    label[..sign].rsplit_once(", ").map_or("", |(name, _)| name)
}

impl Comparison {
    /// Each is `OLD=NEW`, where `OLD` is a whole label or the name that begins some.
    pub(super) fn rename(&mut self, renamings: &[String]) -> Result<(), Error> {
        let labels = Vec::from_iter(self.lines.iter().map(|line| line.label.clone()));
        for renaming in renamings {
            let known = labels
                .iter()
                .flat_map(|label| [label, name_in(label)])
                .filter(|old| !old.is_empty());
            let readings =
                known.filter_map(|old| Some((old, renaming.strip_prefix(old)?.strip_prefix('=')?)));
            let Some((old, new)) = readings.max_by_key(|(old, _)| old.len()) else {
                return Err(self.unknown_label("--label", renaming));
            };
            for (line, label) in self
                .lines
                .iter_mut()
                .zip(&labels)
                .filter(|(_, label)| *label == old || name_in(label) == old)
            {
                line.label = format!("{new}{}", &label[old.len()..]);
            }
        }
        Ok(())
    }

    pub(super) fn unknown_label(&self, flag: &str, given: &str) -> Error {
        let labels =
            Vec::from_iter(self.lines.iter().take(8).map(|line| format!("{:?}", line.label)))
                .join(", ");
        let form = if flag == "--label" { "write OLD=NEW, with OLD" } else { "give" };
        Error::bad_input(format!(
            "{flag} {given}: no row has that label; {form} one such as {labels}"
        ))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_class_goes_by_its_name_unless_another_has_it() {
        let [one, other] = ["/a/mine.py:Mine", "python:Mine"].map(|kind| json!({ "kind": kind }));
        let names =
            readable_values(&[one.clone(), json!({ "kind": "mlp", "hidden": [8, 4], "a": null })]);
        assert_eq!(names, ["Mine", "mlp(hidden=(8, 4), a=none)"]);
        assert_eq!(readable_values(&[one, other]), ["/a/mine.py:Mine", "python:Mine"]);
    }
}
