//! The legend, above the plot so that it hides nothing.

use super::pen::{Pen, target_rule};
use super::{Chart, MARGIN, TEXT_SIZE, text};
use crate::font;

const SAMPLE_WIDTH: f64 = 32.0;
const LABEL_INDENT: f64 = SAMPLE_WIDTH + 6.0;
const GAP: f64 = 18.0;
const ROW_HEIGHT: f64 = 20.0;

/// The elements, and the height that they take from `top` down.
pub(super) fn draw(chart: &Chart, top: f64, whole_width: f64) -> (String, f64) {
    let room = whole_width - 2.0 * MARGIN;
    let labels = chart.series.iter().map(|series| series.label.clone());
    let labels = labels.chain(chart.target.map(|target| format!("target {target}")));
    let labels: Vec<_> =
        labels.map(|label| font::fitted(&label, TEXT_SIZE, room - LABEL_INDENT)).collect();
    let widths: Vec<_> =
        labels.iter().map(|label| LABEL_INDENT + font::width(label, TEXT_SIZE) + GAP).collect();

    // The entries fill column after column, in as few rows as fit.
    let column_widths = |rows: usize| -> Vec<f64> {
        widths.chunks(rows).map(|column| column.iter().copied().fold(0.0, f64::max)).collect()
    };
    let total = |rows: usize| column_widths(rows).iter().sum::<f64>() - GAP;
    let rows = (1..labels.len()).find(|&rows| total(rows) <= room).unwrap_or(labels.len().max(1));

    let (mut elements, mut left) = (String::new(), (whole_width - total(rows)) / 2.0);
    for (column, width) in column_widths(rows).into_iter().enumerate() {
        for (number, label) in labels.iter().enumerate().skip(column * rows).take(rows) {
            let (pen, y) =
                (Pen::numbered(number), top + ((number % rows) as f64 + 0.5) * ROW_HEIGHT);
            let sample = [[left, y], [left + SAMPLE_WIDTH, y]];
            elements += &if number < chart.series.len() {
                pen.line(sample) + &pen.marker([left + SAMPLE_WIDTH / 2.0, y])
            } else {
                target_rule(sample)
            };
            elements += &text(label, [left + LABEL_INDENT, y + 4.7], TEXT_SIZE, "start");
        }
        left += width;
    }
    (elements, rows as f64 * ROW_HEIGHT)
}
