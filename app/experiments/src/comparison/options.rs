//! What a comparison is asked for, and what can be checked of that before there are runs.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Against;
use super::files::Format;
use super::run_score::{choose_metric, spellings};
use crate::{Error, Experiment, destination};

/// That of a column of a two-column paper.
const WIDTH_INCHES: f64 = 3.4;

/// How to compare runs, and to draw them. Each field is the flag of its name of `swarm-sim report`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReportOptions {
    /// The score; by default accuracy, or mse in regression.
    pub metric: Option<String>,
    /// A score to reach; by default the runs' `stop.score`.
    pub target: Option<f64>,
    /// The label of the row that the others are set against; by default the first.
    pub baseline: Option<String>,
    /// Whether to keep only the settings that the validation split chooses.
    pub chosen: bool,
    /// New names for rows, each as `OLD=NEW`.
    pub labels: Vec<String>,
    /// The horizontal axis; by default time, or rounds where the runs took no simulated time.
    pub against: Option<Against>,
    /// A heading for the figure.
    pub title: Option<String>,
    /// Whether the horizontal axis is logarithmic.
    pub log_x: bool,
    /// Whether the vertical axis is.
    pub log_y: bool,
    /// The stretch of the vertical axis to show.
    pub y_range: Option<[f64; 2]>,
    /// That of a PDF; by default 3.4 inches.
    pub width: Option<f64>,
}

impl ReportOptions {
    pub(super) fn width_inches(&self) -> f64 {
        self.width.unwrap_or(WIDTH_INCHES)
    }

    /// All that can be checked without the runs. None of `files` may replace one of `sources`.
    #[doc(hidden)]
    pub fn check(&self, files: &[PathBuf], sources: &[&Path]) -> Result<(), Error> {
        self.check_for(&Format::of_all(files)?)?;
        destination::check(files, sources.iter().copied())
    }

    pub(crate) fn check_for(&self, formats: &[Format]) -> Result<(), Error> {
        let shapes = self.against.is_some()
            || self.title.is_some()
            || self.log_x
            || self.log_y
            || self.y_range.is_some();
        let faults = [
            (
                shapes && !formats.iter().any(|format| format.has_figure()),
                "--against, --title, --log-x, --log-y and --y-range shape a figure; add --output FILE.svg, .pdf, .png or .html",
            ),
            (
                self.y_range.is_some_and(|[low, high]| !(low < high && high - low < 1e301)),
                "--y-range: give the lower end and the upper one",
            ),
            (
                self.log_y && self.y_range.is_some_and(|[low, _]| low <= 0.0),
                "--y-range: with --log-y it must start above 0",
            ),
            (
                self.width.is_some() && !formats.contains(&Format::Pdf),
                "--width is that of a PDF; add --output FILE.pdf",
            ),
            (!(2.0..=20.0).contains(&self.width_inches()), "--width: give 2 to 20 inches"),
        ];
        faults.iter().find(|fault| fault.0).map_or(Ok(()), |fault| Err(Error::bad_input(fault.1)))
    }

    /// Spares a sweep the runs that it could not then compare as asked.
    #[doc(hidden)]
    pub fn check_against(&self, files: &[PathBuf], experiment: &Experiment) -> Result<(), Error> {
        let splits = experiment.scenario.evaluation.splits();
        let names = spellings(experiment.evaluation_plan.names(), splits[0].name());
        choose_metric(&names, self.metric.as_deref(), self.target)?;
        let has_figure = Format::of_all(files)?.iter().any(|format| format.has_figure());
        if has_figure && experiment.is_dry {
            return Err(Error::bad_input(
                "--dry-run scores nothing, so there is no figure; ask for .csv or .md",
            ));
        }
        if self.against == Some(Against::Rounds) && experiment.plan.rounds.is_none() {
            let name = experiment.name();
            return Err(Error::bad_input(format!(
                "--against rounds: {name} counts none; choose time, encounters, bytes or steps"
            )));
        }
        destination::check(files, experiment.input_paths())
    }
}
