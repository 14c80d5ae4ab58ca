//! Which of a run's stored scores a metric's name stands for.

use run_store::{Run, ScoreName, ScoredOn};

use crate::Error;

const VALIDATION: &str = "validation";
const TEST: &str = "test";

pub struct RunScore {
    /// As it was asked for.
    pub name: String,
    /// The stored name of the score to report.
    pub reported: String,
    /// That of the same on the validation split, by which anything is chosen.
    pub tuning: Option<String>,
    pub scored_on: ScoredOn,
    pub is_maximized: bool,
}

impl RunScore {
    /// A name without a split is on the run's first, unless that is for validation and there is a test.
    pub fn of(run: &Run, name: &str) -> Self {
        let (parts, first) = (ScoreName::of(name), &*run.scored_on.split);
        let usual = if first == VALIDATION && run.split(TEST).is_some() { TEST } else { first };
        let split = parts.split.unwrap_or(usual);
        let tuning = parts.on(VALIDATION, first).to_string();
        Self {
            name: name.to_owned(),
            reported: parts.on(split, first).to_string(),
            tuning: run.breakdown.all_metrics.contains_key(&tuning).then_some(tuning),
            scored_on: run.split(split).unwrap_or(&run.scored_on).clone(),
            is_maximized: is_fraction(name)
                || run.scoring.maximized.iter().any(|it| it == parts.metric),
        }
    }

    /// That of this name, which the run must have, or else its headline.
    pub fn chosen(run: &Run, name: Option<&str>) -> Result<Self, Error> {
        let available = names_of(run);
        Ok(Self::of(run, choose_metric(&available, name, None)?))
    }
}

/// Each score's name, and those on the `first` split also with that spelled out.
pub fn spellings(names: impl IntoIterator<Item = String>, first: &str) -> Vec<String> {
    let both = |name: String| {
        [ScoreName::of(&name).split.is_none().then(|| format!("{first}/{name}")), Some(name)]
    };
    names.into_iter().flat_map(both).flatten().collect()
}

pub(super) fn names_of(run: &Run) -> Vec<String> {
    spellings(run.breakdown.all_metrics.keys().cloned(), &run.scored_on.split)
}

/// `available` is what every run measures, and is empty if none has been scored.
pub fn choose_metric<'a>(
    available: &[String],
    wanted: Option<&'a str>,
    target: Option<f64>,
) -> Result<&'a str, Error> {
    let metric = wanted.unwrap_or(headline(available));
    if !available.is_empty() && !available.iter().any(|name| name == metric) {
        let names = available.iter().map(|name| ScoreName::of(name));
        let (plain, others): (Vec<_>, Vec<_>) =
            names.filter(|it| it.class.is_none()).partition(|it| it.metric == it.to_string());
        let others = others.iter().filter(|it| it.metric == headline(available)).take(8);
        let [plain, others] = [Vec::from_iter(&plain), Vec::from_iter(others)]
            .map(|names| Vec::from_iter(names.iter().map(|it| it.to_string())).join(", "));
        return Err(Error::bad_input(format!(
            "--metric {metric}: these runs have only {plain}, also as in {others}; `evaluate` gives more"
        )));
    }
    if let Some(target) = target.filter(|&target| is_fraction(metric) && target > 1.0) {
        return Err(Error::bad_input(format!(
            "--target {target}: {metric} is at most 1; write 97% as 0.97"
        )));
    }
    Ok(metric)
}

pub(super) fn headline(available: &[String]) -> &'static str {
    let is_available = |name: &&str| available.is_empty() || available.iter().any(|it| it == name);
    ["accuracy", "mse"].into_iter().find(is_available).unwrap_or("loss")
}

/// These run from 0 to 1, and higher is better. Every other built-in metric is an error or a cost.
pub(super) fn is_fraction(name: &str) -> bool {
    ["accuracy", "macro_f1"].contains(&ScoreName::of(name).metric)
}
