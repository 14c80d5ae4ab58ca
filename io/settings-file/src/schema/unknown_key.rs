//! Works out what an unknown key was meant to be, or where it belongs.

use serde_json::Value;

use super::shape::{Shape, shapes};
use crate::error::{Problem, distinct, quoted, series};
use crate::key_path::KeyPath;
use crate::suggestion::{did_you_mean, list_of_keys, nearest, unknown_key};

/// How many levels of sections are searched for a key that is in the wrong one.
const SEARCH_DEPTH_MAX: usize = 3;

/// Refuses a key path that no document of this schema could hold.
pub(crate) fn check_key_path(root: &Value, path: &KeyPath) -> Result<(), Problem> {
    let mut forms = shapes(root, &[root]);
    for (depth, step) in path.0.iter().enumerate() {
        if forms.iter().any(|form| form.type_name.is_none()) {
            break;
        }
        let inner: Vec<Shape> = (forms.iter())
            .filter_map(|form| match form.type_name {
                Some("array") => Some(form.element(step.index()?)),
                Some("object") => Some(form.member(&step.name())).filter(|all| !all.is_empty()),
                _ => None,
            })
            .flat_map(|schemas| shapes(root, &schemas))
            .collect();
        if inner.is_empty() {
            let text = unknown_key(&step.name(), &distinct(forms.iter().flat_map(Shape::keys)));
            return Err(Problem::new(KeyPath(path.0[..=depth].to_vec()), text));
        }
        // Variants often share a key; without this they would multiply at each level.
        forms.clear();
        for form in inner {
            if !forms.iter().any(|old| old.type_name == form.type_name && old.parts == form.parts) {
                forms.push(form);
            }
        }
    }
    Ok(())
}

/// The message for `key` in the `section` that has `shape`, which is one of its `forms`.
pub(super) fn explain(
    root: &Value,
    section: &KeyPath,
    key: &str,
    shape: &Shape,
    forms: &[Shape],
) -> String {
    let known = shape.keys();
    let near = nearest(key, &known);
    let elsewhere = other_form(key, shape, forms).or_else(|| other_section(root, section, key));
    let remedy = match (near, elsewhere) {
        _ if key.split_once('.').is_some_and(|(first, _)| known.contains(&first)) => {
            "write a key inside its section: \"section\": { \"key\": … }".to_owned()
        }
        (Some(near), None) => did_you_mean(near),
        (Some(near), Some(place)) => format!("{} (as spelt, it {place})", did_you_mean(near)),
        (None, Some(place)) => format!("it {place}"),
        (None, None) if shape.keywords("patternProperties").next().is_some() => {
            "the keys here are whole numbers".to_owned()
        }
        (None, None) => {
            let other_keys: Vec<&str> = forms.iter().flat_map(Shape::keys).collect();
            let other_key = nearest(key, &other_keys);
            match other_key
                .and_then(|other_key| Some((other_key, other_form(other_key, shape, forms)?)))
            {
                Some((other_key, place)) => format!("{} (it {place})", did_you_mean(other_key)),
                None => list_of_keys(&known),
            }
        }
    };
    format!("unknown key; {remedy}")
}

/// Names the other kinds of this section that have the key.
fn other_form(key: &str, shape: &Shape, forms: &[Shape]) -> Option<String> {
    let owners: Vec<&Shape> = forms.iter().filter(|form| form.keys().contains(&key)).collect();
    let first = owners.first()?;
    if let Some((tag, _)) =
        first.tags().find(|(tag, kind)| *tag != key && shape.tag(tag) != Some(kind))
    {
        let kinds =
            series(owners.iter().filter_map(|form| form.tag(tag)).map(Value::to_string), "or");
        let ours = shape.tag(tag).map(|kind| format!(", not {kind}")).unwrap_or_default();
        return Some(format!("belongs to {tag} {kinds}{ours}"));
    }
    let rivals: Vec<&str> =
        shape.required().into_iter().filter(|ours| !first.keys().contains(ours)).collect();
    Some(match rivals.first() {
        Some(rival) => format!("can't be used together with {}", quoted(rival)),
        None => "can't be used together with the other keys here".to_owned(),
    })
}

fn other_section(root: &Value, section: &KeyPath, key: &str) -> Option<String> {
    let mut level = vec![(KeyPath::default(), root)];
    for _ in 0..SEARCH_DEPTH_MAX {
        let (mut homes, mut next_level) = (Vec::new(), Vec::new());
        for (path, schema) in &level {
            let forms = shapes(root, &[schema]);
            for (name, inner) in distinct(forms.iter().flat_map(Shape::properties)) {
                if name == key && path != section {
                    homes.push(match path.0.is_empty() {
                        true => "at the top level".to_owned(),
                        false => format!("in {}", quoted(&path.to_string())),
                    });
                }
                next_level.push((path.key(name), inner));
            }
        }
        if !homes.is_empty() {
            return Some(format!("belongs {}", series(homes, "or")));
        }
        level = next_level;
    }
    None
}
