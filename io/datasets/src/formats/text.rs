//! Plain text, cut into sequences of characters that do not overlap.

use std::path::Path;

use input_files::{InputError, Lines};
use models::data::{Features, Goal, Samples, Targets};

use crate::limits::{CHARACTERS_MAX, fit_values};
use crate::log::Log;
use crate::split::Unsplit;
use crate::{DataError, TextData};

/// As in LEAF's Shakespeare.
const STEPS: usize = 80;

pub(crate) fn read(data: &TextData, log: &mut Log) -> Result<Unsplit, DataError> {
    let (paths, steps) =
        ([Some(&data.path), data.test_path.as_ref()], data.steps.unwrap_or(STEPS).max(1));
    log.files.extend(paths.into_iter().flatten().cloned());
    let texts = super::in_parallel(paths.into_iter().flatten(), |path| read_file(path, steps))?;

    let mut tokens = vec![0; char::MAX as usize + 1];
    texts.iter().flat_map(|text| text.chars()).for_each(|it| tokens[it as usize] = 1);
    let mut vocabulary = 0;
    for token in tokens.iter_mut().filter(|it| **it == 1) {
        (*token, vocabulary) = (vocabulary, vocabulary + 1);
    }
    log.notes.push(format!("the text has {vocabulary} different characters"));

    let mut splits = texts.iter().map(|text| {
        let count = (text.chars().count() - 1) / steps;
        let from =
            |first| text.chars().skip(first).take(count * steps).map(|it| tokens[it as usize]);
        let features = Features::Floats(from(0).map(|token| token as f32).collect());
        Samples { count, features, targets: Targets::Labels(from(1).collect()) }
    });
    let (goal, train) = (Goal::Tokens { steps, vocabulary: vocabulary as usize }, splits.next());
    Ok(Unsplit {
        shape: vec![steps],
        goal,
        train: train.expect("there is a path"),
        validation: None,
        test: splits.next(),
    })
}

/// With each line ended by `\n`, and no empty line at the end.
fn read_file(path: &Path, steps: usize) -> Result<String, InputError> {
    let too_long = || {
        InputError::new(
            path,
            format!("it has over {CHARACTERS_MAX} characters"),
            "use a part of it",
        )
    };
    // No encoding takes more than four bytes for one.
    if path.metadata().is_ok_and(|file| file.len() > 4 * CHARACTERS_MAX as u64) {
        return Err(too_long());
    }
    let (mut lines, mut text, mut count) = (Lines::open(path)?, String::new(), 0);
    while let Some((_, line)) = lines.next_line()? {
        count += line.chars().count() + 1;
        if count > CHARACTERS_MAX {
            return Err(too_long());
        }
        text.extend([line, "\n"]);
    }
    text.truncate(text.trim_end_matches('\n').len() + 1);
    let count = text.chars().count();
    if count <= steps {
        let problem = format!("it has {count} characters, and one sample needs {}", steps + 1);
        return Err(InputError::new(path, problem, "lower data.steps, or use a longer text"));
    }
    fit_values(count / steps, &[steps], 2 * size_of::<f32>())
        .map_err(|limit| InputError::new(path, limit, "use a part of it"))?;
    Ok(text)
}
