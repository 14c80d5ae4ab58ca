//! The table and the files with which `sweep` and `report` both end.

use std::path::{Path, PathBuf};

use diagnostic::{Diagnostic, diagnostic};
use experiments::comparison::{Against, Comparison, FigureOptions, Group, Summary, choose_metric};
use experiments::destination;
use experiments::{Error, Experiment};
use figures::{Chart, Page, Table};
use input_files::one_line;
use run_store::Store;
use serde::Serialize;

use super::flags::choice;
use super::output;

#[derive(clap::Args)]
#[command(next_help_heading = "Comparison")]
pub(super) struct ComparisonOptions {
    /// Write the figure as .svg or .png, the table as .csv or .md, or both as .html; may be repeated
    #[arg(long = "output", short = 'o', value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The score to compare; by default accuracy, or mse in regression
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// Show the time and bytes that it took to reach this score; by default the scenario's stop.score
    #[arg(long, value_name = "SCORE", value_parser = parse_score, allow_negative_numbers = true)]
    target: Option<f64>,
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
}

#[derive(Clone, Copy)]
enum Format {
    Svg,
    Png,
    Html,
    Csv,
    Markdown,
}

/// A comparison whose files have been written.
#[derive(Default, Serialize)]
pub(super) struct Compared {
    metric: Option<String>,
    target: Option<f64>,
    rows: Vec<Summary>,
    files: Vec<String>,
    #[serde(skip)]
    pub text: String,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Format {
    fn of(path: &Path) -> Result<Self, Error> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match &*extension {
            "svg" => Ok(Self::Svg),
            "png" => Ok(Self::Png),
            "html" | "htm" => Ok(Self::Html),
            "csv" => Ok(Self::Csv),
            "md" | "markdown" => Ok(Self::Markdown),
            _ => Err(Error::bad_input(format!(
                "--output {}: its ending says what to write; use .svg, .png, .html, .csv or .md",
                path.display()
            ))),
        }
    }

    fn has_figure(self) -> bool {
        matches!(self, Self::Svg | Self::Png | Self::Html)
    }
}

impl ComparisonOptions {
    /// All that can be checked without the runs. No file may replace one of `sources`.
    pub fn check(&self, sources: &[&Path]) -> Result<(), Error> {
        if !self.formats()?.into_iter().any(Format::has_figure)
            && self.figure() != FigureOptions::default()
        {
            return Err(Error::bad_input(
                "--against, --title, --log-x, --log-y and --y-range shape a figure; add --output \
                 FILE.svg, .png or .html",
            ));
        }
        self.figure().check()?;
        destination::check(&self.files, sources.iter().copied())
    }

    /// Spares a sweep the runs that it could not then compare as asked.
    pub fn check_against(&self, experiment: &Experiment) -> Result<(), Error> {
        let metrics: Vec<_> =
            experiment.evaluation_plan.metrics.iter().map(|metric| metric.name()).collect();
        choose_metric(&metrics, self.metric.as_deref(), self.target)?;
        if self.formats()?.iter().any(|format| format.has_figure()) {
            self.figure().check_against(experiment)?;
        }
        destination::check(&self.files, experiment.input_paths())
    }

    pub fn has_files(&self) -> bool {
        !self.files.is_empty()
    }

    pub fn compare(&self, store: &mut Store, groups: Vec<Group>) -> Result<Compared, Error> {
        let mut inputs = Vec::new();
        for run in groups.iter().flat_map(|group| &group.runs).filter(|_| self.has_files()) {
            inputs.extend(store.provenance(run)?.inputs);
        }
        destination::check(&self.files, inputs.iter().map(|input| Path::new(&input.path)))?;
        let comparison = Comparison::read(store, groups, self.metric.as_deref(), self.target)?;
        let formats = self.formats()?;
        let has_figure = formats.iter().any(|format| format.has_figure());
        let chart = has_figure.then(|| comparison.chart(&self.figure())).transpose()?;
        chart.iter().for_each(warn_of_missing_lines);

        let mut text: String =
            comparison.tables().iter().map(|table| table.text() + "\n").collect();
        let mut files = Vec::new();
        for (path, format) in self.files.iter().zip(formats) {
            destination::save(path, &render(format, &comparison, chart.as_ref())?)?;
            text += &format!("Saved {}\n", one_line(&path.to_string_lossy()));
            files.push(path.to_string_lossy().into_owned());
        }
        let (rows, warnings) = (comparison.summaries(), comparison.warnings());
        let Comparison { metric, target, .. } = comparison;
        Ok(Compared { metric: Some(metric), target, rows, files, text, warnings })
    }

    fn figure(&self) -> FigureOptions {
        let &Self { against, log_x, log_y, y_range, .. } = self;
        FigureOptions { against, title: self.title.clone(), log_x, log_y, y_range }
    }

    fn formats(&self) -> Result<Vec<Format>, Error> {
        self.files.iter().map(|path| Format::of(path)).collect()
    }
}

fn render(
    format: Format,
    comparison: &Comparison,
    chart: Option<&Chart>,
) -> Result<Vec<u8>, Error> {
    let chart = || chart.expect("a format with a figure gets the chart");
    Ok(match format {
        Format::Csv => comparison.full_table().csv(),
        Format::Markdown => {
            comparison.tables().iter().map(Table::markdown).collect::<Vec<_>>().join("\n").into()
        }
        Format::Svg => chart().svg().into(),
        Format::Png => {
            if let Some(character) = chart().undrawable_character() {
                output::warn(&format!(
                    "the built-in font lacks {character:?}, so the PNG has a box there; SVG and HTML use the viewer's fonts"
                ));
            }
            chart().png().map_err(|cause| Error::failed(format!("cannot draw the PNG: {cause}")))?
        }
        Format::Html => {
            let mut chart = chart().clone();
            let page = Page {
                title: chart.title.take().unwrap_or_else(|| "Comparison of runs".to_owned()),
                chart,
                caption: comparison.caption().to_owned(),
                warnings: comparison.warnings(),
                tables: vec![
                    ("Mean ± standard deviation over seeds".to_owned(), comparison.tables()),
                    ("Runs".to_owned(), comparison.tables_of_runs()),
                ],
            };
            page.html().into()
        }
    })
}

fn warn_of_missing_lines(chart: &Chart) {
    for series in &chart.series {
        if !series.points.iter().any(|point| chart.can_show(point)) {
            output::warn(&format!(
                "the figure has no line for {}: it has no score that is a number, or lies at 0 on a logarithmic axis",
                series.label
            ));
        }
    }
    if chart.series.iter().all(|series| series.points.len() <= 1) {
        output::note(
            "these runs were scored only at their ends; for curves, set evaluation.every_seconds, \
             every_rounds or every_encounters",
        );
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
