//! Decides whether targets are labels or numbers, and numbers the labels.

use models::data::{Features, Goal, Samples, Targets};

use crate::error::some_of;
use crate::limits::LABELS_MAX;
use crate::log::Log;
use crate::names::Names;
use crate::{DataError, Task};

/// The targets of all splits, end to end, as the files give them.
pub(crate) enum RawTargets {
    /// `width` numbers for each sample, all within the range of `f32`.
    Numbers {
        values: Vec<f64>,
        width: usize,
    },
    Text {
        codes: Vec<u32>,
        names: Names,
    },
}

impl RawTargets {
    /// The goal and the targets. Unless the user set the `task`, a note says what was decided.
    pub fn interpret(
        self,
        task: Option<Task>,
        log: &mut Log,
    ) -> Result<(Goal, Targets), DataError> {
        let (goal, targets, evidence) = match self {
            _ if task == Some(Task::Tokens) => return Err(no_tokens()),
            Self::Text { .. } if task == Some(Task::Regression) => {
                let problem =
                    "the targets are text, and a regression needs numbers; check data.target";
                return Err(DataError::setting("data.task", problem));
            }
            Self::Text { codes, names } => {
                check_text_labels(&codes, &names, task, log)?;
                let (names, places) = names.sorted();
                let labels = codes.iter().map(|&code| places[code as usize]).collect();
                (Goal::Classes(names), Targets::Labels(labels), "the targets are text")
            }
            Self::Numbers { values, width: 1 } => one_number(&values, task)?,
            Self::Numbers { values, width } => several_numbers(&values, width, task)?,
        };

        let decision = match &goal {
            Goal::Values(_) | Goal::Tokens { .. } => "regression".to_owned(),
            Goal::Classes(names) if (2..=LABELS_MAX).contains(&names.len()) => {
                format!("classification into {}", some_of(names))
            }
            Goal::Classes(names) => {
                let problem = format!(
                    "a classification needs from 2 to {LABELS_MAX} labels, and the target has {} ({}); \
                     check that it is the right one",
                    names.len(),
                    some_of(names)
                );
                return Err(DataError::setting("data.target", problem));
            }
        };
        if task.is_none() {
            log.notes.push(format!("{decision}, since {evidence}; data.task overrules this"));
        }
        Ok((goal, targets))
    }
}

pub(crate) fn no_tokens() -> DataError {
    let problem = "tokens come as two arrays of numbers, each [samples, steps]; use the data set `numpy` or `text`";
    DataError::setting("data.task", problem)
}

/// Looks for text that was not meant as labels, and for misspelled ones.
fn check_text_labels(
    codes: &[u32],
    names: &Names,
    task: Option<Task>,
    log: &mut Log,
) -> Result<(), DataError> {
    let mut counts = vec![0_usize; names.count()];
    codes.iter().for_each(|&code| counts[code as usize] += 1);
    let lone: Vec<_> =
        names.iter().zip(counts).filter(|&(_, count)| count == 1).map(|(name, _)| name).collect();
    if task.is_none() && lone.len() > 20 && lone.len() * 2 > names.count() {
        let problem = format!(
            "the targets are text that seldom repeats ({}); write amounts as bare numbers, or set \
             this to `classification` if they are labels",
            some_of(&lone[..3])
        );
        return Err(DataError::setting("data.task", problem));
    }
    if let Some(warning) = names.warn_of_lookalikes("labels") {
        log.warnings.push(warning);
    } else if !lone.is_empty() && codes.len() >= 5 * names.count() {
        log.warnings.push(format!("only one sample has each of the label(s) {}", some_of(lone)));
    }
    Ok(())
}

type Interpreted = (Goal, Targets, &'static str);

fn regression(values: &[f64], width: usize, evidence: &'static str) -> Interpreted {
    (
        Goal::Values(width),
        Targets::Values(values.iter().map(|&value| value as f32).collect()),
        evidence,
    )
}

fn one_number(values: &[f64], task: Option<Task>) -> Result<Interpreted, DataError> {
    let has_fractions = values.iter().any(|value| value.fract() != 0.0);
    if task == Some(Task::Regression) || (task.is_none() && has_fractions) {
        return Ok(regression(values, 1, "the targets have fractions"));
    }
    // Adding zero turns -0 into 0.
    let mut distinct: Vec<f64> = values.iter().map(|value| value + 0.0).collect();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup();

    if let (None, &[lowest, _, .., highest], 3..) = (task, &distinct[..], distinct.len()) {
        let (count, repeats) = (distinct.len(), values.len() / distinct.len());
        let span = highest - lowest + 1.0;
        let is_numbered = (lowest == 0.0 || lowest == 1.0) && span == count as f64;
        let is_few = count <= 20 && (repeats >= 5 || (is_numbered && count < values.len()));
        let is_many = is_numbered && repeats >= 20;
        if !is_few && !is_many {
            if count > 50 && span >= 2.0 * count as f64 {
                return Ok(regression(values, 1, "the targets are many scattered whole numbers"));
            }
            let problem = format!(
                "the targets are {count} different whole numbers from {lowest} to {highest}, which \
                 could be labels or amounts; set it to `classification` or `regression`"
            );
            return Err(DataError::setting("data.task", problem));
        }
    }
    let label = |value: &f64| distinct.partition_point(|lower| lower < value) as u32;
    let names = distinct.iter().map(f64::to_string).collect();
    let evidence = "the targets are whole numbers that repeat";
    Ok((Goal::Classes(names), Targets::Labels(values.iter().map(label).collect()), evidence))
}

fn several_numbers(
    values: &[f64],
    width: usize,
    task: Option<Task>,
) -> Result<Interpreted, DataError> {
    let hot = |row: &[f64]| {
        let zeros = row.iter().filter(|&&value| value == 0.0).count();
        let place = row.iter().position(|&value| value == 1.0).filter(|_| zeros == width - 1);
        place.map(|place| place as u32)
    };
    match (task, values.chunks(width).map(hot).collect()) {
        (None | Some(Task::Classification), Some(labels)) => {
            let names = crate::formats::numbered_labels(width);
            Ok((Goal::Classes(names), Targets::Labels(labels), "the targets are one-hot rows"))
        }
        (Some(Task::Classification), None) => {
            let problem = format!(
                "each sample has {width} targets that are not one-hot, and a classification needs \
                 one label a sample; for several, remove this key and set training.loss to \
                 \"binary_cross_entropy\", or for sequences set it to \"tokens\""
            );
            Err(DataError::setting("data.task", problem))
        }
        _ => Ok(regression(values, width, "each sample has several targets")),
    }
}

/// The last `count` samples, with these features. Their targets are taken out of `all`.
pub(crate) fn take_last(
    all: &mut Targets,
    count: usize,
    features: Features,
    goal: &Goal,
) -> Samples {
    let len = count * goal.targets();
    let targets = match all {
        Targets::Labels(all) => Targets::Labels(all.split_off(all.len() - len)),
        Targets::Values(all) => Targets::Values(all.split_off(all.len() - len)),
    };
    Samples { count, features, targets }
}
