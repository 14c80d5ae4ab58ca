//! Draws one series.

use super::frame::Frame;
use super::pen::Pen;
use super::{Chart, Point, Series};

const MARKER_SPACING: f64 = 70.0;

/// The series' band, and its line with its markers.
pub(super) fn draw(chart: &Chart, series: &Series, frame: &Frame, pen: &Pen) -> (String, String) {
    let (mut bands, mut lines) = (String::new(), String::new());
    let place = |point: &Point| [frame.x(point.x), frame.y(point.y)];
    let edges = |point: &Point| point.band.unwrap_or([point.y; 2]).map(|edge| frame.y(edge));
    for stretch in series.points.split(|point| !chart.can_show(point)) {
        let Some(last) = stretch.last() else { continue };
        let has_band = stretch.iter().any(|point| point.band.is_some());
        if stretch.len() > 1 {
            let edge = |side: usize| move |point: &Point| [frame.x(point.x), edges(point)[side]];
            let outline = stretch.iter().map(edge(0)).chain(stretch.iter().rev().map(edge(1)));
            bands.extend(has_band.then(|| pen.band(outline)));
            lines += &pen.line(stretch.iter().map(place));
        } else if has_band {
            lines += &pen.whisker(frame.x(last.x), edges(last));
        }

        // Staggered, so that lines which coincide all show.
        let stagger = (pen.number % 4 + 1) as f64 / 4.0;
        let mut next = frame.x(stretch[0].x) + stagger * MARKER_SPACING;
        for [x, y] in stretch.iter().map(place) {
            if x >= next && x + MARKER_SPACING / 4.0 < frame.x(last.x) {
                lines += &pen.marker([x, y]);
                next = x + MARKER_SPACING * 0.9;
            }
        }
        lines += &pen.marker(place(last));
    }
    (bands, lines)
}
