//! The comparison as a figure.

use figures::{Axis, Chart, Series};
use run_store::sweeps::Reading;
use schemars::JsonSchema;
use serde::Deserialize;

use super::units::Unit;
use super::{Comparison, Line, Member, curve, is_fraction};
use crate::{Error, Experiment};

#[derive(Default, PartialEq)]
pub struct FigureOptions {
    /// By default time, or rounds where the runs took no simulated time.
    pub against: Option<Against>,
    pub title: Option<String>,
    pub log_x: bool,
    pub log_y: bool,
    pub y_range: Option<[f64; 2]>,
}

/// A figure's horizontal axis.
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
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

impl FigureOptions {
    /// Refuses a figure that this experiment's run could not be drawn in.
    pub fn check_against(&self, experiment: &Experiment) -> Result<(), Error> {
        let problem = if experiment.is_dry {
            "--dry-run scores nothing, so there is no figure; ask for .csv or .md".to_owned()
        } else if self.against == Some(Against::Rounds) && experiment.plan.rounds.is_none() {
            let name = experiment.name();
            format!("--against rounds: {name} counts none; choose time, encounters, bytes or steps")
        } else {
            return Ok(());
        };
        Err(Error::bad_input(problem))
    }

    pub fn check(&self) -> Result<(), Error> {
        if self.log_y && self.y_range.is_some_and(|[low, _]| low <= 0.0) {
            return Err(Error::bad_input("--y-range: with --log-y it must start above 0"));
        }
        Ok(())
    }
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

impl Comparison {
    pub fn chart(&self, options: &FigureOptions) -> Result<Chart, Error> {
        let ends = || {
            let members = self.lines.iter().flat_map(|line| &line.members);
            members.filter_map(|member| member.readings.last())
        };
        if ends().next().is_none() {
            let problem =
                "none of these runs has been scored, so there is no figure; ask for .csv or .md";
            return Err(Error::bad_input(problem));
        }
        let advances = |axis: &Against| ends().all(|end| axis.of(end).is_some_and(|x| x > 0.0));
        let usual = [Against::Time, Against::Rounds, Against::Encounters, Against::Steps];
        let against = options.against.or(usual.into_iter().find(advances)).unwrap_or(Against::Time);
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
                ..Axis::named(self.axis_name())
            },
            series: series.collect::<Result<_, _>>()?,
            target: self.target,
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

    fn series(&self, line: &Line, against: Against, unit: Unit) -> Result<Series, Error> {
        let curve = |member: &Member| {
            let place = |reading: &Reading| Some([against.of(reading)? / unit.size, reading.score]);
            member.readings.iter().map(place).collect::<Option<Vec<_>>>().ok_or_else(|| {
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
        for point in points.iter_mut().filter(|point| point.y >= 0.0) {
            point.band = point.band.map(|[low, high]| [low.max(0.0), high.min(highest)]);
        }
        let set = (self.sets != ["test"]).then(|| self.sets[line.set].clone());
        let kinds = line.warning_kinds();
        let warnings = (!kinds.is_empty()).then(|| format!("warning: {}", kinds.join(", ")));
        let label = match set.into_iter().chain(warnings).collect::<Vec<_>>().join("; ") {
            remarks if remarks.is_empty() => line.label.clone(),
            remarks => format!("{} ({remarks})", line.label),
        };
        Ok(Series { label, points })
    }

    fn axis_name(&self) -> &str {
        match &*self.metric {
            "accuracy" => "Accuracy (fraction correct)",
            "macro_f1" => "Macro F1 (0 to 1)",
            "loss" => "Loss (mean per sample)",
            "perplexity" => "Perplexity (per token)",
            "mse" => "Mean squared error (target units²)",
            "mae" => "Mean absolute error (target units)",
            other => other,
        }
    }
}
