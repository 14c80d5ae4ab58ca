//! Compares runs, with those that differ only by seed taken together.

mod chart;
mod curve;
mod gathering;
mod labels;
mod scored_set;
mod spread;
mod summary;
mod tables;
mod units;

pub use chart::{Against, FigureOptions};
use device_api::WarningKind;
pub use gathering::{gather, split_by_inputs};
pub(crate) use labels::algorithm_names;
use run_store::sweeps::Reading;
use run_store::{Provenance, Run, Store};
pub use summary::Summary;

use self::scored_set::ScoredSet;
use crate::Error;

/// Runs that make one line of the figure and one row of the table.
pub struct Group {
    pub label: String,
    pub runs: Vec<Run>,
}

pub struct Comparison {
    pub metric: String,
    pub target: Option<f64>,
    /// The name of each thing that lines were scored on. No column of scores spans two.
    sets: Vec<String>,
    lines: Vec<Line>,
}

struct Line {
    label: String,
    /// Its place in `sets`.
    set: usize,
    members: Vec<Member>,
}

struct Member {
    run: Run,
    seed: u64,
    readings: Vec<Reading>,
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
    /// Without a `metric` it is the runs' headline, and without a `target` the `stop.score` of them all.
    pub fn read(
        store: &mut Store,
        groups: Vec<Group>,
        metric: Option<&str>,
        target: Option<f64>,
    ) -> Result<Self, Error> {
        let runs = groups.iter().flat_map(|group| &group.runs);
        let scored: Vec<_> = runs.filter(|run| !run.metrics.is_empty()).collect();
        let names = |run: &&Run| run.metrics.keys().cloned().collect::<Vec<_>>();
        let mut shared = scored.first().map(names).unwrap_or_default();
        shared.retain(|name| scored.iter().all(|run| run.metrics.contains_key(name)));
        let shared: Vec<_> = shared.iter().map(String::as_str).collect();
        let metric = choose_metric(&shared, metric, target)?.to_owned();

        let (mut lines, mut stops, mut sets) = (Vec::new(), Vec::new(), Vec::new());
        for Group { label, runs } in groups {
            let (mut members, mut set) = (Vec::new(), 0);
            for run in runs {
                let Provenance { scenario, labels, .. } = store.provenance(&run)?;
                let loss = scenario["training"]["loss"].as_str().filter(|_| metric == "loss");
                set = ScoredSet::of(&run, labels, loss).place_among(&mut sets);
                stops.push(scenario["stop"]["score"].as_f64());
                let seed = scenario["seed"].as_u64().unwrap_or_default();
                members.push(Member { readings: store.readings(&run, &metric)?, run, seed });
            }
            lines.push(Line { label, set, members });
        }
        stops.dedup();
        let target = match stops[..] {
            [stop] if metric == headline(&shared) => target.or(stop),
            _ => target,
        };
        Ok(Self { metric, target, sets: scored_set::names(&sets), lines })
    }

    /// Whether `score` is at least as good as `other`. NaN never is.
    fn matches(&self, score: f64, other: f64) -> bool {
        // Scores are 32-bit, and an accuracy of 9 in 10 must reach 0.9, as it does for `stop.score`.
        let (score, other) = (score as f32, other as f32);
        if is_fraction(&self.metric) { score >= other } else { score <= other }
    }
}

/// `available` is what every run measures, and is empty if none has been scored.
pub fn choose_metric<'a>(
    available: &[&str],
    wanted: Option<&'a str>,
    target: Option<f64>,
) -> Result<&'a str, Error> {
    let metric = wanted.unwrap_or(headline(available));
    if !available.is_empty() && !available.contains(&metric) {
        let names = available.join(", ");
        return Err(Error::bad_input(format!("--metric {metric}: these runs have only {names}")));
    }
    if let Some(target) = target.filter(|&target| is_fraction(metric) && target > 1.0) {
        return Err(Error::bad_input(format!(
            "--target {target}: {metric} is at most 1; write 97% as 0.97"
        )));
    }
    Ok(metric)
}

fn headline(available: &[&str]) -> &'static str {
    let is_available = |name: &&str| available.is_empty() || available.contains(name);
    ["accuracy", "mse"].into_iter().find(is_available).unwrap_or("loss")
}

/// These run from 0 to 1, and higher is better. Every other metric is an error or a cost.
fn is_fraction(metric: &str) -> bool {
    ["accuracy", "macro_f1"].contains(&metric)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nine_in_ten_reach_a_target_of_ninety_percent() {
        let (sets, lines) = Default::default();
        let comparison = Comparison { metric: "accuracy".to_owned(), target: None, sets, lines };
        assert!(comparison.matches(f64::from(9.0_f32 / 10.0), 0.9));
        assert!(!comparison.matches(0.899_999, 0.9));
    }
}
