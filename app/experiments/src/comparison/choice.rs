//! Chooses among settings by the validation split, and finds the line that the others are set against.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::labels::name_in;
use super::{Comparison, Line, Spread};
use crate::Error;

/// These sections say how to learn, and can be tuned. All others say what the problem is.
const TUNED: [&str; 5] = ["training", "model", "algorithm", "pretrain", "initial_weights"];

/// The same for lines of one name and algorithm that differ only in what can be tuned.
pub(super) fn family(label: &str, set: usize, scenario: &Value) -> String {
    let mut fixed = scenario.as_object().cloned().unwrap_or_default();
    fixed.retain(|key, _| {
        !TUNED.contains(&&**key) && !["name", "seed", "recording"].contains(&&**key)
    });
    json!([name_in(label), set, scenario["algorithm"]["kind"], fixed]).to_string()
}

impl Line {
    /// The final scores on the validation split, if all its runs have them.
    pub(super) fn validation(&self) -> Option<Spread> {
        let scores = self.members.iter().map(|member| Some(member.tuning.as_ref()?.last()?.score));
        Spread::of(scores.collect::<Option<Vec<_>>>()?)
    }
}

impl Comparison {
    pub(super) fn choose(&mut self, keeps_only_those: bool) -> Result<(), Error> {
        let mut families = BTreeMap::<_, Vec<_>>::new();
        (self.lines.iter().enumerate())
            .for_each(|(at, line)| families.entry(line.family.clone()).or_default().push(at));
        for rivals in families.values().filter(|rivals| rivals.len() > 1) {
            let scores: Option<Vec<_>> =
                rivals.iter().map(|&at| self.lines[at].validation()).collect();
            let Some(scores) = scores else {
                if keeps_only_those {
                    return Err(Error::bad_input(
                        "--chosen: settings are chosen by the validation split, and not all these runs were \
                         scored on one; set data.validation_fraction",
                    ));
                }
                continue;
            };
            // The mean of the devices that are left would flatter a run that has diverged.
            let is_sound = |at: usize| {
                self.lines[at]
                    .members
                    .iter()
                    .all(|it| it.run.devices_diverged.is_none() && it.run.digest.is_some())
            };
            let has_sound = rivals.iter().any(|&at| is_sound(at));
            let score = |(&at, score): (&usize, &Spread)| {
                if is_sound(at) || !has_sound { score.mean } else { f64::NAN }
            };
            let best = self.best_of(rivals.iter().zip(&scores).map(score));
            (rivals.iter().enumerate())
                .for_each(|(place, &at)| self.lines[at].is_chosen = Some(Some(place) == best));
        }
        let lacks_test = |line: &Line| {
            line.is_chosen == Some(true) && line.members[0].run.split("test").is_none()
        };
        if self.lines.iter().any(lacks_test) {
            self.notes.push("these runs were not scored on the test split; add it to evaluation.on, or use `evaluate --on test`".to_owned());
        }
        self.lines.retain(|line| !keeps_only_those || line.is_chosen != Some(false));
        Ok(())
    }

    /// In each table: the line of this label or name, or else the first, but none that lost its choice.
    pub(super) fn set_baselines(&mut self, named: Option<&str>) -> Result<(), Error> {
        let is_named = |line: &Line, name: &str| line.label == name || name_in(&line.label) == name;
        if let Some(name) = named.filter(|name| !self.lines.iter().any(|line| is_named(line, name)))
        {
            return Err(self.unknown_label("--baseline", name));
        }
        for set in 0..self.sets.len() {
            let lines = self
                .lines
                .iter_mut()
                .filter(|line| line.set == set && named.is_none_or(|name| is_named(line, name)));
            if let Some(line) = lines.min_by_key(|line| line.is_chosen == Some(false)) {
                line.is_baseline = true;
            }
        }
        Ok(())
    }
}
