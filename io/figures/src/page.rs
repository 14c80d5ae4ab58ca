//! One HTML file that needs no other.

use crate::markup::escaped;
use crate::{Chart, Table};

/// A chart, with its caption and tables.
pub struct Page {
    /// The heading.
    pub title: String,
    /// The figure.
    pub chart: Chart,
    /// What the figure shows.
    pub caption: String,
    /// What a reader must know before believing it.
    pub warnings: Vec<String>,
    /// Tables under their headings.
    pub tables: Vec<(String, Vec<Table>)>,
}

impl Page {
    /// The page. It has no script, and fetches nothing.
    pub fn html(&self) -> String {
        let wide =
            |table: &Table| format!("<div class=\"wide\" tabindex=\"0\">{}</div>\n", table.html());
        let section = |(heading, tables): &(String, Vec<Table>)| {
            format!(
                "<h2>{}</h2>\n{}",
                escaped(heading),
                tables.iter().map(wide).collect::<String>()
            )
        };
        let item = |warning: &String| format!("<li>{}</li>\n", escaped(warning));
        let warnings = match self.warnings.iter().map(item).collect::<String>() {
            items if items.is_empty() => items,
            items => format!("<h2>Warnings</h2>\n<ul>\n{items}</ul>\n"),
        };
        format!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<h1>{title}</h1>
<figure>
{svg}<figcaption>{caption}</figcaption>
</figure>
{warnings}{sections}</body>
</html>
"#,
            title = escaped(&self.title),
            style = include_str!("page.css"),
            svg = self.chart.svg(),
            caption = escaped(&self.caption),
            sections = self.tables.iter().map(section).collect::<String>(),
        )
    }
}
