//! Decides which form of an enum an object was meant to have.

use serde_json::{Map, Value};

use super::shape::Shape;
use crate::error::{Problem, distinct, excerpt, quoted, series};
use crate::key_path::KeyPath;
use crate::suggestion::{did_you_mean, nearest, unknown_value};

/// More unknown keys than this say nothing more about which form was meant.
const STRAY_KEYS_MAX: usize = 100;

/// The one word among `constants` that `written` is, but for letter case, spaces around it, and
/// `-` for `_`.
pub(super) fn matching_constant<'s>(
    written: &Value,
    constants: impl IntoIterator<Item = &'s Value>,
) -> Option<&'s Value> {
    let plain = |word: &str| word.to_ascii_lowercase().replace('-', "_");
    let typed = plain(written.as_str()?.trim());
    let is_same = |constant: &&Value| constant.as_str().is_some_and(|word| plain(word) == typed);
    match distinct(constants.into_iter().filter(is_same))[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// Keeps the shapes whose tags, such as `kind`, agree with the object's.
pub(super) fn narrow_by_tags<'a, 's>(
    members: &Map<String, Value>,
    mut forms: Vec<&'a Shape<'s>>,
    path: &KeyPath,
) -> Result<Vec<&'a Shape<'s>>, Problem> {
    for tag in distinct(forms.iter().flat_map(|form| form.tags()).map(|(tag, _)| tag)) {
        let kinds = distinct(forms.iter().filter_map(|form| form.tag(tag)));
        if kinds.is_empty() {
            continue;
        }
        let known = distinct(forms.iter().flat_map(|form| form.keys()));
        let written =
            members.get(tag).map(|typed| matching_constant(typed, kinds.clone()).unwrap_or(typed));
        // Where the other keys are those of a tagged form, an absent tag was forgotten.
        let best_fit = |tagged: bool| {
            let alike = forms.iter().filter(|form| form.required().contains(&tag) == tagged);
            alike.map(|form| stray_keys(members, form)).min().unwrap_or((usize::MAX, 0))
        };
        let is_forgotten = written.is_none() && best_fit(true) < best_fit(false);
        forms.retain(|form| match (form.tag(tag), written) {
            (Some(kind), Some(written)) => kind == written,
            (Some(_), None) => !form.required().contains(&tag),
            (None, Some(_)) => !form.member(tag).is_empty(),
            (None, None) => true,
        });
        if forms.is_empty() || is_forgotten {
            return Err(bad_tag(members, tag, &kinds, &known, path));
        }
    }
    Ok(forms)
}

fn bad_tag(
    members: &Map<String, Value>,
    tag: &str,
    kinds: &[&Value],
    known_keys: &[&str],
    path: &KeyPath,
) -> Problem {
    let all = series(kinds.iter().map(|kind| excerpt(kind)), "or");
    let words: Vec<&str> = kinds.iter().filter_map(|kind| kind.as_str()).collect();
    // `"type": "mlp"` shows by its value that it stands for the tag.
    let stand_in = members.iter().find(|(key, value)| {
        !known_keys.contains(&key.as_str())
            && (kinds.contains(value) || nearest(key, [tag]).is_some())
    });
    let (key, text) = match (members.get(tag), stand_in) {
        (Some(Value::String(word)), _) if !words.is_empty() => (tag, unknown_value(word, &words)),
        (Some(other), _) => (tag, format!("expected {all}, found {}", excerpt(other))),
        (None, Some((key, _))) => (key.as_str(), format!("unknown key; {}", did_you_mean(tag))),
        (None, None) => (tag, format!("missing; set it to {all}")),
    };
    Problem::new(path.key(key), text)
}

/// Keeps the shapes whose keys agree with the object's, or else the one that comes nearest.
/// Deciding this before looking deeper keeps recursive types from costing exponential time.
pub(super) fn narrow_by_keys<'a, 's>(
    members: &Map<String, Value>,
    forms: Vec<&'a Shape<'s>>,
) -> Vec<&'a Shape<'s>> {
    if forms.len() == 1 {
        return forms;
    }
    let misfit = |form: &&Shape| {
        let missing = form.required().iter().filter(|key| !members.contains_key(**key)).count();
        (stray_keys(members, form), missing)
    };
    let exact: Vec<_> = forms.iter().copied().filter(|form| misfit(form) == ((0, 0), 0)).collect();
    if exact.is_empty() {
        forms.into_iter().min_by_key(misfit).into_iter().collect()
    } else {
        exact
    }
}

/// How many of the object's keys are nothing like those of `form`, and how many it lacks in all.
fn stray_keys(members: &Map<String, Value>, form: &Shape) -> (usize, usize) {
    let known = form.keys();
    let unknown = members.keys().filter(|key| form.member(key).is_empty());
    let unknown: Vec<_> = unknown.take(STRAY_KEYS_MAX).collect();
    (unknown.iter().filter(|key| nearest(key, &known).is_none()).count(), unknown.len())
}

/// Offers the keys that would do in place of a missing one, by choosing another form.
pub(super) fn alternative_keys(
    missing: &str,
    members: &Map<String, Value>,
    shape: &Shape,
    forms: &[Shape],
) -> String {
    let ours = shape.keys();
    let takes_all = |form: &&Shape| {
        !form.keys().contains(&missing)
            && members.iter().all(|(key, value)| {
                !form.member(key).is_empty() && form.tag(key).is_none_or(|kind| kind == value)
            })
    };
    let first_own_key = |form: &Shape| {
        let tags = form.tags().map(|(tag, _)| tag);
        tags.chain(form.required()).find(|key| !ours.contains(key)).map(quoted)
    };
    match series(forms.iter().filter(takes_all).filter_map(first_own_key), "or") {
        rivals if rivals.is_empty() => rivals,
        rivals => format!(", or give {rivals} instead"),
    }
}
