//! Compares runs, with those that differ only by seed taken together.

mod chart;
mod choice;
mod curve;
mod files;
mod gathering;
mod labels;
mod options;
mod overview;
mod run_score;
mod scored_set;
mod spread;
mod summary;
mod tables;
mod units;

use std::collections::BTreeSet;

pub use chart::Against;
use device_api::WarningKind;
pub use files::Compared;
pub(crate) use files::Format;
pub(crate) use gathering::keys_of;
pub use gathering::{gather, split_by_inputs};
pub(crate) use labels::{readable_values, short_key};
pub use options::ReportOptions;
pub use overview::Overview;
pub(crate) use run_score::RunScore;
use run_store::sweeps::Reading;
use run_store::{Run, ScoreName, Store};
pub(crate) use spread::Spread;
pub use summary::Summary;

use self::run_score::{choose_metric, headline, is_fraction, names_of};
use self::scored_set::ScoredSet;
use crate::Error;

/// Runs that make one line of the figure and one row of the table.
pub struct Group {
    pub label: String,
    pub runs: Vec<Run>,
}

#[derive(Default)]
pub struct Comparison {
    pub metric: String,
    pub target: Option<f64>,
    /// Whether the target is the runs' `stop.score`, and so goes by the validation split as that does.
    is_target_of_stop: bool,
    is_maximized: bool,
    /// What a reader should know of how it was made.
    pub notes: Vec<String>,
    /// The name of each thing that lines were scored on. No column of scores spans two.
    sets: Vec<String>,
    lines: Vec<Line>,
    /// The names of the scores that all its scored runs have.
    metrics: Vec<String>,
}

struct Line {
    label: String,
    /// Its place in `sets`.
    set: usize,
    members: Vec<Member>,
    /// What it shares with the lines among which one is chosen.
    family: String,
    settings: gathering::Settings,
    /// `None` if it has no rival, or no validation score.
    is_chosen: Option<bool>,
    is_baseline: bool,
}

struct Member {
    run: Run,
    seed: u64,
    readings: Vec<Reading>,
    /// The same on the validation split, if that was scored.
    tuning: Option<Vec<Reading>>,
}

impl Line {
    /// As in `short`, or `diverged 1/3` if only some of its runs were.
    fn warning_kinds(&self) -> Vec<String> {
        let warnings = self.members.iter().flat_map(|member| &member.run.warnings);
        let mut kinds: Vec<_> = warnings.map(|warning| warning.kind).collect();
        kinds.sort_unstable();
        let describe = |same: &[WarningKind]| match (same.len(), self.members.len()) {
            (count, all) if count < all => format!("{} {count}/{all}", same[0].name()),
            _ => same[0].name().to_owned(),
        };
        kinds.chunk_by(PartialEq::eq).map(describe).collect()
    }
}

impl Comparison {
    pub fn read(
        store: &mut Store,
        groups: Vec<Group>,
        options: &ReportOptions,
    ) -> Result<Self, Error> {
        let runs = groups.iter().flat_map(|group| &group.runs);
        let mut of_runs = runs.filter(|run| !run.metrics.is_empty()).map(names_of);
        let mut shared = of_runs.next().unwrap_or_default();
        for names in of_runs.map(BTreeSet::from_iter) {
            shared.retain(|name| names.contains(name));
        }
        let metric = choose_metric(&shared, options.metric.as_deref(), options.target)?.to_owned();

        let (mut lines, mut stops, mut sets, mut is_maximized) =
            (Vec::new(), Vec::new(), Vec::new(), false);
        for Group { label, runs } in groups {
            let (mut members, mut set, mut family) = (Vec::new(), 0, String::new());
            let mut settings = gathering::Settings::new();
            for run in runs {
                let (provenance, score) = (store.provenance(&run)?, RunScore::of(&run, &metric));
                let (scenario, labels) =
                    (crate::running::scenario_as_run(&provenance), provenance.labels);
                let loss = scenario["training"]["loss"]
                    .as_str()
                    .filter(|_| ScoreName::of(&metric).metric == "loss");
                set = ScoredSet::of(run.id, score.scored_on, labels, loss).place_among(&mut sets);
                stops.push(scenario["stop"]["score"].as_f64());
                is_maximized |= score.is_maximized;
                family = choice::family(&label, set, &scenario);
                settings = gathering::settings_of(&run, &scenario);
                members.push(Member {
                    seed: scenario["seed"].as_u64().unwrap_or_default(),
                    readings: store.readings(&run, &score.reported)?,
                    tuning: score.tuning.map(|name| store.readings(&run, &name)).transpose()?,
                    run,
                });
            }
            lines.push(Line {
                label,
                set,
                members,
                family,
                settings,
                is_chosen: None,
                is_baseline: false,
            });
        }
        stops.dedup();
        let stop = if let [stop] = stops[..] {
            stop.filter(|_| metric == headline(&shared))
        } else {
            None
        };
        let (target, is_target_of_stop) = (options.target.or(stop), options.target.is_none());
        let (sets, notes) = (scored_set::names(&sets), Vec::new());
        let mut comparison = Self {
            metric,
            target,
            is_target_of_stop,
            is_maximized,
            notes,
            sets,
            lines,
            metrics: shared,
        };
        comparison.choose(options.chosen)?;
        comparison.set_baselines(options.baseline.as_deref())?;
        comparison.rename(&options.labels)?;
        Ok(comparison)
    }

    /// Whether `score` is at least as good as `other`. NaN never is.
    fn matches(&self, score: f64, other: f64) -> bool {
        // Scores are 32-bit, and an accuracy of 9 in 10 must reach 0.9, as it does for `stop.score`.
        let (score, other) = (score as f32, other as f32);
        if self.is_maximized { score >= other } else { score <= other }
    }

    /// The position of the first of the best.
    fn best_of(&self, scores: impl Iterator<Item = f64>) -> Option<usize> {
        let better = |best: (usize, f64), next: (usize, f64)| {
            if next.1.is_nan() || self.matches(best.1, next.1) { best } else { next }
        };
        scores.enumerate().reduce(better).map(|(position, _)| position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nine_in_ten_reach_a_target_of_ninety_percent() {
        let comparison = Comparison { is_maximized: true, ..Comparison::default() };
        assert!(comparison.matches(f64::from(9.0_f32 / 10.0), 0.9));
        assert!(!comparison.matches(0.899_999, 0.9));
    }
}
