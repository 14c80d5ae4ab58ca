//! Turns a chart into pixels, or into a page of PDF.

use diagnostic::{Diagnostic, diagnostic};
use input_files::is_unprintable;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Options, Tree};
use svg2pdf::{ConversionOptions, PageOptions};

use crate::{Chart, font};

/// Pixels for each unit of the SVG: 1,920 across, which is 300 an inch at the width of a page.
const ZOOM: f32 = 3.0;
/// At this scale the text has 8.4 points, and the ticks' 7.8.
const UNITS_PER_INCH: f64 = 120.0;

/// It knows no font but the embedded one.
fn parsed(svg: &str) -> Result<Tree, Diagnostic> {
    let mut options = Options::default();
    options.fontdb_mut().load_font_data(font::FILE.to_vec());
    Tree::from_str(svg, &options).map_err(Diagnostic::new)
}

impl Chart {
    /// The chart as a PNG file.
    ///
    /// # Errors
    /// If it is too large to draw.
    pub fn png(&self) -> Result<Vec<u8>, Diagnostic> {
        let tree = parsed(&self.svg())?;
        let pixels = |units: f32| (units * ZOOM).ceil() as u32;
        let mut pixmap = Pixmap::new(pixels(tree.size().width()), pixels(tree.size().height()))
            .ok_or_else(|| diagnostic!("the figure is too large"))?;
        resvg::render(&tree, Transform::from_scale(ZOOM, ZOOM), &mut pixmap.as_mut());
        pixmap.encode_png().map_err(Diagnostic::new)
    }

    /// The chart as a PDF file, with its text as text, and of one size at any width.
    ///
    /// # Errors
    /// If it cannot be drawn.
    pub fn pdf(&self, width_inches: f64) -> Result<Vec<u8>, Diagnostic> {
        let tree = parsed(&self.svg_of_width((width_inches * UNITS_PER_INCH).round()))?;
        let page = PageOptions { dpi: UNITS_PER_INCH as f32 };
        svg2pdf::to_pdf(&tree, ConversionOptions::default(), page).map_err(Diagnostic::new)
    }

    /// The first character of the title and the labels that a PNG or a PDF can only draw as a box.
    pub fn undrawable_character(&self) -> Option<char> {
        let labels = self.series.iter().map(|series| &series.label);
        let texts = labels.chain(&self.title).chain([&self.x.name, &self.y.name]);
        texts.flat_map(|text| text.chars()).find(|&each| !is_unprintable(each) && !font::has(each))
    }
}
