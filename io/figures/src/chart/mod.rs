//! A chart of lines with bands.

mod curve;
mod frame;
mod legend;
mod pen;
mod scale;

use self::frame::Frame;
use self::pen::Pen;
use crate::font;
use crate::markup::escaped;

const WIDTH: f64 = 640.0;
const MARGIN: f64 = 10.0;
const TITLE_SIZE: f64 = 17.0;
const TEXT_SIZE: f64 = 14.0;
const INK: &str = "#1a1a1a";

/// Lines over two axes.
#[derive(Clone, Debug, PartialEq)]
pub struct Chart {
    /// A line above it all.
    pub title: Option<String>,
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// The lines, in the legend's order.
    pub series: Vec<Series>,
    /// A height to mark with a rule.
    pub target: Option<f64>,
}

/// What an axis measures, and how.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Axis {
    /// Its name and unit.
    pub name: String,
    /// If so, it shows only what is above zero.
    pub is_logarithmic: bool,
    /// Whether its ticks are whole numbers.
    pub is_count: bool,
    /// Its two ends; by default it spans the data.
    pub range: Option<[f64; 2]>,
}

/// One line.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// Its name in the legend.
    pub label: String,
    /// In order of x. One that is not finite breaks the line.
    pub points: Vec<Point>,
}

/// One place on a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// Along the horizontal axis.
    pub x: f64,
    /// Along the vertical axis.
    pub y: f64,
    /// The lower and upper edge of the band around it.
    pub band: Option<[f64; 2]>,
}

impl Axis {
    /// A linear axis that spans the data.
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    fn can_show(&self, value: f64) -> bool {
        value.is_finite() && (value > 0.0 || !self.is_logarithmic)
    }
}

impl Chart {
    /// Whether the axes have a place for this point.
    pub fn can_show(&self, point: &Point) -> bool {
        self.x.can_show(point.x) && self.y.can_show(point.y)
    }

    /// The chart as an SVG file, which is also an element of HTML.
    pub fn svg(&self) -> String {
        self.svg_of_width(WIDTH)
    }

    pub(crate) fn svg_of_width(&self, width: f64) -> String {
        let (mut body, mut top) = (String::new(), MARGIN);
        if let Some(title) = &self.title {
            let title = font::fitted(title, TITLE_SIZE, width - 2.0 * MARGIN);
            body += &text(&title, [width / 2.0, top + 15.0], TITLE_SIZE, "middle");
            top += 28.0;
        }
        let (legend, legend_height) = legend::draw(self, top, width);
        let frame = Frame::new(self, top + legend_height + 10.0, width);
        body += &(legend + &frame.draw(self));

        // Every band lies under every line.
        let pens = self.series.iter().zip((0..).map(Pen::numbered));
        let curves = pens.map(|(series, pen)| curve::draw(self, series, &frame, &pen));
        let (bands, lines): (String, String) = curves.unzip();
        let (clip, height) = (frame.clip(), frame.lower_edge());
        let subject = format!("{} against {}", self.y.name, self.x.name);
        let subject = escaped(self.title.as_ref().unwrap_or(&subject));
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" font-family="{families}" fill="{INK}">
<title>{subject}</title>
<clipPath id="plot">{clip}</clipPath>
<rect width="{width}" height="{height}" fill="#fff"/>
{body}<g clip-path="url(#plot)">
{bands}{lines}</g>
</svg>
"##,
            families = font::FAMILIES,
        )
    }
}

/// `anchor` says which part of the baseline is at the given place.
fn text(words: &str, [x, y]: [f64; 2], size: f64, anchor: &str) -> String {
    let words = escaped(words);
    format!(
        "<text x=\"{x:.1}\" y=\"{y:.1}\" font-size=\"{size}\" text-anchor=\"{anchor}\">{words}</text>\n"
    )
}

/// The data of a path through these places.
fn path_through(places: impl IntoIterator<Item = [f64; 2]>) -> String {
    let places: Vec<_> = places.into_iter().map(|[x, y]| format!("{x:.2} {y:.2}")).collect();
    format!("M{}", places.join("L"))
}
