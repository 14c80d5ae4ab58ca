//! The numbers of one row.

use std::collections::BTreeMap;

use device_api::Warning;
use run_store::RunId;
use run_store::sweeps::Reading;
use serde::Serialize;

use super::spread::Spread;
use super::{Comparison, Line, Member};

#[derive(Serialize)]
pub struct Summary {
    pub label: String,
    pub runs: Vec<RunId>,
    pub seeds: Vec<u64>,
    pub scored_on: String,
    pub warnings: Vec<RunWarning>,
    #[serde(skip)]
    pub warning_kinds: Vec<String>,
    #[serde(rename = "final")]
    pub last: Option<Spread>,
    /// At the evaluation that is best on the validation split, if that was scored.
    pub best: Option<Spread>,
    /// The final score on that split.
    pub validation: Option<Spread>,
    /// Whether its settings are the best by that, among the rows that differ from it only in settings to tune.
    pub chosen: Option<bool>,
    pub difference: Option<PairedDifference>,
    pub sim_seconds: Option<Spread>,
    pub bytes_sent: Option<Spread>,
    /// How many runs reached the target. The rest is over those alone, at their first evaluation to do so.
    pub reached: Option<usize>,
    pub seconds_to_target: Option<Spread>,
    pub bytes_to_target: Option<Spread>,
    pub rounds_to_target: Option<Spread>,
}

/// A row's final score less the baseline's, seed by seed.
#[derive(Serialize)]
pub struct PairedDifference {
    /// The baseline's label.
    pub from: String,
    /// The seeds that both have.
    pub pairs: usize,
    #[serde(flatten)]
    pub spread: Spread,
}

#[derive(Serialize)]
pub struct RunWarning {
    pub run: RunId,
    #[serde(flatten)]
    pub warning: Warning,
}

impl Comparison {
    pub fn summaries(&self) -> Vec<Summary> {
        self.lines.iter().map(|line| self.summary(line)).collect()
    }

    pub(super) fn summary(&self, line: &Line) -> Summary {
        let Line { label, set, members, .. } = line;
        let arrivals: Vec<_> = members.iter().filter_map(|member| self.arrival(member)).collect();
        let runs = || members.iter().map(|member| &member.run);
        Summary {
            label: label.clone(),
            runs: runs().map(|run| run.id).collect(),
            seeds: members.iter().map(|member| member.seed).collect(),
            scored_on: self.sets[*set].clone(),
            warnings: runs()
                .flat_map(|run| run.warnings.iter().map(|warning| (run.id, warning.clone())))
                .map(|(run, warning)| RunWarning { run, warning })
                .collect(),
            warning_kinds: line.warning_kinds(),
            last: Spread::of(members.iter().filter_map(|each| Some(each.readings.last()?.score))),
            best: Spread::of(members.iter().filter_map(|member| self.best(member))),
            validation: line.validation(),
            chosen: line.is_chosen,
            difference: self.difference(line),
            sim_seconds: Spread::of(runs().map(|run| run.reached().sim_seconds)),
            bytes_sent: Spread::of(runs().map(|run| run.reached().bytes_sent as f64)),
            reached: self.target.map(|_| arrivals.len()),
            seconds_to_target: Spread::of(arrivals.iter().map(|at| at.sim_seconds)),
            bytes_to_target: Spread::of(arrivals.iter().map(|at| at.bytes_sent as f64)),
            rounds_to_target: Spread::of(arrivals.iter().filter_map(|at| Some(at.round? as f64))),
        }
    }

    fn arrival<'a>(&self, member: &'a Member) -> Option<&'a Reading> {
        let (target, tuning) =
            (self.target?, member.tuning.as_ref().filter(|_| self.is_target_of_stop));
        tuning
            .unwrap_or(&member.readings)
            .iter()
            .find(|reading| self.matches(reading.score, target))
    }

    fn best(&self, member: &Member) -> Option<f64> {
        let deciding = member.tuning.as_ref().unwrap_or(&member.readings);
        Some(member.readings.get(self.best_of(deciding.iter().map(|it| it.score))?)?.score)
    }

    fn difference(&self, line: &Line) -> Option<PairedDifference> {
        let baseline = self
            .lines
            .iter()
            .find(|it| it.is_baseline && it.set == line.set)
            .filter(|_| !line.is_baseline)?;
        let last = |member: &Member| Some((member.seed, member.readings.last()?.score));
        let theirs = BTreeMap::from_iter(baseline.members.iter().filter_map(last));
        let own = line.members.iter().filter_map(last);
        let gaps = Vec::from_iter(own.filter_map(|(seed, score)| Some(score - theirs.get(&seed)?)));
        Some(PairedDifference {
            from: baseline.label.clone(),
            pairs: gaps.len(),
            spread: Spread::of(gaps)?,
        })
    }
}
