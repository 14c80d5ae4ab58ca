//! Finds the name that a user most likely meant.

use input_files::name_words;

use crate::error::{quoted, series};

/// Comparing costs the product of two lengths, and no real name is this long.
const WORD_BYTES_MAX: usize = 200;

/// The candidate that `word` most likely stands for, if any is near. Letter case, hyphens and
/// underscores don't count. After those come small typos, then a part of a name (`latency` for
/// `latency_seconds`) or its initials (`lr`). The earlier candidate wins a tie.
///
/// ```
/// use settings_file::nearest;
///
/// assert_eq!(nearest("batchSize", ["epochs", "batch_size"]), Some("batch_size"));
/// assert_eq!(nearest("colour", ["epochs", "batch_size"]), None);
/// ```
pub fn nearest<'a, S: AsRef<str> + ?Sized + 'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a S>,
) -> Option<&'a str> {
    if word.len() > WORD_BYTES_MAX {
        return None;
    }
    candidates
        .into_iter()
        .map(AsRef::as_ref)
        .filter_map(|candidate| Some((distance(word, candidate)?, candidate)))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// Smaller is nearer: the sort of likeness first, then the number of edits.
fn distance(word: &str, candidate: &str) -> Option<(u8, usize)> {
    let (typed_words, known_words) = (name_words(word), name_words(candidate));
    let (typed, known) = (typed_words.concat(), known_words.concat());
    let edits = strsim::osa_distance(&typed, &known);
    let shorter = typed.chars().count().min(known.chars().count());
    let initials: String = known_words.iter().filter_map(|word| word.chars().next()).collect();
    let within = |part: &[String], whole: &[String]| part.iter().all(|word| whole.contains(word));

    if word == candidate {
        Some((0, 0))
    } else if shorter == 0 {
        None
    } else if edits <= (shorter + 1) / 4 {
        Some((1, edits))
    } else if within(&typed_words, &known_words)
        || within(&known_words, &typed_words)
        || (shorter >= 3 && (known.starts_with(&typed) || typed.starts_with(&known)))
        || (known_words.len() > 1 && typed == initials)
    {
        Some((2, edits))
    } else {
        (edits <= shorter / 3).then_some((3, edits))
    }
}

pub(crate) fn did_you_mean(name: &str) -> String {
    format!("did you mean {}?", quoted(name))
}

pub(crate) fn list_of_keys(known: &[&str]) -> String {
    match known {
        [] => "no keys are expected here".to_owned(),
        [only] => format!("the only key here is {}", quoted(only)),
        _ => format!("the keys here are {}", series(known.iter().map(|key| quoted(key)), "and")),
    }
}

/// The message for a key that is not among `known`.
pub(crate) fn unknown_key(key: &str, known: &[&str]) -> String {
    let remedy = nearest(key, known).map_or_else(|| list_of_keys(known), did_you_mean);
    format!("unknown key; {remedy}")
}

/// The message for a word that is not among the choices.
pub(crate) fn unknown_value(word: &str, choices: &[&str]) -> String {
    let all = series(choices.iter().map(|choice| quoted(choice)), "or");
    let remedy = nearest(word, choices).map_or_else(|| format!("use {all}"), did_you_mean);
    format!("unknown value {}; {remedy}", quoted(word))
}
