//! The flags with which `sweep`, `report` and `bundle` compare runs.

use std::path::{Path, PathBuf};

use diagnostic::{Diagnostic, diagnostic};
use experiments::Error;
use experiments::comparison::{Against, ReportOptions};

use super::flags::choice;

#[derive(clap::Args)]
#[command(next_help_heading = "Comparison")]
pub(super) struct ComparisonOptions {
    /// Write the figure as .svg, .pdf or .png, the table as .csv, .md or .tex, or both as .html; may be repeated
    #[arg(long = "output", short = 'o', value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub report: ReportFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Comparison")]
pub(super) struct ReportFlags {
    /// The score to compare; by default accuracy, or mse in regression. It may be as in train/loss
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// Show the time and bytes that it took to reach this score; by default the scenario's stop.score
    #[arg(long, value_name = "SCORE", value_parser = parse_score, allow_negative_numbers = true)]
    target: Option<f64>,
    /// The row from which the others' paired differences are taken; by default the first
    #[arg(long, value_name = "LABEL")]
    baseline: Option<String>,
    /// Keep only the settings that are best on the validation split
    #[arg(long)]
    chosen: bool,
    /// Rename a row and its line; may be repeated
    #[arg(long = "label", value_name = "OLD=NEW")]
    labels: Vec<String>,
    /// The horizontal axis; by default time, or rounds where the runs took no simulated time
    #[arg(long, value_parser = choice::<Against>(), value_name = "AXIS")]
    against: Option<Against>,
    /// A heading for the figure
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Make the horizontal axis logarithmic
    #[arg(long)]
    log_x: bool,
    /// Make the vertical axis logarithmic
    #[arg(long)]
    log_y: bool,
    /// Show only this stretch of the vertical axis
    #[arg(long, value_name = "LOW,HIGH", value_parser = parse_range, allow_hyphen_values = true)]
    y_range: Option<[f64; 2]>,
    /// The width of a PDF; by default 3.4, a column's
    #[arg(long, value_name = "INCHES")]
    width: Option<f64>,
}

impl ReportFlags {
    pub fn options(&self) -> ReportOptions {
        let &Self { target, chosen, against, log_x, log_y, y_range, width, .. } = self;
        let [metric, baseline, title] =
            [&self.metric, &self.baseline, &self.title].map(Clone::clone);
        ReportOptions {
            metric,
            target,
            baseline,
            chosen,
            labels: self.labels.clone(),
            against,
            title,
            log_x,
            log_y,
            y_range,
            width,
        }
    }
}

impl ComparisonOptions {
    /// All that can be checked without the runs. No file may replace one of `sources`.
    pub fn check(&self, sources: &[&Path]) -> Result<(), Error> {
        self.report.options().check(&self.files, sources)
    }

    pub fn has_files(&self) -> bool {
        !self.files.is_empty()
    }
}

fn parse_score(text: &str) -> Result<f64, Diagnostic> {
    let score = text.parse().ok().filter(|score: &f64| score.is_finite());
    score.ok_or_else(|| diagnostic!("give a number"; "write 97% as 0.97"))
}

fn parse_range(text: &str) -> Result<[f64; 2], Diagnostic> {
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.abs() < 1e300);
    let ends = text.split_once(',').and_then(|(low, high)| Some([number(low)?, number(high)?]));
    ends.filter(|[low, high]| low < high)
        .ok_or_else(|| diagnostic!("give the lower end and the upper one, as in 0.8,1"))
}
