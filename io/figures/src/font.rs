//! The one font, embedded so that a machine without fonts draws the same figure.

use input_files::one_line;
use ttf_parser::Face;

/// Under the SIL Open Font License; see `font/LICENSE`.
pub(crate) static FILE: &[u8] = include_bytes!("../font/LiberationSans-Regular.ttf");

/// These have the same widths, so an SVG keeps its layout wherever it is opened.
pub(crate) const FAMILIES: &str = "Liberation Sans, Arial, Helvetica, sans-serif";

fn font() -> Face<'static> {
    Face::parse(FILE, 0).expect("the embedded font is valid")
}

pub(crate) fn has(character: char) -> bool {
    font().glyph_index(character).is_some()
}

fn advances(text: &str, size: f64) -> impl Iterator<Item = f64> {
    let font = font();
    let scale = size / f64::from(font.units_per_em());
    // A character that the font lacks is most likely a square one.
    text.chars().map(move |character| {
        let advance = font.glyph_index(character).and_then(|glyph| font.glyph_hor_advance(glyph));
        advance.map_or(size, |units| f64::from(units) * scale)
    })
}

pub(crate) fn width(text: &str, size: f64) -> f64 {
    advances(text, size).sum()
}

/// `text` on one line no wider than `room`. It loses its middle, since names tend to differ at an end.
pub(crate) fn fitted(text: &str, size: f64, room: f64) -> String {
    let text = one_line(text);
    let widths: Vec<_> = advances(&text, size).collect();
    if widths.iter().sum::<f64>() <= room {
        return text;
    }
    let half = (room - width("…", size)) / 2.0;
    let fitting = |widths: &mut dyn Iterator<Item = &f64>| {
        let ends = widths.scan(0.0, |end, width| {
            *end += width;
            Some(*end)
        });
        ends.take_while(|end| *end <= half).count()
    };
    let (head, tail) = (fitting(&mut widths.iter()), fitting(&mut widths.iter().rev()));
    text.chars().take(head).chain(['…']).chain(text.chars().skip(widths.len() - tail)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_loses_its_middle() {
        // In Arial's metrics a digit is 0.556 em wide, and an ellipsis 1 em.
        assert!((width("0123456789", 10.0) - 55.6).abs() < 0.1);
        assert_eq!(fitted("0123456789", 10.0, 56.0), "0123456789");
        assert_eq!(fitted("0123456789", 10.0, 35.0), "01…89");
    }
}
