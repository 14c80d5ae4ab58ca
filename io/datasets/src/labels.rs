//! Makes the labels of the training and the test samples agree.

use std::collections::BTreeMap;
use std::sync::Arc;

use diagnostic::diagnostic;
use input_files::excerpt;
use models::data::{Dataset, Goal, Targets};

use crate::error::some_of;
use crate::names::{Names, folded};
use crate::{DataError, LoadedData};

const LOOKALIKE_WARNING: &str = "the labels ";

impl LoadedData {
    pub(crate) fn rename_labels(
        &mut self,
        renamed: &BTreeMap<String, String>,
    ) -> Result<(), DataError> {
        let refusal = |problem: String| Err(DataError::setting("data.rename_labels", problem));
        let Dataset { goal: Goal::Classes(names), train, validation, test, .. } =
            Arc::make_mut(&mut self.dataset)
        else {
            return refusal(
                "the targets are numbers, not labels; remove it, or set data.task".into(),
            );
        };
        if let Some(unknown) = renamed.keys().find(|old| !names.contains(old)) {
            return refusal(format!(
                "no sample has the label {}; there are {}",
                excerpt(unknown),
                some_of(&*names)
            ));
        }
        let mut merged = Names::default();
        let codes =
            Vec::from_iter(names.iter().map(|old| merged.code(renamed.get(old).unwrap_or(old))));
        if merged.count() < 2 {
            return refusal("only one label is left; keep at least two apart".into());
        }
        let before = some_of(&*names);
        let places;
        (*names, places) = merged.sorted();
        for samples in [train, validation, test] {
            if let Targets::Labels(labels) = &mut samples.targets {
                labels
                    .iter_mut()
                    .for_each(|label| *label = places[codes[*label as usize] as usize]);
            }
        }
        // These were of the labels as they were.
        for note in self.notes.iter_mut().filter(|note| note.contains("classification into")) {
            *note = note.replace(&before, &some_of(&*names));
        }
        self.warnings.retain(|warning| !warning.starts_with(LOOKALIKE_WARNING));
        self.warnings.extend(merged.warn_of_lookalikes("labels"));
        Ok(())
    }

    pub(crate) fn check_test_labels(&mut self) {
        let Dataset { goal: Goal::Classes(names), train, test, .. } = &*self.dataset else {
            return;
        };
        let mut untrained = vec![false; names.len()];
        for (samples, mark) in [(test, true), (train, false)] {
            for &label in samples.labels().unwrap_or_default() {
                untrained[label as usize] = mark;
            }
        }
        if !untrained.contains(&true) {
            return;
        }
        let marked = |mark| names.iter().zip(&untrained).filter(move |it| *it.1 == mark);
        let problem = format!(
            "no training sample has the test label(s) {}",
            some_of(marked(true).map(|(name, _)| name))
        );
        let known =
            BTreeMap::from_iter(marked(false).filter_map(|(name, _)| Some((folded(name)?, name))));
        let twins = marked(true).filter_map(|(name, _)| Some((name, known.get(&folded(name)?)?)));
        let twins =
            Vec::from_iter(twins.take(20).map(|(name, twin)| format!("{name:?}: {twin:?}")));
        let remedy = match &twins[..] {
            [] => "give them training's names in data.rename_labels, or split so that training sees them".to_owned(),
            _ => format!("if they are misspelled, set data.rename_labels to {{{}}}", twins.join(", ")),
        };
        let labels = test.labels().unwrap_or_default();
        let unlearnable = labels.iter().filter(|&&label| untrained[label as usize]).count();
        if !twins.is_empty() || 2 * unlearnable > labels.len() {
            self.questions.push(diagnostic!(
                "data" => "{problem}, so {unlearnable} of {} test samples cannot be got right",
                labels.len(); "{remedy}"
            ));
        } else {
            self.warnings.push(format!("{problem}; {remedy}"));
        }
    }
}
