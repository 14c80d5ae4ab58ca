//! A comparison's figure and tables as files.

use std::path::{Path, PathBuf};

use figures::{Chart, Page, Table};
use input_files::one_line;
use run_store::Store;
use serde::Serialize;

use super::{Comparison, Group, ReportOptions, Summary};
use crate::{Error, destination};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Svg,
    Png,
    Pdf,
    Html,
    Csv,
    Markdown,
    Latex,
}

/// A comparison whose files have been written.
#[derive(Default, Serialize)]
pub struct Compared {
    metric: Option<String>,
    target: Option<f64>,
    rows: Vec<Summary>,
    files: Vec<String>,
    /// The tables and the files, for a terminal.
    #[serde(skip)]
    pub text: String,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Format {
    pub fn of_all(paths: &[PathBuf]) -> Result<Vec<Self>, Error> {
        paths.iter().map(|path| Self::of(path)).collect()
    }

    fn of(path: &Path) -> Result<Self, Error> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match &*extension {
            "svg" => Ok(Self::Svg),
            "png" => Ok(Self::Png),
            "pdf" => Ok(Self::Pdf),
            "tex" => Ok(Self::Latex),
            "html" | "htm" => Ok(Self::Html),
            "csv" => Ok(Self::Csv),
            "md" | "markdown" => Ok(Self::Markdown),
            _ => Err(Error::bad_input(format!(
                "--output {}: its ending says what to write; use .svg, .png, .pdf, .html, .csv, .md or .tex",
                path.display()
            ))),
        }
    }

    pub fn has_figure(self) -> bool {
        matches!(self, Self::Svg | Self::Png | Self::Pdf | Self::Html)
    }
}

impl ReportOptions {
    /// Compares the groups, and saves each of `files` as its ending says.
    #[doc(hidden)]
    pub fn compare(
        &self,
        store: &mut Store,
        groups: Vec<Group>,
        files: &[PathBuf],
    ) -> Result<Compared, Error> {
        destination::check_against_runs(files, store, groups.iter().flat_map(|group| &group.runs))?;
        let comparison = Comparison::read(store, groups, self)?;
        comparison.notes.iter().for_each(|note| tracing::info!("note: {note}"));
        let mut text: String =
            comparison.tables().iter().map(|table| table.text() + "\n").collect();
        for (path, content) in files.iter().zip(comparison.render(self, &Format::of_all(files)?)?) {
            destination::save(path, &content)?;
            text += &format!("Saved {}\n", one_line(&path.to_string_lossy()));
        }
        let files = files.iter().map(|path| path.to_string_lossy().into_owned()).collect();
        Ok(Compared { files, text, warnings: comparison.warnings(), ..comparison.compared() })
    }
}

impl Comparison {
    /// Its numbers alone.
    pub fn compared(&self) -> Compared {
        let (metric, rows) = (Some(self.metric.clone()), self.summaries());
        Compared { metric, target: self.target, rows, ..Compared::default() }
    }

    /// The content of a file in each of these formats.
    pub(crate) fn render(
        &self,
        options: &ReportOptions,
        formats: &[Format],
    ) -> Result<Vec<Vec<u8>>, Error> {
        options.check_for(formats)?;
        let has_figure = formats.iter().any(|format| format.has_figure());
        let chart = has_figure.then(|| self.chart(options)).transpose()?;
        chart.iter().for_each(warn_of_missing_lines);
        let is_drawn = formats.iter().any(|format| matches!(format, Format::Png | Format::Pdf));
        if let Some(character) =
            chart.as_ref().filter(|_| is_drawn).and_then(Chart::undrawable_character)
        {
            tracing::warn!(
                "the built-in font lacks {character:?}, so the PNG or PDF has a box there; SVG and HTML use the viewer's fonts"
            );
        }
        let chart = || chart.as_ref().expect("a format with a figure gets the chart");
        let tables =
            |each: fn(&Table) -> String| Vec::from_iter(self.tables().iter().map(each)).join("\n");
        let undrawn = |cause| Error::failed(format!("cannot draw the figure: {cause}"));
        let render = |format: &Format| {
            Ok(match format {
                Format::Csv => self.full_table().csv(),
                Format::Markdown => tables(Table::markdown).into(),
                Format::Latex => {
                    format!("% This needs \\usepackage{{booktabs}}.\n{}", tables(Table::latex))
                        .into()
                }
                Format::Svg => chart().svg().into(),
                Format::Png => chart().png().map_err(undrawn)?,
                Format::Pdf => chart().pdf(options.width_inches()).map_err(undrawn)?,
                Format::Html => self.page(chart().clone()).html().into(),
            })
        };
        formats.iter().map(render).collect()
    }

    fn page(&self, mut chart: Chart) -> Page {
        Page {
            title: chart.title.take().unwrap_or_else(|| "Comparison of runs".to_owned()),
            chart,
            caption: self.caption().to_owned(),
            warnings: self.warnings(),
            tables: vec![
                ("Mean ± standard deviation over seeds".to_owned(), self.tables()),
                ("Runs".to_owned(), self.tables_of_runs()),
            ],
        }
    }
}

fn warn_of_missing_lines(chart: &Chart) {
    for series in &chart.series {
        if !series.points.iter().any(|point| chart.can_show(point)) {
            tracing::warn!(
                "the figure has no line for {}: it has no score that is a number, or lies at 0 on a logarithmic axis",
                series.label
            );
        }
    }
    if chart.series.iter().all(|series| series.points.len() <= 1) {
        tracing::info!(
            "note: these runs were scored only at their ends; for curves, set evaluation.every_seconds, \
             every_rounds or every_encounters",
        );
    }
}
