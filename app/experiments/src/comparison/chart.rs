//! The comparison as a figure.

use device_api::Metric;
use figures::{Axis, Chart, Series};
use run_store::ScoreName;
use run_store::sweeps::Reading;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::units::Unit;
use super::{Comparison, Line, Member, ReportOptions, curve, is_fraction};
use crate::Error;

/// A figure's horizontal axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Against {
    /// Simulated time
    Time,
    /// The encounter index
    Encounters,
    /// The rounds that are over
    Rounds,
    /// The bytes that all devices have sent
    Bytes,
    /// The training steps of all devices
    Steps,
    /// Real time
    Wall,
}

impl Against {
    fn of(self, reading: &Reading) -> Option<f64> {
        Some(match self {
            Self::Time => reading.sim_seconds,
            Self::Encounters => reading.encounter_index as f64,
            Self::Rounds => reading.round? as f64,
            Self::Bytes => reading.bytes_sent as f64,
            Self::Steps => reading.train_steps as f64,
            Self::Wall => reading.wall_seconds,
        })
    }

    fn name_and_unit(self, largest: f64) -> (&'static str, Unit) {
        match self {
            Self::Time => ("Simulated time", Unit::for_seconds(largest)),
            Self::Encounters => ("Encounters", Unit::NONE),
            Self::Rounds => ("Rounds", Unit::NONE),
            Self::Bytes => ("Data sent by all devices", Unit::for_bytes(largest)),
            Self::Steps => ("Training steps of all devices", Unit::NONE),
            Self::Wall => ("Wall time", Unit::for_seconds(largest)),
        }
    }
}

impl Line {
    /// Whether each of its scored runs moves along the axis.
    pub(super) fn advances(&self, axis: Against) -> bool {
        let mut ends = self.members.iter().filter_map(|member| member.readings.last());
        ends.all(|end| axis.of(end).is_some_and(|x| x > 0.0))
    }
}

impl Comparison {
    /// The first that advances in every run.
    pub(super) fn usual_axis(&self) -> Option<Against> {
        let usual = [Against::Time, Against::Rounds, Against::Encounters, Against::Steps];
        usual.into_iter().find(|&axis| self.lines.iter().all(|line| line.advances(axis)))
    }

    pub fn chart(&self, options: &ReportOptions) -> Result<Chart, Error> {
        let ends = || {
            let members = self.lines.iter().flat_map(|line| &line.members);
            members.filter_map(|member| member.readings.last())
        };
        if ends().next().is_none() {
            let problem =
                "none of these runs has been scored, so there is no figure; ask for .csv or .md";
            return Err(Error::bad_input(problem));
        }
        let against = options.against.or_else(|| self.usual_axis()).unwrap_or(Against::Time);
        let largest = ends().filter_map(|end| against.of(end)).fold(0.0, f64::max);
        let (quantity, unit) = against.name_and_unit(largest);
        let series = self.lines.iter().map(|line| self.series(line, against, unit));
        Ok(Chart {
            title: options.title.clone(),
            x: Axis {
                is_logarithmic: options.log_x,
                is_count: unit == Unit::NONE,
                ..Axis::named(&unit.after(quantity))
            },
            y: Axis {
                is_logarithmic: options.log_y,
                range: options.y_range,
                ..Axis::named(&self.axis_name())
            },
            series: series.collect::<Result<_, _>>()?,
            // The runs reached it on other samples than the figure shows.
            target: self.target.filter(|_| {
                !self.is_target_of_stop
                    || self.lines.iter().all(|line| {
                        line.validation().is_none() || self.sets[line.set].starts_with("validation")
                    })
            }),
        })
    }

    pub fn caption(&self) -> &'static str {
        if self.lines.iter().any(|line| line.members.len() > 1) {
            "A score is the server's, or else the mean over the devices. Lines are means over seeds, \
             and bands reach one standard deviation to each side."
        } else {
            "A score is the server's, or else the mean over the devices. Each line is one run."
        }
    }

    pub(super) fn series(
        &self,
        line: &Line,
        against: Against,
        unit: Unit,
    ) -> Result<Series, Error> {
        let curve = |member: &Member| {
            let place = |reading: &Reading| Some([against.of(reading)? / unit.size, reading.score]);
            // Evaluations are stored in batches, and only the last of one is near the time that it bears.
            let is_with = |one: &Reading, next: &Reading| {
                against == Against::Wall && one.wall_seconds == next.wall_seconds
            };
            let readings = member.readings.chunk_by(is_with).filter_map(<[_]>::last);
            readings.map(place).collect::<Option<Vec<_>>>().ok_or_else(|| {
                Error::bad_input(format!(
                    "--against rounds: run {} ({}) counts none; choose time, encounters, bytes or steps",
                    member.run.id, line.label
                ))
            })
        };
        let scored = line.members.iter().filter(|member| !member.readings.is_empty());
        let mut points = curve::mean(&scored.map(curve).collect::<Result<Vec<_>, _>>()?);
        // A band does not reach where no score can be.
        let highest = if is_fraction(&self.metric) { 1.0 } else { f64::INFINITY };
        let is_built_in =
            Metric::ALL.iter().any(|it| it.name() == ScoreName::of(&self.metric).metric);
        for point in points.iter_mut().filter(|point| is_built_in && point.y >= 0.0) {
            point.band = point.band.map(|[low, high]| [low.max(0.0), high.min(highest)]);
        }
        let set = (self.sets.len() > 1).then(|| self.sets[line.set].clone());
        let kinds = line.warning_kinds();
        let warnings = (!kinds.is_empty()).then(|| format!("warning: {}", kinds.join(", ")));
        let label = match set.into_iter().chain(warnings).collect::<Vec<_>>().join("; ") {
            remarks if remarks.is_empty() => line.label.clone(),
            remarks => format!("{} ({remarks})", line.label),
        };
        Ok(Series { label, points })
    }

    fn axis_name(&self) -> String {
        let ScoreName { is_of_devices, group, class, metric, .. } = ScoreName::of(&self.metric);
        let name = match metric {
            "accuracy" => "Accuracy (fraction correct)",
            "macro_f1" => "Macro F1 (0 to 1)",
            "loss" => "Loss (mean per sample)",
            "perplexity" => "Perplexity (per token)",
            "mse" => "Mean squared error (target units²)",
            "mae" => "Mean absolute error (target units)",
            other => other,
        };
        let set = self.sets.first().filter(|set| self.sets.len() == 1 && *set != "test").cloned();
        let parts = [
            set,
            is_of_devices.then(|| "devices' models".to_owned()),
            group.map(|it| format!("group {it}")),
            class.map(|it| format!("class {it}")),
        ];
        match Vec::from_iter(parts.into_iter().flatten()).join(", ") {
            details if details.is_empty() => name.to_owned(),
            // The unit gives way, since the axis is short.
            details => format!("{} ({details})", name.split(" (").next().unwrap_or(name)),
        }
    }
}
