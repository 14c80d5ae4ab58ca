//! Turns a chart into pixels.

use diagnostic::{Diagnostic, diagnostic};
use input_files::is_unprintable;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Font, FontData, FontKey, FontResolver, Options, Resolvers, Tree};

use crate::{Chart, font};

/// Pixels for each unit of the SVG: 1,920 across, which is 300 an inch at the width of a page.
const ZOOM: f32 = 3.0;

struct EmbeddedFont;

impl FontResolver for EmbeddedFont {
    fn select_font(&self, _: &Font) -> Option<FontKey> {
        Some(FontKey(0))
    }

    fn select_fallback(&self, _: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, _: FontKey) -> Option<FontData> {
        Some(FontData::new(font::FILE, 0))
    }
}

impl Chart {
    /// The chart as a PNG file.
    ///
    /// # Errors
    /// If it is too large to draw.
    pub fn png(&self) -> Result<Vec<u8>, Diagnostic> {
        let resolvers = Resolvers { font: &EmbeddedFont, ..Resolvers::default() };
        let tree = Tree::from_str(&self.svg(), &Options::default(), &resolvers)
            .map_err(Diagnostic::new)?;
        let pixels = |units: f32| (units * ZOOM).ceil() as u32;
        let mut pixmap = Pixmap::new(pixels(tree.size().width()), pixels(tree.size().height()))
            .ok_or_else(|| diagnostic!("the figure is too large"))?;
        resvg::render(&tree, Transform::from_scale(ZOOM, ZOOM), &mut pixmap.as_mut());
        pixmap.encode_png().map_err(Diagnostic::new)
    }

    /// The first character of the title and the labels that [`Chart::png`] can only draw as a box.
    pub fn undrawable_character(&self) -> Option<char> {
        let labels = self.series.iter().map(|series| &series.label);
        let texts = labels.chain(&self.title).chain([&self.x.name, &self.y.name]);
        texts.flat_map(|text| text.chars()).find(|&each| !is_unprintable(each) && !font::has(each))
    }
}
