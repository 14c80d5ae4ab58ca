//! The plot's place on the page, with its axes and grid.

use super::pen::target_rule;
use super::scale::{Ends, STEPS_MAX, Scale};
use super::{Chart, INK, MARGIN, TEXT_SIZE, WIDTH, path_through, text};
use crate::font;

/// That of the plot in a figure of the usual width. A narrow one keeps room for its axis' name.
const HEIGHT: f64 = 310.0;
const HEIGHT_MIN: f64 = 220.0;
const TICK_SIZE: f64 = 13.0;
const TICK_LENGTH: f64 = 4.0;
/// How far a marker on the plot's edge reaches beyond it.
const OVERHANG: f64 = 5.0;

pub(super) struct Frame {
    horizontal: Scale,
    vertical: Scale,
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
    width: f64,
    is_zoomed: bool,
}

impl Frame {
    pub fn new(chart: &Chart, top: f64, whole_width: f64) -> Self {
        let points = chart.series.iter().flat_map(|series| &series.points);
        let points = points.filter(|point| chart.can_show(point));
        let horizontal = Scale::new(
            &chart.x,
            points.clone().map(|point| point.x),
            Ends::AtData,
            if whole_width < WIDTH { 6.0 } else { STEPS_MAX },
        );
        let heights = points.flat_map(|point| point.band.into_iter().flatten().chain([point.y]));
        let vertical = Scale::new(&chart.y, heights.chain(chart.target), Ends::AtTicks, STEPS_MAX);
        let width = |(_, label): &(f64, String)| font::width(label, TICK_SIZE);
        Self {
            left: (MARGIN + 30.0 + vertical.ticks.iter().map(width).fold(0.0, f64::max)).ceil(),
            right: (whole_width - MARGIN - horizontal.ticks.last().map_or(0.0, width) / 2.0)
                .floor(),
            top,
            bottom: top + (HEIGHT * whole_width / WIDTH).round().clamp(HEIGHT_MIN, HEIGHT),
            width: whole_width,
            is_zoomed: chart.y.range.is_some(),
            horizontal,
            vertical,
        }
    }

    pub fn x(&self, value: f64) -> f64 {
        self.left + self.horizontal.share(value) * (self.right - self.left)
    }

    pub fn y(&self, value: f64) -> f64 {
        self.bottom - self.vertical.share(value) * (self.bottom - self.top)
    }

    /// Where the figure ends.
    pub fn lower_edge(&self) -> f64 {
        self.bottom + 42.0 + MARGIN
    }

    /// The shape beyond which no curve is drawn.
    pub fn clip(&self) -> String {
        let overhang = if self.is_zoomed { 0.0 } else { OVERHANG };
        let (y, height) = (self.top - overhang, self.bottom - self.top + 2.0 * overhang);
        format!("<rect y=\"{y}\" width=\"{}\" height=\"{height}\"/>", self.width)
    }

    pub fn draw(&self, chart: &Chart) -> String {
        let Self { left, right, top, bottom, .. } = *self;
        let (mut grid, mut labels) = (String::new(), String::new());
        let mut axes = path_through([[left, top], [left, bottom], [right, bottom]]);
        for (value, label) in &self.horizontal.ticks {
            let x = self.x(*value);
            grid += &path_through([[x, top], [x, bottom]]);
            axes += &path_through([[x, bottom], [x, bottom + TICK_LENGTH]]);
            labels += &text(label, [x, bottom + 19.0], TICK_SIZE, "middle");
        }
        for (value, label) in &self.vertical.ticks {
            let y = self.y(*value);
            grid += &path_through([[left, y], [right, y]]);
            axes += &path_through([[left - TICK_LENGTH, y], [left, y]]);
            labels += &text(label, [left - 8.0, y + 4.5], TICK_SIZE, "end");
        }
        let upright = |value| path_through([[self.x(value), top], [self.x(value), bottom]]);
        let level = |value| path_through([[left, self.y(value)], [right, self.y(value)]]);
        let fine_grid: String = (self.horizontal.fine_marks().map(upright))
            .chain(self.vertical.fine_marks().map(level))
            .collect();
        let name = font::fitted(&chart.x.name, TEXT_SIZE, right - left);
        labels += &text(&name, [(left + right) / 2.0, bottom + 40.0], TEXT_SIZE, "middle");
        let name = font::fitted(&chart.y.name, TEXT_SIZE, bottom - top);
        let upright = text(&name, [-(top + bottom) / 2.0, MARGIN + 11.0], TEXT_SIZE, "middle");
        format!(
            "<path d=\"{fine_grid}\" fill=\"none\" stroke=\"#f0f0f0\" stroke-width=\"0.6\"/>\n\
             <path d=\"{grid}\" fill=\"none\" stroke=\"#e4e4e4\" stroke-width=\"0.7\"/>\n\
             <path d=\"{axes}\" fill=\"none\" stroke=\"{INK}\" stroke-width=\"0.9\"/>\n\
             {labels}<g transform=\"rotate(-90)\">{upright}</g>\n{}",
            self.target(chart).unwrap_or_default()
        )
    }

    fn target(&self, chart: &Chart) -> Option<String> {
        let target = chart.target.filter(|&target| chart.y.can_show(target))?;
        let y = Some(self.y(target)).filter(|y| (self.top - 0.1..self.bottom + 0.1).contains(y))?;
        Some(target_rule([[self.left, y], [self.right, y]]))
    }
}
