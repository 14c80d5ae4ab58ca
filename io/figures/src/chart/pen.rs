//! How each line looks. Its dashes and marker tell it apart in grey print too.

use super::path_through;

/// Okabe and Ito's palette for colour-blind readers, less the yellow that white paper swallows.
const COLOURS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const DASHES: [&str; 4] = ["none", "7 3", "2 2.5", "8 2.5 2 2.5"];
/// A circle, a square, a triangle, a diamond and a triangle on its tip, each from its centre.
const MARKERS: [&str; 5] = [
    "m-3.6 0a3.6 3.6 0 1 0 7.2 0a3.6 3.6 0 1 0-7.2 0z",
    "m-3.2-3.2h6.4v6.4h-6.4z",
    "m0-4.8l4.4 7.6h-8.8z",
    "m0-4.7l4.3 4.7l-4.3 4.7l-4.3-4.7z",
    "m0 4.8l4.4-7.6h-8.8z",
];

pub(super) struct Pen {
    pub number: usize,
    colour: &'static str,
}

impl Pen {
    /// The three lists' lengths share no factor, so 140 pens differ.
    pub fn numbered(number: usize) -> Self {
        Self { number, colour: COLOURS[number % COLOURS.len()] }
    }

    pub fn line(&self, places: impl IntoIterator<Item = [f64; 2]>) -> String {
        format!(
            "<path d=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"1.8\" stroke-dasharray=\"{}\" \
             stroke-linejoin=\"round\"/>\n",
            path_through(places),
            self.colour,
            DASHES[self.number % DASHES.len()]
        )
    }

    pub fn band(&self, outline: impl IntoIterator<Item = [f64; 2]>) -> String {
        let (outline, colour) = (path_through(outline), self.colour);
        format!("<path d=\"{outline}z\" fill=\"{colour}\" fill-opacity=\"0.17\"/>\n")
    }

    /// The band of a point that stands alone.
    pub fn whisker(&self, x: f64, [low, high]: [f64; 2]) -> String {
        format!(
            "<path d=\"M{x:.2} {low:.2}m-4 0h8m-4 0V{high:.2}m-4 0h8\" fill=\"none\" stroke=\"{}\" \
             stroke-width=\"1.4\"/>\n",
            self.colour
        )
    }

    pub fn marker(&self, place: [f64; 2]) -> String {
        format!(
            "<path d=\"{}{}\" fill=\"{}\" stroke=\"#fff\" stroke-width=\"0.7\"/>\n",
            path_through([place]),
            MARKERS[self.number % MARKERS.len()],
            self.colour
        )
    }
}

/// The line that marks a target, in the plot and in the legend.
pub(super) fn target_rule(ends: [[f64; 2]; 2]) -> String {
    let rule = path_through(ends);
    format!("<path d=\"{rule}\" stroke=\"#555\" stroke-width=\"0.8\" stroke-dasharray=\"3 3\"/>\n")
}
